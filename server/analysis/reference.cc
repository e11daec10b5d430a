#include "server/analysis/reference.h"

#include <cmath>

#include "server/loss/probe.h"
#include "server/problem/sample.h"

namespace pinnion::analysis {

std::map<std::string, double> ReferenceErrors(const problem::Problem& problem,
                                              const model::Windows& windows, int64_t count) {
  std::map<std::string, double> errors;
  const int variables = std::ssize(problem.variables);
  for (const problem::Reference& reference : problem.references) {
    const problem::Points points =
        reference.table ? loss::Spread(*reference.table, count)
                        : Sample(problem::Interior(problem), problem::Method::kSobol, count, 2);
    problem::Formula truth{reference.formula};
    for (int d = 0; d < variables; ++d) truth.inputs.push_back({.column = d});
    const std::array formulas = {loss::FieldFormula(reference.field), truth};
    const problem::Points values = loss::Evaluate(windows, formulas, points);

    const double* expected = reference.table ? points.column(variables) : values.column(1);
    double gap = 0;
    double size = 0;
    for (int64_t i = 0; i < points.count; ++i) {
      gap += std::pow(values.column(0)[i] - expected[i], 2);
      size += std::pow(expected[i], 2);
    }
    errors[problem.fields[reference.field].name] =
        std::sqrt(gap / (size == 0 ? points.count : size));
  }
  return errors;
}

}  // namespace pinnion::analysis
