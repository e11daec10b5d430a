#include "server/wire/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "utf8_validity.h"

namespace pinnion::wire {
namespace {

// `c` is one character. UTF-8 sorts as its code points do.
bool Steers(std::string_view c) {
  const auto within = [c](std::string_view low, std::string_view high) {
    return low <= c && c <= high;
  };
  return (c < " " && c != "\n" && c != "\t") || within("\x7f", "\xc2\x9f") ||
         // NOLINTNEXTLINE(misc-misleading-bidirectional)
         within("\xe2\x80\xaa", "\xe2\x80\xae") || within("\xe2\x81\xa6", "\xe2\x81\xa9");
}

}  // namespace

bool IsUtf8(std::string_view text) { return utf8_range::IsStructurallyValid(text); }

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const int length = std::max(1, std::countl_one(static_cast<unsigned char>(text[0])));
    const std::string_view c = text.substr(0, length);
    const bool valid = IsUtf8(c);
    result += valid && !Steers(c) ? c : "\uFFFD";
    text.remove_prefix(valid ? c.size() : 1);
  }
  return result;
}

std::string OneLine(std::string_view text) {
  return Printable(absl::StrReplaceAll(text, {{"\n", " "}, {"\t", " "}}));
}

std::string Brief(std::string_view message) {
  // gRPC refuses metadata over 8 KiB, and may write a byte of a status as three.
  constexpr size_t kEnd = 1200;
  std::string text = Printable(message);
  if (text.size() <= 2 * kEnd) return text;
  return Printable(absl::StrCat(text.substr(0, kEnd), " ... ", text.substr(text.size() - kEnd)));
}

std::string CsvQuoted(std::string_view text) {
  // Semicolons too: where they separate cells, a formula could begin after one.
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return std::string(text);
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string CsvText(std::string_view text) {
  const std::string line = OneLine(text);
  const bool formula = absl::StripLeadingAsciiWhitespace(line).find_first_of("=+-@") == 0;
  return CsvQuoted(formula ? "'" + line : line);
}

std::string CsvNumber(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

}  // namespace pinnion::wire
