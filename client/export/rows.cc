#include "client/export/rows.h"

#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/local/format.h"
#include "server/wire/text.h"

namespace pinnion::client {

std::string_view Rows::Begin(const std::vector<std::string>& names) {
  prefixes_.clear();
  text_.clear();
  for (const std::string& name : names) {
    const bool first = prefixes_.empty();
    if (json_) {
      prefixes_.push_back(absl::StrCat(first ? "{" : ",", JsonString(name), ":"));
    } else {
      // A name is this user's own expression, and has parsed as one. Scripts look it up as typed.
      prefixes_.emplace_back(first ? "" : ",");
      absl::StrAppend(&text_, prefixes_.back(), wire::CsvQuoted(wire::Printable(name)));
    }
  }
  if (!json_) text_ += '\n';
  return text_;
}

std::string_view Rows::Next(std::span<const double> values) {
  text_.clear();
  for (const double value : values) {
    text_ += prefixes_[column_];
    char digits[32];
    if (json_ && !std::isfinite(value)) {
      text_ += "null";
    } else if (std::isnan(value)) {
      text_ += "nan";  // Its sign means nothing.
    } else {
      text_.append(
          digits,
          std::to_chars(digits, std::end(digits), value, std::chars_format::general, 17).ptr);
    }
    if (++column_ < prefixes_.size()) continue;
    column_ = 0;
    text_ += json_ ? "}\n" : "\n";
  }
  return text_;
}

}  // namespace pinnion::client
