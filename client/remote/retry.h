// How long a caller keeps trying a server that does not answer.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/wire/backoff.h"

namespace pinnion::client {

// Chosen so that a mistyped address fails at once, and a restart or a change of network does not.
struct Patience {
  absl::Duration at_first = absl::ZeroDuration();  // With a server that has never been reached.
  absl::Duration call = absl::Minutes(1);
  absl::Duration watch = absl::InfiniteDuration();
  // Hears when an outage has lasted long enough to mention, and when that one is over.
  std::function<void(std::string_view)> say = [](std::string_view) {};

  static Patience Of(absl::Duration all) { return {all, all, all}; }
};

// The tries of one call.
class Retry {
 public:
  explicit Retry(const Patience& patience) : say_(patience.say) {}

  // If `status` is Unavailable and has been so for less than `limit`, pauses and returns true.
  bool Again(const absl::Status& status, absl::Duration limit);
  // The server has answered, so the next failure begins a new outage.
  void Answered();

 private:
  const std::function<void(std::string_view)> say_;
  wire::Backoff backoff_;
  // This clock stands still while a laptop sleeps.
  std::optional<std::chrono::steady_clock::time_point> since_;
  bool said_ = false;
};

}  // namespace pinnion::client
