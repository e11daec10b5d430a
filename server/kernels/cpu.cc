// The kernels on the CPU. Highway compiles this file once for each instruction set, and picks one
// at run time.
#include "server/kernels/launch.h"

// Sizeless vectors cannot be members of a struct; the other targets add only compile time.
#define HWY_DISABLED_TARGETS                                                                   \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | \
   HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/cpu.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pinnion::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#undef PINNION_KERNEL
#define PINNION_KERNEL HWY_INLINE

template <class T>
struct Lanes {
  using Tag = hn::CappedTag<T, kLanes>;
  using V = hn::Vec<Tag>;

  static HWY_INLINE V Load(const T* from) { return hn::LoadU(Tag(), from); }
  static HWY_INLINE void Store(V v, T* to) { hn::StoreU(v, Tag(), to); }
  static HWY_INLINE V Set(double x) { return hn::Set(Tag(), static_cast<T>(x)); }
  static HWY_INLINE void SinCos(V x, V& sin, V& cos) { hn::SinCos(Tag(), x, sin, cos); }
  static HWY_INLINE V Tanh(V x) { return hn::Tanh(Tag(), x); }
};

#include "server/kernels/pointwise.inc"

// `k` is a copy, which no store can alias, so its fields stay in registers.
template <class T, class K>
void Loop(const K k) {
  const int64_t lanes = hn::Lanes(typename Lanes<T>::Tag());
  for (int64_t row = 0; row < k.rows; ++row) {
    for (int64_t point = 0; point < k.points; point += lanes) At<T>(k, row, point);
  }
}

template <class T>
void RunJets(const Kernel& kernel) {
  if (const auto* k = std::get_if<Activate>(&kernel)) Loop<T>(*k);
  if (const auto* k = std::get_if<Adjoint>(&kernel)) Loop<T>(*k);
  if (const auto* k = std::get_if<Outer>(&kernel)) Loop<T>(*k);
}

HWY_FLATTEN void RunTape(const Evaluate& k) {
  for (int64_t point = 0; point < k.points; point += kLanes) {
    math::Run<kLanes>(k.code, k.count, k.registers + point, k.points);
  }
}

void Run(const Kernel& kernel, bool float32) {
  if (const auto* k = std::get_if<Evaluate>(&kernel)) return RunTape(*k);
  float32 ? RunJets<float>(kernel) : RunJets<double>(kernel);
}

}  // namespace pinnion::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinnion::kernels {

HWY_EXPORT(Run);

#ifdef PINNION_CUDA
void LaunchCuda(const Kernel& kernel, bool float32);
#endif

void Launch(const Target& target, const Kernel& kernel) {
#ifdef PINNION_CUDA
  if (target.cuda) return LaunchCuda(kernel, target.float32);
#endif
  HWY_DYNAMIC_DISPATCH(Run)(kernel, target.float32);
}

}  // namespace pinnion::kernels
#endif
