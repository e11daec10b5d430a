// `--set KEY=VALUE`.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "server/spec/load.h"

namespace pinnion::spec {

// KEY is a path such as `schedule.0.adam.steps`, or else a name in `problem.define`.
absl::Status ApplySet(std::string_view assignment, Loaded& loaded);

}  // namespace pinnion::spec
