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
  // An empty device leaves the choice to the worker. A device whose worker keeps failing to start
  // is given up, and `on_none_left` is called when all are.
  Supervisor(std::string address, std::string token, const std::vector<std::string>& devices,
             std::function<void()> on_none_left);

 private:
  void Keep(const std::stop_token& stop, const std::string& device);

  const std::string address_;
  const std::string token_;
  const std::function<void()> on_none_left_;
  std::atomic<size_t> left_;
  std::vector<std::jthread> threads_;
};

}  // namespace pinnion::client
