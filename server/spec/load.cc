#include "server/spec/load.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/spec/decoder.h"
#include "server/spec/set.h"

namespace pinnion::spec {
namespace {

constexpr size_t kMostSets = 1000;

std::string TooLarge(size_t bytes) {
  return absl::StrCat("the job has ", bytes, " bytes, and the limit is ", kMostBytes);
}

// How far a tab indents is the editor's choice, so YAML forbids it. Braces make it not matter.
absl::Status CheckIndentation(const Text& text) {
  bool first = true;
  for (const std::string_view line : absl::StrSplit(text.content, '\n')) {
    const std::string_view words = absl::StripLeadingAsciiWhitespace(line);
    if (words.empty() || words.starts_with('#')) continue;
    if (std::exchange(first, false) && words.starts_with('{')) break;
    const size_t indent = line.find_first_not_of(' ');
    const size_t position = line.data() - text.content.data() + indent;
    if (line[indent] == '\t') return text.Error(position, "this is a tab; indent with spaces");
    if (words.starts_with("\u00A0")) {
      return text.Error(position, "this is a no-break space; indent with plain spaces");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Loaded> Finish(Loaded loaded, std::span<const std::string> sets) {
  if (sets.size() > kMostSets) {
    return absl::InvalidArgumentError(absl::StrCat("--set: the limit is ", kMostSets, " of them"));
  }
  size_t bytes = loaded.spec.ByteSizeLong();
  for (const std::string& set : sets) {
    bytes += set.size();
    if (bytes > kMostBytes) return absl::InvalidArgumentError("--set: " + TooLarge(bytes));
    if (absl::Status status = ApplySet(set, loaded); !status.ok()) return status;
  }
  if (absl::Status status = CheckRanges(loaded.spec, loaded.source); !status.ok()) return status;
  return loaded;
}

}  // namespace

absl::StatusOr<Loaded> Load(std::string_view text, std::string_view file_name,
                            std::span<const std::string> sets) {
  Loaded loaded{.source = Source(file_name)};
  if (text.size() > kMostBytes) return loaded.source.Error("", TooLarge(text.size()));
  const auto file = std::make_shared<const Text>(
      Text{std::string(file_name),
           absl::StrReplaceAll(absl::StripPrefix(text, "\uFEFF"), {{"\r\n", "\n"}, {"\r", "\n"}}),
           /*is_file=*/true});
  if (const size_t bad = FindUnprintable(file->content); bad != std::string::npos) {
    return file->Error(bad, "this is a control character, or not UTF-8; save the file as UTF-8");
  }
  if (absl::Status status = CheckIndentation(*file); !status.ok()) return status;

  const absl::StatusOr<Node> root = ParseYaml(*file);
  if (!root.ok()) return root.status();
  if (root->is_empty()) return loaded.source.Error("", "the file is empty; a job needs `problem`");
  absl::Status status = Decoder(file, loaded.source).ReadMessage(*root, loaded.spec, "");
  if (!status.ok()) return status;
  return Finish(std::move(loaded), sets);
}

absl::StatusOr<Loaded> Load(const v1::JobSpec& spec, std::span<const std::string> sets) {
  if (spec.ByteSizeLong() > kMostBytes) {
    return absl::InvalidArgumentError(TooLarge(spec.ByteSizeLong()));
  }
  Loaded loaded{.spec = spec};
  // Each formula is a text of its own, so that its errors still have a caret.
  const auto& reflection = *v1::ProblemSpec::GetReflection();
  std::vector<const Field*> fields;
  reflection.ListFields(spec.problem(), &fields);
  size_t lines = 0;
  for (const Field* field : fields) {
    if (!field->is_repeated() || field->type() != Field::TYPE_STRING) continue;
    for (int i = 0; i < reflection.FieldSize(spec.problem(), field); ++i) {
      if (++lines > kMostValues) {
        return loaded.source.Error("problem", absl::StrCat("the limit is ", kMostValues, " lines"));
      }
      const std::string path = absl::StrCat("problem.", field->name(), ".", i);
      loaded.source.Record(
          path, {std::make_shared<const Text>(
                    Text{path, reflection.GetRepeatedString(spec.problem(), field, i)})});
    }
  }
  return Finish(std::move(loaded), sets);
}

}  // namespace pinnion::spec
