// The folder that --out names. No file that is the user's is ever replaced, moved or removed.
//
// DIR/.pinnion/manifest lists the files that Pinnion wrote, with their checksums. Only those, while
// unchanged, make way for new results, and they go to a new DIR/.pinnion/earlier-N, for good.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/local/files.h"

namespace pinnion::client {

class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}
  Folder(const Folder&) = delete;
  ~Folder() { Discard(); }

  const std::filesystem::path& path() const { return path_; }

  // Whether files of these names, and copies of these files, can be written. It leaves no trace.
  absl::Status Check(std::span<const std::string_view> names,
                     std::span<const Attachment> copies = {}) const;

  // Appends to a file, which is out of sight until Commit.
  absl::Status Write(const std::string& name, std::string_view bytes);

  // Removes all that Write has written.
  void Discard();

  // Commit will retire the results in this folder within, if Pinnion wrote any there.
  void Supersede(const std::string& name);

  // What becomes of the files that Pinnion wrote here before.
  enum class Earlier {
    kRetire,     // All make way.
    kKeep,       // Only those that a new one replaces do.
    kOverwrite,  // Those are not kept. For files that can be made again.
  };
  // Returns notes for the user. An error says where the new files are.
  absl::StatusOr<std::string> Commit(Earlier earlier);

 private:
  using Manifest = std::map<std::string, std::string>;  // Name to checksum.

  absl::StatusOr<std::string> MoveIn(Earlier earlier);
  // Of the files that are still as Pinnion wrote them.
  Manifest ReadManifest() const;
  // The name to write under, or none if the file there already equals `content`.
  absl::StatusOr<std::optional<std::string>> Place(const Manifest& ours, const std::string& name,
                                                   const std::filesystem::path& content) const;
  // Returns where they went, which is empty if there were none.
  absl::StatusOr<std::filesystem::path> Retire(const std::set<std::string>& names) const;

  const std::filesystem::path path_;
  std::filesystem::path incoming_;
  std::set<std::string> written_;
  std::set<std::string> superseded_;
};

}  // namespace pinnion::client
