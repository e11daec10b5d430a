// The points at which a model is drawn.
#pragma once

#include <span>
#include <vector>

#include "server/problem/problem.h"

namespace pinnion::solve {

struct RasterAxis {
  int variable = 0;
  std::vector<double> values;
};

// Every variable: those of space, then time, then the parameters. The first two are a picture's
// sides, and the rest choose among pictures.
using RasterAxes = std::vector<RasterAxis>;

// For about `points` points in all. A lone variable gets as many between each two of `breaks`,
// which tile its range: the solution is fast where its time windows are short.
RasterAxes ChooseAxes(const problem::Problem& problem, std::span<const double> breaks,
                      double points);

// For one picture, with the other variables at their middles and time at its end.
RasterAxes ChooseSlice(const problem::Problem& problem, std::span<const double> breaks,
                       double points);

// Every combination of the axes' values. The first axis runs fastest.
problem::Points Nodes(const RasterAxes& axes);

}  // namespace pinnion::solve
