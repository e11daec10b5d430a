// Brings a job's results from the server into a folder.
#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "client/local/folder.h"
#include "client/remote/session.h"
#include "server/wire/protocol.h"

namespace pinnion::client {

// What training writes, beside copies of its CSV files.
inline constexpr std::array<std::string_view, 5> kTrainingFiles = {
    wire::kJobFile, wire::kSummaryFile, wire::kHistoryFile, wire::kModelFile, wire::kStateFile};

// Fetches the file `name`, or all if that is empty, and returns a line that says where they are.
// If `out` cannot take them, as when its disk is full, the error says where they are instead.
absl::StatusOr<std::string> Save(const Session& session, const std::string& id,
                                 const std::filesystem::path& out, const std::string& name = "");

// All of a job's files and, if it trained, a report of them.
absl::StatusOr<std::string> SaveAndReport(const Session& session, const v1::Job& job,
                                          const std::filesystem::path& out);

}  // namespace pinnion::client
