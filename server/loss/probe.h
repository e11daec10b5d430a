// Formulas in the fields and the variables, evaluated on a model.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <span>
#include <vector>

#include "server/loss/loss.h"

namespace pinnion::loss {

// A field's derivative alone.
problem::Formula FieldFormula(int field, const problem::Order& order = {});
std::vector<problem::Formula> FieldFormulas(const problem::Problem& problem);

// A loss whose residuals are the formulas' values at the points, unweighted.
class Probe : public Loss {
 public:
  Probe(std::span<const problem::Formula> formulas, const model::Model& model);
  void At(const problem::Points& points);

 private:
  int64_t formulas_;
};

// The formulas, a column each, at points anywhere. Each point goes to the window that holds it.
problem::Points Evaluate(const model::Windows& windows, std::span<const problem::Formula> formulas,
                         const problem::Points& points);

problem::Points Select(const problem::Points& points, std::span<const int64_t> rows);
// At most `count` rows, evenly spaced.
problem::Points Spread(const problem::Points& points, int64_t count);
// `column` is float64, on the CPU.
void Append(const at::Tensor& column, problem::Points& points);

}  // namespace pinnion::loss
