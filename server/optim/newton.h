// Damped Newton's method on the exact Hessian: dense, or by preconditioned conjugate gradients.
#pragma once

#include <memory>
#include <optional>

#include "server/optim/optimizer.h"

namespace pinnion::optim {

struct NewtonOptions {
  double damping;  // Added to the Hessian's diagonal, and raised until the sum is definite.
  std::optional<double> learning_rate;  // A fixed length instead of the Armijo search.
};

// NysNewton-CG, of Rathore, Lei, Frangella, Lu and Udell (ICML 2024).
struct NncgOptions {
  double damping;
  int rank;           // Of the Nyström preconditioner.
  int refresh_every;  // Steps between sketches.
  int cg_iterations;
  double cg_tolerance;  // On the residual, relative to the gradient.
};

std::unique_ptr<Optimizer> MakeNewton(const NewtonOptions& options, const Context& context);
std::unique_ptr<Optimizer> MakeNncg(const NncgOptions& options, const Context& context);

}  // namespace pinnion::optim
