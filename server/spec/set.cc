#include "server/spec/set.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/spec/decoder.h"
#include "server/spec/nearest.h"

namespace pinnion::spec {
namespace {

// Every string_view here is a part of the assignment's text, and so knows its own position.
class Assignment {
 public:
  Assignment(std::string_view assignment, Loaded& loaded)
      : text_(std::make_shared<const Text>(Text{"--set", std::string(assignment)})),
        loaded_(loaded),
        decoder_(text_, loaded.source) {}

  absl::Status Apply() {
    const std::string_view all = text_->content;
    const size_t equals = all.find('=');
    if (equals == std::string_view::npos) return text_->Error(all.size(), "write KEY=VALUE");
    const std::string_view key = absl::StripAsciiWhitespace(all.substr(0, equals));
    value_ = absl::StripAsciiWhitespace(all.substr(equals + 1));
    if (value_.empty()) return text_->Error(all.size(), Quoted(key) + " has no value");

    std::string_view name = key;
    if (absl::ConsumePrefix(&name, "problem.define.") || absl::ConsumePrefix(&name, "define.")) {
      if (!std::ranges::all_of(name, absl::ascii_isdigit)) return Define(name);
    } else if (!absl::StrContains(key, '.') && !FindField(loaded_.spec, key)) {
      return Define(key);
    }
    const std::vector<std::string_view> keys = absl::StrSplit(key, '.');
    return Set(loaded_.spec, keys, "");
  }

 private:
  size_t Position(std::string_view part) const { return part.data() - text_->content.data(); }
  absl::Status Error(std::string_view part, std::string_view cause) const {
    return text_->Error(Position(part), cause);
  }

  absl::Status Define(std::string_view name) {
    std::vector<std::string> names;
    for (const std::string_view line : loaded_.spec.problem().define()) {
      names.emplace_back(absl::StripAsciiWhitespace(line.substr(0, line.find('='))));
      if (names.back() != name) continue;
      const int index = names.size() - 1;
      loaded_.spec.mutable_problem()->set_define(index, absl::StrCat(name, " = ", value_));
      loaded_.source.Record(absl::StrCat("problem.define.", index),
                            {text_, Position(value_), "", static_cast<int>(name.size() + 3)});
      return absl::OkStatus();
    }
    const std::string cause = "`define` has no " + Quoted(name);
    if (const auto nearest = Nearest(name, names)) {
      return Error(name, cause + "; did you mean " + Quoted(*nearest) + "?");
    }
    return Error(name, cause + ", and it is an " + UnknownKey(loaded_.spec, name));
  }

  // A formula or a number is taken as typed, with no YAML quoting to think of.
  absl::StatusOr<Node> Value(const Field& field, bool whole_list) const {
    if (field.message_type() || (whole_list && value_.starts_with('[')) || value_ == "null") {
      return ParseYaml(*text_, Position(value_));
    }
    return Node{.kind = Node::kVerbatim, .begin = Position(value_), .scalar = std::string(value_)};
  }

  absl::Status Set(Message& message, std::span<const std::string_view> keys,
                   const std::string& parent) {
    const Field* field = FindField(message, keys[0]);
    if (!field) return Error(keys[0], UnknownKey(message, keys[0]));
    const std::string path = Join(parent, field->name());
    // In a list, another kind than the entry has is more likely a wrong index than a wish.
    if (const Field* rival = Rival(message, *field); rival && absl::ascii_isdigit(parent.back())) {
      return Error(keys[0], absl::StrCat(Quoted(parent), " is ", Quoted(rival->name()),
                                         "; to replace it, first set ",
                                         Quoted(absl::StrCat(parent, "=", field->name()))));
    }
    if (keys.size() == 1) {
      const absl::StatusOr<Node> node = Value(*field, field->is_repeated());
      if (!node.ok()) return node.status();
      return decoder_.ReadField(*node, Position(keys[0]), message, *field, path);
    }
    if (field->is_repeated()) return SetEntry(message, *field, keys.subspan(1), path);
    if (!field->message_type()) return Error(keys[1], Quoted(path) + " has no keys under it");
    if (!message.GetReflection()->HasField(message, field)) {
      loaded_.source.Record(path, {text_, Position(keys[0])});
    }
    return Set(*message.GetReflection()->MutableMessage(&message, field), keys.subspan(1), path);
  }

  absl::Status SetEntry(Message& message, const Field& field,
                        std::span<const std::string_view> keys, const std::string& list) {
    const auto& reflection = *message.GetReflection();
    const int size = reflection.FieldSize(message, &field);
    int index = 0;
    if (!absl::SimpleAtoi(keys[0], &index) || index < 0 || index > size) {
      return Error(keys[0],
                   absl::StrCat(Quoted(list), " is a list of ", size,
                                "; write an index counted from 0, or ", size, " to add an entry"));
    }
    const std::string path = absl::StrCat(list, ".", index);
    if (keys.size() == 1) {
      const absl::StatusOr<Node> node = Value(field, /*whole_list=*/false);
      if (!node.ok()) return node.status();
      return decoder_.ReadEntry(*node, message, field, index, path);
    }
    if (!field.message_type()) return Error(keys[1], Quoted(path) + " has no keys under it");
    if (index == size) {
      reflection.AddMessage(&message, &field);
      loaded_.source.Record(path, {text_, Position(keys[0])});
    }
    return Set(*reflection.MutableRepeatedMessage(&message, &field, index), keys.subspan(1), path);
  }

  std::shared_ptr<const Text> text_;
  Loaded& loaded_;
  Decoder decoder_;
  std::string_view value_;
};

}  // namespace

absl::Status ApplySet(std::string_view assignment, Loaded& loaded) {
  return Assignment(assignment, loaded).Apply();
}

}  // namespace pinnion::spec
