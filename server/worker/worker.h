// The program pinnion-worker.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace pinnion::worker {

// Runs the jobs of the server at `address`, one at a time on this thread, and connects again
// whenever it must. It returns only if it has no token, or the server refuses it.
absl::Status Work(const std::string& address, const std::string& device);

}  // namespace pinnion::worker
