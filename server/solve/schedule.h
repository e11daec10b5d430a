// Trains one model, by the user's stages or, for a polynomial without any, by Gauss-Newton.
#pragma once

#include "server/analysis/estimate.h"
#include "server/solve/record.h"

namespace pinnion::solve {

// Each gives the final model's estimate, or Cancelled, or why training failed.
absl::StatusOr<analysis::Estimate> RunSchedule(const Job& job, at::Device device, train::Run& run,
                                               Record& record);
absl::StatusOr<analysis::Estimate> RunPolynomial(const Job& job, at::Device device, train::Run& run,
                                                 Record& record);

}  // namespace pinnion::solve
