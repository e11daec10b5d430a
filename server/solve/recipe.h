// The default recipe: race some small networks, then train, expand and grow the winner in rounds.
#pragma once

#include "server/analysis/estimate.h"
#include "server/solve/record.h"

namespace pinnion::solve {

// Gives the final model's estimate, or Cancelled, or why training failed.
absl::StatusOr<analysis::Estimate> RunRecipe(const Job& job, at::Device device, train::Run& run,
                                             Record& record);

}  // namespace pinnion::solve
