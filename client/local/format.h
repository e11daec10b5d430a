// Numbers, tables and messages as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace google::protobuf {
class Message;
}

namespace pinnion::client {

// On one line, with the names that the .proto files use.
std::string Json(const google::protobuf::Message& message);
// In quotes, and printable.
std::string JsonString(std::string_view text);

// "1.23e-04", or "-" if there is none.
std::string Scientific(std::optional<double> value);

// "640 MB" or "24.0 GB".
std::string Bytes(int64_t bytes);

// "4.2 s", "85 s", "12 min" or "3.5 h".
std::string Duration(double seconds);

using Table = std::vector<std::vector<std::string>>;
// Columns that line up. One with nothing under its heading is left out.
std::string Aligned(const Table& table);

}  // namespace pinnion::client
