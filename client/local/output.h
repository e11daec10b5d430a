// A file that the user names for a command's output.
#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include "absl/status/status.h"

namespace pinnion::client {

// It takes the place of any file of its name only when it is whole, so a failure loses nothing.
class Output {
 public:
  explicit Output(std::filesystem::path path);
  Output(const Output&) = delete;
  ~Output();

  absl::Status Write(std::string_view bytes);
  absl::Status Commit();

 private:
  const std::filesystem::path path_;
  const std::filesystem::path draft_;
  std::ofstream file_;
  int error_;  // The errno of the first failure.
};

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace pinnion::client
