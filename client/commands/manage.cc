// The commands about the jobs that a server holds.
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/commands/follow.h"
#include "client/commands/save.h"
#include "client/local/terminal.h"
#include "client/text/describe.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

v1::ListJobsRequest Filter(const Flags& flags) {
  v1::ListJobsRequest request;
  request.set_label(flags.label);
  request.set_owner(flags.owner);
  if (v1::JobState state{};
      v1::JobState_Parse("JOB_STATE_" + absl::AsciiStrToUpper(flags.state), &state)) {
    request.set_state(state);
  }
  return request;
}

// Acts on each job that is named or labelled, and goes on past one that is refused. Labelled jobs
// come newest first, so that cancelling one that runs does not let a queued one start.
absl::Status ForEachJob(const Flags& flags,
                        absl::FunctionRef<absl::Status(const Api&, const std::string&)> act) {
  if (flags.targets.empty() && flags.label.empty()) {
    return absl::InvalidArgumentError("give a job's id, or --label");
  }
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  std::vector<std::string> ids = flags.targets;
  if (!flags.label.empty()) {
    ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, session.api().List(Filter(flags), 0));
    if (jobs.empty()) return absl::NotFoundError("no job has the label " + flags.label);
    for (const v1::Job& job : jobs) {
      // An admin sees everyone's jobs, and two people may well choose one label.
      if (job.owner() != jobs[0].owner()) {
        return absl::InvalidArgumentError(
            absl::StrCat("both ", jobs[0].owner(), " and ", job.owner(),
                         " have jobs with that label: say whose with --owner"));
      }
      ids.push_back(job.id());
    }
  }
  absl::Status last;
  for (const std::string& id : ids) {
    absl::Status status = act(session.api(), id);
    if (status.ok()) continue;
    if (!last.ok()) Warn(last.message());
    last = std::move(status);
    if (absl::IsUnavailable(last)) break;  // Each of the rest would wait as long.
  }
  return last;
}

}  // namespace

absl::Status Watch(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::Job job, Follow(session, flags.target, flags.json));
  return Conclude(job, "", flags.json);
}

absl::Status Show(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::Job job, session.api().Get(flags.target));
  if (flags.json) {
    PrintJson(job);
    return absl::OkStatus();
  }
  const std::string results =
      job.has_progress() ? DescribeProgress(job, job.progress()) + "\n" : DescribeResults(job);
  Print(absl::StrCat(DescribeList({&job, 1}), "\n", DescribeTerms(job.plan()), "\n", results,
                     results.empty() ? "" : "\n", DescribeState(job), "\n", DescribeAttempts(job),
                     DescribeVerdict(job)));
  return absl::OkStatus();
}

absl::Status List(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, session.api().List(Filter(flags), flags.limit));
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
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::Job job, session.api().Get(flags.target));
  RETURN_IF_ERROR(Folder(flags.out).Check(kTrainingFiles));
  ASSIGN_OR_RETURN(const std::string saved, SaveAndReport(session, job, flags.out));
  flags.json ? PrintJson(job) : Print(saved);
  return absl::OkStatus();
}

}  // namespace pinnion::client
