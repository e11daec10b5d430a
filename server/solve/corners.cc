#include "server/solve/corners.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "server/math/tape.h"
#include "server/solve/breaks.h"

namespace pinnion::solve {
namespace {

using model::Corner;
using problem::Patch;
using problem::Problem;

// A corner is singular if this share of the loss lies so near it.
constexpr double kNear = 0.06;
constexpr double kNearInTime = 0.12;
constexpr double kSingularShare = 0.08;
constexpr int kDirections = 32;
constexpr int kMostRoughStarts = 6;

double Span(const Problem& problem, int d) {
  return problem.variables[d].upper - problem.variables[d].lower;
}

std::vector<int> Space(const Problem& problem) {
  std::vector<int> space;
  for (int d = 0; d < problem.variables.size(); ++d) {
    if (problem.time != d && !problem.variables[d].parameter) space.push_back(d);
  }
  return space;
}

// A corner of a patch's box, if it is on the boundary. It is put just outside, so that the very
// point has a direction that the network knows: along the patch if that is an edge, since a value
// given there is held far more firmly than the faded equations hold one inside.
std::optional<Corner> Vertex(const Problem& problem, const Patch& patch, Corner corner) {
  const auto [a, b] = corner.variables;
  corner.unit = {Span(problem, a), Span(problem, b)};
  problem::Points ring(kDirections, std::ssize(problem.variables));
  const auto direction = [](int k, int i) {
    return std::cos(2 * std::numbers::pi * ((k + 0.5) / kDirections - i / 4.0));
  };
  for (int k = 0; k < kDirections; ++k) {
    for (int d = 0; d < ring.columns; ++d)
      ring.column(d)[k] = (patch.lower[d] + patch.upper[d]) / 2;
    for (const int i : {0, 1}) {
      ring.column(corner.variables[i])[k] = corner.at[i] + 1e-5 * corner.unit[i] * direction(k, i);
    }
  }
  const std::vector<bool> inside = Contains(problem, Interior(problem), ring, 0);
  const auto count = std::ranges::count(inside, true);
  if (count == 0 || count == kDirections) return std::nullopt;
  const auto flat = [&](int d) { return patch.lower[d] == patch.upper[d]; };
  if (flat(a) != flat(b)) {
    const int i = flat(a);
    corner.at[i] +=
        (corner.at[i] == patch.lower[corner.variables[i]] ? -5e-14 : 5e-14) * corner.unit[i];
    return corner;
  }
  for (int k = 0; k < kDirections; ++k) {
    for (const int i : {0, 1}) corner.at[i] -= 1e-14 * inside[k] * corner.unit[i] * direction(k, i);
  }
  return corner;
}

// D, where an equation is like u_t = D u_xx for fields at their shifts.
std::optional<double> Diffusivity(const Problem& problem, int x, std::span<const double> shift) {
  problem::Order slope = {};
  problem::Order curvature = {};
  slope[loss::MarchingVariable(problem)] = 1;
  curvature[x] = 2;
  for (const problem::Term& term : problem.terms) {
    if (term.kind != problem::TermKind::kEquation) continue;
    const problem::Points points =
        Sample(problem.regions[term.region], problem::Method::kSobol, 1, 0);
    std::vector<double> values;
    values.reserve(term.residual.inputs.size());
    for (const problem::Input& in : term.residual.inputs) {
      values.push_back(in.field < 0                   ? points.column(in.column)[0]
                       : in.order == problem::Order{} ? shift[in.field]
                                                      : 0);
    }
    const auto factor = [&](const problem::Order& order) {
      double sum = 0;
      for (int s = 0; s < values.size(); ++s) {
        if (term.residual.inputs[s].field < 0 || term.residual.inputs[s].order != order) continue;
        sum += std::abs(math::Evaluate(math::Partial(term.residual.expr, s), values, 1).front());
      }
      return sum;
    };
    if (const double ratio = factor(curvature) / factor(slope); std::isnormal(ratio)) return ratio;
  }
  return std::nullopt;
}

// A condition at a single point may be all that fixes a constant, and so must not fade.
bool HoldsPointCondition(const Problem& problem, const Corner& corner) {
  return std::ranges::any_of(problem.regions, [&](const problem::Region& region) {
    return std::ranges::any_of(region.patches, [&](const Patch& patch) {
      const auto [a, b] = corner.variables;
      return patch.lower[a] == patch.upper[a] && patch.lower[b] == patch.upper[b] &&
             SquaredDistance(corner, patch.lower[a], patch.lower[b]).constant() < 1e-10;
    });
  });
}

// Where diffusion along variable `a` starts from x.
std::optional<Corner> Onset(const Problem& problem, int a, double x,
                            std::span<const double> shift) {
  const std::optional<double> instant = loss::InitialInstant(problem);
  const auto diffusivity = problem.time && instant ? Diffusivity(problem, a, shift) : std::nullopt;
  if (!diffusivity) return std::nullopt;
  // As far as diffusion gets in the time that there is.
  const double span =
      std::min(Span(problem, a), 2 * std::sqrt(*diffusivity * Span(problem, *problem.time)));
  return Corner{{a, *problem.time},
                {x, *instant},
                {span, span * span / 4 / *diffusivity},
                true,
                IsPeriodic(problem, a) ? Span(problem, a) : 0};
}

void AddNew(const Problem& problem, const std::optional<Corner>& corner,
            std::vector<Corner>& corners) {
  const auto same = [&](const Corner& other) {
    return other.variables == corner->variables &&
           SquaredDistance(other, corner->at[0], corner->at[1]).constant() < 1e-10;
  };
  if (corner && std::ranges::none_of(corners, same) && !HoldsPointCondition(problem, *corner)) {
    corners.push_back(*corner);
  }
}

void AddCandidates(const Problem& problem, const Patch& patch, std::span<const double> shift,
                   std::vector<Corner>& corners) {
  const std::vector<int> space = Space(problem);
  for (const int a : space) {
    if (patch.lower[a] == patch.upper[a]) {
      AddNew(problem, Onset(problem, a, patch.lower[a], shift), corners);
    }
    for (const int b : space) {
      if (b <= a || space.size() > 3) continue;
      for (const double x : std::set{patch.lower[a], patch.upper[a]}) {
        for (const double y : std::set{patch.lower[b], patch.upper[b]}) {
          AddNew(problem, Vertex(problem, patch, {{a, b}, {x, y}}), corners);
        }
      }
    }
  }
}

// Where the initial values jump or have a kink.
std::vector<Corner> RoughStarts(const Problem& problem, std::span<const double> shift,
                                double share) {
  std::vector<Corner> corners;
  if (!problem.time || !loss::CanMarch(problem)) return corners;
  for (const int a : Space(problem)) {
    for (const double x : InitialBreaks(problem, a, shift, share)) {
      AddNew(problem, Onset(problem, a, x, shift), corners);
    }
  }
  // Each costs inputs and points, so that many would do more harm than good.
  if (corners.size() > kMostRoughStarts) corners.clear();
  return corners;
}

std::vector<Corner> Candidates(const Problem& problem, std::span<const double> shift) {
  std::vector<Corner> corners = RoughStarts(problem, shift, 1e-8);
  const auto gives_value = [](const problem::Term& term) {
    return term.kind == problem::TermKind::kCondition &&
           std::ranges::all_of(term.residual.inputs,
                               [](const auto& in) { return in.order == problem::Order{}; });
  };
  // The first patch to end at a vertex decides the value there.
  for (const bool values : {true, false}) {
    for (const problem::Term& term : problem.terms) {
      if (gives_value(term) != values) continue;
      for (const Patch& patch : problem.regions[term.region].patches) {
        AddCandidates(problem, patch, shift, corners);
      }
    }
  }
  return corners;
}

}  // namespace

bool AddKnownCorners(const Problem& problem, model::Architecture& architecture) {
  bool added = false;
  for (const Corner& corner : RoughStarts(problem, architecture.shift, 1e-3)) {
    added |= AddCorner(corner, architecture);
  }
  if (problem.clashes.empty()) return added;
  for (const Corner& corner : Candidates(problem, architecture.shift)) {
    const auto there = [&](const problem::Clash& clash) {
      const auto [a, b] = corner.variables;
      return SquaredDistance(corner, clash.place.lower[a], clash.place.lower[b]).constant() <
                 1e-8 &&
             SquaredDistance(corner, clash.place.upper[a], clash.place.upper[b]).constant() < 1e-8;
    };
    if (std::ranges::any_of(problem.clashes, there)) added |= AddCorner(corner, architecture);
  }
  return added;
}

bool AddSingularities(const Problem& problem, const train::Trainee& trainee,
                      model::Architecture& architecture) {
  const std::vector<Corner> corners = Candidates(problem, architecture.shift);
  if (corners.empty()) return false;
  std::vector<double> near(corners.size());
  double total = 0;
  for (int w = 0; w < trainee.windows.size(); ++w) {
    const train::Window& window = trainee.windows[w];
    const loss::Batch batch = train::FreshPoints(trainee, w, 16384);
    loss::Loss loss(window.piece.problem, trainee.models[w]);
    loss.SetPoints(batch, window.term_weights);
    const std::vector<at::Tensor> residuals = loss.TermResiduals(trainee.models[w].weights);
    for (int t = 0; t < residuals.size(); ++t) {
      const problem::Points& points = batch[window.piece.problem.terms[t].region];
      const double* r = residuals[t].data_ptr<double>();
      total += residuals[t].square().sum().item<double>();
      for (int c = 0; c < corners.size(); ++c) {
        const auto [a, b] = corners[c].variables;
        const std::vector<double> squares = math::Evaluate(
            SquaredDistance(corners[c], math::Expr::Symbol(a), math::Expr::Symbol(b)),
            points.values, points.count);
        const double reach = std::pow(corners[c].diffusive ? kNearInTime : kNear, 2);
        for (int64_t i = 0; i < points.count; ++i) near[c] += squares[i] < reach ? r[i] * r[i] : 0;
      }
    }
  }
  bool added = false;
  for (int c = 0; c < corners.size(); ++c) {
    if (near[c] > kSingularShare * total) added |= AddCorner(corners[c], architecture);
  }
  return added;
}

}  // namespace pinnion::solve
