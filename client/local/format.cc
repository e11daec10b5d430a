#include "client/local/format.h"

#include <algorithm>
#include <stdexcept>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/json/json.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string Json(const google::protobuf::Message& message) {
  google::protobuf::json::PrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  options.unquote_int64_if_possible = true;
  std::string json;
  const absl::Status status = google::protobuf::json::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
  return json;
}

std::string JsonString(std::string_view text) {
  // No other control character is printable.
  const std::string printable = wire::Printable(absl::StrReplaceAll(text, {{"\r\n", "\n"}}));
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(printable,
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\t", "\\t"}}),
      "\"");
}

std::string Scientific(std::optional<double> value) {
  return value ? absl::StrFormat("%.2e", *value) : "-";
}

std::string Bytes(int64_t bytes) {
  if (bytes >= 1'000'000'000) return absl::StrFormat("%.1f GB", bytes / 1e9);
  return absl::StrCat((bytes + 999'999) / 1'000'000, " MB");
}

std::string Duration(double seconds) {
  if (seconds < 10) return absl::StrFormat("%.1f s", seconds);
  if (seconds < 120) return absl::StrFormat("%.0f s", seconds);
  if (seconds < 7200) return absl::StrFormat("%.0f min", seconds / 60);
  return absl::StrFormat("%.1f h", seconds / 3600);
}

std::string Aligned(const Table& table) {
  std::vector<std::string> lines(table.size());
  for (size_t c = 0; c < table[0].size(); ++c) {
    std::vector<std::string> cells;
    size_t width = 0;
    bool filled = table.size() == 1;
    for (const std::vector<std::string>& row : table) {
      filled |= !cells.empty() && !row[c].empty() && row[c] != "-";
      width = std::max(width, Width(cells.emplace_back(wire::OneLine(row[c]))));
    }
    for (size_t r = 0; filled && r < table.size(); ++r) {
      lines[r].append(cells[r]).append(width - Width(cells[r]) + 2, ' ');
    }
  }
  std::string text;
  for (const std::string& line : lines) {
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace pinnion::client
