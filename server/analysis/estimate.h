// Estimates a model's error without a reference, by solving the linearised problem for it.
#pragma once

#include <cstdint>

#include "server/train/trainee.h"

namespace pinnion::analysis {

struct Estimate {
  double error = 0;  // As RelativeSize measures it.
  // The loss on points that the model was not trained on.
  double fresh_loss = 0;
  // The most that a field can change, as a share of its gain, for each unit of balanced residual.
  // It is huge where the solution is not unique.
  double amplification = 0;
  int freest_field = 0;
};

// What the error is built from, besides the model's derivatives in its own weights.
enum class Richness {
  kOwn,    // Nothing: enough for a sine network that Gauss-Newton has trained.
  kWider,  // Also a fresh network's derivatives, or a polynomial's next degrees.
};

// The trainee must not be an expansion.
Estimate EstimateError(const train::Trainee& trainee, Richness richness, uint64_t seed);

}  // namespace pinnion::analysis
