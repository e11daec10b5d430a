// The schema's names, as a job file spells them.
#pragma once

#include <string>
#include <string_view>

#include "google/protobuf/message.h"

namespace pinnion::spec {

using Field = google::protobuf::FieldDescriptor;
using Message = google::protobuf::Message;

// The field that `key` names, in the schema's spelling or in JSON's; null if there is none.
const Field* FindField(const Message& message, std::string_view key);

// Says that `message` has no such key, and what the user may have meant.
std::string UnknownKey(const Message& message, std::string_view key);

// The other member of `field`'s oneof that `message` holds, or null.
const Field* Rival(const Message& message, const Field& field);

// "a, b or c": the keys of `message`.
std::string Keys(const Message& message);

// INIT_XAVIER_NORMAL is "xavier_normal".
std::string ShortName(const google::protobuf::EnumValueDescriptor& value);

// The value that `word` names, with or without its prefix, in any letter case; or null.
const google::protobuf::EnumValueDescriptor* FindValue(const Field& field, std::string_view word);

// Says that the enum `field` has no such value, and which it has.
std::string UnknownValue(const Field& field, std::string_view word);

// The shortest digits that read back as `value`.
std::string Digits(double value);

}  // namespace pinnion::spec
