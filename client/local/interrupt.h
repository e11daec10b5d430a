// Turns Ctrl-C and SIGTERM into a request to stop in good order.
#pragma once

#include <functional>
#include <thread>

namespace pinnion::client {

// From now on a signal is noted and does not end the program, unless one was noted over a second
// before. Nor does a closed pipe end it.
void DeferInterrupts();

bool Interrupted();

// Calls `react` once, on another thread, if a signal has been noted or is while this lives.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> react);

 private:
  std::jthread thread_;
};

}  // namespace pinnion::client
