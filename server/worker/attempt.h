// Runs one job on the engine. It knows nothing of the server.
#pragma once

#include <string>

#include "pinnion/v1/worker_service.pb.h"
#include "server/problem/build.h"
#include "server/solve/solve.h"

namespace pinnion::worker {

struct Result {
  v1::Ending ending;
  problem::Files outputs;
};

// `inputs` are job.yaml and the files beside it, and `checkpoint` may be empty. A job that asks for
// the CPU gets it, whatever the worker's device is.
Result RunAttempt(const v1::Job& job, const problem::Files& inputs, std::string checkpoint,
                  const v1::Worker& self, const solve::Observer& observer);

}  // namespace pinnion::worker
