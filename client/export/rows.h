// A table as CSV or JSON lines, with the 17 digits that read back as the same doubles.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinnion::client {

// Each call returns the next text, which lasts until the call after it.
class Rows {
 public:
  explicit Rows(bool json) : json_(json) {}

  std::string_view Begin(const std::vector<std::string>& names);
  // Row after row.
  std::string_view Next(std::span<const double> values);

 private:
  const bool json_;
  std::vector<std::string> prefixes_ = {""};  // What goes before each column's value.
  size_t column_ = 0;
  std::string text_;
};

}  // namespace pinnion::client
