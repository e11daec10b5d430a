#include "client/commands/report.h"

#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/local/folder.h"
#include "client/local/format.h"
#include "client/local/layout.h"
#include "client/local/output.h"
#include "client/local/terminal.h"
#include "client/remote/job_file.h"
#include "client/remote/session.h"
#include "client/report/report.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> PageOfRun(const Api& api, const fs::path& folder) {
  ASSIGN_OR_RETURN(JobFile job, ReadEarlierJob(folder));
  RETURN_IF_ERROR(FindInputs(api, job));
  for (const char* name : {wire::kModelFile, wire::kStateFile}) {
    if (fs::exists(folder / name)) job.weights.push_back({name, folder / name});
  }
  ASSIGN_OR_RETURN(const v1::Inspection inspection, api.Inspect(job.source(), job.Uploads()));
  return RunReport(folder, inspection);
}

absl::StatusOr<std::string> PageOf(const Flags& flags, std::span<const fs::path> folders) {
  if (folders.size() > 1 || IsSweep(folders[0])) return ComparisonReport(folders);
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags, Fallback::kPrivateServer));
  return PageOfRun(session.api(), folders[0]);
}

// An earlier report is not kept, since it shows nothing that the results do not hold.
absl::Status Place(const fs::path& path, const absl::StatusOr<std::string>& page) {
  RETURN_IF_ERROR(page.status());
  Folder folder(path);
  RETURN_IF_ERROR(folder.Check(std::array<std::string_view, 1>{kReportFile}));
  RETURN_IF_ERROR(folder.Write(kReportFile, *page));
  return folder.Commit(Folder::Earlier::kOverwrite).status();
}

std::string Line(const fs::path& file) {
  return absl::StrCat("The report is ", file.string(), ".\n");
}

std::string Offer(const fs::path& folder, const absl::StatusOr<std::string>& page) {
  const absl::Status status = Place(folder, page);
  if (status.ok()) return Line(folder / kReportFile);
  Warn(absl::StrCat("no report was written: ", status.message()));
  return "";
}

}  // namespace

std::string ReportJob(const Api& api, const std::string& id, const fs::path& folder) {
  v1::JobSource source;
  source.set_job_id(id);
  const absl::StatusOr<v1::Inspection> inspection = api.Inspect(source, {});
  if (!inspection.ok())
    Warn(absl::StrCat("the report lacks the fields: ", inspection.status().message()));
  return Offer(folder, RunReport(folder, inspection));
}

std::string ReportRun(const Api& api, const fs::path& folder) {
  return Offer(folder, PageOfRun(api, folder));
}

std::string ReportSweep(const fs::path& folder) {
  return Offer(folder, ComparisonReport({&folder, 1}));
}

absl::Status Report(const Flags& flags) {
  const std::vector<fs::path> folders(flags.targets.begin(), flags.targets.end());
  for (const fs::path& folder : folders) {
    if (IsRun(folder) || IsSweep(folder)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        folder.string(), " is not a folder that the --out of run, fetch or sweep wrote"));
  }
  const fs::path file = flags.out.empty() ? folders[0] / kReportFile : fs::path(flags.out);
  if (file.extension() != ".html" || (flags.out.empty() && folders.size() > 1)) {
    return absl::InvalidArgumentError("name the report's file: --out NAME.html");
  }
  ASSIGN_OR_RETURN(const std::string page, PageOf(flags, folders));
  RETURN_IF_ERROR(flags.out.empty() ? Place(folders[0], page) : WriteFile(file, page));
  Print(flags.json ? absl::StrCat(R"({"report":)", JsonString(file.string()), "}\n") : Line(file));
  return absl::OkStatus();
}

}  // namespace pinnion::client
