// Bounds the work that the server does itself, outside the queue.
#pragma once

#include <atomic>
#include <semaphore>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace pinnion::service {

class Pool {
 public:
  Pool(int running, int waiting) : slots_(running), capacity_(running + waiting) {}

  // Runs `work` on the caller's thread once a slot is free, or refuses at once if too many wait.
  absl::Status Run(absl::FunctionRef<absl::Status()> work) {
    const absl::Cleanup leave = [this] { --admitted_; };
    if (++admitted_ > capacity_) {
      return absl::ResourceExhaustedError("the server is busy with other requests: try again");
    }
    slots_.acquire();
    const absl::Cleanup release = [this] { slots_.release(); };
    return work();
  }

 private:
  std::counting_semaphore<> slots_;
  std::atomic<int> admitted_ = 0;
  const int capacity_;
};

}  // namespace pinnion::service
