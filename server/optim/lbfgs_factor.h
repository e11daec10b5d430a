// The Hessian as L-BFGS sees it.
#pragma once

#include <cstdint>
#include <optional>

#include "server/optim/objective.h"
#include "server/optim/optimizer.h"

namespace pinnion::optim {

struct Preconditioned {
  LinearOperator matrix;
  int64_t size;  // The number of weights plus the number of pairs.
};

// FᵀHF, where FFᵀ is the inverse Hessian of the L-BFGS stage that left `state`. It is symmetric,
// and has the eigenvalues of FFᵀH and one zero more for each pair. It takes vectors of the type
// and device that `hessian` takes, wherever the state is.
//
// Nothing if `state` is not L-BFGS's, has no pairs or is damaged. For a state read from a file,
// give `weights`, the Hessian's size, which the pairs must then have.
std::optional<Preconditioned> PreconditionByLbfgs(const LinearOperator& hessian, const State& state,
                                                  std::optional<int64_t> weights = std::nullopt);

}  // namespace pinnion::optim
