// Finds where a problem's initial values are not smooth.
#pragma once

#include <span>
#include <vector>

#include "server/problem/problem.h"

namespace pinnion::solve {

bool IsPeriodic(const problem::Problem& problem, int variable);

// The values of a variable at which an initial condition jumps or has a kink, with the fields at
// their shifts: at a periodic seam, at the edge of a condition's place, or where a formula
// switches. A jump counts if it is above `share` of the spread of the values, or of the slopes.
std::vector<double> InitialBreaks(const problem::Problem& problem, int variable,
                                  std::span<const double> shift, double share);

}  // namespace pinnion::solve
