// All that the client prints for people goes through here, and is made harmless on the way.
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

// Whether standard output can redraw a line.
bool IsTerminal();

// To standard output, at once. It takes the place of the status line.
void Print(std::string_view text);
// A line that the next output replaces. Only for a terminal.
void PrintStatus(std::string_view line);
// A line on standard error.
void Warn(std::string_view line);

// The errno with which standard output first failed, or 0.
int OutputError();

// On one line, with the names that the .proto files use.
std::string Json(const google::protobuf::Message& message);
void PrintJson(const google::protobuf::Message& message);

// "1.23e-04", or "-" if there is none.
std::string Scientific(std::optional<double> value);

// "640 MB" or "24.0 GB".
std::string Bytes(int64_t bytes);

using Table = std::vector<std::vector<std::string>>;
// Columns that line up. One with nothing under its heading is left out.
std::string Aligned(const Table& table);

}  // namespace pinnion::client
