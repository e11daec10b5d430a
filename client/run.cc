// The commands that start from one job file.
#include "client/commands.h"
#include "client/describe.h"
#include "client/follow.h"
#include "client/job_file.h"
#include "client/terminal.h"
#include "server/wire/macros.h"

namespace pinnion::client {
namespace {

struct Ready {
  Session session;
  JobFile job;
  v1::SubmitJobRequest request;
};

absl::StatusOr<Ready> Begin(const Flags& flags, Fallback fallback) {
  ASSIGN_OR_RETURN(JobFile job, ReadJobFile(flags.target, flags.sets));
  ASSIGN_OR_RETURN(Session session, Session::Open(flags.server, fallback));
  RETURN_IF_ERROR(FindInputs(session.api(), job));
  v1::SubmitJobRequest request;
  *request.mutable_source() = job.source;
  request.set_label(flags.label);
  return Ready{std::move(session), std::move(job), std::move(request)};
}

}  // namespace

absl::Status Check(const Flags& flags) {
  ASSIGN_OR_RETURN(const Ready ready, Begin(flags, Fallback::kPrivateServer));
  ASSIGN_OR_RETURN(const v1::CheckJobResponse checked,
                   ready.session.api().Check(ready.job.source, ready.job.inputs));
  flags.json ? PrintJson(checked) : Print(DescribePlan(checked.plan()));
  return absl::OkStatus();
}

absl::Status Submit(const Flags& flags) {
  ASSIGN_OR_RETURN(const Ready ready, Begin(flags, Fallback::kDefaultAddress));
  ASSIGN_OR_RETURN(const v1::Job job, ready.session.api().Submit(ready.request, ready.job.inputs));
  flags.json ? PrintJson(job) : Print(job.id() + "\n");
  if (!job.waiting().empty()) Warn(DescribeState(job));
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags) {
  ASSIGN_OR_RETURN(const Ready ready, Begin(flags, Fallback::kPrivateWorker));
  const Session& session = ready.session;
  Folder folder(flags.out);
  if (!flags.out.empty()) {
    RETURN_IF_ERROR(folder.Check(kTrainingFiles, ready.job.copies));
  } else if (session.is_private()) {
    Warn("without --out DIR, the model will not be kept");
  }
  ASSIGN_OR_RETURN(const v1::Job job,
                   SubmitAndFollow(session, ready.request, ready.job.inputs, flags.json));
  return Conclude(job, flags.out.empty() ? "" : Save(session.api(), job.id(), folder), flags.json);
}

}  // namespace pinnion::client
