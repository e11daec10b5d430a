// NumPy's .npy format.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "client/export/prediction.h"

namespace pinnion::client {

// A structured array with a field for each column. A grid's has an axis for each variable, and NaN
// outside the domain.
absl::Status WriteNpy(const Prediction& prediction, const std::filesystem::path& path);

}  // namespace pinnion::client
