#include "client/job_file.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/wire/macros.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

// Only so that the wrong file is not read to its end. The server has the limit that users meet.
constexpr size_t kMaxBytes = 4 << 20;

}  // namespace

absl::StatusOr<JobFile> ReadJobFile(const std::filesystem::path& path,
                                    const std::vector<std::string>& sets) {
  std::string text;
  RETURN_IF_ERROR(ReadChunks(path, [&](std::string_view chunk) {
    text += chunk;
    if (text.size() <= kMaxBytes) return absl::OkStatus();
    return absl::InvalidArgumentError(path.string() + " is too large to be a job file");
  }));
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (wire::IsUtf8(line)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), ":", number, ": this is not UTF-8. Save the file as UTF-8"));
  }
  JobFile job = {.folder = path.has_parent_path() ? path.parent_path() : "."};
  job.source.set_text(text);
  job.source.set_file_name(wire::OneLine(path.string()));
  job.source.mutable_sets()->Assign(sets.begin(), sets.end());
  return job;
}

absl::Status FindInputs(const Api& api, JobFile& job) {
  ASSIGN_OR_RETURN(const v1::ListInputsResponse needed, api.ListInputs(job.source));
  for (const v1::InputFile& input : needed.inputs()) {
    const auto mentions = [&](const std::string& text) { return Mentions(text, input.name()); };
    if (!mentions(job.source.text()) && std::ranges::none_of(job.source.sets(), mentions)) {
      return absl::InvalidArgumentError(absl::StrCat("the server asks for the file ", input.name(),
                                                     ", but ", job.source.file_name(),
                                                     " does not spell that name out"));
    }
    const std::filesystem::path path = job.folder / input.name();
    job.inputs.push_back({input.name(), path});
    job.copies.push_back({input.stored_name(), path});
  }
  return absl::OkStatus();
}

bool Mentions(std::string_view text, std::string_view name) {
  if (name.empty() || absl::StrContains(name, '\0')) return false;
  const auto ends_value = [text](size_t at) {
    return at >= text.size() || absl::StrContains(" \t\r\n\"'[]{},=", text[at]);
  };
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || ends_value(at - 1)) && ends_value(at + name.size())) return true;
  }
  return false;
}

}  // namespace pinnion::client
