#include "client/commands/save.h"

#include <cstdlib>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/commands/report.h"
#include "client/local/interrupt.h"
#include "client/local/terminal.h"
#include "server/wire/macros.h"

namespace pinnion::client {
namespace {

namespace fs = std::filesystem;

// InvalidArgument if the folder cannot be written. What was begun is then removed.
absl::Status Download(const Api& api, const std::string& id, const std::string& name,
                      Folder& folder) {
  absl::Status status = api.Fetch(
      id, name, [&] { folder.Discard(); },
      [&](const v1::Chunk& chunk) { return folder.Write(chunk.name(), chunk.data()); });
  if (!status.ok()) folder.Discard();
  return status;
}

// Puts the results in a new folder on a disk that has room, if there is one.
std::optional<fs::path> Rescue(const Api& api, const std::string& id, const std::string& name) {
  std::error_code error;
  for (const fs::path& parent :
       {wire::StateFolder().value_or(""), fs::temp_directory_path(error)}) {
    fs::create_directories(parent, error);
    std::string path = parent / "pinnion-results-XXXXXX";
    if (error || mkdtemp(path.data()) == nullptr) continue;
    Folder folder(path);
    if (Download(api, id, name, folder).ok() && folder.Commit(Folder::Earlier::kKeep).ok())
      return path;
    fs::remove_all(path, error);
  }
  return std::nullopt;
}

absl::Status Noting(const absl::Status& status, std::string_view note) {
  return {status.code(), absl::StrCat(status.message(), ". ", note)};
}

}  // namespace

absl::StatusOr<std::string> Save(const Session& session, const std::string& id, const fs::path& out,
                                 const std::string& name) {
  const Api& api = session.api();
  Folder folder(out);
  absl::Status status = Download(api, id, name, folder);
  if (!session.is_private() && (absl::IsInvalidArgument(status) || absl::IsUnavailable(status))) {
    return Noting(status, absl::StrCat("The server keeps the results: `pinnion fetch ", id,
                                       " --out DIR` gets them"));
  }
  // A private server has the only copy, and it ends with this program.
  if (absl::IsInvalidArgument(status)) {
    if (const auto elsewhere = Rescue(api, id, name)) {
      return Noting(status, "The results are in " + elsewhere->string() + " instead");
    }
    Warn(Noting(status, "Make room there, and the results will be written. Ctrl-C gives them up")
             .message());
    while (absl::IsInvalidArgument(status) && !Interrupted()) {
      absl::SleepFor(absl::Seconds(1));
      status = Download(api, id, name, folder);
    }
  }
  RETURN_IF_ERROR(status);
  ASSIGN_OR_RETURN(const std::string notes,
                   folder.Commit(name.empty() ? Folder::Earlier::kRetire : Folder::Earlier::kKeep));
  return absl::StrCat("The results are in ", (name.empty() ? out : out / name).string(), ".", notes,
                      "\n");
}

absl::StatusOr<std::string> SaveAndReport(const Session& session, const v1::Job& job,
                                          const fs::path& out) {
  ASSIGN_OR_RETURN(const std::string saved, Save(session, job.id(), out));
  return job.has_spectrum_spec() ? saved : saved + ReportJob(session.api(), job.id(), out);
}

}  // namespace pinnion::client
