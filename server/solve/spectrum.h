// The Hessian's spectrum at the end of a stage of a finished job.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinnion/v1/spectrum.pb.h"
#include "server/solve/solve.h"

namespace pinnion::solve {

// InvalidArgument unless `state`, a state.safetensors, belongs to `job` and has what `spec` asks.
absl::Status CheckSpectrum(const Job& job, std::string_view state, const v1::SpectrumSpec& spec);

// Progress names the matrix in `phase`, and counts Hessian-vector products in `step`.
absl::StatusOr<v1::Spectrum> Spectrum(const Job& job, std::string_view state,
                                      const v1::SpectrumSpec& spec, const std::string& device,
                                      const Observer& observer = {});

}  // namespace pinnion::solve
