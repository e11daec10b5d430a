#include "client/local/output.h"

#include <cerrno>
#include <cstdio>

#include "client/local/files.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::client {

Output::Output(std::filesystem::path path)
    : path_(std::move(path)),
      draft_(path_.parent_path() / (".pinnion-" + wire::RandomHex(6))),
      file_(draft_, std::ios::binary),
      error_(file_ ? 0 : errno) {}

Output::~Output() { std::remove(draft_.c_str()); }

absl::Status Output::Write(std::string_view bytes) {
  if (error_ == 0 && !(file_ << bytes)) error_ = errno;
  return error_ == 0 ? absl::OkStatus() : FileError("write", path_, error_);
}

absl::Status Output::Commit() {
  file_.close();
  if (error_ == 0 && (!file_ || std::rename(draft_.c_str(), path_.c_str()) != 0)) error_ = errno;
  return Write("");
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  Output output(path);
  RETURN_IF_ERROR(output.Write(bytes));
  return output.Commit();
}

}  // namespace pinnion::client
