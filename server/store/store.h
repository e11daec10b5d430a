// Jobs, their events and their files, in a database. It keeps them and decides nothing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pinnion/v1/job.pb.h"
#include "server/store/database.h"

namespace pinnion::store {

inline constexpr int kFormatVersion = 1;

// A file is an input, sent with the job, or an output of its latest attempt.
enum class Role { kInput, kOutput };

struct Page {
  std::vector<v1::Job> jobs;
  int64_t next = 0;  // Where the next page starts; 0 on the last.
};

// Safe on any thread. A change of several calls needs a transaction.
class Store {
 public:
  // Makes the tables of a new database, and refuses one of another format.
  static absl::StatusOr<std::unique_ptr<Store>> Open(std::unique_ptr<Database> database);

  absl::Status Transaction(absl::FunctionRef<absl::Status()> body) {
    return database_->Transaction(body);
  }

  // Adds the job, or replaces the one with its id.
  absl::Status Put(const v1::Job& job);
  absl::StatusOr<v1::Job> Get(std::string_view id);
  // With its events and files.
  absl::Status Delete(std::string_view id);
  // Newest first, from `start` or, if that is 0, the newest. An empty label matches all.
  absl::StatusOr<Page> List(std::string_view label, int64_t start, int64_t count);
  absl::StatusOr<std::vector<v1::Job>> Running();
  absl::StatusOr<std::optional<v1::Job>> OldestQueued(bool with_cuda);
  absl::StatusOr<std::map<v1::JobState, int64_t>> CountByState();

  // Gives the event the job's next number.
  absl::Status Append(std::string_view id, v1::Event event);
  absl::StatusOr<std::vector<v1::Event>> Events(std::string_view id, int64_t after, int64_t count);
  absl::StatusOr<v1::Event> LastEvent(std::string_view id);

  // Files are kept in chunks, so that none need be in memory whole.
  absl::Status AppendToFile(std::string_view id, Role role, std::string_view name,
                            std::string_view bytes);
  absl::Status DeleteFiles(std::string_view id, Role role);
  absl::StatusOr<std::vector<std::string>> FileNames(std::string_view id, Role role);
  // Calls `take` for each chunk, and holds no lock meanwhile. NotFound if there is no such file.
  absl::Status ReadFile(std::string_view id, std::string_view name,
                        absl::FunctionRef<absl::Status(std::string)> take);
  absl::StatusOr<std::string> ReadFile(std::string_view id, std::string_view name);

 private:
  explicit Store(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  // The number of chunks of a file, which are numbered from 0.
  absl::StatusOr<int64_t> Parts(std::string_view id, std::string_view name);

  std::unique_ptr<Database> database_;
};

}  // namespace pinnion::store
