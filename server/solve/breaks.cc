#include "server/solve/breaks.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "server/math/graph.h"
#include "server/math/tape.h"

namespace pinnion::solve {
namespace {

using math::Expr;
using math::Op;
using problem::Problem;

constexpr int kCells = 1024;
// Places with strict bounds stop short of each other, by less than this share of the range.
constexpr double kEdge = 1e-7;

// A condition along a line through one of its patches. Symbol 0 is the position.
struct Profile {
  double lower, upper;
  Expr value;
};

std::vector<double> At(const Expr& e, std::span<const double> x) {
  return math::Evaluate(e, x, std::ssize(x));
}
double At(const Expr& e, double x) { return At(e, {&x, 1}).front(); }

std::vector<double> Grid(const Profile& profile) {
  std::vector<double> x(kCells + 1);
  for (int i = 0; i <= kCells; ++i)
    x[i] = std::lerp(profile.lower, profile.upper, 1.0 * i / kCells);
  return x;
}

// The initial conditions on one field, along lines through an arbitrary point.
std::vector<Profile> Profiles(const Problem& problem, int a, int field,
                              std::span<const double> shift) {
  std::vector<Profile> profiles;
  for (const problem::Term& term : problem.terms) {
    const std::vector<problem::Input>& inputs = term.residual.inputs;
    const auto other = [&](const problem::Input& in) {
      return in.field < 0 ? in.column >= problem.variables.size()
                          : in.field != field || in.order != problem::Order{};
    };
    if (term.kind != problem::TermKind::kCondition || std::ranges::any_of(inputs, other)) continue;
    for (const problem::Patch& patch : problem.regions[term.region].patches) {
      const int time = *problem.time;
      if (patch.lower[time] < patch.upper[time] || patch.lower[a] == patch.upper[a] ||
          patch.shape) {
        continue;
      }
      const auto along = [&](int s) -> Expr {
        const int d = inputs[s].column;
        if (inputs[s].field >= 0) return shift[field];
        return d == a ? Expr::Symbol(0) : std::lerp(patch.lower[d], patch.upper[d], 0.437);
      };
      profiles.push_back(
          {patch.lower[a], patch.upper[a], math::Substitute(term.residual.expr, along)});
    }
  }
  return profiles;
}

// The zeros of what the formula's absolute values, extremes and comparisons switch on.
void AddSwitches(const Profile& profile, std::set<double>& places) {
  const math::Graph graph = math::Flatten(profile.value);
  const std::vector<double> x = Grid(profile);
  for (const auto& [expr, op, operands] : graph.vertices) {
    const bool unary = op == Op::kAbs || op == Op::kSign;
    if (!unary && (op < Op::kMin || op > Op::kLessEqual)) continue;
    const Expr test =
        graph.vertices[operands[0]].expr - (unary ? Expr(0) : graph.vertices[operands[1]].expr);
    const std::vector<double> values = At(test, x);
    for (int i = 0; i < kCells && places.size() < kCells; ++i) {
      if ((values[i] > 0) == (values[i + 1] > 0)) continue;
      double left = x[i], right = x[i + 1];
      for (int k = 0; k < 48; ++k) {
        const double middle = (left + right) / 2;
        ((At(test, middle) > 0) == (values[i] > 0) ? left : right) = middle;
      }
      places.insert(left);
    }
  }
}

// Whether the profiles take different values at two points that are all but the same.
bool Jumps(std::span<const Profile> profiles, double left, double right, double span,
           double share) {
  double least = HUGE_VAL, greatest = -HUGE_VAL;
  std::array<double, 2> sides = {NAN, NAN};
  for (const Profile& profile : profiles) {
    for (const double value : At(profile.value, Grid(profile))) {
      least = std::fmin(least, value);
      greatest = std::fmax(greatest, value);
    }
    for (const int side : {0, 1}) {
      const double x = side ? right : left;
      const double beyond = x + (side ? kEdge : -kEdge) * span;
      if (profile.lower < beyond && beyond < profile.upper) sides[side] = At(profile.value, x);
    }
  }
  return std::abs(sides[0] - sides[1]) > share * (greatest - least);
}

}  // namespace

bool IsPeriodic(const Problem& problem, int variable) {
  return std::ranges::any_of(problem.fields, [&](const problem::Field& field) {
    return field.on[variable] == problem::Dependence::kPeriodic;
  });
}

std::vector<double> InitialBreaks(const Problem& problem, int variable,
                                  std::span<const double> shift, double share) {
  const problem::Variable& range = problem.variables[variable];
  const double span = range.upper - range.lower;
  const double margin = 1e-11 * span;
  std::vector<double> breaks;
  for (int f = 0; f < problem.fields.size(); ++f) {
    const std::vector<Profile> values = Profiles(problem, variable, f, shift);
    std::vector<Profile> slopes = values;
    std::set<double> places;
    for (Profile& profile : slopes) {
      places.insert(profile.lower);
      AddSwitches(profile, places);
      profile.value = math::Partial(profile.value, 0);
    }
    for (const double x : places) {
      const bool seam = x == range.lower && IsPeriodic(problem, variable);
      const double left = (seam ? range.upper : x) - margin;
      if (Jumps(values, left, x + margin, span, share) ||
          Jumps(slopes, left, x + margin, span, share)) {
        breaks.push_back(x);
      }
    }
  }
  return breaks;
}

}  // namespace pinnion::solve
