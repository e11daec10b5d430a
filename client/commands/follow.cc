#include "client/commands/follow.h"

#include <csignal>

#include "absl/strings/str_cat.h"
#include "client/live/view.h"
#include "client/local/interrupt.h"
#include "client/local/terminal.h"
#include "client/text/describe.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

constexpr double kSecondsBetweenLines = 2;

// The terms and each change of state. Where there is no live view, also a line of progress for each
// phase, and now and then.
class Log {
 public:
  explicit Log(bool is_private) : is_private_(is_private) {}

  void Show(const v1::Event& event) {
    if (event.has_progress()) return Show(event.progress());
    job_ = event.job();
    if (event.number() == 1 && !job_.has_spectrum_spec()) Print(DescribeTerms(job_.plan()) + "\n");
    if (wire::Ended(job_)) return;
    if (is_private_) job_.clear_waiting();  // Its worker is on the way.
    if (!is_private_ || !job_.message().empty()) Print(DescribeState(job_) + "\n");
  }

  bool showed_progress() const { return printed_.has_value(); }

 private:
  void Show(const v1::Progress& progress) {
    if (IsTerminal()) return;
    if (printed_ && printed_->stage() == progress.stage() &&
        printed_->phase() == progress.phase() &&
        std::abs(progress.seconds() - printed_->seconds()) < kSecondsBetweenLines) {
      return;
    }
    printed_ = progress;
    Print(DescribeProgress(job_, progress) + "\n");
  }

  const bool is_private_;
  v1::Job job_;
  std::optional<v1::Progress> printed_;
};

}  // namespace

absl::StatusOr<v1::Job> Follow(const Session& session, const std::string& id, bool json) {
  Log log(session.is_private());
  LiveView view;
  absl::StatusOr<v1::Job> job = session.api().Watch(id, [&](const v1::Event& event) {
    json ? PrintJson(event) : log.Show(event);
    if (!json) view.Show(event);
    return absl::OkStatus();
  });
  view.Keep();
  Print(log.showed_progress() ? "\n" : "");
  if (!absl::IsUnavailable(job.status()) || session.is_private()) return job;
  return absl::UnavailableError(absl::StrCat(
      job.status().message(), ". A server keeps its jobs: try `pinnion watch ", id, "` later"));
}

void DeferSignals(const Session& session) {
  DeferInterrupts();
  if (!session.is_private()) std::signal(SIGHUP, SIG_IGN);
}

absl::StatusOr<v1::Job> Queue(const Session& session, const JobFile& file) {
  v1::SubmitJobRequest request = file.request;
  if (request.request_id().empty()) request.set_request_id(wire::RandomHex(12));
  absl::StatusOr<v1::Job> job = session.api().Submit(request, file.Uploads());
  if (!absl::IsUnavailable(job.status()) || session.is_private()) return job;
  return absl::UnavailableError(absl::StrCat(
      job.status().message(), ". The job may have been queued: the same command with --request-id ",
      request.request_id(), " will not queue it twice"));
}

absl::StatusOr<v1::Job> SubmitAndFollow(const Session& session, const JobFile& file, bool json) {
  DeferSignals(session);
  ASSIGN_OR_RETURN(const v1::Job job, Queue(session, file));
  RETURN_IF_ERROR(session.CheckDevice(job.device()));
  const OnInterrupt cancel([&] {
    Warn("stopping, and keeping the best model so far. Ctrl-C again abandons it");
    if (const auto asked = session.api().Cancel(job.id()); !asked.ok())
      Warn(asked.status().message());
  });
  return Follow(session, job.id(), json);
}

absl::Status Conclude(const v1::Job& job, const absl::StatusOr<std::string>& saved, bool json) {
  if (!json) {
    const std::string results = DescribeResults(job);
    Print(absl::StrCat(results, results.empty() ? "" : "\n", saved.value_or(""),
                       DescribeVerdict(job)));
  }
  if (job.state() == v1::JOB_STATE_SUCCEEDED) return saved.status();
  if (!saved.ok()) Warn(saved.status().message());
  return absl::AbortedError(DescribeState(job));
}

}  // namespace pinnion::client
