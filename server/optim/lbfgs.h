// Limited-memory BFGS in compact form: two passes over the history for each iteration.
#pragma once

#include <memory>

#include "server/optim/quasi_newton.h"

namespace pinnion::optim {

// The keys of its state. Each is [pairs, weights], oldest first, and includes the pairs that a
// reset put out of use: a stage usually ends just after one.
inline constexpr char kLbfgsSteps[] = "lbfgs_s";
inline constexpr char kLbfgsGradientChanges[] = "lbfgs_y";

// The bound on `history` in the schema. Work on the host grows with its square.
inline constexpr int kMaxLbfgsHistory = 2000;

std::unique_ptr<InverseHessian> MakeLbfgs(int history);

}  // namespace pinnion::optim
