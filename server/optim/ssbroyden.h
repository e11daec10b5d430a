// The self-scaled Broyden family, with a dense inverse Hessian. The parameters are those of Urbán,
// Stefanou and Pons, Journal of Computational Physics 523 (2025), 113656.
#pragma once

#include <memory>

#include "server/optim/quasi_newton.h"

namespace pinnion::optim {

enum class BroydenUpdate { kSelfScaledBroyden, kSelfScaledBfgs, kBfgs };

std::unique_ptr<InverseHessian> MakeBroyden(BroydenUpdate update);

}  // namespace pinnion::optim
