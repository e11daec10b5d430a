#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <string>
#include <vector>

#include "server/spec/load.h"
#include "server/spec/schema.h"

namespace pinnion::spec {
namespace {

void WriteMessage(const Message& message, bool may_flow, YAML::Emitter& out);

void WriteField(const Message& message, const Field& field, YAML::Emitter& out) {
  const auto& reflection = *message.GetReflection();
  if (field.is_repeated()) {
    out << YAML::BeginSeq;
    for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
      if (field.message_type()) {
        WriteMessage(reflection.GetRepeatedMessage(message, &field, i), /*may_flow=*/true, out);
      } else {
        out << reflection.GetRepeatedString(message, &field, i);
      }
    }
    out << YAML::EndSeq;
    return;
  }
  switch (field.cpp_type()) {
    case Field::CPPTYPE_MESSAGE:
      WriteMessage(reflection.GetMessage(message, &field), /*may_flow=*/true, out);
      break;
    case Field::CPPTYPE_ENUM:
      out << ShortName(*reflection.GetEnum(message, &field));
      break;
    case Field::CPPTYPE_DOUBLE:
      out << Digits(reflection.GetDouble(message, &field));
      break;
    case Field::CPPTYPE_BOOL:
      out << reflection.GetBool(message, &field);
      break;
    case Field::CPPTYPE_INT32:
      out << std::to_string(reflection.GetInt32(message, &field));
      break;
    case Field::CPPTYPE_INT64:
      out << std::to_string(reflection.GetInt64(message, &field));
      break;
    case Field::CPPTYPE_UINT64:
      out << std::to_string(reflection.GetUInt64(message, &field));
      break;
    default:
      out << reflection.GetString(message, &field);
  }
}

void WriteMessage(const Message& message, bool may_flow, YAML::Emitter& out) {
  std::vector<const Field*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::ranges::sort(fields, {}, &Field::index);
  // A set of options reads best on one line.
  const bool options = std::ranges::none_of(fields, [](const Field* field) {
    return field->is_repeated() || field->message_type() || field->type() == Field::TYPE_STRING;
  });
  if (fields.empty() || (may_flow && options)) out << YAML::Flow;
  out << YAML::BeginMap;
  for (const Field* field : fields) {
    out << YAML::Key << std::string(field->name()) << YAML::Value;
    WriteField(message, *field, out);
  }
  out << YAML::EndMap;
}

}  // namespace

std::string ToYaml(const v1::JobSpec& spec) {
  YAML::Emitter out;
  WriteMessage(spec, /*may_flow=*/false, out);
  return std::string(out.c_str()) + '\n';
}

}  // namespace pinnion::spec
