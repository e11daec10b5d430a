#include "client/remote/job_file.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/local/layout.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

// Only so that the wrong file is not read to its end. The server has the limit that users meet.
constexpr size_t kMaxBytes = 4 << 20;

absl::StatusOr<JobFile> ReadJobFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxBytes));
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (wire::IsUtf8(line)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), ":", number, ": this is not UTF-8. Save the file as UTF-8"));
  }
  JobFile job;
  if (path.has_parent_path()) job.folder = path.parent_path();
  job.request.mutable_source()->set_text(text);
  job.request.mutable_source()->set_file_name(wire::OneLine(path.string()));
  return job;
}

absl::Status SetOrigin(const std::string& from, JobFile& job) {
  ASSIGN_OR_RETURN(const bool is_folder, IsFolder(from));
  if (is_folder) {
    job.request.set_from_file(wire::kModelFile);
    job.weights.push_back({wire::kModelFile, std::filesystem::path(from) / wire::kModelFile});
  } else {
    job.request.set_from_job_id(from);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Attachment> JobFile::Uploads() const {
  std::vector<Attachment> files = inputs;
  files.insert(files.end(), weights.begin(), weights.end());
  return files;
}

absl::StatusOr<JobFile> ReadJob(const Flags& flags) {
  if (flags.target.empty() && flags.from.empty()) {
    return absl::InvalidArgumentError("give a JOB file, or --from DIR|ID to go on from a result");
  }
  ASSIGN_OR_RETURN(JobFile job,
                   flags.target.empty() ? ReadEarlierJob(flags.from) : ReadJobFile(flags.target));
  if (!flags.from.empty()) RETURN_IF_ERROR(SetOrigin(flags.from, job));
  job.request.mutable_source()->mutable_sets()->Assign(flags.sets.begin(), flags.sets.end());
  job.request.set_label(flags.label);
  job.request.set_priority(flags.priority);
  job.request.set_request_id(flags.request_id);
  return job;
}

absl::StatusOr<JobFile> ReadEarlierJob(const std::string& target) {
  ASSIGN_OR_RETURN(const bool is_folder, IsFolder(target));
  if (is_folder) return ReadJobFile(JobFileIn(target));
  JobFile job;
  job.request.mutable_source()->set_job_id(target);
  return job;
}

absl::StatusOr<bool> IsFolder(const std::string& target) {
  std::error_code error;
  if (std::filesystem::is_directory(target, error)) return true;
  if (target.size() >= 8 && std::ranges::all_of(target, absl::ascii_isxdigit)) return false;
  return absl::InvalidArgumentError(
      absl::StrCat(target, " is neither a folder that --out wrote nor a job's id"));
}

absl::Status FindInputs(const Api& api, JobFile& job) {
  const v1::JobSource& source = job.source();
  ASSIGN_OR_RETURN(const v1::ListInputsResponse needed, api.ListInputs(source));
  for (const v1::InputFile& input : needed.inputs()) {
    const auto mentions = [&](const std::string& text) { return Mentions(text, input.name()); };
    if (!mentions(source.text()) && std::ranges::none_of(source.sets(), mentions)) {
      if (source.has_job_id()) continue;  // The server has that job's files.
      return absl::InvalidArgumentError(absl::StrCat("the server asks for the file ", input.name(),
                                                     ", but ", source.file_name(),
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
