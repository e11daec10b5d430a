// The text that a user typed, and errors that point into it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace pinnion::spec {

struct Text {
  std::string name;
  std::string content;
  bool is_file = false;  // Otherwise a line and a column would mean nothing to the user.

  // InvalidArgument: the name, the cause, and the line with a caret under byte `position`.
  absl::Status Error(size_t position, std::string_view cause) const;
};

// Where the first byte lies that is not UTF-8, or starts a control character other than a tab or a
// line feed; npos if there is none.
size_t FindUnprintable(std::string_view text);

// `text` with `?` for each such byte, cut to about `most` bytes.
std::string Printable(std::string_view text, size_t most);

// A user's word in backquotes, fit for a message.
std::string Quoted(std::string_view word);

// Whether `byte` is in a UTF-8 character without being its first.
inline bool Continues(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace pinnion::spec
