#include "client/export/prediction.h"

#include <algorithm>
#include <cmath>

namespace pinnion::client {

std::vector<int> Prediction::DistinctColumns() const {
  std::vector<int> columns;
  for (int c = 0; c < names.size(); ++c) {
    if (std::ranges::find(names, names[c]) == names.begin() + c) columns.push_back(c);
  }
  return columns;
}

double Prediction::Coordinate(int variable, int64_t step) const {
  return std::lerp(variables[variable].lower, variables[variable].upper,
                   static_cast<double>(step) / (side - 1));
}

int64_t Prediction::Stride(int variable) const {
  return std::llround(std::pow(side, std::ssize(variables) - 1 - variable));
}

std::vector<int64_t> Prediction::RowsByNode() const {
  std::vector<int64_t> by_node(Stride(0) * side, -1);
  for (int64_t row = 0; row < rows(); ++row) {
    int64_t node = 0;
    for (int d = 0; d < variables.size(); ++d) {
      const auto& [lower, upper, time] = variables[d];
      node = node * side + std::llround((at(row, d) - lower) / (upper - lower) * (side - 1));
    }
    by_node.at(node) = row;
  }
  return by_node;
}

}  // namespace pinnion::client
