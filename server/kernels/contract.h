// The product with a transpose that sums a narrow layer's gradient over its points, on the CPU.
#pragma once

#include <cstdint>

namespace pinnion::kernels {

// out[o, i] += sum over n of left[o, n] * right[i, n]. All are contiguous, and `points` is a
// multiple of kLanes.
struct Contraction {
  int64_t outputs;
  int64_t inputs;
  int64_t points;
  const void* left;
  const void* right;
  void* out;
};

void Contract(const Contraction& contraction, bool float32);

}  // namespace pinnion::kernels
