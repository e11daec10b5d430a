#include "client/export/npy.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/local/format.h"
#include "client/local/output.h"
#include "server/wire/macros.h"

namespace pinnion::client {
namespace {

// Version 3.0, whose header is UTF-8.
std::string Header(const Prediction& prediction, std::span<const int> columns) {
  std::string text = "{'descr': [";
  // A JSON string is also a Python one.
  for (const int c : columns)
    absl::StrAppend(&text, "(", JsonString(prediction.names[c]), ", '<f8'), ");
  text += "], 'fortran_order': False, 'shape': (";
  for (size_t d = 0; d < (prediction.side > 0 ? prediction.variables.size() : 1); ++d) {
    absl::StrAppend(&text, prediction.side > 0 ? prediction.side : prediction.rows(), ",");
  }
  text += ")}";
  constexpr std::string_view kMagic("\x93NUMPY\x03\x00", 8);
  constexpr size_t kAlignment = 64;
  text.append(kAlignment - 1 - (kMagic.size() + sizeof(uint32_t) + text.size()) % kAlignment, ' ');
  text += '\n';
  const uint32_t size = text.size();
  return absl::StrCat(kMagic, RawBytes(std::span(&size, 1)), text);
}

}  // namespace

absl::Status WriteNpy(const Prediction& prediction, const std::filesystem::path& path) {
  const std::vector<int> columns = prediction.DistinctColumns();
  Output file(path);
  RETURN_IF_ERROR(file.Write(Header(prediction, columns)));
  const bool grid = prediction.side > 0;
  const std::vector<int64_t> rows = grid ? prediction.RowsByNode() : std::vector<int64_t>();
  std::vector<double> record;
  for (int64_t node = 0; node < (grid ? std::ssize(rows) : prediction.rows()); ++node) {
    const int64_t row = grid ? rows[node] : node;
    record.clear();
    for (const int c : columns) {
      if (row >= 0) {
        record.push_back(prediction.at(row, c));
      } else if (c < prediction.variables.size()) {
        record.push_back(prediction.Coordinate(c, node / prediction.Stride(c) % prediction.side));
      } else {
        record.push_back(NAN);
      }
    }
    RETURN_IF_ERROR(file.Write(RawBytes(std::span(record))));
  }
  return file.Commit();
}

}  // namespace pinnion::client
