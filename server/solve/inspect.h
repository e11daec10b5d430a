// Samples a stored model for a report.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "pinnion/v1/inspection.pb.h"
#include "server/solve/job.h"

namespace pinnion::solve {

// `model` and `state` are the job's two safetensors files; either may be empty. The answer fits in
// one gRPC message. Runs on the CPU and is safe on any thread. Damaged files give InvalidArgument.
absl::StatusOr<v1::Inspection> Inspect(const Job& job, std::string_view model,
                                       std::string_view state);

}  // namespace pinnion::solve
