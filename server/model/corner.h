// A place where the solution is singular, and the inputs that make it smooth to a network.
#pragma once

#include <array>
#include <vector>

#include "server/math/expr.h"

namespace pinnion::model {

// Where two variables take given values: two of space, or one and the time at which diffusion
// begins.
struct Corner {
  std::array<int, 2> variables = {};
  std::array<double, 2> at = {};
  std::array<double, 2> unit = {};  // Of distance along each.
  bool diffusive = false;           // The second is time, and counts as the square of a distance.
  double period = 0;                // Of the first, if it is periodic.

  bool operator==(const Corner&) const = default;
  int features() const { return diffusive ? 2 : 3; }
};

// Both take the corner's two variables.

math::Expr SquaredDistance(const Corner& corner, const math::Expr& a, const math::Expr& b);

// The direction from the corner, and the cube root of the distance. Jumps, fractional powers and
// similarity solutions are all nearly smooth functions of those.
std::vector<math::Expr> PolarFeatures(const Corner& corner, const math::Expr& a,
                                      const math::Expr& b);

}  // namespace pinnion::model
