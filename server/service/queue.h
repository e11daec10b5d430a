// The life of a job. Nothing else changes one.
//
//   queued ──▶ running ──▶ succeeded, failed or cancelled
//    │  ▲         │
//    │  └─────────┘ its worker was lost, or the server started again
//    └──▶ cancelled
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinnion/v1/job.pb.h"
#include "pinnion/v1/worker_service.pb.h"
#include "server/service/notifier.h"
#include "server/store/store.h"

namespace pinnion::service {

// The bytes of each file, by name.
using Files = std::map<std::string, std::string>;

// A job fails when it has lost this many workers: the first may be bad luck.
inline constexpr int kMaxLostWorkers = 2;

// Notified when any job's state changes. A job's id is notified at each of its events.
inline constexpr char kQueueTopic[] = "queue";

// Each call is one transaction, and is safe on any thread. A call with an attempt gives Aborted
// unless that attempt is running.
class Queue {
 public:
  Queue(store::Store& store, Notifier& notifier) : store_(store), notifier_(notifier) {}

  // Queues again the jobs that were running when the last server stopped.
  absl::Status Recover();

  absl::StatusOr<v1::Job> Submit(v1::Job job, const Files& inputs);
  absl::StatusOr<v1::Job> Cancel(std::string_view id);
  absl::Status Delete(std::string_view id);

  // Starts the oldest job that the worker can run, if there is one.
  absl::StatusOr<std::optional<v1::Job>> Claim(const v1::Worker& worker);
  absl::StatusOr<v1::Job> Held(const v1::Attempt& attempt);
  absl::Status Record(const v1::Attempt& attempt, const v1::Progress& progress);
  absl::Status Keep(const v1::Attempt& attempt, const v1::Chunk& chunk);
  absl::Status End(const v1::Attempt& attempt, const v1::Ending& ending);
  // The attempt's worker has gone; `cause` follows the words "its worker".
  absl::Status Lose(const v1::Attempt& attempt, std::string_view cause);

 private:
  // Runs `change` on the attempt's job, in a transaction.
  absl::Status Fenced(const v1::Attempt& attempt, absl::FunctionRef<absl::Status(v1::Job&)> change);
  // These need a transaction.
  absl::Status Move(v1::Job& job, v1::JobState state, std::string_view message);
  absl::Status TakeBack(v1::Job& job, const std::string& why);
  absl::Status Log(const std::string& id, v1::Event event);

  store::Store& store_;
  Notifier& notifier_;
};

bool HasGpu(const v1::Worker& worker);

}  // namespace pinnion::service
