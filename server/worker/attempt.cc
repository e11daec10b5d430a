#include "server/worker/attempt.h"

#include <exception>

#include "server/solve/spectrum.h"
#include "server/spec/load.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"

namespace pinnion::worker {
namespace {

absl::Status Run(const v1::Job& job, const problem::Files& inputs, const std::string& device,
                 const solve::Observer& observer, Result& result) {
  ASSIGN_OR_RETURN(const spec::Loaded loaded,
                   spec::Load(inputs.at(wire::kJobFile), wire::kJobFile));
  ASSIGN_OR_RETURN(const solve::Job prepared, solve::Prepare(loaded, inputs));
  if (job.has_spectrum_spec()) {
    ASSIGN_OR_RETURN(v1::Spectrum spectrum, solve::Spectrum(prepared, inputs.at(wire::kStateFile),
                                                            job.spectrum_spec(), device, observer));
    *result.ending.mutable_spectrum() = std::move(spectrum);
    return absl::OkStatus();
  }
  solve::Outcome outcome = solve::Solve(prepared, device, observer);
  *result.ending.mutable_summary() = std::move(outcome.summary);
  if (!outcome.model.empty()) result.outputs[wire::kModelFile] = std::move(outcome.model);
  if (!outcome.state.empty()) result.outputs[wire::kStateFile] = std::move(outcome.state);
  return outcome.status;
}

}  // namespace

Result RunAttempt(const v1::Job& job, const problem::Files& inputs, const std::string& device,
                  const solve::Observer& observer) {
  Result result;
  absl::Status status;
  try {
    status = Run(job, inputs, job.device() == v1::DEVICE_CPU ? "cpu" : device, observer, result);
  } catch (const std::exception& exception) {
    status = absl::InternalError(exception.what());
  }
  if (status.ok()) {
    result.ending.set_state(v1::JOB_STATE_SUCCEEDED);
  } else if (absl::IsCancelled(status)) {
    result.ending.set_state(v1::JOB_STATE_CANCELLED);
  } else {
    result.ending.set_state(v1::JOB_STATE_FAILED);
    result.ending.set_message(wire::Brief(status.message()));
  }
  return result;
}

}  // namespace pinnion::worker
