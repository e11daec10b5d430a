// The commands of the program pinnion.
#pragma once

#include "absl/status/status.h"
#include "client/local/flags.h"

namespace pinnion::client {

// Those that follow a job give Aborted if it fails or is cancelled.
absl::Status Check(const Flags& flags);
absl::Status Run(const Flags& flags);
absl::Status Submit(const Flags& flags);
absl::Status Watch(const Flags& flags);
absl::Status Show(const Flags& flags);
absl::Status List(const Flags& flags);
absl::Status Cancel(const Flags& flags);
absl::Status Delete(const Flags& flags);
absl::Status Fetch(const Flags& flags);
absl::Status Predict(const Flags& flags);
absl::Status Sweep(const Flags& flags);
absl::Status Spectrum(const Flags& flags);
absl::Status Report(const Flags& flags);
absl::Status Examples(const Flags& flags);
absl::Status Schema(const Flags& flags);
absl::Status Serve(const Flags& flags);
absl::Status ServePrivately(const Flags& flags);
absl::Status Health(const Flags& flags);
absl::Status Workers(const Flags& flags);
absl::Status Drain(const Flags& flags);
absl::Status Undrain(const Flags& flags);
absl::Status CreateToken(const Flags& flags);
absl::Status ListTokens(const Flags& flags);
absl::Status RevokeToken(const Flags& flags);

}  // namespace pinnion::client
