// The commands that give what is built in: the gallery, and the schema of a job file.
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/assets/assets.h"
#include "client/commands/commands.h"
#include "client/local/files.h"
#include "client/local/format.h"
#include "client/local/output.h"
#include "client/local/terminal.h"
#include "client/remote/job_file.h"
#include "server/wire/macros.h"

namespace pinnion::client {
namespace {

namespace fs = std::filesystem;
using absl::StrCat;

constexpr char kGallery[] = "examples/";
constexpr char kJobSuffix[] = ".yaml";
constexpr char kSchemaFile[] = "job.schema.json";

// The first sentence of the comment that a job begins with.
std::string Topic(std::string_view job) {
  std::string comment;
  for (std::string_view line : absl::StrSplit(job, '\n')) {
    if (!absl::ConsumePrefix(&line, "# ")) break;
    absl::StrAppend(&comment, line, " ");
  }
  return comment.substr(0, comment.find(". "));
}

void ListExamples(bool json) {
  Table table = {{"example", "shows"}};
  for (auto [name, text] : Assets()) {
    if (!absl::ConsumePrefix(&name, kGallery) || !absl::ConsumeSuffix(&name, kJobSuffix)) continue;
    table.push_back({std::string(name), Topic(text)});
    if (json)
      Print(
          StrCat(R"({"name":)", JsonString(name), R"(,"shows":)", JsonString(Topic(text)), "}\n"));
  }
  if (!json) Print(Aligned(table) + "\n`pinnion examples NAME` writes one here, with its data.\n");
}

// The job, which names the schema for editors, and the files that it reads.
std::map<fs::path, std::string> FilesOf(const fs::path& example, std::string_view job) {
  std::map<fs::path, std::string> files = {
      {example.filename(), StrCat(job, "\n# yaml-language-server: $schema=", kSchemaFile, "\n")}};
  for (const Asset& asset : Assets()) {
    const fs::path path = asset.name;
    if (path.parent_path() == example.parent_path() && path.extension() != kJobSuffix &&
        Mentions(job, path.filename().string())) {
      files[path.filename()] = asset.bytes;
    }
  }
  return files;
}

absl::Status WriteExample(const Flags& flags) {
  const fs::path example =
      StrCat(kGallery, absl::StripSuffix(flags.target, kJobSuffix), kJobSuffix);
  const std::string_view job = FindAsset(example.string());
  if (job.empty()) {
    return absl::NotFoundError(
        StrCat("there is no example `", flags.target, "`: `pinnion examples` lists them"));
  }
  const fs::path out = flags.out;
  std::map<fs::path, std::string> files = FilesOf(example, job);
  for (const auto& [name, bytes] : files) {
    if (!fs::exists(out / name) || ReadFile(out / name).value_or("") == bytes) continue;
    return absl::AlreadyExistsError(
        StrCat((out / name).string(), " would be lost. Move it, or give another --out"));
  }
  if (!fs::exists(out / kSchemaFile)) files[kSchemaFile] = FindAsset(kSchemaFile);
  if (std::error_code error; !out.empty() && !fs::create_directories(out, error) && error) {
    return FileError("make", out, error.value());
  }
  for (const auto& [name, bytes] : files) {
    RETURN_IF_ERROR(WriteFile(out / name, bytes));
    const std::string path = out / name;
    Print(flags.json ? StrCat(R"({"file":)", JsonString(path), "}\n")
                     : StrCat("wrote ", path, "\n"));
  }
  if (flags.json) return absl::OkStatus();
  Print(StrCat("\nSolve it: pinnion run ", (out / example.filename()).string(), " --out ",
               (out / example.stem()).string(), "\n"));
  return absl::OkStatus();
}

}  // namespace

absl::Status Examples(const Flags& flags) {
  if (!flags.target.empty()) return WriteExample(flags);
  ListExamples(flags.json);
  return absl::OkStatus();
}

absl::Status Schema(const Flags& /*flags*/) {
  Print(FindAsset(kSchemaFile));
  return absl::OkStatus();
}

}  // namespace pinnion::client
