// How many points each region gets, where the user has not said.
#pragma once

#include <cstdint>
#include <vector>

#include "server/model/architecture.h"
#include "server/problem/problem.h"

namespace pinnion::loss {

// All give counts as Sampling takes them.

// For a Jacobian with about `ratio` rows inside the domain for each of `weights` columns, or as
// many as give it `entries`: half a gigabyte.
std::vector<int64_t> CountsForJacobian(const problem::Problem& problem, int64_t weights,
                                       double ratio, double entries = 6e7);

// For optimizers that form no Jacobian.
std::vector<int64_t> CountsForGradient(const problem::Problem& problem);

// Grids that are a little finer than a polynomial, and every row of the data.
std::vector<int64_t> CountsForPolynomial(const problem::Problem& problem,
                                         const model::Architecture& architecture);

// Whether an equation holds in the region.
bool IsInterior(const problem::Problem& problem, int region);

}  // namespace pinnion::loss
