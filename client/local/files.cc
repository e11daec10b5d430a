#include "client/local/files.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {

absl::Status FileError(std::string_view verb, const std::filesystem::path& path, int error) {
  return absl::InvalidArgumentError(absl::StrCat("cannot ", verb, " ", path.string(), ": ",
                                                 std::generic_category().message(error)));
}

absl::Status ReadChunks(const std::filesystem::path& path,
                        absl::FunctionRef<absl::Status(std::string_view)> take) {
  std::FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return FileError("read", path, errno);
  const absl::Cleanup close = [file] {
    if (file != stdin) std::fclose(file);
  };
  std::string buffer(wire::kChunkBytes, '\0');
  do {
    const size_t size = std::fread(buffer.data(), 1, buffer.size(), file);
    if (std::ferror(file) != 0) return FileError("read", path, errno);
    RETURN_IF_ERROR(take({buffer.data(), size}));
  } while (std::feof(file) == 0);
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t most) {
  std::string bytes;
  RETURN_IF_ERROR(ReadChunks(path, [&](std::string_view chunk) {
    bytes += chunk;
    return bytes.size() <= most ? absl::OkStatus() : FileError("read", path, EFBIG);
  }));
  return bytes;
}

}  // namespace pinnion::client
