// The records of jobs, their logs of events, and each owner's count of them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "pinnion/v1/job.pb.h"
#include "server/store/database.h"

namespace pinnion::store {

// What tells a repeated submit from a new one.
struct Request {
  std::string id;      // Empty: it is like no other.
  std::string digest;  // Of all that was sent.
};

// What is empty or unspecified matches all.
struct Filter {
  std::string owner;
  std::string label;
  v1::JobState state = v1::JOB_STATE_UNSPECIFIED;
};

struct Page {
  // Without stages, coefficients and spectra; plans only have the memory.
  std::vector<v1::Job> jobs;
  int64_t next = 0;  // Where the next page starts; 0 on the last.
};

// The bytes that a worker has for a job.
struct Capacity {
  int64_t memory = 0;
  int64_t gpu_memory = 0;  // 0 without a GPU.

  // The most that a job which asks for `device` may need; negative if it cannot run here at all.
  int64_t For(v1::Device device) const;
  auto operator<=>(const Capacity&) const = default;
};

struct Owner {
  std::string name;
  int64_t running = 0;
  int64_t last_start = 0;  // When a job of theirs last began, in microseconds.
};

// One owner's queued jobs that ask for one device.
struct Backlog {
  std::string owner;
  v1::Device device = v1::DEVICE_UNSPECIFIED;
  int64_t count = 0;
  absl::Time oldest;  // When the one that has waited longest last entered the queue.
};

absl::Status NoSuchJob(std::string_view id);

class Jobs {
 public:
  explicit Jobs(Database& database) : database_(database) {}

  // Adds a queued job, and returns how many its owner then has. None, and nothing is added, if the
  // job's id or the request's is taken.
  absl::StatusOr<std::optional<int64_t>> Insert(const v1::Job& job, const v1::JobSpec& spec,
                                                const Request& request);
  // Replaces a job whose state was `before`, and returns how long it was in that state.
  absl::StatusOr<absl::Duration> Move(const v1::Job& job, v1::JobState before);
  // Replaces a job whose state has not changed.
  absl::Status Update(const v1::Job& job);
  // With its events and files.
  absl::Status Delete(const v1::Job& job);

  absl::StatusOr<v1::Job> Get(std::string_view id);
  absl::StatusOr<v1::JobSpec> Spec(std::string_view id);
  // The job that this request made, if any. AlreadyExists if another with its id made one.
  absl::StatusOr<std::optional<v1::Job>> Find(std::string_view owner, const Request& request);
  // Newest first, from `start` or, if that is 0, the newest.
  absl::StatusOr<Page> List(const Filter& filter, int64_t start, int64_t count);
  // Those that ended first, as a Page has them.
  absl::StatusOr<std::vector<v1::Job>> EndedBefore(absl::Time time, int64_t count);

  // Those who have a job in the queue.
  absl::StatusOr<std::vector<Owner>> WaitingOwners();
  // Of the owner's queued jobs that fit, the oldest with the greatest priority.
  absl::StatusOr<std::optional<v1::Job>> FirstQueued(std::string_view owner, Capacity capacity);

  absl::StatusOr<std::map<v1::JobState, int64_t>> CountByState();
  absl::StatusOr<std::vector<Backlog>> Backlogs();

  // Gives the event the job's next number.
  absl::Status Append(std::string_view id, const v1::Event& event);
  absl::StatusOr<std::vector<v1::Event>> Events(std::string_view id, int64_t after, int64_t count);
  absl::StatusOr<v1::Event> LastEvent(std::string_view id);

 private:
  Database& database_;
};

}  // namespace pinnion::store
