// Reading the user's files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace pinnion::client {

// A file to send, and the name to send it under.
struct Attachment {
  std::string name;
  std::filesystem::path path;
};

// InvalidArgument: "cannot VERB PATH: CAUSE".
absl::Status FileError(std::string_view verb, const std::filesystem::path& path, int error);

// Calls `take` for each chunk, and once for an empty file. The path "-" is standard input.
absl::Status ReadChunks(const std::filesystem::path& path,
                        absl::FunctionRef<absl::Status(std::string_view)> take);

// InvalidArgument if it has more than `most` bytes.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                                     size_t most = size_t{1} << 30);

}  // namespace pinnion::client
