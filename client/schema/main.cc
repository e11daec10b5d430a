// write_schema DESCRIPTORS OUT: the JSON Schema of a job file, from spec.proto with its comments.
// It allows the short forms that spec::Decoder reads.
#include <cstdio>
#include <exception>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.pb.h"
#include "nlohmann/json.hpp"
#include "pinnion/v1/range.pb.h"
#include "server/spec/schema.h"

namespace pinnion::client {
namespace {

using google::protobuf::Descriptor;
using spec::Field;
using Json = nlohmann::ordered_json;

// YAML 1.1 takes 1e-3 for a string, and the loader takes any scalar by the type of its key.
constexpr char kNumber[] = R"(^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$)";

template <class Declaration>
std::string Comment(const Declaration& declaration) {
  google::protobuf::SourceLocation place;
  declaration.GetSourceLocation(&place);
  absl::RemoveExtraAsciiWhitespace(&place.leading_comments);
  return place.leading_comments;
}

Json AnyOf(std::initializer_list<Json> choices) { return {{"anyOf", Json::array_t(choices)}}; }

Json Typed(std::initializer_list<const char*> types) {
  return {{"type", std::vector<std::string>(types.begin(), types.end())}};
}

// The names are JSON Schema's for the least and the greatest.
Json Bounded(Json schema, const Field& field, const char* least, const char* greatest) {
  const v1::Range& range = field.options().GetExtension(v1::range);
  const auto set = [&](bool given, const char* key, double bound) {
    const bool whole = std::abs(bound) <= 0x1p53 && bound == std::floor(bound);
    if (given) schema[key] = whole ? Json(static_cast<int64_t>(bound)) : Json(bound);
  };
  set(range.has_least(), least, range.least());
  set(range.has_greatest(), greatest, range.greatest());
  set(range.has_above(), "exclusiveMinimum", range.above());
  set(range.has_below(), "exclusiveMaximum", range.below());
  return schema;
}

Json Number(const Field& field) {
  Json schema =
      Typed({field.cpp_type() == Field::CPPTYPE_DOUBLE ? "number" : "integer", "string", "null"});
  schema["pattern"] = kNumber;
  if (field.cpp_type() == Field::CPPTYPE_UINT64) schema["minimum"] = 0;
  return Bounded(schema, field, "minimum", "maximum");
}

// Editors offer the short names. The loader also takes the long ones, and any letter case.
Json Enum(const google::protobuf::EnumDescriptor& type) {
  Json choices = Json::array();
  std::string pattern;
  for (int i = 1; i < type.value_count(); ++i) {
    const std::string name = spec::ShortName(*type.value(i));
    choices.push_back({{"const", name}, {"description", Comment(*type.value(i))}});
    for (const std::string_view spelling :
         {std::string_view(name), std::string_view(type.value(i)->name())}) {
      if (!pattern.empty()) pattern += '|';
      for (const char c : spelling)
        pattern += {'[', absl::ascii_tolower(c), absl::ascii_toupper(c), ']'};
    }
  }
  choices.push_back({{"type", {"string", "null"}}, {"pattern", absl::StrCat("^(", pattern, ")$")}});
  return {{"anyOf", choices}};
}

Json Line(const Field& field) {
  Json line = Typed({"string", "number", "boolean", "null"});
  if (field.name() == "define") {  // Which may also be `name: formula`.
    line["type"].push_back("object");
    line["additionalProperties"] = Typed({"string", "number"});
  }
  return line;
}

class Schema {
 public:
  Json Of(const Descriptor& root) {
    Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                   {"title", "A Pinnion job"}};
    schema.update(Object(root));
    schema["type"] = "object";
    schema["definitions"] = definitions_;
    return schema;
  }

 private:
  Json Object(const Descriptor& type) {
    Json schema = Typed({"object", "null"});
    schema["description"] = Comment(type);
    schema["additionalProperties"] = false;
    Json names = Json::array();
    for (int i = 0; i < type.field_count(); ++i) {
      const Field& field = *type.field(i);
      const std::string name(field.name());
      Json value = Value(field);
      value["description"] = Comment(field);
      schema["properties"][name] = value;
      names.push_back(name);
      if (field.json_name() == name) continue;
      schema["patternProperties"][absl::StrCat("^", field.json_name(), "$")] = value;
    }
    if (type.real_oneof_decl_count() == 0) return schema;
    // Such a message is nothing but its choice, whose bare name takes the defaults.
    schema["maxProperties"] = 1;
    return AnyOf({schema, Json{{"enum", names}}});
  }

  // One entry may stand for a list.
  Json Value(const Field& field) {
    Json entry = Entry(field);
    if (!field.is_repeated()) return entry;
    const Descriptor* type = field.message_type();
    if (type != nullptr && type->real_oneof_decl_count() > 0) entry["minProperties"] = 1;
    const Json list = {{"type", "array"}, {"items", entry}};
    return AnyOf({Bounded(list, field, "minItems", "maxItems"), entry});
  }

  Json Entry(const Field& field) {
    if (const Descriptor* type = field.message_type()) {
      const std::string name(type->name());
      if (!definitions_.contains(name)) definitions_[name] = Object(*type);
      // In draft 7, a reference hides a description beside it.
      return {{"allOf", Json::array({Json{{"$ref", "#/definitions/" + name}}})}};
    }
    if (field.enum_type() != nullptr) return Enum(*field.enum_type());
    if (field.cpp_type() == Field::CPPTYPE_BOOL) return Typed({"boolean", "null"});
    if (field.cpp_type() != Field::CPPTYPE_STRING) return Number(field);
    return field.is_repeated() ? Line(field)
                               : Bounded(Line(field), field, "minLength", "maxLength");
  }

  Json definitions_ = Json::object();
};

bool Write(const char* descriptors, const char* out) {
  std::ifstream input(descriptors, std::ios::binary);
  google::protobuf::FileDescriptorSet files;
  if (!files.ParseFromIstream(&input)) return false;
  google::protobuf::DescriptorPool pool;
  for (const google::protobuf::FileDescriptorProto& file : files.file()) pool.BuildFile(file);
  const Descriptor* job = pool.FindMessageTypeByName("pinnion.v1.JobSpec");
  return job != nullptr && (std::ofstream(out) << Schema().Of(*job).dump(1) << '\n').flush();
}

}  // namespace
}  // namespace pinnion::client

int main(int argc, char** argv) {
  try {
    return argc == 3 && pinnion::client::Write(argv[1], argv[2]) ? 0 : 1;
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "write_schema: %s\n", exception.what());
    return 1;
  }
}
