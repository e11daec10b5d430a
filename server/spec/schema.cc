#include "server/spec/schema.h"

#include <array>
#include <charconv>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "pinnion/v1/spec.pb.h"
#include "server/spec/nearest.h"
#include "server/spec/source.h"
#include "server/spec/text.h"

namespace pinnion::spec {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumValueDescriptor;

std::vector<std::string> KeyNames(const Descriptor& type) {
  std::vector<std::string> names(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names[i] = type.field(i)->name();
  return names;
}

std::string Alternatives(std::span<const std::string> names) {
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.first(names.size() - 1), ", "), " or ", names.back());
}

std::string Suggest(std::string_view word, std::span<const std::string> names) {
  if (const auto nearest = Nearest(word, names)) return "; did you mean " + Quoted(*nearest) + "?";
  return "; write " + Alternatives(names);
}

// The path under `message` of a message that has `key`, or empty.
std::string Home(const Message& message, std::string_view key) {
  const Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    if (!field.message_type() || field.is_repeated() || Rival(message, field)) continue;
    const Message& child = message.GetReflection()->GetMessage(message, &field);
    if (FindField(child, key)) return std::string(field.name());
    if (const std::string home = Home(child, key); !home.empty()) return Join(field.name(), home);
  }
  return "";
}

}  // namespace

const Field* FindField(const Message& message, std::string_view key) {
  const Descriptor& type = *message.GetDescriptor();
  const Field* field = type.FindFieldByName(key);
  return field ? field : type.FindFieldByCamelcaseName(key);
}

std::string UnknownKey(const Message& message, std::string_view key) {
  const std::string unknown = "unknown key " + Quoted(key);
  if (const std::string home = Home(message, key); !home.empty()) {
    return absl::StrCat(unknown, " here; it belongs under ", Quoted(home));
  }
  if (FindField(v1::JobSpec::default_instance(), key)) {
    return unknown + " here; it belongs at the top level, with no indentation";
  }
  if (key.starts_with('-')) return unknown + "; a list's entry needs a space after its `-`";
  if (absl::StrContains(key, ':') || absl::StrContains(key, '=')) {
    return unknown + "; write `key: value`, with a space after the colon, or `- ` before an entry";
  }
  return unknown + Suggest(key, KeyNames(*message.GetDescriptor()));
}

const Field* Rival(const Message& message, const Field& field) {
  if (!field.real_containing_oneof()) return nullptr;
  const Field* held =
      message.GetReflection()->GetOneofFieldDescriptor(message, field.real_containing_oneof());
  return held == &field ? nullptr : held;
}

std::string Keys(const Message& message) {
  return Alternatives(KeyNames(*message.GetDescriptor()));
}

std::string ShortName(const EnumValueDescriptor& value) {
  const std::string_view prefix = absl::StripSuffix(value.type()->value(0)->name(), "UNSPECIFIED");
  return absl::AsciiStrToLower(absl::StripPrefix(value.name(), prefix));
}

const EnumValueDescriptor* FindValue(const Field& field, std::string_view word) {
  for (int i = 0; i < field.enum_type()->value_count(); ++i) {
    const EnumValueDescriptor* value = field.enum_type()->value(i);
    if (absl::EqualsIgnoreCase(word, ShortName(*value)) ||
        absl::EqualsIgnoreCase(word, value->name())) {
      return value;
    }
  }
  return nullptr;
}

std::string UnknownValue(const Field& field, std::string_view word) {
  std::vector<std::string> names;
  for (int i = 1; i < field.enum_type()->value_count(); ++i) {
    names.push_back(ShortName(*field.enum_type()->value(i)));
  }
  return absl::StrCat("unknown ", field.name(), " ", Quoted(word), Suggest(word, names));
}

std::string Digits(double value) {
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), value).ptr;
  return absl::StrReplaceAll(std::string_view(buffer.data(), end),
                             {{"e+0", "e"}, {"e+", "e"}, {"e-0", "e-"}});
}

}  // namespace pinnion::spec
