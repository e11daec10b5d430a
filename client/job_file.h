// A job file on this machine, and the CSV files that go with it. Only the server parses it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/api.h"

namespace pinnion::client {

struct JobFile {
  v1::JobSource source;
  std::filesystem::path folder;
  std::vector<Attachment> inputs;  // Under the names that the job gives them.
  std::vector<Attachment> copies;  // The same, under their names in a folder of results.
};

absl::StatusOr<JobFile> ReadJobFile(const std::filesystem::path& path,
                                    const std::vector<std::string>& sets);

// Asks the server which files the job needs. It refuses any that the user's own text does not
// name, so that a server cannot ask for others.
absl::Status FindInputs(const Api& api, JobFile& job);

// Whether `name` stands in `text` as a whole value, and not as part of a longer one.
bool Mentions(std::string_view text, std::string_view name);

}  // namespace pinnion::client
