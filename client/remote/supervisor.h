// Keeps a worker running on each of some devices.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"

namespace pinnion::client {

// Each GPU of this machine, or else "cpu".
absl::StatusOr<std::vector<std::string>> Devices();

// When a worker dies, it tells the server why and starts another. Destroying it kills them all.
class Supervisor {
 public:
  struct Options {
    std::string address;  // A plain one on this machine.
    std::string token;
    std::vector<std::string> devices;  // An empty one leaves the choice to the worker.
    std::vector<std::string> arguments;
    std::function<void(std::string_view)> warn;
    // Called when every worker has drained, or has been given up because it will not start.
    std::function<void()> on_none_left;
  };

  explicit Supervisor(Options options);

  // Tells the workers to hand back their jobs and end. It does not wait. Safe on any thread.
  void Drain() { draining_.request_stop(); }

 private:
  void Keep(const std::stop_token& stop, const std::string& device);

  const Options options_;
  std::atomic<size_t> left_;
  std::stop_source draining_;
  std::vector<std::jthread> threads_;
};

}  // namespace pinnion::client
