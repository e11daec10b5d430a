// CSV files as spreadsheets save them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/problem/mistake.h"

namespace pinnion::problem {

// The numbers under a header. Rows that have none are left out.
struct Cells {
  std::vector<std::vector<double>> columns;  // NaN where empty. A column not asked for has no rows.
  std::vector<int32_t> rows;                 // Each row's number in the file, from 1.
};

// Views `bytes` and `name`, which must outlive it.
class CsvFile {
 public:
  // The header is the first row that names one of `variables`, in either letter case.
  CsvFile(std::string_view bytes, std::string_view name, std::span<const std::string> variables);

  const std::vector<std::string>& header() const { return header_; }
  int64_t header_row() const { return header_row_; }

  Cells Read(std::span<const int> columns) const;

  template <class... Words>
  [[noreturn]] void Fail(const Words&... words) const {
    Refuse(0, name_, ": ", words...);
  }
  template <class... Words>
  [[noreturn]] void FailAt(int64_t row, int column, const Words&... words) const {
    Fail("row ", row, ", column ", column + 1,
         header_[column].empty() ? "" : " (" + Quoted(header_[column]) + ")", ": ", words...);
  }

 private:
  friend class CellReader;

  std::string_view name_;
  std::vector<std::string> header_;
  int64_t header_row_ = 0;
  char separator_ = ',';
  std::string_view body_;
};

}  // namespace pinnion::problem
