// The tape's evaluator, the same on host and device.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define PINNION_HOST_DEVICE __host__ __device__
#else
#define PINNION_HOST_DEVICE
#endif

namespace pinnion::math {

struct Instruction {
  int op;
};

// Runs `code` on `Lanes` adjacent points. Register r of lane l is registers[r * stride + l].
template <int Lanes>
PINNION_HOST_DEVICE inline void Run(const Instruction* code, int count, double* registers,
                                    int64_t stride);

}  // namespace pinnion::math
