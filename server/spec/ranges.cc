#include "server/spec/ranges.h"

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "pinnion/v1/range.pb.h"
#include "server/spec/schema.h"

namespace pinnion::spec {
namespace {

absl::Status CheckMessage(const Message& message, const Source& source, const std::string& path);

// `verb` and `unit` frame the bounds: "must have at most 64 entries".
absl::Status CheckBounds(double value, const Field& field, std::string_view verb,
                         std::string_view unit, const Source& source, const std::string& path) {
  const v1::Range& range = field.options().GetExtension(v1::range);
  bool inside = true;
  std::vector<std::string> bounds;
  const auto bound = [&](bool stated, bool kept, const char* words, double limit) {
    if (!stated) return;
    inside = inside && kept;
    bounds.push_back(words + Digits(limit));
  };
  bound(range.has_least(), value >= range.least(), "at least ", range.least());
  bound(range.has_above(), value > range.above(), "above ", range.above());
  bound(range.has_greatest(), value <= range.greatest(), "at most ", range.greatest());
  bound(range.has_below(), value < range.below(), "below ", range.below());
  if (inside) return absl::OkStatus();
  return source.Error(
      path, absl::StrCat(Quoted(field.name()), " must ", verb, " ", absl::StrJoin(bounds, " and "),
                         unit, ", not ", Digits(value)));
}

absl::Status CheckText(std::string_view text, const Source& source, const std::string& path) {
  const size_t bad = FindUnprintable(text);
  if (bad == std::string_view::npos) return absl::OkStatus();
  return source.Error(path, "this is a control character, or not UTF-8", bad);
}

absl::Status CheckList(const Message& message, const Field& field, const Source& source,
                       const std::string& list) {
  const auto& reflection = *message.GetReflection();
  const int size = reflection.FieldSize(message, &field);
  absl::Status status = CheckBounds(size, field, "have", " entries", source, list);
  for (int i = 0; i < size && status.ok(); ++i) {
    const std::string path = absl::StrCat(list, ".", i);
    if (field.type() == Field::TYPE_STRING) {
      status = CheckText(reflection.GetRepeatedString(message, &field, i), source, path);
    } else if (field.message_type()) {
      const Message& entry = reflection.GetRepeatedMessage(message, &field, i);
      status = CheckMessage(entry, source, path);
      if (field.message_type()->real_oneof_decl_count() == 0) continue;
      const auto* choice = field.message_type()->real_oneof_decl(0);
      if (status.ok() && !entry.GetReflection()->HasOneof(entry, choice)) {
        status = source.Error(
            path, absl::StrCat("this entry names no ", choice->name(), "; write ", Keys(entry)));
      }
    }
  }
  return status;
}

absl::Status CheckField(const Message& message, const Field& field, const Source& source,
                        const std::string& path) {
  if (field.is_repeated()) return CheckList(message, field, source, path);
  const auto& reflection = *message.GetReflection();
  if (!reflection.HasField(message, &field)) return absl::OkStatus();
  const auto number = [&](double value) {
    if (!std::isfinite(value)) return source.Error(path, Quoted(field.name()) + " must be finite");
    return CheckBounds(value, field, "be", "", source, path);
  };
  switch (field.type()) {
    case Field::TYPE_INT32:
      return number(reflection.GetInt32(message, &field));
    case Field::TYPE_INT64:
      return number(reflection.GetInt64(message, &field));
    case Field::TYPE_UINT64:
      return number(reflection.GetUInt64(message, &field));
    case Field::TYPE_DOUBLE:
      return number(reflection.GetDouble(message, &field));
    case Field::TYPE_MESSAGE:
      return CheckMessage(reflection.GetMessage(message, &field), source, path);
    case Field::TYPE_ENUM: {
      const int value = reflection.GetEnumValue(message, &field);
      if (field.enum_type()->FindValueByNumber(value)) return absl::OkStatus();
      return source.Error(path, UnknownValue(field, std::to_string(value)));
    }
    case Field::TYPE_STRING: {
      const std::string text = reflection.GetString(message, &field);
      absl::Status status = CheckBounds(text.size(), field, "have", " bytes", source, path);
      return status.ok() ? CheckText(text, source, path) : status;
    }
    default:
      return absl::OkStatus();
  }
}

absl::Status CheckMessage(const Message& message, const Source& source, const std::string& path) {
  // An option from a newer client would otherwise be ignored.
  if (const auto& unknown = message.GetReflection()->GetUnknownFields(message); !unknown.empty()) {
    return source.Error(
        path, absl::StrCat("this version does not know field number ", unknown.field(0).number()));
  }
  absl::Status status;
  for (int i = 0; i < message.GetDescriptor()->field_count() && status.ok(); ++i) {
    const Field& field = *message.GetDescriptor()->field(i);
    status = CheckField(message, field, source, Join(path, field.name()));
  }
  return status;
}

}  // namespace

absl::Status CheckRanges(const Message& message, const Source& source) {
  return CheckMessage(message, source, "");
}

}  // namespace pinnion::spec
