// Following a job to its end: what run, watch, sweep and spectrum share.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/remote/job_file.h"
#include "client/remote/session.h"

namespace pinnion::client {

// Prints the job's terms and then its events, and returns it as it ended.
absl::StatusOr<v1::Job> Follow(const Session& session, const std::string& id, bool json);

// Call it before a submit. Ctrl-C then waits until there is an id to cancel by, and a lost terminal
// or ssh connection does not cancel a job that a server keeps.
void DeferSignals(const Session& session);

// Submits the job. If the answer is lost for good, the error says how to ask again without harm.
absl::StatusOr<v1::Job> Queue(const Session& session, const JobFile& file);

// Submits the job and follows it. Ctrl-C cancels it.
absl::StatusOr<v1::Job> SubmitAndFollow(const Session& session, const JobFile& file, bool json);

// Prints the results, the line about `saved` files and, last, the verdict. Returns the error of
// `saved`, or Aborted if the job did not succeed.
absl::Status Conclude(const v1::Job& job, const absl::StatusOr<std::string>& saved, bool json);

}  // namespace pinnion::client
