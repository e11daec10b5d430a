#include "server/worker/attempt.h"

#include <exception>

#include "absl/strings/str_cat.h"
#include "server/solve/spectrum.h"
#include "server/spec/load.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/quota.h"
#include "server/wire/text.h"
#include "server/worker/gpu.h"

namespace pinnion::worker {
namespace {

// It is stored in the job's record, which must fit in a message.
constexpr size_t kMaxEndingBytes = 24 << 20;

absl::Status Run(const v1::Job& job, const problem::Files& inputs, std::string checkpoint,
                 const v1::Worker& self, const solve::Observer& observer, Result& result) {
  ASSIGN_OR_RETURN(const spec::Loaded loaded,
                   spec::Load(inputs.at(wire::kJobFile), wire::kJobFile));
  ASSIGN_OR_RETURN(solve::Job prepared, solve::Prepare(loaded, inputs));
  const std::string device = job.device() == v1::DEVICE_CPU ? "cpu" : self.device();
  const std::optional<v1::Gpu> gpu = ReadGpu(device);
  prepared.memory_bytes =
      gpu ? gpu->memory_bytes() : std::min(self.memory_bytes(), wire::ReadQuota().memory_bytes);
  if (job.has_spectrum_spec()) {
    ASSIGN_OR_RETURN(v1::Spectrum spectrum, solve::Spectrum(prepared, inputs.at(wire::kStateFile),
                                                            job.spectrum_spec(), device, observer));
    *result.ending.mutable_spectrum() = std::move(spectrum);
    return absl::OkStatus();
  }
  solve::Start start = {.checkpoint = std::move(checkpoint)};
  if (inputs.contains(wire::kStartFile)) start.model = inputs.at(wire::kStartFile);
  solve::Outcome outcome = solve::Solve(prepared, device, observer, start);
  *result.ending.mutable_summary() = std::move(outcome.summary);
  if (!outcome.model.empty()) result.outputs[wire::kModelFile] = std::move(outcome.model);
  if (!outcome.state.empty()) result.outputs[wire::kStateFile] = std::move(outcome.state);
  return outcome.status;
}

Result HandBack(std::string_view why, bool restart) {
  Result result;
  result.ending.set_state(v1::JOB_STATE_QUEUED);
  result.ending.set_message(wire::Brief(why));
  result.ending.set_restart(restart);
  return result;
}

}  // namespace

Result RunAttempt(const v1::Job& job, const problem::Files& inputs, std::string checkpoint,
                  const v1::Worker& self, const solve::Observer& observer) {
  Result result;
  const bool resumed = !checkpoint.empty();
  absl::Status status;
  try {
    status = Run(job, inputs, std::move(checkpoint), self, observer, result);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& exception) {
    status = absl::InternalError(exception.what());
  }
  if (result.ending.ByteSizeLong() > kMaxEndingBytes) {
    result.ending.Clear();
    status = absl::OutOfRangeError(absl::StrCat("its summary or spectrum is past the limit of ",
                                                kMaxEndingBytes >> 20, " MiB"));
  }
  if (status.ok()) {
    result.ending.set_state(v1::JOB_STATE_SUCCEEDED);
  } else if (absl::IsCancelled(status)) {
    result.ending.set_state(v1::JOB_STATE_CANCELLED);
  } else if (absl::IsUnavailable(status)) {
    return HandBack("its worker was drained", /*restart=*/false);
  } else if (absl::IsDataLoss(status) && resumed) {
    return HandBack(absl::StrCat("it must begin again: ", status.message()), /*restart=*/true);
  } else {
    result.ending.set_state(v1::JOB_STATE_FAILED);
    result.ending.set_message(wire::Brief(status.message()));
  }
  return result;
}

}  // namespace pinnion::worker
