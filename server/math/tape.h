// Expressions compiled to a list of instructions over registers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/math/expr.h"
#include "server/math/instruction.h"

namespace pinnion::math {

// Symbol k is register k, which the tape leaves as it is. Output k is register `inputs + k`.
struct Tape {
  std::vector<Instruction> code;
  int inputs = 0;
  int outputs = 0;
  int registers = 0;
};

// Shares common subexpressions between the outputs, and reuses temporary registers.
Tape Compile(std::span<const Expr> outputs, int inputs);

// The values of `e` at `count` points, on the host. Symbol k at point n is columns[k * count + n].
std::vector<double> Evaluate(const Expr& e, std::span<const double> columns, int64_t count);

}  // namespace pinnion::math
