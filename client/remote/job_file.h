// A job file on this machine, and the CSV files that go with it. Only the server parses it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/local/flags.h"
#include "client/remote/api.h"

namespace pinnion::client {

struct JobFile {
  v1::SubmitJobRequest request;
  std::filesystem::path folder = ".";
  std::vector<Attachment> inputs;   // CSV files, under the names that the job gives them.
  std::vector<Attachment> copies;   // The same, under their names in a folder of results.
  std::vector<Attachment> weights;  // From an earlier job's folder.

  const v1::JobSource& source() const { return request.source(); }
  // Then only the server that has that job will do.
  bool NamesAJob() const { return source().has_job_id() || request.has_from_job_id(); }
  std::vector<Attachment> Uploads() const;
};

// The job of JOB or, without one, of --from; with --set, --from, --label and the like.
absl::StatusOr<JobFile> ReadJob(const Flags& flags);

// The job that gave the results DIR|ID.
absl::StatusOr<JobFile> ReadEarlierJob(const std::string& target);

// For DIR|ID: a folder if there is one of that name, and otherwise it must look like an id.
absl::StatusOr<bool> IsFolder(const std::string& target);

// Asks the server which files the job needs. It refuses any that the user's own text does not
// name, so that a server cannot ask for others.
absl::Status FindInputs(const Api& api, JobFile& job);

// Whether `name` stands in `text` as a whole value, and not as part of a longer one.
bool Mentions(std::string_view text, std::string_view name);

}  // namespace pinnion::client
