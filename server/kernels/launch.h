// The pointwise kernels' arguments, and the call that runs one on either kind of device.
//
// A jet array is [rows, coefficients, points]. Points are adjacent in memory, so they are the lanes
// of a SIMD vector on the CPU and the threads of a warp on the GPU.
#pragma once

#include <cstdint>
#include <variant>

#include "server/kernels/activation.h"
#include "server/math/instruction.h"

namespace pinnion::kernels {

// Every count of points is a multiple of this, the widest vector of any target.
inline constexpr int kLanes = 16;

struct JetProduct {
  int left;
  int right;
  double factor;
};

// For each coefficient c, the products [start[c], start[c + 1]) whose sum gives it.
struct JetRule {
  const int* start;
  const JetProduct* products;
};

struct JetTable {
  int size;
  JetRule chain;    // y = f(z) from z (left) and p = f'(z) (right).
  JetRule square;   // y * y.
  JetRule adjoint;  // The adjoint of z from that of y (left) and p (right).
};

// An array and, on dual numbers, its tangent. Then the array is only read, and the tangent written.
struct Jets {
  void* value = nullptr;
  void* tangent = nullptr;
};

// y = f(z) and p = f'(z).
struct Activate {
  int64_t rows;
  int64_t points;
  JetTable table;
  Activation function;
  Jets z, y, p;
};

// The adjoint of z from that of y. They may be the same array.
struct Adjoint {
  int64_t rows;
  int64_t points;
  JetTable table;
  Jets y_bar, p, z_bar;
};

// out[o * inputs + i, n] = sum over c of left[o, c, n] * right[i, c, n]: a layer's Jacobian.
struct Outer {
  int64_t rows;    // Outputs times inputs.
  int64_t points;  // How many of the `stride` points to do.
  int64_t inputs;
  int64_t coefficients;
  int64_t stride;
  int64_t out_stride;
  const void* left;
  const void* right;
  void* out;
};

// out = matrix * in, or that added to out. BLAS would spend longer on repacking a narrow layer's
// arrays than on multiplying them.
struct Multiply {
  // So many sums of two vectors each, and their factors, fill the registers.
  static constexpr int kBand = 6;

  int64_t rows;  // Bands of outputs.
  int64_t points;
  int64_t outputs;
  int64_t inputs;
  int64_t output_stride;  // Of the matrix.
  int64_t input_stride;
  bool add;
  const void* matrix;
  const void* in;
  void* out;
};

// Runs a tape on float64 registers [registers, points].
struct Evaluate {
  int64_t points;
  const math::Instruction* code;
  int count;
  double* registers;
};

using Kernel = std::variant<Activate, Adjoint, Outer, Multiply, Evaluate>;

struct Target {
  bool cuda = false;
  bool float32 = false;
};

// On the CPU it runs on the calling thread; on the GPU, on LibTorch's current stream.
void Launch(const Target& target, const Kernel& kernel);

void LaunchCpu(const Kernel& kernel, bool float32);
void LaunchCuda(const Kernel& kernel, bool float32);  // Only in a build with CUDA.

}  // namespace pinnion::kernels
