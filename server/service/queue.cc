#include "server/service/queue.h"

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/time_util.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"
#include "server/wire/token.h"

namespace pinnion::service {

using google::protobuf::util::TimeUtil;

bool HasGpu(const v1::Worker& worker) { return worker.device().starts_with("cuda"); }

absl::Status Queue::Recover() {
  return store_.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, store_.Running());
    for (v1::Job& job : jobs) RETURN_IF_ERROR(TakeBack(job, "the server stopped while it ran"));
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::Job> Queue::Submit(v1::Job job, const Files& inputs) {
  *job.mutable_create_time() = TimeUtil::GetCurrentTime();
  RETURN_IF_ERROR(store_.Transaction([&]() -> absl::Status {
    do {
      job.set_id(wire::RandomHex(5));
    } while (store_.Get(job.id()).ok());
    RETURN_IF_ERROR(Move(job, v1::JOB_STATE_QUEUED, ""));
    for (const auto& [name, bytes] : inputs) {
      RETURN_IF_ERROR(store_.AppendToFile(job.id(), store::Role::kInput, name, bytes));
    }
    return absl::OkStatus();
  }));
  return job;
}

absl::StatusOr<v1::Job> Queue::Cancel(std::string_view id) {
  v1::Job job;
  RETURN_IF_ERROR(store_.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(job, store_.Get(id));
    if (wire::Ended(job)) return absl::OkStatus();
    job.set_cancel_requested(true);
    if (job.state() == v1::JOB_STATE_QUEUED) {
      return Move(job, v1::JOB_STATE_CANCELLED, "it was cancelled in the queue");
    }
    notifier_.Notify(kQueueTopic);
    return store_.Put(job);
  }));
  return job;
}

absl::Status Queue::Delete(std::string_view id) {
  return store_.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Job job, store_.Get(id));
    if (wire::Ended(job)) return store_.Delete(id);
    return absl::FailedPreconditionError(
        absl::StrCat("job ", id, " is ", wire::Name(job.state()), ": cancel it first"));
  });
}

absl::StatusOr<std::optional<v1::Job>> Queue::Claim(const v1::Worker& worker) {
  std::optional<v1::Job> job;
  RETURN_IF_ERROR(store_.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(job, store_.OldestQueued(HasGpu(worker)));
    if (!job) return absl::OkStatus();
    job->set_worker(worker.id());
    job->set_attempt(job->attempt() + 1);
    *job->mutable_start_time() = TimeUtil::GetCurrentTime();
    return Move(*job, v1::JOB_STATE_RUNNING, "");
  }));
  return job;
}

absl::StatusOr<v1::Job> Queue::Held(const v1::Attempt& attempt) {
  absl::StatusOr<v1::Job> job = store_.Get(attempt.job_id());
  if (absl::IsNotFound(job.status()) ||
      (job.ok() && (job->state() != v1::JOB_STATE_RUNNING || job->attempt() != attempt.number()))) {
    return absl::AbortedError(
        absl::StrCat("attempt ", attempt.number(), " of job ", attempt.job_id(), " is over"));
  }
  return job;
}

absl::Status Queue::Record(const v1::Attempt& attempt, const v1::Progress& progress) {
  v1::Event event;
  *event.mutable_progress() = progress;
  return Fenced(attempt, [&](v1::Job& job) { return Log(job.id(), std::move(event)); });
}

absl::Status Queue::Keep(const v1::Attempt& attempt, const v1::Chunk& chunk) {
  return Fenced(attempt, [&](v1::Job& job) {
    if (job.has_spectrum_spec() ||
        (chunk.name() != wire::kModelFile && chunk.name() != wire::kStateFile)) {
      return absl::InvalidArgumentError(absl::StrCat("this job does not write ", chunk.name()));
    }
    return store_.AppendToFile(job.id(), store::Role::kOutput, chunk.name(), chunk.data());
  });
}

absl::Status Queue::End(const v1::Attempt& attempt, const v1::Ending& ending) {
  return Fenced(attempt, [&](v1::Job& job) {
    job.set_state(ending.state());
    if (!wire::Ended(job)) return absl::InvalidArgumentError("a job cannot end in that state");
    if (ending.has_summary()) *job.mutable_summary() = ending.summary();
    if (ending.has_spectrum()) *job.mutable_spectrum() = ending.spectrum();
    return Move(job, ending.state(), ending.message());
  });
}

absl::Status Queue::Lose(const v1::Attempt& attempt, std::string_view cause) {
  return Fenced(attempt, [&](v1::Job& job) {
    job.set_lost_workers(job.lost_workers() + 1);
    return TakeBack(job, absl::StrCat("its worker ", cause));
  });
}

absl::Status Queue::Fenced(const v1::Attempt& attempt,
                           absl::FunctionRef<absl::Status(v1::Job&)> change) {
  return store_.Transaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(v1::Job job, Held(attempt));
    return change(job);
  });
}

absl::Status Queue::Move(v1::Job& job, v1::JobState state, std::string_view message) {
  job.set_state(state);
  job.set_message(wire::Brief(message));
  if (wire::Ended(job)) *job.mutable_end_time() = TimeUtil::GetCurrentTime();
  RETURN_IF_ERROR(store_.Put(job));
  LOG(INFO) << "job " << job.id() << ": " << wire::Name(state) << (message.empty() ? "" : ": ")
            << wire::OneLine(job.message());
  v1::Event event;
  *event.mutable_job() = job;
  notifier_.Notify(kQueueTopic);
  return Log(job.id(), std::move(event));
}

absl::Status Queue::TakeBack(v1::Job& job, const std::string& why) {
  RETURN_IF_ERROR(store_.DeleteFiles(job.id(), store::Role::kOutput));  // They may be cut short.
  if (job.cancel_requested()) return Move(job, v1::JOB_STATE_CANCELLED, why);
  if (job.lost_workers() < kMaxLostWorkers) return Move(job, v1::JOB_STATE_QUEUED, why);
  return Move(job, v1::JOB_STATE_FAILED,
              absl::StrCat(why, ", and it has now lost ", job.lost_workers(), " workers"));
}

absl::Status Queue::Log(const std::string& id, v1::Event event) {
  *event.mutable_time() = TimeUtil::GetCurrentTime();
  // A listener that wakes before the commit waits for it at the store's lock.
  notifier_.Notify(id);
  return store_.Append(id, std::move(event));
}

}  // namespace pinnion::service
