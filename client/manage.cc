// The commands about what a server holds.
#include "absl/strings/str_cat.h"
#include "client/commands.h"
#include "client/describe.h"
#include "client/follow.h"
#include "client/terminal.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

absl::StatusOr<Session> Connect(const Flags& flags) {
  return Session::Open(flags.server, Fallback::kDefaultAddress);
}

// Acts on each job that is named or labelled, and goes on past one that is refused. Labelled jobs
// come newest first, so that cancelling one that runs does not let a queued one start.
absl::Status ForEachJob(const Flags& flags,
                        absl::FunctionRef<absl::Status(const Api&, const std::string&)> act) {
  if (flags.ids.empty() && flags.label.empty()) {
    return absl::InvalidArgumentError("give a job's id, or --label");
  }
  ASSIGN_OR_RETURN(const Session session, Connect(flags));
  std::vector<std::string> ids = flags.ids;
  if (!flags.label.empty()) {
    ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, session.api().List(flags.label, 0));
    if (jobs.empty()) return absl::NotFoundError("no job has the label " + flags.label);
    for (const v1::Job& job : jobs) ids.push_back(job.id());
  }
  absl::Status last;
  for (const std::string& id : ids) {
    absl::Status status = act(session.api(), id);
    if (status.ok()) continue;
    if (!last.ok()) Warn(last.message());
    last = std::move(status);
  }
  return last;
}

}  // namespace

absl::Status Watch(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Connect(flags));
  ASSIGN_OR_RETURN(const v1::Job job, Follow(session, flags.target, flags.json));
  return Conclude(job, "", flags.json);
}

absl::Status Show(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Connect(flags));
  ASSIGN_OR_RETURN(const v1::Job job, session.api().Get(flags.target));
  if (flags.json) {
    PrintJson(job);
    return absl::OkStatus();
  }
  const std::string results =
      job.has_progress() ? DescribeProgress(job, job.progress()) + "\n" : DescribeResults(job);
  Print(absl::StrCat(DescribeList({&job, 1}), "\n", DescribeTerms(job.plan()), "\n", results,
                     results.empty() ? "" : "\n", DescribeState(job), "\n",
                     DescribeVerdict(job.summary())));
  return absl::OkStatus();
}

absl::Status List(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Connect(flags));
  ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, session.api().List(flags.label, flags.limit));
  if (flags.json) {
    for (const v1::Job& job : jobs) PrintJson(job);
  } else {
    Print(DescribeList(jobs));
  }
  if (flags.limit > 0 && std::ssize(jobs) == flags.limit) {
    Warn(absl::StrCat("these are the newest ", flags.limit, "; --limit 0 lists all"));
  }
  return absl::OkStatus();
}

absl::Status Cancel(const Flags& flags) {
  return ForEachJob(flags, [&](const Api& api, const std::string& id) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Job job, api.Cancel(id));
    const bool too_late = wire::Ended(job) && job.state() != v1::JOB_STATE_CANCELLED;
    const std::string outcome = too_late ? absl::StrCat("job ", job.id(), " had already ended: it ",
                                                        wire::Name(job.state()))
                                         : DescribeState(job);
    flags.json ? PrintJson(job) : Print(outcome + "\n");
    return absl::OkStatus();
  });
}

absl::Status Delete(const Flags& flags) {
  return ForEachJob(flags, [&](const Api& api, const std::string& id) -> absl::Status {
    RETURN_IF_ERROR(api.Delete(id));
    v1::DeleteJobRequest deleted;
    deleted.set_id(id);
    flags.json ? PrintJson(deleted) : Print(absl::StrCat("job ", id, " was deleted\n"));
    return absl::OkStatus();
  });
}

absl::Status Fetch(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Connect(flags));
  ASSIGN_OR_RETURN(const v1::Job job, session.api().Get(flags.target));
  Folder folder(flags.out);
  RETURN_IF_ERROR(folder.Check(kTrainingFiles));
  ASSIGN_OR_RETURN(const std::string saved, Save(session.api(), job.id(), folder));
  flags.json ? PrintJson(job) : Print(saved);
  return absl::OkStatus();
}

absl::Status Workers(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Connect(flags));
  ASSIGN_OR_RETURN(const v1::ListWorkersResponse listed, session.api().Workers());
  Table table = {{"worker", "device", "job"}};
  for (const v1::Worker& worker : listed.workers()) {
    if (flags.json) PrintJson(worker);
    table.push_back(
        {worker.id(), worker.device(), worker.job_id().empty() ? "idle" : worker.job_id()});
  }
  if (!flags.json) Print(Aligned(table));
  return absl::OkStatus();
}

}  // namespace pinnion::client
