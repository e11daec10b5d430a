#include "server/service/queue.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/time_util.h"
#include "server/wire/log.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"
#include "server/wire/token.h"

namespace pinnion::service {
namespace {

using google::protobuf::util::TimeUtil;
using store::Kind;

// Few enough that other writes do not wait long.
constexpr int kRetiredAtOnce = 20;

std::string Describe(const v1::Job& job) {
  if (job.state() == v1::JOB_STATE_RUNNING) {
    return absl::StrCat("running on ", job.worker(), ", attempt ", job.attempt(),
                        job.checkpoint_event() > 0 ? ", from its checkpoint" : "");
  }
  if (job.attempt() == 0 && !wire::Ended(job)) return "queued by " + job.owner();
  return absl::StrCat(wire::Name(job.state()), job.message().empty() ? "" : ": ", job.message());
}

void LogDeletion(const std::string& id, const char* why) {
  const wire::JobScope scope(id);
  LOG(INFO) << "deleted " << why;
}

}  // namespace

absl::StatusOr<v1::Job> Queue::Submit(const v1::Job& accepted, const v1::JobSpec& spec,
                                      const Files& inputs, const store::Request& request) {
  v1::Job job = accepted;
  job.set_state(v1::JOB_STATE_QUEUED);
  *job.mutable_create_time() = TimeUtil::GetCurrentTime();
  RETURN_IF_ERROR(store_.database.Transaction([&]() -> absl::Status {
    std::optional<int64_t> queued;
    while (true) {
      job.set_id(wire::RandomHex(5));
      ASSIGN_OR_RETURN(queued, store_.jobs.Insert(job, spec, request));
      if (queued) break;
      ASSIGN_OR_RETURN(std::optional<v1::Job> earlier, store_.jobs.Find(job.owner(), request));
      if (!earlier) continue;  // It was the job's id that was taken.
      job = *std::move(earlier);
      return absl::OkStatus();
    }
    if (*queued > policy_.max_queued) {
      return absl::ResourceExhaustedError(
          absl::StrCat(job.owner(), " has ", policy_.max_queued,
                       " jobs in the queue, which is this server's --max-queued"));
    }
    for (const auto& [name, bytes] : inputs) {
      RETURN_IF_ERROR(store_.files.Append(job.id(), Kind::kInput, name, bytes));
    }
    return Announce({job, v1::JOB_STATE_UNSPECIFIED});
  }));
  return job;
}

absl::StatusOr<v1::Job> Queue::Cancel(std::string_view id) {
  v1::Job job;
  RETURN_IF_ERROR(store_.database.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(job, store_.jobs.Get(id));
    if (wire::Ended(job)) return absl::OkStatus();
    job.set_cancel_requested(true);
    if (job.state() == v1::JOB_STATE_RUNNING) return store_.jobs.Update(job);
    return Move(job, v1::JOB_STATE_CANCELLED, "it was cancelled in the queue");
  }));
  return job;
}

absl::Status Queue::Delete(std::string_view id) {
  return store_.database.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Job job, store_.jobs.Get(id));
    if (!wire::Ended(job)) {
      return absl::FailedPreconditionError(
          absl::StrCat("job ", id, " is ", wire::Name(job.state()), ": cancel it first"));
    }
    store_.database.AfterCommit([id = job.id()] { LogDeletion(id, "on request"); });
    return store_.jobs.Delete(job);
  });
}

absl::StatusOr<bool> Queue::Retire(absl::Time now) {
  if (policy_.retention_days == 0) return false;
  std::vector<v1::Job> old;
  RETURN_IF_ERROR(store_.database.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(old, store_.jobs.EndedBefore(now - absl::Hours(24 * policy_.retention_days),
                                                  kRetiredAtOnce));
    for (const v1::Job& job : old) RETURN_IF_ERROR(store_.jobs.Delete(job));
    return absl::OkStatus();
  }));
  for (const v1::Job& job : old) LogDeletion(job.id(), "after --retention-days");
  return old.size() == kRetiredAtOnce;
}

absl::StatusOr<std::optional<v1::Job>> Queue::Start(const v1::Worker& worker) {
  // A fair share: first whoever has the fewest workers, and of those whoever has waited longest.
  ASSIGN_OR_RETURN(std::vector<store::Owner> owners, store_.jobs.WaitingOwners());
  std::ranges::sort(owners, {}, [](const store::Owner& owner) {
    return std::tie(owner.running, owner.last_start, owner.name);
  });
  for (const store::Owner& owner : owners) {
    ASSIGN_OR_RETURN(std::optional<v1::Job> job,
                     store_.jobs.FirstQueued(owner.name, store::CapacityOf(worker)));
    if (!job) continue;
    job->set_worker(worker.id());
    job->set_attempt(job->attempt() + 1);
    *job->mutable_start_time() = TimeUtil::GetCurrentTime();
    RETURN_IF_ERROR(Move(*job, v1::JOB_STATE_RUNNING, ""));
    return job;
  }
  return std::nullopt;
}

absl::Status Queue::Record(v1::Job& job, const v1::ReportRequest& report) {
  for (const v1::Progress& progress : report.progress()) {
    v1::Event event;
    *event.mutable_progress() = progress;
    RETURN_IF_ERROR(Log(job.id(), std::move(event)));
  }
  RETURN_IF_ERROR(KeepCheckpoint(job, report));
  for (const v1::Chunk& chunk : report.chunks()) {
    if (job.has_spectrum_spec() ||
        (chunk.name() != wire::kModelFile && chunk.name() != wire::kStateFile)) {
      return absl::InvalidArgumentError(absl::StrCat("this job does not write ", chunk.name()));
    }
    RETURN_IF_ERROR(store_.files.Append(job.id(), Kind::kOutput, chunk.name(), chunk.data()));
  }
  return report.has_ending() ? End(job, report.ending()) : absl::OkStatus();
}

absl::Status Queue::Lose(v1::Job& job, std::string_view cause, bool begun) {
  job.set_lost_workers(job.lost_workers() + (begun ? 1 : 0));
  return TakeBack(job, absl::StrCat("its worker ", cause), begun);
}

absl::Status Queue::KeepCheckpoint(v1::Job& job, const v1::ReportRequest& report) {
  if (report.checkpoint().empty() && !report.checkpoint_ends()) return absl::OkStatus();
  RETURN_IF_ERROR(store_.files.Append(job.id(), Kind::kDraft, "", report.checkpoint()));
  if (!report.checkpoint_ends()) return absl::OkStatus();
  RETURN_IF_ERROR(store_.files.PromoteDraft(job.id()));
  ASSIGN_OR_RETURN(const v1::Event last, store_.jobs.LastEvent(job.id()));
  job.set_checkpoint_event(last.number());
  return store_.jobs.Update(job);
}

absl::Status Queue::End(v1::Job& job, const v1::Ending& ending) {
  switch (ending.state()) {
    case v1::JOB_STATE_QUEUED:
      if (ending.restart()) {
        job.clear_checkpoint_event();
        RETURN_IF_ERROR(store_.files.Delete(job.id(), Kind::kCheckpoint));
      }
      return TakeBack(job, ending.message(), /*lost=*/false);
    case v1::JOB_STATE_SUCCEEDED:
    case v1::JOB_STATE_FAILED:
    case v1::JOB_STATE_CANCELLED:
      if (ending.has_summary()) *job.mutable_summary() = ending.summary();
      if (ending.has_spectrum()) *job.mutable_spectrum() = ending.spectrum();
      if (job.failure().empty() || job.cancel_requested()) {
        return Move(job, ending.state(), ending.message());
      }
      return Move(job, v1::JOB_STATE_FAILED, job.failure());
    default:
      return absl::InvalidArgumentError("an attempt cannot end in that state");
  }
}

absl::Status Queue::TakeBack(v1::Job& job, const std::string& why, bool lost) {
  RETURN_IF_ERROR(store_.files.Delete(job.id(), Kind::kOutput));  // They may be cut short.
  if (job.cancel_requested()) return Move(job, v1::JOB_STATE_CANCELLED, why, lost);
  if (lost && job.lost_workers() >= policy_.max_attempts && job.failure().empty()) {
    job.set_failure(wire::Brief(absl::StrCat(why, ", and it has now lost ", job.lost_workers(),
                                             job.lost_workers() == 1 ? " worker" : " workers")));
    if (job.checkpoint_event() > 0) {
      return Move(job, v1::JOB_STATE_QUEUED,
                  job.failure() + ", so the next will only save the model of its checkpoint", lost);
    }
  }
  // Saving the model gets one try.
  if (!job.failure().empty() && (lost || job.checkpoint_event() == 0)) {
    return Move(job, v1::JOB_STATE_FAILED, job.failure(), lost);
  }
  return Move(job, v1::JOB_STATE_QUEUED, why, lost);
}

absl::Status Queue::Move(v1::Job& job, v1::JobState state, std::string_view message, bool lost) {
  const v1::JobState before = job.state();
  job.set_state(state);
  job.set_message(wire::Brief(message));
  if (before == v1::JOB_STATE_RUNNING) RETURN_IF_ERROR(store_.files.Delete(job.id(), Kind::kDraft));
  if (wire::Ended(job)) {
    *job.mutable_end_time() = TimeUtil::GetCurrentTime();
    RETURN_IF_ERROR(store_.files.Delete(job.id(), Kind::kCheckpoint));
  }
  ASSIGN_OR_RETURN(const absl::Duration spent, store_.jobs.Move(job, before));
  return Announce({job, before, spent, lost});
}

absl::Status Queue::Announce(const Transition& transition) {
  v1::Event event;
  *event.mutable_job() = transition.job;
  if (transition.job.state() == v1::JOB_STATE_QUEUED) store_.database.Notify(kQueueTopic);
  store_.database.AfterCommit([this, job = transition.job, before = transition.before,
                               spent = transition.spent, lost = transition.lost] {
    const wire::JobScope scope(job.id());
    LOG(LEVEL(lost ? absl::LogSeverity::kWarning : absl::LogSeverity::kInfo)) << Describe(job);
    observer_({job, before, spent, lost});
  });
  return Log(transition.job.id(), std::move(event));
}

absl::Status Queue::Log(const std::string& id, v1::Event event) {
  *event.mutable_time() = TimeUtil::GetCurrentTime();
  store_.database.Notify(id);
  return store_.jobs.Append(id, event);
}

}  // namespace pinnion::service
