// report.html: one file that needs no other. This side only gathers the data; the scripts in page/
// draw it when the file is opened.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "pinnion/v1/inspection.pb.h"

namespace pinnion::client {

// Of the results in a folder. If there is no inspection, the page says why, and shows the rest.
absl::StatusOr<std::string> RunReport(const std::filesystem::path& folder,
                                      const absl::StatusOr<v1::Inspection>& inspection);

// Each folder holds a run's results, or a sweep's.
absl::StatusOr<std::string> ComparisonReport(std::span<const std::filesystem::path> folders);

}  // namespace pinnion::client
