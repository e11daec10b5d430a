// The kernels on the GPU: one thread for each row and point.
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include "server/kernels/launch.h"

namespace pinnion::kernels {
namespace {

#define PINNION_KERNEL __device__ __forceinline__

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

template <class T, class K>
__global__ void Each(const K k, int64_t threads) {
  const int64_t thread = blockIdx.x * static_cast<int64_t>(blockDim.x) + threadIdx.x;
  if (thread < threads) At<T>(k, thread / k.points, thread % k.points);
}

template <class K>
int64_t Threads(const K& k) {
  return k.rows * k.points;
}
int64_t Threads(const Evaluate& k) { return k.points; }

template <class T, class K>
void Start(const K& k) {
  constexpr int kBlock = 256;
  const int64_t threads = Threads(k);
  if (threads == 0) return;
  const auto blocks = static_cast<unsigned>((threads + kBlock - 1) / kBlock);
  Each<T><<<blocks, kBlock, 0, c10::cuda::getCurrentCUDAStream()>>>(k, threads);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

}  // namespace

void LaunchCuda(const Kernel& kernel, bool float32) {
  std::visit([&](const auto& k) { float32 ? Start<float>(k) : Start<double>(k); }, kernel);
}

}  // namespace pinnion::kernels
