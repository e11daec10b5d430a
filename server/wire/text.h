// Keeps users' text from acting as anything but text.
#pragma once

#include <string>
#include <string_view>

namespace pinnion::wire {

// A protobuf string must be UTF-8, or its whole message is refused.
bool IsUtf8(std::string_view text);

// Valid UTF-8 that cannot steer a terminal: each control character but newline and tab, each
// override of direction and each stray byte becomes U+FFFD.
std::string Printable(std::string_view text);

// Printable, and on one line.
std::string OneLine(std::string_view text);

// Printable, and short enough for a gRPC status. It keeps both ends of a long message.
std::string Brief(std::string_view message);

// A CSV cell that reads back as `text`.
std::string CsvQuoted(std::string_view text);

// A CSV cell that a spreadsheet takes for text, never for a formula.
std::string CsvText(std::string_view text);

// The shortest digits that read back as `value`.
std::string CsvNumber(double value);

}  // namespace pinnion::wire
