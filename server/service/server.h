// The program pinnion-server.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace pinnion::service {

struct Options {
  std::string listen;
  // HOST:PORT or "off". Empty: the port after the one listened on, on loopback.
  std::string metrics;
  // Keeps nothing and serves no metrics.
  bool temporary = false;
};

// When it is ready it prints two lines, "listening on ADDRESS" and "metrics: URL". It serves until
// SIGTERM or SIGINT. It must be called before the process has other threads.
absl::Status Serve(const Options& options);

}  // namespace pinnion::service
