// The commands that start from one job.
#include "client/commands/commands.h"
#include "client/commands/follow.h"
#include "client/commands/save.h"
#include "client/local/terminal.h"
#include "client/remote/job_file.h"
#include "client/text/describe.h"
#include "server/wire/macros.h"

namespace pinnion::client {
namespace {

struct Ready {
  Session session;
  JobFile job;
};

absl::StatusOr<Ready> Begin(const Flags& flags, Fallback fallback) {
  ASSIGN_OR_RETURN(JobFile job, ReadJob(flags));
  ASSIGN_OR_RETURN(Session session,
                   Session::Open(flags, job.NamesAJob() ? Fallback::kDefaultAddress : fallback));
  RETURN_IF_ERROR(FindInputs(session.api(), job));
  return Ready{std::move(session), std::move(job)};
}

}  // namespace

absl::Status Check(const Flags& flags) {
  ASSIGN_OR_RETURN(const Ready ready, Begin(flags, Fallback::kPrivateServer));
  ASSIGN_OR_RETURN(const v1::CheckJobResponse checked,
                   ready.session.api().Check(ready.job.source(), ready.job.inputs));
  flags.json ? PrintJson(checked) : Print(DescribePlan(checked.plan()));
  return absl::OkStatus();
}

absl::Status Submit(const Flags& flags) {
  ASSIGN_OR_RETURN(const Ready ready, Begin(flags, Fallback::kDefaultAddress));
  ASSIGN_OR_RETURN(const v1::Job job, Queue(ready.session, ready.job));
  flags.json ? PrintJson(job) : Print(job.id() + "\n");
  for (const std::string& note : job.plan().notes()) Warn("note: " + note);
  if (!job.waiting().empty()) Warn(DescribeState(job));
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags) {
  ASSIGN_OR_RETURN(const Ready ready, Begin(flags, Fallback::kPrivateWorker));
  const Session& session = ready.session;
  if (!flags.out.empty()) {
    RETURN_IF_ERROR(Folder(flags.out).Check(kTrainingFiles, ready.job.copies));
  } else if (session.is_private()) {
    Warn("without --out DIR, the model will not be kept");
  }
  ASSIGN_OR_RETURN(const v1::Job job, SubmitAndFollow(session, ready.job, flags.json));
  return Conclude(job, flags.out.empty() ? "" : SaveAndReport(session, job, flags.out), flags.json);
}

}  // namespace pinnion::client
