#include "server/loss/linearized.h"

#include <algorithm>

#include "server/loss/probe.h"
#include "server/math/linear.h"

namespace pinnion::loss {

using math::Expr;

Linearized Linearize(const problem::Problem& problem, const model::Model& model,
                     const Batch& batch) {
  Linearized result{problem, batch};
  problem::Problem partials{.regions = problem.regions};
  std::vector<double> counts;
  for (problem::Term& term : result.problem.terms) {
    const problem::Formula original = term.residual;
    term.residual.expr = 0;
    for (int s = 0; s < original.inputs.size(); ++s) {
      if (original.inputs[s].field < 0) continue;
      Expr partial = math::Partial(original.expr, s);
      if (!partial.constant()) {
        partials.terms.push_back({.residual = {partial, original.inputs}, .region = term.region});
        counts.push_back(batch[term.region].count);
        partial = Expr::Symbol(std::ssize(term.residual.inputs));
        term.residual.inputs.push_back({.column = result.problem.regions[term.region].columns++});
      }
      term.residual.expr = term.residual.expr + partial * Expr::Symbol(s);
    }
  }
  Loss values(partials, model);
  values.SetPoints(batch, counts);
  const std::vector<at::Tensor> columns = values.TermResiduals(model.weights);
  for (int k = 0; k < columns.size(); ++k)
    Append(columns[k], result.batch[partials.terms[k].region]);
  return result;
}

problem::Problem Ease(problem::Problem problem, std::span<const double> shift, double share) {
  for (problem::Term& term : problem.terms) {
    const std::vector<problem::Input>& inputs = term.residual.inputs;
    const auto flat = [&](int s) -> Expr {
      if (inputs[s].field < 0) return Expr::Symbol(s);
      return inputs[s].order == problem::Order{} ? shift[inputs[s].field] : 0;
    };
    Expr& residual = term.residual.expr;
    Expr linear = math::Substitute(residual, flat);
    for (int s = 0; s < inputs.size(); ++s) {
      if (inputs[s].field < 0) continue;
      linear =
          linear + math::Substitute(math::Partial(residual, s), flat) * (Expr::Symbol(s) - flat(s));
    }
    residual = (1 - share) * linear + share * residual;
  }
  return problem;
}

bool IsLinear(const problem::Problem& problem) {
  return std::ranges::all_of(problem.terms, [](const problem::Term& term) {
    const auto& [expr, inputs] = term.residual;
    return math::IsLinear(expr, [&](int s) { return inputs[s].field >= 0; });
  });
}

}  // namespace pinnion::loss
