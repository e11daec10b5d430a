#include "server/loss/counts.h"

#include <algorithm>
#include <cmath>

#include "server/problem/sample.h"

namespace pinnion::loss {
namespace {

using problem::Problem;
using problem::TermKind;

int Dimension(const problem::Region& region) {
  int dimension = 0;
  for (const auto& patch : region.patches)
    dimension = std::max(dimension, problem::Dimension(patch));
  return dimension;
}

// `count(region, whether it is the interior)` for each region.
template <class Count>
std::vector<int64_t> ForEachRegion(const Problem& problem, Count count) {
  std::vector<int64_t> counts(problem.regions.size());
  for (int r = 0; r < counts.size(); ++r) {
    counts[r] =
        std::ceil(std::min<double>(count(problem.regions[r], IsInterior(problem, r)), 1e12));
  }
  return counts;
}

}  // namespace

bool IsInterior(const Problem& problem, int region) {
  return std::ranges::any_of(problem.terms, [&](const problem::Term& term) {
    return term.region == region && term.kind == TermKind::kEquation;
  });
}

std::vector<int64_t> CountsForJacobian(const Problem& problem, int64_t weights, double ratio,
                                       double entries) {
  double equations = 0;
  double faces = 0;
  double tables = 0;
  for (const problem::Term& term : problem.terms) {
    equations += term.kind == TermKind::kEquation;
    tables += term.kind == TermKind::kData;
    if (term.kind == TermKind::kCondition) faces += problem.regions[term.region].patches.size();
  }
  const double rows = std::clamp(ratio * weights, 64.0, std::max(entries / weights, 512.0));
  return ForEachRegion(problem, [&](const problem::Region& region, bool interior) {
    // Measurements are too precious to leave out until there are very many.
    if (region.table) return std::max(rows, entries / 8 / weights) / tables;
    if (interior) return rows / equations;
    // A curve carries about the square root of the model's freedom; surfaces, a fair share of it.
    const double wanted =
        std::max(2.5 * std::sqrt(rows), Dimension(region) > 1 ? rows / 2 / faces : 0);
    return std::min(wanted, std::max(rows / faces, 4.0));
  });
}

std::vector<int64_t> CountsForGradient(const Problem& problem) {
  return ForEachRegion(problem, [](const problem::Region& region, bool interior) -> double {
    if (region.table) return region.table->count;
    if (Dimension(region) <= 1) return 256;
    return interior ? 4096 : 512;
  });
}

std::vector<int64_t> CountsForPolynomial(const Problem& problem,
                                         const model::Architecture& architecture) {
  int functions = 1;
  for (const model::Network& network : architecture.networks) {
    for (int d = 0; d < network.on.size(); ++d)
      functions = std::max(functions, network.Functions(d));
  }
  const double side = std::ceil(1.05 * functions) + 2;
  return ForEachRegion(problem, [&](const problem::Region& region, bool) -> double {
    if (region.table) return region.table->count;
    return Dimension(region) == 1 ? 2 * side + 16 : std::pow(side, Dimension(region));
  });
}

}  // namespace pinnion::loss
