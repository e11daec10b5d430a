#include "server/spec/text.h"

#include <utf8_validity.h>

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"

namespace pinnion::spec {
namespace {

// These keep an error well under the 8 KB that gRPC carries.
constexpr size_t kContext = 100;
constexpr size_t kLongestName = 500;
constexpr size_t kLongestCause = 2000;

// The terminal cells that the first character of `text` fills. wcwidth would depend on the locale.
int Cells(std::string_view text) {
  const int bytes = std::countl_one(static_cast<unsigned char>(text[0]));
  char32_t code = text[0] & (0x7F >> bytes);
  for (int i = 1; i < bytes; ++i) code = code << 6 | (text[i] & 0x3F);
  const auto in = [code](char32_t first, char32_t last) { return first <= code && code <= last; };
  const bool combining = in(0x300, 0x36F) || in(0x200B, 0x200F) || in(0x20D0, 0x20FF);
  const bool wide = in(0x2E80, 0xA4CF) || in(0xAC00, 0xD7A3) || in(0xFF01, 0xFF60) ||
                    in(0x1F300, 0x1FAFF) || in(0x20000, 0x3FFFD);
  return combining ? 0 : 1 + wide;
}

// Blanks as wide as `text`.
std::string Blanks(std::string_view text) {
  std::string blanks;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!Continues(text[i])) blanks.append(Cells(text.substr(i)), text[i] == '\t' ? '\t' : ' ');
  }
  return blanks;
}

}  // namespace

absl::Status Text::Error(size_t position, std::string_view cause) const {
  position = std::min(position, content.size());
  const std::string_view all = content;
  const std::string_view before = all.substr(0, position);
  std::string_view left = before.substr(before.rfind('\n') + 1);
  const std::string_view right = all.substr(position, all.find('\n', position) - position);

  std::string place = Printable(name, kLongestName);
  if (is_file) {
    absl::StrAppend(&place, ":", 1 + std::ranges::count(before, '\n'), ":",
                    1 + left.size() - std::ranges::count_if(left, Continues));
  }
  std::string lead = "  ";
  if (left.size() > kContext) {
    left.remove_prefix(left.size() - kContext);
    while (!left.empty() && Continues(left[0])) left.remove_prefix(1);
    lead += "...";
  }
  lead += Printable(left, kContext);
  return absl::InvalidArgumentError(absl::StrCat(place, ": ", Printable(cause, kLongestCause), "\n",
                                                 lead, Printable(right, kContext), "\n",
                                                 Blanks(lead), "^"));
}

size_t FindUnprintable(std::string_view text) {
  const size_t valid = utf8_range::SpanStructurallyValid(text);
  for (size_t i = 0; i < valid; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte < 0x20 && byte != '\t' && byte != '\n') || byte == 0x7F) return i;
    if (byte == 0xC2 && static_cast<unsigned char>(text[i + 1]) < 0xA0) return i;
  }
  return valid < text.size() ? valid : std::string_view::npos;
}

std::string Printable(std::string_view text, size_t most) {
  size_t size = std::min(most, text.size());
  while (size > 0 && size < text.size() && Continues(text[size])) --size;
  std::string result(text.substr(0, size));
  for (size_t bad = 0; (bad = FindUnprintable(result)) != std::string::npos;) result[bad] = '?';
  return size < text.size() ? result + "..." : result;
}

std::string Quoted(std::string_view word) { return absl::StrCat("`", Printable(word, 80), "`"); }

}  // namespace pinnion::spec
