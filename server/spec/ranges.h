// Checks a message against the ranges that its schema states.
#pragma once

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/spec/source.h"

namespace pinnion::spec {

// InvalidArgument for a value outside its `(range)`, a number that is not finite, an unknown enum
// number or field, control characters in text, or a list entry that makes none of its choices.
absl::Status CheckRanges(const google::protobuf::Message& message, const Source& source = {});

}  // namespace pinnion::spec
