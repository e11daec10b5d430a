// A job that has been read and checked, and is ready to train.
#pragma once

#include "absl/status/statusor.h"
#include "pinnion/v1/result.pb.h"
#include "pinnion/v1/spec.pb.h"
#include "server/problem/build.h"
#include "server/problem/problem.h"
#include "server/spec/load.h"

namespace pinnion::solve {

struct Job {
  v1::JobSpec spec;  // With its defaults filled in.
  problem::Problem problem;
  v1::Plan plan;
  std::vector<double> shift, gain;  // Of each field.
  // Of the device that trains it. The default recipe needs only what the plan says, and grows into
  // a share of this.
  double memory_bytes = 0;
};

// Builds the problem, fills in the defaults, finds the scales and refuses a job past a limit, with
// InvalidArgument. It trains nothing, takes a fraction of a second, and is safe on any thread.
absl::StatusOr<Job> Prepare(const spec::Loaded& loaded, const problem::Files& files = {});

// As much of a job as a queue needs. It refuses what Prepare refuses, in a quarter of the time,
// since it finds no scales. So the job cannot be trained, and its plan has no shifts, gains or
// terms' weights.
absl::StatusOr<Job> Outline(const spec::Loaded& loaded, const problem::Files& files = {});

}  // namespace pinnion::solve
