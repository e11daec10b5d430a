// The textbook form of a condition: the constants in u(x, 0) say where it holds.
#pragma once

#include <span>
#include <vector>

#include "server/math/expr.h"
#include "server/problem/problem.h"
#include "server/problem/scope.h"

namespace pinnion::problem {

struct Sited {
  Site anchor;              // The variables that are fixed at the term's point.
  std::vector<Site> sites;  // As in Region: the point itself, then those tied to it.
  math::Expr residual;      // Its fields are read at `sites`.
};

Sited ResolveSites(const math::Expr& residual, std::span<const Variable> variables, Scope& scope,
                   int offset);

}  // namespace pinnion::problem
