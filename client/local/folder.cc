#include "client/local/folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "absl/crc/crc32c.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/local/layout.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

namespace fs = std::filesystem;

constexpr char kOwn[] = ".pinnion";

// Names come from a server or a manifest, and must not lead out of the folder.
bool IsPlain(const std::string& name) {
  return !name.empty() && name[0] != '.' && !absl::StrContains(name, '/') &&
         name.find_first_of(std::string_view("\0\n", 2)) == std::string::npos;
}

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type() != fs::file_type::not_found;
}

// Empty unless `path` is a file that can be read.
std::string Checksum(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return "";
  absl::crc32c_t crc{0};
  const absl::Status read = ReadChunks(path, [&](std::string_view chunk) {
    crc = absl::ExtendCrc32c(crc, chunk);
    return absl::OkStatus();
  });
  return read.ok() ? absl::StrCat(crc, "-", fs::file_size(path, error)) : "";
}

absl::StatusOr<fs::path> MakeUnique(const fs::path& parent) {
  std::string path = parent / ".incoming-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return FileError("write in", parent, errno);
  return path;
}

// A new folder for earlier results, numbered after all that are there.
absl::StatusOr<fs::path> MakeNext(const fs::path& parent) {
  constexpr std::string_view kPrefix = "earlier-";
  int64_t last = 0;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
    const std::string name = entry.path().filename();
    if (int number = 0; absl::SimpleAtoi(absl::StripPrefix(name, kPrefix), &number)) {
      last = std::max<int64_t>(last, number);
    }
  }
  for (;;) {
    fs::path path = parent / absl::StrCat(kPrefix, ++last);
    if (mkdir(path.c_str(), ACCESSPERMS) == 0) return path;
    if (errno != EEXIST) return FileError("make", path, errno);
  }
}

// An error names `shown`, which the user knows.
absl::Status Append(const fs::path& path, std::string_view bytes, const fs::path& shown) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  file << bytes;
  file.close();
  return file ? absl::OkStatus() : FileError("write", shown, errno);
}

absl::Status Move(const fs::path& from, const fs::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus()
                                                    : FileError("write", to, errno);
}

}  // namespace

void Folder::Discard() {
  std::error_code error;
  if (!incoming_.empty()) fs::remove_all(std::exchange(incoming_, {}), error);
  written_.clear();
}

absl::Status Folder::Check(std::span<const std::string_view> names,
                           std::span<const Attachment> copies) const {
  fs::path nearest = path_ / kOwn;
  while (!nearest.empty() && !Exists(nearest)) nearest = nearest.parent_path();
  ASSIGN_OR_RETURN(const fs::path probe, MakeUnique(nearest.empty() ? "." : nearest));
  rmdir(probe.c_str());
  const Manifest ours = ReadManifest();
  for (const std::string_view name : names) {
    RETURN_IF_ERROR(Place(ours, std::string(name), {}).status());
  }
  for (const Attachment& copy : copies) RETURN_IF_ERROR(Place(ours, copy.name, copy.path).status());
  return absl::OkStatus();
}

absl::Status Folder::Write(const std::string& name, std::string_view bytes) {
  if (!IsPlain(name)) return absl::InternalError(absl::StrCat("`", name, "` is no file's name"));
  if (incoming_.empty()) {
    std::error_code error;
    fs::create_directories(path_ / kOwn, error);
    if (error) return FileError("make", path_ / kOwn, error.value());
    ASSIGN_OR_RETURN(incoming_, MakeUnique(path_ / kOwn));
  }
  written_.insert(name);
  return Append(incoming_ / name, bytes, path_ / name);
}

void Folder::Supersede(const std::string& name) {
  std::error_code error;
  if (fs::exists(path_ / name / kOwn / "manifest", error) && !fs::is_symlink(path_ / name)) {
    superseded_.insert(name);
  }
}

absl::StatusOr<std::string> Folder::Commit(Earlier earlier) {
  absl::StatusOr<std::string> notes = MoveIn(earlier);
  if (notes.ok()) return notes;
  // Whatever failed, the new files are not thrown away.
  return absl::InvalidArgumentError(absl::StrCat(notes.status().message(), ". The results are in ",
                                                 std::exchange(incoming_, {}).string()));
}

absl::StatusOr<std::string> Folder::MoveIn(Earlier earlier) {
  Manifest ours = ReadManifest();
  std::map<std::string, std::string> moves;
  std::set<std::string> retired;
  for (const std::string& name : written_) {
    ASSIGN_OR_RETURN(const auto place, Place(ours, name, incoming_ / name));
    if (!place) continue;
    moves[name] = *place;
    if (ours.contains(*place) && earlier != Earlier::kOverwrite) retired.insert(*place);
  }
  for (const auto& [name, checksum] : ours) {
    if (earlier == Earlier::kRetire) retired.insert(name);
  }
  for (const std::string& name : retired) ours.erase(name);
  for (const auto& [name, place] : moves) ours[place] = Checksum(incoming_ / name);
  // Before anything moves, so that a full disk leaves the folder as it was.
  std::string manifest;
  for (const auto& [name, checksum] : ours) absl::StrAppend(&manifest, checksum, " ", name, "\n");
  RETURN_IF_ERROR(Append(incoming_ / ".manifest", manifest, path_));
  ASSIGN_OR_RETURN(const fs::path kept, Retire(retired));

  std::string notes;
  for (const auto& [name, place] : moves) {
    RETURN_IF_ERROR(Move(incoming_ / name, path_ / place));
    if (place != name) absl::StrAppend(&notes, " Your ", name, " is untouched: see ", place, ".");
  }
  if (!kept.empty()) absl::StrAppend(&notes, " Earlier results are in ", kept.string(), ".");
  RETURN_IF_ERROR(Move(incoming_ / ".manifest", path_ / kOwn / "manifest"));
  return notes;
}

Folder::Manifest Folder::ReadManifest() const {
  Manifest ours;
  std::ifstream file(path_ / kOwn / "manifest");
  for (std::string checksum, name; file >> checksum && std::getline(file.ignore(), name);) {
    if (IsPlain(name) && !fs::is_symlink(path_ / name) && Checksum(path_ / name) == checksum) {
      ours[name] = checksum;
    }
  }
  return ours;
}

absl::StatusOr<std::optional<std::string>> Folder::Place(const Manifest& ours,
                                                         const std::string& name,
                                                         const fs::path& content) const {
  if (ours.contains(name) || !Exists(path_ / name)) return name;
  if (const std::string checksum = Checksum(content);
      !checksum.empty() && checksum == Checksum(path_ / name)) {
    return std::nullopt;
  }
  if (name == wire::kJobFile) return Place(ours, kFilledJobFile, content);
  return absl::InvalidArgumentError(
      absl::StrCat((path_ / name).string(),
                   " would be lost: Pinnion did not write it, or it has been changed. Move it, or "
                   "give another --out"));
}

absl::StatusOr<fs::path> Folder::Retire(const std::set<std::string>& names) const {
  if (names.empty() && superseded_.empty()) return fs::path();
  ASSIGN_OR_RETURN(fs::path earlier, MakeNext(path_ / kOwn));
  for (const std::string& name : names) RETURN_IF_ERROR(Move(path_ / name, earlier / name));
  for (const std::string& name : superseded_) {
    const fs::path from = path_ / name;
    const fs::path to = earlier / name;
    if (mkdir(to.c_str(), ACCESSPERMS) != 0) return FileError("make", to, errno);
    for (const auto& [file, checksum] : Folder(from).ReadManifest()) {
      RETURN_IF_ERROR(Move(from / file, to / file));
    }
    RETURN_IF_ERROR(Move(from / kOwn, to / kOwn));
    rmdir(from.c_str());  // It stays if the user has files in it.
  }
  return earlier;
}

}  // namespace pinnion::client
