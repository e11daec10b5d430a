#include "server/math/tape.h"

#include <algorithm>
#include <cmath>

#include "server/math/graph.h"

namespace pinnion::math {
namespace {

// Multiplying out loses about one bit for each doubling of the exponent.
constexpr double kLargestMultipliedPower = 16;

// Whole and half powers by squaring, many times faster than pow.
Expr ExpandPower(const Expr& base, const Expr& exponent) {
  const double size = std::abs(exponent.constant().value_or(INFINITY));
  if (!(size <= kLargestMultipliedPower) || std::fmod(size, 0.5) != 0) return Pow(base, exponent);
  Expr product = size == std::floor(size) ? 1 : Apply(Op::kSqrt, base);
  Expr square = base;
  for (int n = static_cast<int>(size); n > 0; n /= 2) {
    if (n % 2 == 1) product = product * square;
    square = square * square;
  }
  return exponent.constant() < 0 ? 1 / product : product;
}

std::vector<Expr> ExpandPowers(std::span<const Expr> roots) {
  return Transform(Flatten(roots),
                   [](const Vertex& v, const Expr& a, const Expr& b, const Expr& c) {
                     if (Arity(v.op) == 0) return v.expr;
                     return v.op == Op::kPower ? ExpandPower(a, b) : Apply(v.op, a, b, c);
                   });
}

}  // namespace

Tape Compile(std::span<const Expr> outputs, int inputs) {
  const Graph graph = Flatten(ExpandPowers(outputs));
  const int size = graph.vertices.size();
  Tape tape{.inputs = inputs, .outputs = static_cast<int>(outputs.size())};
  const int first_temporary = tape.registers = inputs + tape.outputs;

  std::vector<int> home(size, -1);  // Each vertex's register.
  std::vector<int> readers(size);
  for (int k = 0; k < tape.outputs; ++k) home[graph.roots[k]] = inputs + k;
  for (const Vertex& vertex : graph.vertices) {
    for (int k = 0; k < Arity(vertex.op); ++k) ++readers[vertex.operands[k]];
  }

  std::vector<int> spare;
  for (int i = 0; i < size; ++i) {
    const Vertex& vertex = graph.vertices[i];
    if (vertex.op == Op::kSymbol) {
      home[i] = *vertex.expr.symbol();
      continue;
    }
    std::array<int, 3> from = {};
    for (int k = 0; k < Arity(vertex.op); ++k) {
      from[k] = home[vertex.operands[k]];
      if (--readers[vertex.operands[k]] == 0 && from[k] >= first_temporary) {
        spare.push_back(from[k]);
      }
    }
    if (home[i] < 0) {
      if (spare.empty()) spare.push_back(tape.registers++);
      home[i] = spare.back();
      spare.pop_back();
    }
    tape.code.push_back(
        {vertex.op, home[i], from[0], from[1], from[2], vertex.expr.constant().value_or(0)});
  }

  for (int k = 0; k < tape.outputs; ++k) {
    const int from = home[graph.roots[k]];
    if (from != inputs + k) tape.code.push_back({.op = Op::kCopy, .out = inputs + k, .a = from});
  }
  return tape;
}

std::vector<double> Evaluate(const Expr& e, std::span<const double> columns, int64_t count) {
  if (count == 0) return {};
  constexpr int kLanes = 16;
  const Tape tape = Compile({&e, 1}, columns.size() / count);
  std::vector<double> registers(tape.registers * kLanes);
  std::vector<double> values(count);
  for (int64_t first = 0; first < count; first += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, count - first);
    for (int k = 0; k < tape.inputs; ++k) {
      std::copy_n(&columns[k * count + first], lanes, &registers[k * kLanes]);
    }
    Run<kLanes>(tape.code.data(), tape.code.size(), registers.data(), kLanes);
    std::copy_n(&registers[tape.inputs * kLanes], lanes, &values[first]);
  }
  return values;
}

}  // namespace pinnion::math
