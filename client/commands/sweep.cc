#include <algorithm>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/commands/commands.h"
#include "client/commands/follow.h"
#include "client/commands/report.h"
#include "client/commands/save.h"
#include "client/live/view.h"
#include "client/local/format.h"
#include "client/local/interrupt.h"
#include "client/local/layout.h"
#include "client/local/terminal.h"
#include "client/remote/job_file.h"
#include "client/text/describe.h"
#include "client/text/grid.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::client {
namespace {

class Sweeper {
 public:
  Sweeper(const Flags& flags, const Session& session, const Grid& grid)
      : flags_(flags), session_(session), api_(session.api()), grid_(grid) {}

  absl::Status CheckAll(const JobFile& base) {
    std::set<v1::Device> devices;
    std::set<std::string> noted;
    for (size_t run = 0; run < grid_.runs.size(); ++run) {
      JobFile& file = files_.emplace_back(base);
      for (const std::string& set : grid_.Sets(run)) file.request.mutable_source()->add_sets(set);
      const absl::Status found = FindInputs(api_, file);
      const auto checked = found.ok() ? api_.Check(file.source(), file.inputs) : found;
      if (!checked.ok()) {
        return {checked.status().code(),
                absl::StrCat("with ", Title(run), ":\n", checked.status().message())};
      }
      for (const std::string& note : checked->plan().notes()) {
        if (noted.insert(note).second) Warn("note: " + note);
      }
      devices.insert(checked->spec().device());
      if (!flags_.out.empty())
        RETURN_IF_ERROR(Folder(RunFolder(flags_.out, run)).Check(kTrainingFiles, file.copies));
    }
    for (const v1::Device device : devices) RETURN_IF_ERROR(session_.CheckDevice(device));
    return absl::OkStatus();
  }

  absl::Status SubmitAll() {
    const std::string label = flags_.label.empty() ? "sweep-" + wire::RandomHex(3) : flags_.label;
    Say(absl::StrCat(files_.size(), " runs, with the label ", label, "\n\n"));
    DeferSignals(session_);
    for (JobFile& file : files_) {
      if (Interrupted()) break;
      file.request.set_label(label);
      const absl::StatusOr<v1::Job> job = api_.Submit(file.request, file.Uploads());
      if (!job.ok()) {
        CancelAll();
        return job.status();
      }
      ids_.push_back(job->id());
    }
    return absl::OkStatus();
  }

  absl::Status FollowAll() {
    const OnInterrupt cancel([this] { CancelAll(); });
    for (size_t run = 0; run < ids_.size(); ++run) {
      const std::string heading =
          absl::StrCat("run ", run + 1, " of ", files_.size(), ", ", Title(run));
      absl::StatusOr<v1::Job> job = Watch(run, heading);
      if (absl::IsNotFound(job.status())) {  // Someone has cancelled and deleted it.
        jobs_.emplace_back().set_state(v1::JOB_STATE_CANCELLED);
        continue;
      }
      RETURN_IF_ERROR(job.status());
      Say(absl::StrCat(heading, ": ", Outcome(*job), "\n"));
      if (!flags_.out.empty() && job->has_summary()) {
        written_.insert(RunFolder(flags_.out, run).filename());
        if (const auto saved = Save(session_, job->id(), RunFolder(flags_.out, run)); !saved.ok()) {
          Warn(saved.status().message());
          ++unsaved_;
        }
      }
      jobs_.push_back(*std::move(job));
    }
    return absl::OkStatus();
  }

  absl::Status Tabulate() {
    const Sheet sheet = OverSeeds(grid_, jobs_);
    Print(flags_.json ? sheet.JsonLines() : "\n" + sheet.Text());
    if (!flags_.out.empty()) {
      Folder folder(flags_.out);
      RETURN_IF_ERROR(folder.Write(kSweepFile, sheet.Csv()));
      RETURN_IF_ERROR(folder.Write(kRunsFile, EachRun(grid_, jobs_).Csv()));
      SupersedeOtherRuns(folder);
      ASSIGN_OR_RETURN(const std::string notes, folder.Commit(Folder::Earlier::kKeep));
      Say(absl::StrCat("\nThe tables and the runs are in ", flags_.out, ".", notes, "\n",
                       ReportSweep(flags_.out)));
    }
    if (unsaved_ > 0) {
      return absl::InvalidArgumentError(
          absl::StrCat(unsaved_, " runs could not be written to ", flags_.out));
    }
    const size_t short_of =
        files_.size() - std::ranges::count(jobs_, v1::JOB_STATE_SUCCEEDED, &v1::Job::state);
    if (short_of == 0) return absl::OkStatus();
    return absl::AbortedError(
        absl::StrCat(short_of, " of ", files_.size(), " runs failed or were cancelled"));
  }

 private:
  absl::StatusOr<v1::Job> Watch(size_t run, const std::string& heading) const {
    LiveView view(heading);
    return api_.Watch(ids_[run], [&](const v1::Event& event) {
      if (!session_.is_private() && IsStuck(event.job())) Warn(DescribeState(event.job()));
      if (!flags_.json) view.Show(event);
      return absl::OkStatus();
    });
  }

  // Most runs of a sweep wait for a busy worker, which is no news.
  static bool IsStuck(const v1::Job& job) {
    return !job.waiting().empty() && job.wait_reason() != v1::WAIT_REASON_BUSY;
  }

  static std::string Outcome(const v1::Job& job) {
    if (job.state() != v1::JOB_STATE_SUCCEEDED) return DescribeState(job);
    const std::optional<double> error = wire::Worst(job.summary().l2re());
    return absl::StrCat("loss ", Scientific(job.summary().loss()),
                        error ? ", error " + Scientific(error) : "", ", ",
                        wire::Name(job.summary().verdict()));
  }

  // An earlier sweep's runs would pass for this one's.
  void SupersedeOtherRuns(Folder& folder) const {
    for (const std::filesystem::path& run : RunFoldersIn(folder.path())) {
      if (!written_.contains(run.filename())) folder.Supersede(run.filename());
    }
  }

  // The last first, so that none starts only to be stopped.
  void CancelAll() const {
    for (const std::string& id : std::views::reverse(ids_)) {
      const absl::Status status = api_.Cancel(id).status();
      if (!absl::IsUnavailable(status)) continue;
      return Warn(absl::StrCat("some runs may go on: ", status.message()));
    }
  }

  std::string Title(size_t run) const { return absl::StrJoin(grid_.Sets(run), " "); }

  void Say(std::string_view text) const {
    if (!flags_.json) Print(text);
  }

  const Flags& flags_;
  const Session& session_;
  const Api& api_;
  const Grid& grid_;
  std::vector<JobFile> files_;
  std::vector<std::string> ids_;
  std::vector<v1::Job> jobs_;
  std::set<std::string> written_;  // The runs' folders.
  int unsaved_ = 0;
};

}  // namespace

absl::Status Sweep(const Flags& flags) {
  ASSIGN_OR_RETURN(const Grid grid, Product(flags.vary));
  ASSIGN_OR_RETURN(const JobFile base, ReadJob(flags));
  if (!flags.out.empty()) {
    RETURN_IF_ERROR(
        Folder(flags.out).Check(std::array<std::string_view, 2>{kSweepFile, kRunsFile}));
  }
  ASSIGN_OR_RETURN(
      const Session session,
      Session::Open(flags, base.NamesAJob() ? Fallback::kDefaultAddress : Fallback::kPrivatePool));
  Sweeper sweeper(flags, session, grid);
  RETURN_IF_ERROR(sweeper.CheckAll(base));
  RETURN_IF_ERROR(sweeper.SubmitAll());
  RETURN_IF_ERROR(sweeper.FollowAll());
  return sweeper.Tabulate();
}

}  // namespace pinnion::client
