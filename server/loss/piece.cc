#include "server/loss/piece.h"

#include <algorithm>
#include <cmath>

#include "server/loss/probe.h"
#include "server/problem/sample.h"

namespace pinnion::loss {
namespace {

using problem::Problem;
using problem::TermKind;

// Each field's highest time derivative in the equations.
std::vector<int> TimeOrders(const Problem& problem) {
  std::vector<int> orders(problem.fields.size());
  for (const problem::Term& term : problem.terms) {
    for (const problem::Input& input : term.residual.inputs) {
      if (input.field < 0 || term.kind != TermKind::kEquation) continue;
      orders[input.field] = std::max<int>(orders[input.field], input.order[*problem.time]);
    }
  }
  return orders;
}

bool IsInitial(const Problem& problem, const problem::Patch& patch) {
  return patch.upper[*problem.time] == problem.variables[*problem.time].lower;
}

void AddHandover(const Problem& whole, double start, Piece& piece) {
  const int time = *whole.time;
  const auto initial = std::ranges::find_if(whole.terms, [&](const problem::Term& term) {
    return IsInitial(whole, whole.regions[term.region].patches.front());
  });
  const int shown_as = initial == whole.terms.end() ? 0 : initial - whole.terms.begin();

  problem::Region region = problem::Interior(whole);
  region.patches.front().lower[time] = region.patches.front().upper[time] = start;
  const std::vector<int> orders = TimeOrders(whole);
  for (int f = 0; f < orders.size(); ++f) {
    for (problem::Order order = {}; order[time] < orders[f]; ++order[time]) {
      problem::Formula gap = piece.handover.emplace_back(FieldFormula(f, order));
      gap.inputs.push_back({.column = region.columns++});
      gap.expr = gap.expr - math::Expr::Symbol(1);
      piece.problem.terms.push_back({.text = whole.fields[f].name + " between time windows",
                                     .kind = TermKind::kCondition,
                                     .residual = gap,
                                     .region = static_cast<int>(whole.regions.size())});
      piece.shown_as.push_back(shown_as);
    }
  }
  piece.problem.regions.push_back(region);
}

}  // namespace

bool CanMarch(const Problem& problem) {
  if (!problem.time) return false;
  const int time = *problem.time;
  for (const problem::Field& field : problem.fields) {
    if (field.on[time] != problem::Dependence::kPlain) return false;
  }
  bool has_initial = false;
  for (const problem::Term& term : problem.terms) {
    const problem::Region& region = problem.regions[term.region];
    if (region.table) return false;
    for (const problem::Site& site : region.sites) {
      if (site[time]) return false;
    }
    for (const problem::Patch& patch : region.patches) {
      has_initial |= IsInitial(problem, patch);
      if (!IsInitial(problem, patch) && patch.lower[time] == patch.upper[time]) return false;
    }
  }
  return has_initial && std::ranges::max(TimeOrders(problem)) > 0;
}

Piece Restrict(const Problem& problem, const std::vector<model::Axis>& axes) {
  Piece piece{.problem = problem};
  piece.problem.terms.clear();
  const int time = problem.time.value_or(0);
  const model::Axis& axis = axes[time];
  problem::Variable& range = piece.problem.variables[time];
  const bool later = axis.lower > range.lower;
  if (later || axis.upper < range.upper) {
    range.lower = axis.lower;
    range.upper = axis.upper;
    for (problem::Region& region : piece.problem.regions) {
      region = problem::Clip(region, time, axis.lower, axis.upper);
    }
  }
  for (int t = 0; t < problem.terms.size(); ++t) {
    const problem::Region& region = piece.problem.regions[problem.terms[t].region];
    if (!region.table && region.patches.empty()) continue;
    piece.problem.terms.push_back(problem.terms[t]);
    piece.shown_as.push_back(t);
  }
  if (later) AddHandover(problem, axis.lower, piece);
  return piece;
}

std::vector<model::Architecture> Divide(const Problem& problem, const model::Architecture& whole,
                                        int count) {
  std::vector<model::Architecture> windows(count, whole);
  for (int w = 1; w < count; ++w) {
    const model::Axis& axis = whole.axes[*problem.time];
    const double edge = std::lerp(axis.lower, axis.upper, static_cast<double>(w) / count);
    windows[w - 1].axes[*problem.time].upper = windows[w].axes[*problem.time].lower = edge;
  }
  return windows;
}

}  // namespace pinnion::loss
