// The reports that commands leave beside their results. One that cannot be made is only a warning.
#pragma once

#include <filesystem>
#include <string>

#include "client/remote/api.h"

namespace pinnion::client {

// Each returns a line that says where the report is, or nothing.

// `folder` holds the results of the job `id`.
std::string ReportJob(const Api& api, const std::string& id, const std::filesystem::path& folder);
// Anew, from the folder's own files.
std::string ReportRun(const Api& api, const std::filesystem::path& folder);
std::string ReportSweep(const std::filesystem::path& folder);

}  // namespace pinnion::client
