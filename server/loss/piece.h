// The part of a problem that one time window solves.
#pragma once

#include <vector>

#include "server/model/model.h"
#include "server/problem/problem.h"

namespace pinnion::loss {

struct Piece {
  problem::Problem problem;
  // After the first window, the last region is where the window begins. Its columns after the
  // variables are these derivatives of the window before, which stand in for initial conditions.
  std::vector<problem::Formula> handover;
  // For each term, the one of the whole problem whose share of the loss it counts toward.
  std::vector<int> shown_as;
};

// Whether this is an initial-value problem, so that earlier times do not depend on later ones.
bool CanMarch(const problem::Problem& problem);

// The piece for a model with these axes: the whole problem, unless they cover a part of its time.
Piece Restrict(const problem::Problem& problem, const std::vector<model::Axis>& axes);

// The architecture for each of `count` equal windows.
std::vector<model::Architecture> Divide(const problem::Problem& problem,
                                        const model::Architecture& whole, int count);

}  // namespace pinnion::loss
