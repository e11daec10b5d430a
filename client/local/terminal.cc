#include "client/local/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/json/json.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

std::atomic<int> output_error = 0;

bool BeginsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

size_t Width(std::string_view text) { return std::ranges::count_if(text, BeginsCharacter); }

void Emit(std::FILE* stream, std::string_view text, bool is_status) {
  static std::mutex mutex;
  static bool status_shown = false;
  const std::scoped_lock lock(mutex);
  if (std::exchange(status_shown, is_status)) {
    std::fputs("\r\x1b[K", stdout);
    if (stream != stdout) std::fflush(stdout);
  }
  const bool written =
      std::fputs(wire::Printable(text).c_str(), stream) >= 0 && std::fflush(stream) == 0;
  if (!written && stream == stdout && output_error == 0) output_error = errno;
}

}  // namespace

bool IsTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void Print(std::string_view text) { Emit(stdout, text, false); }

void PrintStatus(std::string_view line) {
  winsize window = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  int room = window.ws_col > 0 ? window.ws_col - 1 : 79;  // A line that wraps cannot be redrawn.
  std::string text = wire::OneLine(line);
  text.erase(std::ranges::find_if(text, [&](char c) { return BeginsCharacter(c) && room-- == 0; }),
             text.end());
  Emit(stdout, text, true);
}

void Warn(std::string_view line) { Emit(stderr, absl::StrCat("pinnion: ", line, "\n"), false); }

int OutputError() { return output_error; }

std::string Json(const google::protobuf::Message& message) {
  google::protobuf::json::PrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  options.unquote_int64_if_possible = true;
  std::string json;
  const absl::Status status = google::protobuf::json::MessageToJsonString(message, &json, options);
  if (!status.ok()) Warn(status.message());
  return json;
}

void PrintJson(const google::protobuf::Message& message) { Print(Json(message) + "\n"); }

std::string Scientific(std::optional<double> value) {
  return value ? absl::StrFormat("%.2e", *value) : "-";
}

std::string Bytes(int64_t bytes) {
  if (bytes >= 1'000'000'000) return absl::StrFormat("%.1f GB", bytes / 1e9);
  return absl::StrCat((bytes + 999'999) / 1'000'000, " MB");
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
