// The kernels on the GPU: one thread for each row and point.
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include "server/kernels/launch.h"

namespace pinnion::kernels {
namespace {

#define PINNION_KERNEL __device__ __forceinline__
#define PINNION_UNROLL _Pragma("unroll")

template <class T>
struct Lanes {
  using V = T;

  PINNION_KERNEL static V Load(const T* from) { return *from; }
  PINNION_KERNEL static void Store(V v, T* to) { *to = v; }
  PINNION_KERNEL static V Set(double x) { return static_cast<T>(x); }
  PINNION_KERNEL static void SinCos(V x, V& sin, V& cos) {
    if constexpr (sizeof(T) == sizeof(float)) {
      sincosf(x, &sin, &cos);
    } else {
      sincos(x, &sin, &cos);
    }
  }
  PINNION_KERNEL static V Tanh(V x) { return tanh(x); }
};

#include "server/kernels/pointwise.inc"

template <class T>
PINNION_KERNEL void At(const Evaluate& k, int64_t /*row*/, int64_t point) {
  math::Run<1>(k.code, k.count, k.registers + point, k.points);
}

constexpr int kBlock = 128;

template <class T, class K>
__global__ void __launch_bounds__(kBlock) Each(const K k, unsigned blocks_per_row) {
  const int64_t point = int64_t{blockIdx.x % blocks_per_row} * kBlock + threadIdx.x;
  if (point < k.points) At<T>(k, blockIdx.x / blocks_per_row, point);
}

template <class K>
int64_t Rows(const K& k) {
  return k.rows;
}
int64_t Rows(const Evaluate&) { return 1; }

template <class T, class K>
void Start(const K& k) {
  const auto blocks_per_row = static_cast<unsigned>((k.points + kBlock - 1) / kBlock);
  const auto blocks = static_cast<unsigned>(Rows(k) * blocks_per_row);
  if (blocks == 0) return;
  Each<T><<<blocks, kBlock, 0, c10::cuda::getCurrentCUDAStream()>>>(k, blocks_per_row);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

}  // namespace

void LaunchCuda(const Kernel& kernel, bool float32) {
  std::visit([&](const auto& k) { float32 ? Start<float>(k) : Start<double>(k); }, kernel);
}

}  // namespace pinnion::kernels
