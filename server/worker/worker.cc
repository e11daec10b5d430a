#include "server/worker/worker.h"

#include <malloc.h>

#include <algorithm>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "server/wire/backoff.h"
#include "server/wire/log.h"
#include "server/wire/protocol.h"
#include "server/worker/attempt.h"
#include "server/worker/gpu.h"
#include "server/worker/machine.h"
#include "server/worker/reporter.h"

namespace pinnion::worker {
namespace {

// No later call would fare better.
bool Refused(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsUnimplemented(status);
}

class Worker {
 public:
  Worker(const Options& options, std::stop_token stop)
      : options_(options), stop_(std::move(stop)), link_(options.endpoint), self_(options.self) {}

  absl::Status Run() {
    for (wire::Backoff backoff; !stop_.stop_requested();) {
      v1::ClaimRequest request;
      *request.mutable_worker() = WithReadings(self_);
      request.set_session(session_);
      const auto claim = link_.Claim(request, lease_ / 2 + absl::Seconds(2), stop_);
      if (!claim.ok()) {
        const absl::Status& status = claim.status();
        if (Refused(status) || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
            absl::IsFailedPrecondition(status)) {
          return status;
        }
        if (!stop_.stop_requested()) Pause(backoff, status);
        continue;
      }
      backoff.Reset();
      lease_ = absl::Seconds(claim->lease_seconds());
      self_.set_draining(claim->draining());
      if (!claim->has_job()) continue;
      if (absl::Status status = Take(claim->job()); !status.ok()) return status;
    }
    link_.Leave(session_, "was stopped");
    return absl::OkStatus();
  }

 private:
  void Pause(wire::Backoff& backoff, const absl::Status& failure) const {
    const absl::Duration pause = backoff.Next();
    if (pause > absl::Seconds(1)) {  // Else its server may be only just starting.
      LOG_EVERY_N_SEC(WARNING, 60)
          << "still trying " << options_.endpoint.address << ": " << failure.message();
    }
    absl::SleepFor(std::min(pause, lease_ / 5));
  }

  // Fails only if the worker can do no more.
  absl::Status Take(const v1::Job& job) {
    const wire::JobScope scope(job.id());
    absl::Status status = Perform(job);
    malloc_trim(0);  // What this job used must not count against the next.
    if (Refused(status)) return status;
    if (absl::IsAborted(status)) {
      LOG(WARNING) << "the job is no longer this worker's";
    } else if (!status.ok()) {
      LOG(ERROR) << "gave the job up: " << status.message();
      link_.Leave(session_, absl::StrCat("could not report: ", status.message()));
      session_ = wire::RandomHex(16);  // Or, if that failed too, it would get the attempt again.
    }
    if (!Poisoned(self_.device())) return absl::OkStatus();
    link_.Leave(session_, "had a fault on its GPU");
    return absl::InternalError("after a fault on the GPU, only a new process can use it");
  }

  absl::Status Perform(const v1::Job& job) {
    v1::Attempt attempt;
    attempt.set_job_id(job.id());
    attempt.set_number(job.attempt());
    attempt.set_session(session_);
    Reporter reporter(link_, self_, attempt, lease_, stop_);
    const std::stop_token over = reporter.over();
    absl::StatusOr<Inputs> inputs = link_.FetchInputs(attempt, over);
    for (wire::Backoff backoff; Passing(inputs.status()) && !over.stop_requested();) {
      Pause(backoff, inputs.status());
      inputs = link_.FetchInputs(attempt, over);
    }
    if (over.stop_requested()) return reporter.Finish({}, {});
    if (!inputs.ok()) return inputs.status();

    LOG(INFO) << "began attempt " << job.attempt()
              << (inputs->checkpoint.empty() ? "" : ", from a checkpoint");
    Result result = RunAttempt(job, inputs->files, std::move(inputs->checkpoint), self_,
                               Observe(job, reporter));
    if (over.stop_requested()) return reporter.Finish({}, {});
    v1::Ending& ending = result.ending;
    if (ending.state() == v1::JOB_STATE_CANCELLED && !reporter.cancel() && job.failure().empty()) {
      ending.set_state(v1::JOB_STATE_FAILED);
      ending.set_message(absl::StrFormat("out of memory: it used more than its worker's %.2f GB",
                                         self_.memory_bytes() / 1e9));
    }
    LOG(INFO) << "ended attempt " << job.attempt() << ": " << wire::Name(ending.state())
              << (ending.message().empty() ? "" : ": ") << ending.message();
    return reporter.Finish(std::move(result.outputs), std::move(ending));
  }

  solve::Observer Observe(const v1::Job& job, Reporter& reporter) const {
    const auto cancelled = [&job, &reporter, over = reporter.over()] {
      return !job.failure().empty() || reporter.cancel() || reporter.out_of_memory() ||
             over.stop_requested();
    };
    return {.progress = [&](const v1::Progress& progress) { reporter.Add(progress); },
            .cancelled = cancelled,
            .checkpoint = [&](std::string bytes) { reporter.AddCheckpoint(std::move(bytes)); },
            .checkpoint_seconds = options_.checkpoint_seconds,
            .draining =
                [this, &reporter, cancelled] {
                  return (stop_.stop_requested() || reporter.draining()) && !cancelled();
                }};
  }

  const Options& options_;
  const std::stop_token stop_;
  Link link_;
  v1::Worker self_;
  std::string session_ = wire::RandomHex(16);
  absl::Duration lease_ = absl::Seconds(30);  // Until a server says.
};

}  // namespace

absl::Status Work(const Options& options, const std::stop_token& stop) {
  return Worker(options, stop).Run();
}

}  // namespace pinnion::worker
