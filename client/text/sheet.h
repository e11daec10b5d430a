// A table of results, for people, spreadsheets and scripts.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace pinnion::client {

using Measure = std::optional<double>;
using Entry = std::variant<std::string, int, Measure>;

struct Sheet {
  std::vector<std::string> headings;
  std::vector<std::vector<Entry>> rows;

  std::string Text() const;
  std::string Csv() const;
  std::string JsonLines() const;
};

}  // namespace pinnion::client
