// Lists of formulas, where YAML's reading and a mathematician's can differ.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/spec/decoder.h"

namespace pinnion::spec {
namespace {

int Unclosed(std::string_view text) {
  return std::ranges::count(text, '(') - std::ranges::count(text, ')');
}

std::string DashOrMinus(std::string_view line) {
  const std::string_view rest = absl::StripAsciiWhitespace(line.substr(1));
  return absl::StrCat(
      "this `-` could start an entry or be a minus sign; on a line of its own write ",
      Quoted(absl::StrCat("- ", rest)), " for the one, or ", Quoted(absl::StrCat("- -", rest)),
      " for the other");
}

// An entry that is indented too far is folded into the one above, where its dash reads as a minus.
std::string_view SwallowedEntry(std::string_view written) {
  for (const std::string_view line : absl::StrSplit(written, '\n')) {
    const std::string_view text = absl::StripAsciiWhitespace(line);
    if (line.data() != written.data() && text.starts_with('-') && absl::StrContains(text, '=')) {
      return text;
    }
  }
  return {};
}

}  // namespace

absl::Status Decoder::ReadLines(const Node& node, Message& message, const Field& field,
                                const std::string& path) {
  if (node.kind == Node::kMap) return ReadDefinitions(node, message, field, path);
  if (node.kind != Node::kList) return ReadUnlisted(node, message, field, path);
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Node& entry = *node.children[i];
    if (entry.kind == Node::kMissing) continue;
    if (entry.kind == Node::kMap) {
      if (auto status = ReadDefinitions(entry, message, field, path); !status.ok()) return status;
      continue;
    }
    if (entry.kind == Node::kList && !entry.flow) {
      return Error(entry, "this `- ` starts a list in a list; for a minus sign, drop the space");
    }
    if (!entry.is_scalar()) return Error(entry, "this must be a line of text; put it in quotes");
    Place place = PlaceOf(entry);
    if (entry.kind == Node::kPlain) {
      if (const std::string_view line = SwallowedEntry(Written(entry)); !line.empty()) {
        return text_->Error(line.data() - text_->content.data(),
                            "this continues the entry above; line its `-` up with the others, or "
                            "put the whole entry in quotes if it is one");
      }
      // YAML splits `[a(x, y)]` at the comma.
      int unclosed = node.flow ? Unclosed(entry.scalar) : 0;
      while (unclosed > 0 && i + 1 < node.children.size() &&
             node.children[i + 1]->kind == Node::kPlain) {
        const std::string& rest = node.children[++i]->scalar;
        absl::StrAppend(&place.scalar, ", ", rest);
        unclosed += Unclosed(rest);
      }
    }
    AddLine(place.scalar, place, message, field, path);
  }
  return absl::OkStatus();
}

absl::Status Decoder::ReadUnlisted(const Node& node, Message& message, const Field& field,
                                   const std::string& path) {
  if (node.kind == Node::kLiteral) {
    size_t at = text_->content.find('\n', node.begin);
    for (std::string_view line : absl::StrSplit(node.scalar, '\n', absl::SkipWhitespace())) {
      line = absl::StripAsciiWhitespace(line);
      at = text_->content.find(line, at);
      if (line.starts_with('-')) {
        return text_->Error(at, DashOrMinus(line) + ", and drop the `|`");
      }
      AddLine(std::string(line), {text_, at}, message, field, path);
      at += line.size();
    }
    return absl::OkStatus();
  }
  if (node.kind != Node::kVerbatim) {
    const std::string_view text = absl::StripAsciiWhitespace(node.scalar);
    if (text.starts_with('-')) return Error(node, DashOrMinus(text));
    if (absl::StrContains(node.kind == Node::kPlain ? Written(node) : text, '\n')) {
      return Error(node, "these lines run together as one; start each entry with `- `");
    }
  }
  AddLine(node.scalar, PlaceOf(node), message, field, path);
  return absl::OkStatus();
}

absl::Status Decoder::ReadDefinitions(const Node& map, Message& message, const Field& field,
                                      const std::string& path) {
  if (field.name() != "define") {
    return Error(map, absl::StrCat("each entry of ", Quoted(field.name()),
                                   " is a line of text, and `: ` makes this a key; write it with "
                                   "`=` or `<=` and no label, or check its indentation"));
  }
  for (size_t i = 0; i < map.children.size(); i += 2) {
    const Node& name = *map.children[i];
    const Node& value = *map.children[i + 1];
    if (!name.is_scalar() || !value.is_scalar()) return Error(name, "write `- name = formula`");
    Place place = PlaceOf(value);
    place.lead = name.scalar.size() + 3;
    AddLine(name.scalar + " = " + value.scalar, std::move(place), message, field, path);
  }
  return absl::OkStatus();
}

void Decoder::AddLine(std::string line, Place place, Message& message, const Field& field,
                      const std::string& path) {
  const int index = message.GetReflection()->FieldSize(message, &field);
  source_.Record(Join(path, std::to_string(index)), std::move(place));
  message.GetReflection()->AddString(&message, &field, std::move(line));
}

std::string_view Decoder::Written(const Node& plain) const {
  return std::string_view(text_->content).substr(plain.begin, plain.end - plain.begin);
}

}  // namespace pinnion::spec
