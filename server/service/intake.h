// From what a user sent to a job that is ready to queue.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pinnion/v1/job_service.pb.h"
#include "server/service/caller.h"
#include "server/service/queue.h"
#include "server/store/store.h"

namespace pinnion::service {

// A job's files lie in one folder, so "../a/history.csv" is stored as "history-2.csv".
std::vector<v1::InputFile> StoredNames(const std::vector<std::string>& names);

absl::StatusOr<std::vector<v1::InputFile>> ListInputs(store::Store& store, const Caller& caller,
                                                      const v1::JobSource& source);

struct Accepted {
  v1::Job job;
  v1::JobSpec spec;  // With its defaults filled in and, for a submit, its files named as stored.
  Files inputs;      // All that it reads.
};

// What a repeat of this request is known by.
store::Request Identify(v1::SubmitJobRequest request, const Files& files);

enum class Purpose { kCheck, kSubmit };

// Reads and checks the job. This is work for the pool.
absl::StatusOr<Accepted> Accept(store::Store& store, const Caller& caller,
                                const v1::SubmitJobRequest& request, Files files, Purpose purpose);

// Of the job's own model, or of the one in `files`. This is work for the pool too.
absl::StatusOr<v1::Inspection> Inspect(store::Store& store, const Caller& caller,
                                       const v1::JobSource& source, Files files);

}  // namespace pinnion::service
