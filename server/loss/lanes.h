// Work side by side: on the CPU's threads, or on a GPU's streams.
#pragma once

#include <c10/core/Device.h>

#include <functional>
#include <memory>

namespace pinnion::loss {

using LaneWork = std::function<void(int lane)>;

int CountLanes(c10::Device device);

// Calls `work` for the first `count` lanes. What the device is given later comes after all of them.
void RunLanes(c10::Device device, int count, const LaneWork& work);

// RunLanes for work that is the same each time: the same kernels on the same arrays, with no
// read-back, and no allocation after its first run. A GPU then replays it as a CUDA graph, since
// launching a small network's kernels one by one takes ten times as long as running them.
class Replay {
 public:
  void Run(c10::Device device, int count, const LaneWork& work);

 private:
  int runs_ = 0;
  std::shared_ptr<void> graph_;
};

}  // namespace pinnion::loss
