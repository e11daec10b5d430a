// Finds the places where a solution is singular.
#pragma once

#include "server/train/trainee.h"

namespace pinnion::solve {

// Both add corners to `architecture`, and say whether any was new.

// Where conditions clash, and where diffusion starts from a jump or a kink.
bool AddKnownCorners(const problem::Problem& problem, model::Architecture& architecture);

// The ends of edges, and the start of diffusion at a face, around which a model's residual gathers.
bool AddSingularities(const problem::Problem& problem, const train::Trainee& trainee,
                      model::Architecture& architecture);

}  // namespace pinnion::solve
