// Following a job to its end: what run, watch, sweep and spectrum share.
#pragma once

#include <array>
#include <string>

#include "absl/status/statusor.h"
#include "client/folder.h"
#include "client/session.h"
#include "server/wire/protocol.h"

namespace pinnion::client {

// What training writes, beside copies of its CSV files.
inline constexpr std::array<std::string_view, 5> kTrainingFiles = {
    wire::kJobFile, wire::kSummaryFile, wire::kHistoryFile, wire::kModelFile, wire::kStateFile};

// Prints the job's terms and then its events, and returns it as it ended.
absl::StatusOr<v1::Job> Follow(const Session& session, const std::string& id, bool json);

// Submits the job and follows it. Ctrl-C cancels it.
absl::StatusOr<v1::Job> SubmitAndFollow(const Session& session, const v1::SubmitJobRequest& request,
                                        Api::Attachments files, bool json);

// Fetches the file `name`, or all if that is empty, and returns a line that says where they are.
absl::StatusOr<std::string> Save(const Api& api, const std::string& id, Folder& folder,
                                 const std::string& name = "");

// Prints the results, the line about `saved` files and, last, the verdict. Returns the error of
// `saved`, or Aborted if the job did not succeed.
absl::Status Conclude(const v1::Job& job, const absl::StatusOr<std::string>& saved, bool json);

}  // namespace pinnion::client
