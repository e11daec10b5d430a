// The memory that training needs, and the limits on it.
#pragma once

#include "absl/status/statusor.h"
#include "server/solve/design.h"

namespace pinnion::solve {

inline constexpr double kMaxBytes = 16.0 * (1 << 30);

// The most weights in one window of the default recipe's expansions, on a device with so much
// memory. With none, as many as keep a job under 1 GB.
int64_t MostExpansionWeights(double memory_bytes = 0);

// The most bytes that any stage needs; or an error at the place in the job that is past a limit.
absl::StatusOr<int64_t> Footprint(const Job& job, const Entrant& entrant,
                                  const spec::Source& source);

// What a Hessian keeps of its primal pass, at these counts of points in each region.
double HessianBytes(const problem::Problem& problem, const model::Architecture& architecture,
                    std::span<const int64_t> points, double number_bytes);

}  // namespace pinnion::solve
