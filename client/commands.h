// The commands of the program pinnion.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace pinnion::client {

// The command line. Each command reads the flags that it declares.
struct Flags {
  std::string server;
  bool json = false;
  std::string target;  // JOB, ID, or DIR|ID.
  std::vector<std::string> ids;
  std::vector<std::string> sets;
  std::vector<std::string> vary;
  std::string label;
  std::string out;
  int64_t limit = 50;
  std::string points;
  std::optional<int64_t> grid;
  std::vector<std::string> expressions;
  std::optional<int> stage;
  std::optional<int> steps;
  std::optional<int> probes;
  std::string listen;
  std::string metrics;
};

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
absl::Status Workers(const Flags& flags);
absl::Status Predict(const Flags& flags);
absl::Status Sweep(const Flags& flags);
absl::Status Spectrum(const Flags& flags);
absl::Status Serve(const Flags& flags);

}  // namespace pinnion::client
