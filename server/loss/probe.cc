#include "server/loss/probe.h"

#include <algorithm>

namespace pinnion::loss {
namespace {

using problem::Formula;
using problem::Points;

problem::Problem AsProblem(std::span<const Formula> formulas, const model::Model& model) {
  problem::Problem result;
  result.regions.emplace_back().columns = std::ssize(model.architecture.axes);
  for (const Formula& formula : formulas) result.terms.emplace_back().residual = formula;
  return result;
}

// The first window that the point is not past. The outer ones extend beyond the domain.
int WindowOf(const model::Windows& windows, const Points& points, int64_t row) {
  const auto& last = windows.back().architecture.axes;
  const auto is_past = [&](const model::Model& window) {
    for (int d = 0; d < last.size(); ++d) {
      const double upper = window.architecture.axes[d].upper;
      if (upper < last[d].upper && points.column(d)[row] > upper) return true;
    }
    return false;
  };
  return std::ranges::partition_point(windows, is_past) - windows.begin();
}

}  // namespace

Formula FieldFormula(int field, const problem::Order& order) {
  return {math::Expr::Symbol(0), {{.field = field, .order = order}}};
}

std::vector<Formula> FieldFormulas(const problem::Problem& problem) {
  std::vector<Formula> formulas(problem.fields.size());
  for (int f = 0; f < formulas.size(); ++f) formulas[f] = FieldFormula(f);
  return formulas;
}

Probe::Probe(std::span<const Formula> formulas, const model::Model& model)
    : Loss(AsProblem(formulas, model), model), formulas_(std::ssize(formulas)) {}

void Probe::At(const Points& points) {
  SetPoints({points}, std::vector<double>(formulas_, static_cast<double>(points.count)));
}

Points Evaluate(const model::Windows& windows, std::span<const Formula> formulas,
                const Points& points) {
  std::vector<std::vector<int64_t>> rows(windows.size());
  for (int64_t i = 0; i < points.count; ++i) rows[WindowOf(windows, points, i)].push_back(i);

  Points result(points.count, static_cast<int>(formulas.size()));
  for (int w = 0; w < windows.size(); ++w) {
    if (rows[w].empty()) continue;
    Probe probe(formulas, windows[w]);
    probe.At(Select(points, rows[w]));
    const std::vector<at::Tensor> columns = probe.TermResiduals(windows[w].weights);
    for (int f = 0; f < columns.size(); ++f) {
      const double* values = columns[f].data_ptr<double>();
      for (const int64_t row : rows[w]) result.column(f)[row] = *values++;
    }
  }
  return result;
}

Points Select(const Points& points, std::span<const int64_t> rows) {
  Points result(std::ssize(rows), points.columns);
  for (int c = 0; c < points.columns; ++c) {
    std::ranges::transform(rows, result.column(c), [&](int64_t i) { return points.column(c)[i]; });
  }
  return result;
}

Points Spread(const Points& points, int64_t count) {
  std::vector<int64_t> rows(std::min(points.count, count));
  for (int64_t i = 0; i < rows.size(); ++i) rows[i] = i * points.count / std::ssize(rows);
  return Select(points, rows);
}

void Append(const at::Tensor& column, Points& points) {
  const double* values = column.data_ptr<double>();
  points.values.insert(points.values.end(), values, values + points.count);
  ++points.columns;
}

}  // namespace pinnion::loss
