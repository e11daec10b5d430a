// What a job leaves unsaid. Defaults follow from the problem's mathematics alone.
#pragma once

#include "pinnion/v1/spec.pb.h"
#include "server/problem/problem.h"

namespace pinnion::solve {

inline constexpr double kDefaultTolerance = 1e-6;

// Sets everything that does not change from stage to stage.
void FillDefaults(const problem::Problem& problem, v1::JobSpec& spec);

}  // namespace pinnion::solve
