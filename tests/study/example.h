// Reads a job file and its data from disk, as a client would.
#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string>

#include "absl/status/statusor.h"
#include "server/solve/job.h"

namespace pinnion::study {

inline absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

// Each of `sets` is a KEY=VALUE, as after `--set`.
inline absl::StatusOr<solve::Job> PrepareExample(const std::filesystem::path& path,
                                                 std::span<const std::string> sets = {}) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return text.status();
  const absl::StatusOr<spec::Loaded> loaded = spec::Load(*text, path.string(), sets);
  if (!loaded.ok()) return loaded.status();
  problem::Files files;
  for (const std::string& name : problem::NeededFiles(loaded->spec.problem())) {
    const absl::StatusOr<std::string> bytes = ReadFile(path.parent_path() / name);
    if (!bytes.ok()) return bytes.status();
    files[name] = *bytes;
  }
  return solve::Prepare(*loaded, files);
}

}  // namespace pinnion::study
