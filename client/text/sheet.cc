#include "client/text/sheet.h"

#include <cmath>
#include <functional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/local/format.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

template <typename Text, typename Number>
Table Cells(const Sheet& sheet, Text text, Number number) {
  Table table(1);
  for (const std::string& heading : sheet.headings) table[0].push_back(text(heading));
  for (const std::vector<Entry>& row : sheet.rows) {
    std::vector<std::string>& cells = table.emplace_back();
    for (const Entry& entry : row) {
      if (const auto* words = std::get_if<std::string>(&entry)) cells.push_back(text(*words));
      if (const auto* count = std::get_if<int>(&entry)) cells.push_back(absl::StrCat(*count));
      if (const auto* measure = std::get_if<Measure>(&entry)) cells.push_back(number(*measure));
    }
  }
  return table;
}

}  // namespace

std::string Sheet::Text() const { return Aligned(Cells(*this, std::identity(), Scientific)); }

std::string Sheet::Csv() const {
  const auto text = [](const std::string& words) {
    double number = 0;  // A varied value such as -1 is a number, and must stay one.
    return absl::SimpleAtod(words, &number) && std::isfinite(number) ? words : wire::CsvText(words);
  };
  std::string csv;
  for (const auto& row :
       Cells(*this, text, [](Measure m) { return m ? wire::CsvNumber(*m) : ""; })) {
    absl::StrAppend(&csv, absl::StrJoin(row, ","), "\n");
  }
  return csv;
}

std::string Sheet::JsonLines() const {
  const Table table = Cells(*this, JsonString, [](Measure m) {
    return m && std::isfinite(*m) ? wire::CsvNumber(*m) : "null";
  });
  std::string lines;
  for (size_t r = 1; r < table.size(); ++r) {
    for (size_t c = 0; c < headings.size(); ++c) {
      absl::StrAppend(&lines, c == 0 ? "{" : ",", table[0][c], ":", table[r][c]);
    }
    lines += "}\n";
  }
  return lines;
}

}  // namespace pinnion::client
