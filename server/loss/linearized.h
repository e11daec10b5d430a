// A problem linearised about a model: the equations that the model's error obeys.
#pragma once

#include <vector>

#include "server/loss/loss.h"

namespace pinnion::loss {

// Its terms have no right side, and the same rows as the original's. Their coefficients, the
// residuals' partials in the fields' derivatives, are further columns of the points.
struct Linearized {
  problem::Problem problem;
  Batch batch;
};

Linearized Linearize(const problem::Problem& problem, const model::Model& model,
                     const Batch& batch);

// The problem with only `share` of what is nonlinear in it, about constant fields at `shift`.
problem::Problem Ease(problem::Problem problem, std::span<const double> shift, double share);

// Whether every term is linear in the fields.
bool IsLinear(const problem::Problem& problem);

}  // namespace pinnion::loss
