// Keeps a picture of a job on the terminal, below whatever has been printed.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "client/live/course.h"

namespace pinnion::client {

// It redraws on a thread of its own, so that the clock runs and a resize is met during a long
// step. It draws nothing unless standard output is a terminal, and is erased when it is destroyed.
class LiveView {
 public:
  explicit LiveView(std::string title = "");
  ~LiveView();

  void Show(const v1::Event& event);
  // Leaves the last picture on the terminal, if there was enough training to make one.
  void Keep();

 private:
  void Draw();
  void Stop();

  const std::string title_;
  std::mutex mutex_;  // For the next two.
  Course course_;
  std::chrono::steady_clock::time_point heard_;
  std::jthread thread_;
};

}  // namespace pinnion::client
