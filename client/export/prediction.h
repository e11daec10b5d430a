// A whole prediction, for the formats that cannot be written row by row.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinnion::client {

struct Prediction {
  struct Variable {
    double lower = 0;
    double upper = 0;
    bool time = false;
  };
  std::vector<Variable> variables;  // The first columns.
  std::vector<std::string> names;
  std::vector<double> values;  // Row after row.
  int64_t side = 0;            // The nodes along each variable, if the rows are a grid's.

  int64_t rows() const { return std::ssize(values) / std::ssize(names); }
  double at(int64_t row, int column) const { return values[row * names.size() + column]; }

  // All but those that repeat an earlier one's name, and so its values.
  std::vector<int> DistinctColumns() const;

  // Of a grid: a variable's value at its `step`th node.
  double Coordinate(int variable, int64_t step) const;
  // Of a grid: how many nodes apart two neighbours along a variable are. The last runs fastest.
  int64_t Stride(int variable) const;
  // Of a grid: each node's row, or -1 if it is outside the domain.
  std::vector<int64_t> RowsByNode() const;
};

// Little-endian, as the files say that they are.
template <class Number>
std::string_view RawBytes(std::span<Number> numbers) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

}  // namespace pinnion::client
