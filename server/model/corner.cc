#include "server/model/corner.h"

#include <numbers>

namespace pinnion::model {

using math::Expr;

namespace {

// The first variable's offset from the corner, in its units. If it is periodic, a sine that has so
// many half waves in a period stands for it.
Expr Offset(const Corner& corner, const Expr& a, int half_waves) {
  if (corner.period == 0) return (a - corner.at[0]) / corner.unit[0];
  const double frequency = half_waves * std::numbers::pi / corner.period;
  return Apply(math::Op::kSin, (a - corner.at[0]) * frequency) / (frequency * corner.unit[0]);
}

}  // namespace

Expr SquaredDistance(const Corner& corner, const Expr& a, const Expr& b) {
  const Expr x = Offset(corner, a, 1);
  const Expr y = (b - corner.at[1]) / corner.unit[1];
  // It is never zero. A vertex lies 5e-14 from its corner, and its direction must still be a unit
  // vector to rounding: an expansion goes wild a hair away from the inputs that it has seen.
  return x * x + (corner.diffusive ? Apply(math::Op::kAbs, y) + 1e-30 : y * y + 1e-50);
}

std::vector<Expr> PolarFeatures(const Corner& corner, const Expr& a, const Expr& b) {
  const Expr square = SquaredDistance(corner, a, b);
  const Expr distance = Apply(math::Op::kSqrt, square);
  // Far from the corner the root levels off, however long the diffusion lasts.
  std::vector<Expr> features = {2 * Pow(square / (1 + square), 1.0 / 6) - 1,
                                Offset(corner, a, 2) / distance};
  if (!corner.diffusive) features.push_back((b - corner.at[1]) / corner.unit[1] / distance);
  return features;
}

}  // namespace pinnion::model
