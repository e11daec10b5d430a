// The life of a job. Nothing else changes one.
//
//   queued ──▶ running ──▶ succeeded, failed or cancelled
//    │  ▲         │
//    │  └─────────┘ its worker was lost, or handed it back
//    └──▶ cancelled
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinnion/v1/worker_service.pb.h"
#include "server/service/policy.h"
#include "server/service/upload.h"
#include "server/store/store.h"

namespace pinnion::service {

// Notified when an idle worker may have something to do. A job's id is notified at its events.
inline constexpr char kQueueTopic[] = "queue";

// A change of state that this server has committed.
struct Transition {
  const v1::Job& job;    // After it.
  v1::JobState before;   // Unspecified for a new job.
  absl::Duration spent;  // In the state before.
  bool lost = false;     // Whether the loss of a worker caused it, and counted against the job.
};

// Safe on any thread.
class Queue {
 public:
  Queue(store::Store& store, const Policy& policy) : store_(store), policy_(policy) {}

  // Only before the first change.
  void Observe(std::function<void(const Transition&)> observer) { observer_ = std::move(observer); }

  // Each of these is one transaction.

  // Gives the job its id, or returns the job that the same request has made before.
  absl::StatusOr<v1::Job> Submit(const v1::Job& job, const v1::JobSpec& spec, const Files& inputs,
                                 const store::Request& request = {});
  absl::StatusOr<v1::Job> Cancel(std::string_view id);
  absl::Status Delete(std::string_view id);
  // Deletes some of the jobs that are past the retention, and returns whether any may be left.
  absl::StatusOr<bool> Retire(absl::Time now);

  // These are parts of the roster's transactions, which see to it that only a job's worker writes.

  // Starts the job whose turn it is among those that fit the worker, if there is one.
  absl::StatusOr<std::optional<v1::Job>> Start(const v1::Worker& worker);
  absl::Status Record(v1::Job& job, const v1::ReportRequest& report);
  // The job's worker has gone; `cause` follows the words "its worker". Unless the attempt has
  // `begun`, the job cannot be to blame.
  absl::Status Lose(v1::Job& job, std::string_view cause, bool begun);

 private:
  absl::Status KeepCheckpoint(v1::Job& job, const v1::ReportRequest& report);
  absl::Status End(v1::Job& job, const v1::Ending& ending);
  absl::Status TakeBack(v1::Job& job, const std::string& why, bool lost);
  absl::Status Move(v1::Job& job, v1::JobState state, std::string_view message, bool lost = false);
  absl::Status Announce(const Transition& transition);
  absl::Status Log(const std::string& id, v1::Event event);

  store::Store& store_;
  const Policy policy_;
  std::function<void(const Transition&)> observer_ = [](const Transition&) {};
};

}  // namespace pinnion::service
