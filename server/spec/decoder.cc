#include "server/spec/decoder.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace pinnion::spec {
namespace {

// Also reads `1e4`, as far as a double holds every integer.
template <class Integer>
absl::StatusOr<Integer> ParseInteger(std::string_view text) {
  if (Integer value = 0; absl::SimpleAtoi(text, &value)) return value;
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || value != std::floor(value)) {
    return absl::InvalidArgumentError("must be a whole number");
  }
  if (value < 0 && value < static_cast<double>(std::numeric_limits<Integer>::min())) {
    return absl::InvalidArgumentError("must not be negative");
  }
  if (value > 0x1p53 || value > static_cast<double>(std::numeric_limits<Integer>::max())) {
    return absl::InvalidArgumentError("must be smaller");
  }
  return static_cast<Integer>(value);
}

template <class Integer, class Setter>
absl::Status SetInteger(std::string_view text, Message& message, const Field& field, Setter set) {
  const absl::StatusOr<Integer> value = ParseInteger<Integer>(text);
  if (value.ok()) (message.GetReflection()->*set)(&message, &field, *value);
  return value.status();
}

absl::Status SetNumber(std::string_view text, Message& message, const Field& field) {
  using google::protobuf::Reflection;
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return SetInteger<int32_t>(text, message, field, &Reflection::SetInt32);
    case Field::CPPTYPE_INT64:
      return SetInteger<int64_t>(text, message, field, &Reflection::SetInt64);
    case Field::CPPTYPE_UINT64:
      return SetInteger<uint64_t>(text, message, field, &Reflection::SetUInt64);
    case Field::CPPTYPE_DOUBLE: {
      double value = 0;
      if (!absl::SimpleAtod(text, &value)) {
        return absl::InvalidArgumentError("must be a number such as 0.001 or 1e-3");
      }
      message.GetReflection()->SetDouble(&message, &field, value);
      return absl::OkStatus();
    }
    case Field::CPPTYPE_BOOL: {
      bool value = false;
      if (!absl::SimpleAtob(text, &value)) {
        return absl::InvalidArgumentError("must be true or false");
      }
      message.GetReflection()->SetBool(&message, &field, value);
      return absl::OkStatus();
    }
    default:
      return absl::InvalidArgumentError("must be given through the API");
  }
}

}  // namespace

absl::Status Decoder::ReadMessage(const Node& node, Message& message, const std::string& path) {
  if (node.is_empty()) return absl::OkStatus();
  if (node.is_scalar() && message.GetDescriptor()->real_oneof_decl_count() > 0) {
    // A bare `lbfgs` is that choice with its defaults.
    const Field* field = FindField(message, node.scalar);
    if (!field) return Error(node, UnknownKey(message, node.scalar));
    return ReadField({.begin = node.begin}, node.begin, message, *field, Join(path, field->name()));
  }
  if (node.kind != Node::kMap) {
    return Error(node, absl::StrCat("expected `key: value` here, with the key ", Keys(message)));
  }
  std::set<const Field*> seen;
  for (size_t i = 0; i < node.children.size(); i += 2) {
    const Node& key = *node.children[i];
    if (!key.is_scalar()) return Error(key, "expected a key here: " + Keys(message));
    const Field* field = FindField(message, key.scalar);
    if (!field) return Error(key, UnknownKey(message, key.scalar));
    if (!seen.insert(field).second) return Error(key, Quoted(key.scalar) + " is given twice");
    if (const Field* rival = Rival(message, *field)) {
      const bool listed = !path.empty() && absl::ascii_isdigit(path.back());
      return Error(key,
                   absl::StrCat(Quoted(key.scalar), " cannot stand with ", Quoted(rival->name()),
                                listed ? "; start each with `- `" : "; keep one of them"));
    }
    absl::Status status =
        ReadField(*node.children[i + 1], key.begin, message, *field, Join(path, field->name()));
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status Decoder::ReadField(const Node& node, size_t key, Message& message, const Field& field,
                                const std::string& path) {
  const auto& reflection = *message.GetReflection();
  reflection.ClearField(&message, &field);
  source_.Record(path, {text_, key});
  if (field.is_repeated()) {
    if (node.is_empty()) return absl::OkStatus();
    if (field.cpp_type() == Field::CPPTYPE_STRING) return ReadLines(node, message, field, path);
    if (node.kind != Node::kList) return ReadEntry(node, message, field, 0, Join(path, "0"));
    for (int i = 0; i < node.children.size(); ++i) {
      absl::Status status =
          ReadEntry(*node.children[i], message, field, i, Join(path, std::to_string(i)));
      if (!status.ok()) return status;
    }
    return absl::OkStatus();
  }
  if (field.message_type()) {
    if (node.is_empty() && !field.real_containing_oneof()) return absl::OkStatus();
    return ReadMessage(node, *reflection.MutableMessage(&message, &field), path);
  }
  if (node.kind == Node::kNull) return absl::OkStatus();
  if (node.kind == Node::kMissing) return text_->Error(key, Quoted(field.name()) + " has no value");
  if (!node.is_scalar()) return Error(node, Quoted(field.name()) + " takes a single value");
  source_.Record(path, PlaceOf(node));
  return ReadScalar(node, message, field);
}

absl::Status Decoder::ReadEntry(const Node& node, Message& message, const Field& field, int index,
                                const std::string& path) {
  const auto& reflection = *message.GetReflection();
  const bool added = index == reflection.FieldSize(message, &field);
  source_.Record(path, PlaceOf(node));
  if (field.message_type()) {
    Message& entry = added ? *reflection.AddMessage(&message, &field)
                           : *reflection.MutableRepeatedMessage(&message, &field, index);
    entry.Clear();
    return ReadMessage(node, entry, path);
  }
  if (field.cpp_type() != Field::CPPTYPE_STRING || !node.is_scalar()) {
    return Error(node, absl::StrCat("each entry of ", Quoted(field.name()), " is a line of text"));
  }
  if (added) reflection.AddString(&message, &field, "");
  reflection.SetRepeatedString(&message, &field, index, node.scalar);
  return absl::OkStatus();
}

absl::Status Decoder::ReadScalar(const Node& node, Message& message, const Field& field) {
  if (field.cpp_type() == Field::CPPTYPE_STRING) {
    message.GetReflection()->SetString(&message, &field, node.scalar);
  } else if (field.enum_type()) {
    const auto* value = FindValue(field, node.scalar);
    if (!value) return Error(node, UnknownValue(field, node.scalar));
    message.GetReflection()->SetEnum(&message, &field, value);
  } else if (const absl::Status status = SetNumber(node.scalar, message, field); !status.ok()) {
    return Error(node, absl::StrCat(Quoted(field.name()), " ", status.message(), ", not ",
                                    Quoted(node.scalar)));
  }
  return absl::OkStatus();
}

Place Decoder::PlaceOf(const Node& node) const {
  return {text_, node.begin, node.kind == Node::kVerbatim ? "" : node.scalar};
}

}  // namespace pinnion::spec
