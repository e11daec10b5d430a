#include "server/problem/csv.h"

#include <arrow/csv/parser.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "server/problem/size_limits.h"

namespace pinnion::problem {
namespace {

using arrow::csv::BlockParser;

constexpr double kEmpty = std::numeric_limits<double>::quiet_NaN();

arrow::csv::ParseOptions Options(char separator) {
  arrow::csv::ParseOptions options;
  options.delimiter = separator;
  options.ignore_empty_lines = false;  // They count in a row's number.
  return options;
}

// Adapts a function of a cell's text to Arrow's visitors.
template <class Visit>
auto Visitor(Visit visit) {
  return [visit](const uint8_t* data, uint32_t size, bool /*quoted*/) mutable {
    visit(absl::StripAsciiWhitespace({reinterpret_cast<const char*>(data), size}));
    return arrow::Status::OK();
  };
}

std::vector<std::string> SplitRow(std::string_view row, char separator) {
  BlockParser parser(Options(separator));
  uint32_t used = 0;
  std::vector<std::string> cells;
  if (!parser.ParseFinal(row, &used).ok() || parser.num_rows() != 1) return cells;
  auto keep = Visitor([&](std::string_view cell) { cells.emplace_back(cell); });
  return parser.VisitLastRow(keep).ok() ? cells : std::vector<std::string>();
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  absl::ConsumePrefix(&text, "\r");
  absl::ConsumePrefix(&text, "\n");
  return line;
}

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

// Whether a number with one comma, such as 1,250, could be in thousands.
bool CouldBeThousands(std::string_view number) {
  number.remove_prefix(number.find_first_of("0123456789,"));
  const size_t comma = number.find(',');
  return 1 <= comma && comma <= 3 && number[0] != '0' && number.size() == comma + 4 &&
         number.find_first_of("eE") == number.npos;
}

}  // namespace

// Reads the body block by block, so that only the numbers are kept.
class CellReader {
 public:
  CellReader(const CsvFile& file, std::span<const int> wanted) : file_(file), wanted_(wanted) {
    cells_.columns.resize(file.header_.size());
  }

  Cells Run() {
    int64_t row = file_.header_row_ + 1;
    for (std::string_view rest = file_.body_; !rest.empty();) {
      row += ReadBlock(rest, row);
      if ((row - 1) * file_.header_.size() > kMaxCsvCells) {
        file_.Fail("a file may have at most ", kMaxCsvCells, " cells");
      }
    }
    CheckDecimalMarks();
    if (cells_.rows.empty()) file_.Fail("no numbers follow the header in row ", file_.header_row_);
    return std::move(cells_);
  }

 private:
  struct Cell {
    int64_t row = 0;
    int column = 0;
    std::string text;
  };

  // Takes whole rows from the start of `rest`, and returns how many.
  int ReadBlock(std::string_view& rest, int64_t first_row) {
    const int width = file_.header_.size();
    std::vector<int64_t> blank;  // Arrow skips these, as they are not as wide as the header.
    std::optional<Cell> ragged;
    arrow::csv::ParseOptions options = Options(file_.separator_);
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      if (row.text.find_first_not_of(" \t,;") == row.text.npos) {
        blank.push_back(row.number);
        return arrow::csv::InvalidRowResult::Skip;
      }
      ragged = {row.number, row.actual_columns};
      return arrow::csv::InvalidRowResult::Error;
    };
    BlockParser parser(options, width, first_row, kMaxCsvRowBytes / width);
    // Arrow's ParseFinal would take all that follows an open quote for one cell, so the last row
    // gets its line's end here. Any other block must not end inside a CRLF.
    std::string block(rest.substr(0, kMaxCsvRowBytes + 2));
    if (block.size() == rest.size()) {
      block += '\n';
    } else if (block.ends_with('\r')) {
      block.pop_back();
    }
    uint32_t used = 0;
    const arrow::Status status = parser.Parse(block, &used);
    if (ragged) {
      file_.Fail("row ", ragged->row, " has ", ragged->column, " cells, and the header has ", width,
                 file_.separator_ == ',' && ragged->column > width
                     ? "; with decimal commas, separate the cells by semicolons"
                     : "");
    }
    if (!status.ok() || used == 0) {
      file_.Fail("row ", first_row, " has a quote that is never closed, or more than ",
                 kMaxCsvRowBytes, " bytes");
    }
    rest.remove_prefix(std::min<size_t>(used, rest.size()));

    std::vector<int64_t> rows;
    for (int64_t row = first_row; rows.size() < parser.num_rows(); ++row) {
      if (!std::ranges::binary_search(blank, row)) rows.push_back(row);
    }
    Append(parser, rows);
    return parser.total_num_rows();
  }

  void Append(const BlockParser& parser, const std::vector<int64_t>& rows) {
    std::vector<double> values;  // Column after column.
    values.reserve(rows.size() * wanted_.size());
    for (int column : wanted_) {
      auto read = Visitor([&, n = 0](std::string_view text) mutable {
        values.push_back(ReadCell(text, rows[n++], column));
      });
      if (!parser.VisitColumn(column, read).ok()) file_.Fail("is not valid CSV");
    }
    for (size_t n = 0; n < rows.size(); ++n) {
      bool empty = true;
      for (size_t k = n; k < values.size(); k += rows.size()) empty &= std::isnan(values[k]);
      if (empty) continue;
      cells_.rows.push_back(rows[n]);
      for (size_t k = 0; k < wanted_.size(); ++k) {
        cells_.columns[wanted_[k]].push_back(values[k * rows.size() + n]);
      }
    }
  }

  double ReadCell(std::string_view text, int64_t row, int column) {
    if (text.empty()) return kEmpty;
    std::optional<double> value = ParseNumber(text);
    if (!value) value = ParseNumber(absl::StrReplaceAll(text, {{",", "."}, {"−", "-"}}));
    if (!value) {
      file_.FailAt(row, column, Quoted(text),
                   " is not a finite number; leave a missing one empty, and drop units and "
                   "thousands separators");
    }
    if (!point_ && absl::StrContains(text, '.')) point_ = {row, column, std::string(text)};
    if (!comma_is_decimal_ && absl::StrContains(text, ',')) {
      if (!comma_) comma_ = {row, column, std::string(text)};
      comma_is_decimal_ = file_.separator_ == ';' || !CouldBeThousands(text);
    }
    return *value;
  }

  // A comma is read as the decimal mark only where nothing suggests that it groups thousands.
  void CheckDecimalMarks() const {
    if (!comma_) return;
    if (point_) {
      file_.FailAt(comma_->row, comma_->column, Quoted(comma_->text), " has a comma, but ",
                   Quoted(point_->text), " in row ", point_->row,
                   " has a point; use one decimal mark, and no thousands separators");
    }
    if (!comma_is_decimal_) {
      file_.FailAt(comma_->row, comma_->column, "the comma in ", Quoted(comma_->text),
                   " could mark decimals or thousands; use decimal points, and no thousands "
                   "separators");
    }
  }

  const CsvFile& file_;
  std::span<const int> wanted_;
  Cells cells_;
  std::optional<Cell> point_;  // The first number with each mark.
  std::optional<Cell> comma_;
  bool comma_is_decimal_ = false;
};

CsvFile::CsvFile(std::string_view bytes, std::string_view name,
                 std::span<const std::string> variables)
    : name_(name), body_(absl::StripPrefix(bytes, "\xef\xbb\xbf")) {
  if (absl::StrContains(bytes.substr(0, 1024), '\0')) {
    Fail("this is UTF-16 or a workbook, not plain text; save it as CSV in UTF-8");
  }
  const auto is_variable = [&](const std::string& cell) {
    return std::ranges::any_of(variables, [&](const std::string& variable) {
      return absl::EqualsIgnoreCase(cell, variable);
    });
  };
  while (!body_.empty() && header_row_++ < kMaxCsvHeaderRow) {
    const std::string_view line = TakeLine(body_);
    if (line.size() > kMaxCsvRowBytes) {
      Fail("row ", header_row_, " has more than ", kMaxCsvRowBytes, " bytes");
    }
    // The comma is last, since a header such as diff(u,x,2) has commas of its own.
    for (char separator : {'\t', ';', ','}) {
      header_ = SplitRow(line, separator);
      if (std::ranges::none_of(header_, is_variable)) continue;
      if (header_.size() > kMaxCsvColumns) {
        Fail("a file may have at most ", kMaxCsvColumns, " columns");
      }
      separator_ = separator;
      return;
    }
  }
  Fail("no header: none of the first ", kMaxCsvHeaderRow,
       " rows has a cell that is just a variable's name (", absl::StrJoin(variables, ", "),
       "), between commas, semicolons or tabs; drop any units, as in `x (m)`");
}

Cells CsvFile::Read(std::span<const int> columns) const { return CellReader(*this, columns).Run(); }

}  // namespace pinnion::problem
