// How far to go along a direction. Every threshold is relative to the loss, and a trial whose loss
// or gradient is not finite counts as too long.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>

#include "server/optim/objective.h"

namespace pinnion::optim {

// Weights, and the objective there.
struct Point {
  at::Tensor weights;
  double loss = 0;  // Not finite if the gradient is not.
  at::Tensor gradient;
  double gradient_norm = 0;
};

Point Evaluate(Objective& objective, const at::Tensor& weights);

// A multiple of the negative gradient to try when nothing is known of the curvature.
double FirstLength(const Point& point);

// The weights `origin + length * direction`.
struct Line {
  Objective& objective;
  const Point& origin;
  at::Tensor direction;
  const std::function<bool()>& interrupted;
};

struct Trial {
  double length = 0;
  Point point;
};

// Each search returns nothing if the direction is not downhill, or if it is interrupted or runs
// out of trials before it has a point to offer.

// A lower point that meets the strong Wolfe conditions or, failing that, the lowest that meets
// the first of them. Starts at length 1.
std::optional<Trial> StrongWolfe(const Line& line);
// Halves `length` until the loss falls by a tenth of what the slope promises.
std::optional<Trial> Armijo(const Line& line, double length);
// Halves `length` only until the loss is finite, so it may go uphill.
std::optional<Trial> FixedStep(const Line& line, double length);

}  // namespace pinnion::optim
