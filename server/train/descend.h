// The one loop that steps an optimizer. It owns the points, the stopping and the reports.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/loss/collocation.h"
#include "server/optim/optimizer.h"
#include "server/train/run.h"
#include "server/train/trainee.h"

namespace pinnion::train {

struct Course {
  loss::Sampling sampling;
  int resample_every = 0;
  std::optional<int64_t> minibatch;
  Limits limits;
  // Called after each step. It ends the course by giving a reason.
  std::function<std::string(const optim::Step&)> finished = [](const auto&) { return ""; };
};

// Trains one window, and says why it stopped. If the loss stops being finite, the error names the
// term and a point, and the window is left with its last good weights; if the run is cancelled,
// with its best.
absl::StatusOr<std::string> Descend(Run& run, Trainee& trainee, int window,
                                    optim::Optimizer& optimizer, const Course& course);

// Reports the trainee as its windows' last steps left it.
void ReportNow(Run& run, const Trainee& trainee);

}  // namespace pinnion::train
