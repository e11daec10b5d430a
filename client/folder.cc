#include "client/folder.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "absl/crc/crc32c.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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

absl::Status Append(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  file << bytes;
  file.close();
  return file ? absl::OkStatus() : FileError("write", path, errno);
}

absl::Status Move(const fs::path& from, const fs::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus()
                                                    : FileError("write", to, errno);
}

}  // namespace

Folder::~Folder() {
  std::error_code error;
  if (!incoming_.empty()) fs::remove_all(incoming_, error);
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
  return Append(incoming_ / name, bytes);
}

absl::StatusOr<std::string> Folder::Commit(Earlier earlier) {
  // Whatever fails from here on, the new files are not thrown away.
  const fs::path incoming = std::exchange(incoming_, {});
  Manifest ours = ReadManifest();
  std::map<std::string, std::string> moves;
  std::set<std::string> retired;
  for (const std::string& name : written_) {
    const auto place = Place(ours, name, incoming / name);
    if (!place.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(place.status().message(), ". The results are in ", incoming.string()));
    }
    if (!place->has_value()) continue;
    moves[name] = **place;
    if (ours.contains(**place)) retired.insert(**place);
  }
  for (const auto& [name, checksum] : ours) {
    if (earlier == Earlier::kRetire) retired.insert(name);
  }
  RETURN_IF_ERROR(Retire(retired));

  std::string notes;
  for (const std::string& name : retired) ours.erase(name);
  for (const auto& [name, place] : moves) {
    ours[place] = Checksum(incoming / name);
    RETURN_IF_ERROR(Move(incoming / name, path_ / place));
    if (place != name) absl::StrAppend(&notes, " Your ", name, " is untouched: see ", place, ".");
  }
  if (!retired.empty()) {
    absl::StrAppend(&notes, " Earlier results are in ", (path_ / kOwn / "previous").string(), ".");
  }
  std::string manifest;
  for (const auto& [name, checksum] : ours) absl::StrAppend(&manifest, checksum, " ", name, "\n");
  RETURN_IF_ERROR(Append(incoming / ".manifest", manifest));
  RETURN_IF_ERROR(Move(incoming / ".manifest", path_ / kOwn / "manifest"));
  incoming_ = incoming;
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

absl::Status Folder::Retire(const std::set<std::string>& names) const {
  if (names.empty()) return absl::OkStatus();
  const fs::path previous = path_ / kOwn / "previous";
  std::error_code error;
  // A new spectrum does not push the model before last out; a new job's results do.
  if (names.contains(wire::kSummaryFile)) fs::remove_all(previous, error);
  fs::create_directory(previous, error);
  for (const std::string& name : names) RETURN_IF_ERROR(Move(path_ / name, previous / name));
  return absl::OkStatus();
}

}  // namespace pinnion::client
