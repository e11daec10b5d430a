#include "client/report/report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/assets/assets.h"
#include "client/local/files.h"
#include "client/local/format.h"
#include "client/local/layout.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

namespace fs = std::filesystem;
using absl::StrCat;

// Rows of history that all the runs of a page share. A row has some 200 bytes.
constexpr size_t kHistoryRows = 6000;
// More curves could not be told apart.
constexpr size_t kMaxHistories = 200;
constexpr size_t kMaxSpectra = 6;

// Fills each {{name}} of page.html: {{data}} with `json`, and the rest with those assets.
std::string Page(std::string_view json) {
  // No user's text can then end the script that holds it.
  const std::string data = absl::StrReplaceAll(json, {{"<", "\\u003c"}});
  std::vector<std::pair<std::string, std::string_view>> parts = {{"{{data}}", data}};
  for (const Asset& asset : Assets())
    parts.emplace_back(StrCat("{{", asset.name, "}}"), asset.bytes);
  return absl::StrReplaceAll(FindAsset("page.html"), parts);
}

// Keeps about `rows` evenly spaced rows, and each stage's first and last.
std::string Thin(std::string_view history, size_t rows) {
  const std::vector<std::string_view> lines = absl::StrSplit(history, '\n', absl::SkipEmpty());
  const auto stage = [&](size_t i) {
    const std::string_view rest = lines[i].substr(lines[i].find(',') + 1);
    return rest.substr(0, rest.find(','));
  };
  const size_t stride = lines.size() / rows + 1;
  std::string kept;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i % stride == 0 || i + 1 == lines.size() || stage(i - 1) != stage(i + 1))
      absl::StrAppend(&kept, lines[i], "\n");
  }
  return kept;
}

// Empty if it is not there.
absl::StatusOr<std::string> ReadIfAny(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) ? ReadFile(path) : "";
}

absl::StatusOr<std::string> RunJson(const fs::path& folder, size_t history_rows,
                                    bool with_spectrum) {
  ASSIGN_OR_RETURN(const std::string summary, ReadFile(folder / wire::kSummaryFile));
  std::string json = StrCat(R"({"folder":)", JsonString(FolderName(folder)), R"(,"summary":)",
                            JsonString(summary));
  if (history_rows > 0) {
    ASSIGN_OR_RETURN(const std::string history, ReadIfAny(folder / wire::kHistoryFile));
    absl::StrAppend(&json, R"(,"history":)", JsonString(Thin(history, history_rows)));
  }
  if (with_spectrum) {
    ASSIGN_OR_RETURN(const std::string spectrum, ReadIfAny(folder / wire::kSpectrumFile));
    absl::StrAppend(&json, R"(,"spectrum":)", JsonString(spectrum));
  }
  return json + "}";
}

}  // namespace

absl::StatusOr<std::string> RunReport(const fs::path& folder,
                                      const absl::StatusOr<v1::Inspection>& inspection) {
  ASSIGN_OR_RETURN(const std::string run, RunJson(folder, kHistoryRows, true));
  ASSIGN_OR_RETURN(const std::string job, ReadIfAny(JobFileIn(folder)));
  return Page(StrCat(R"({"run":)", run, R"(,"job":)", JsonString(job),
                     inspection.ok() ? R"(,"inspection":)" + Json(*inspection)
                                     : R"(,"fault":)" + JsonString(inspection.status().message()),
                     "}"));
}

absl::StatusOr<std::string> ComparisonReport(std::span<const fs::path> folders) {
  std::vector<std::vector<fs::path>> runs;
  size_t count = 0;
  for (const fs::path& folder : folders) {
    count += runs.emplace_back(IsSweep(folder) ? RunFoldersIn(folder) : std::vector{folder}).size();
  }
  const size_t history_rows = count > kMaxHistories ? 0 : kHistoryRows / std::max<size_t>(count, 1);
  size_t spectra = 0;
  std::vector<std::string> groups;
  for (size_t f = 0; f < folders.size(); ++f) {
    std::vector<std::string> members;
    for (const fs::path& run : runs[f]) {
      std::error_code error;
      const bool spectrum =
          fs::exists(run / wire::kSpectrumFile, error) && ++spectra <= kMaxSpectra;
      ASSIGN_OR_RETURN(members.emplace_back(), RunJson(run, history_rows, spectrum));
    }
    ASSIGN_OR_RETURN(const std::string table, ReadIfAny(folders[f] / kRunsFile));
    groups.push_back(StrCat(R"({"folder":)", JsonString(FolderName(folders[f])), R"(,"table":)",
                            JsonString(IsSweep(folders[f]) ? table : ""), R"(,"runs":[)",
                            absl::StrJoin(members, ","), "]}"));
  }
  return Page(StrCat(R"({"groups":[)", absl::StrJoin(groups, ","), "]}"));
}

}  // namespace pinnion::client
