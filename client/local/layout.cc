#include "client/local/layout.h"

#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

namespace fs = std::filesystem;

constexpr char kRunPrefix[] = "run-";

bool Has(const fs::path& folder, const char* name) {
  std::error_code error;
  return fs::exists(folder / name, error);
}

}  // namespace

fs::path JobFileIn(const fs::path& folder) {
  return folder / (Has(folder, kFilledJobFile) ? kFilledJobFile : wire::kJobFile);
}

bool IsRun(const fs::path& folder) { return Has(folder, wire::kSummaryFile); }

bool IsSweep(const fs::path& folder) { return Has(folder, kSweepFile) && Has(folder, kRunsFile); }

fs::path RunFolder(const fs::path& sweep, size_t run) {
  return sweep / absl::StrCat(kRunPrefix, run + 1);
}

std::vector<fs::path> RunFoldersIn(const fs::path& sweep) {
  std::map<size_t, fs::path> numbered;
  std::error_code error;
  for (const fs::path& folder : fs::directory_iterator(sweep, error)) {
    size_t number = 0;
    if (absl::SimpleAtoi(absl::StripPrefix(folder.filename().string(), kRunPrefix), &number) &&
        folder == RunFolder(sweep, number - 1) && IsRun(folder)) {
      numbered[number] = folder;
    }
  }
  std::vector<fs::path> folders;
  folders.reserve(numbered.size());
  for (const auto& [number, folder] : numbered) folders.push_back(folder);
  return folders;
}

std::string FolderName(const fs::path& folder) {
  std::error_code error;
  return (fs::absolute(folder, error) / "").lexically_normal().parent_path().filename();
}

}  // namespace pinnion::client
