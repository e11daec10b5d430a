// The files of a job that has ended: those stored, and those written from its record and events.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "pinnion/v1/job.pb.h"
#include "server/service/caller.h"
#include "server/store/store.h"

namespace pinnion::service {

// A number that is missing or not finite is null.
std::string SummaryJson(const v1::Job& job);

// A row for each progress event, but for those whose steps a later attempt took again.
std::string HistoryCsv(const v1::Plan& plan, std::span<const v1::Event> events);

// A row for each node of each density.
std::string SpectrumCsv(const v1::Spectrum& spectrum);

absl::StatusOr<std::string> JobYaml(store::Store& store, std::string_view id);

// FailedPrecondition if the job has no results yet.
absl::StatusOr<v1::Job> EndedJob(store::Store& store, const Caller& caller, std::string_view id);

using ChunkSink = absl::FunctionRef<absl::Status(v1::Chunk)>;

// job.yaml, and all that it reads.
absl::Status SendInputs(store::Store& store, const std::string& id, ChunkSink send);

// The files in `names`, or all if that is empty.
absl::Status SendResults(store::Store& store, const v1::Job& job, std::vector<std::string> names,
                         ChunkSink send);

}  // namespace pinnion::service
