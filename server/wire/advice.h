// What a user might do about a job's verdict.
#pragma once

#include <string>

#include "pinnion/v1/job.pb.h"

namespace pinnion::wire {

// A sentence or two. Empty if the job converged, or has no model to improve on.
std::string Advice(const v1::Job& job);

}  // namespace pinnion::wire
