// Trains a whole job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "pinnion/v1/result.pb.h"
#include "server/solve/job.h"

namespace pinnion::solve {

// Both are called on the training thread, and must not block.
struct Observer {
  // At most a few times a second, and at the first and last step of each stage.
  std::function<void(const v1::Progress&)> progress = [](const v1::Progress&) {};
  std::function<bool()> cancelled = [] { return false; };
};

struct Outcome {
  // Ok, Cancelled, or why the job failed. The rest is filled as far as training got.
  absl::Status status;
  v1::Summary summary;
  std::string model;  // model.safetensors
  std::string state;  // state.safetensors
};

// `device` is "cpu" or "cuda:N". It never throws.
Outcome Solve(const Job& job, const std::string& device, const Observer& observer = {});

// The devices of this machine that a worker should be started for: each GPU, or else "cpu".
std::vector<std::string> Devices();

}  // namespace pinnion::solve
