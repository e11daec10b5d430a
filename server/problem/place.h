// Places in the domain, as unions of boxes.
#pragma once

#include <span>
#include <vector>

#include "server/problem/problem.h"
#include "server/problem/syntax.h"
#include "server/problem/translator.h"

namespace pinnion::problem {

// How near two values of the variable must be to count as one, so that 0.1*3 is the bound 0.3.
double Tolerance(const Variable& variable);

// `value`, or the bound that it is within rounding of. One outside the range is refused.
double Snap(const Variable& variable, double value, int offset);

// The part of `within` that `place` selects. `boundary` is the faces of the variables `bounded`.
// No patch of the result contains another.
std::vector<Patch> Select(const Syntax& place, const Patch& within,
                          std::span<const Variable> variables, std::span<const int> bounded,
                          Translator& translator);

// For each variable, -1 or 1 if the patch lies in its lower or upper face, and otherwise 0.
std::vector<double> Faces(const Patch& patch, std::span<const Variable> variables);

}  // namespace pinnion::problem
