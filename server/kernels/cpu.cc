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

#define PINNION_UNROLL _Pragma("GCC unroll 8")

// Two vectors at a time halve the cost of reading the jets' rules, and hide each other's latency.
template <class T>
struct Lanes {
  using Tag = hn::CappedTag<T, kLanes>;
  static constexpr int kWidth = hn::MaxLanes(Tag());
  static constexpr int kVectors = kWidth < kLanes ? 2 : 1;

#define PINNION_EACH(vector)                               \
  V result;                                                \
  PINNION_UNROLL                                           \
  for (int j = 0; j < kVectors; ++j) result.v[j] = vector; \
  return result

  struct V {
    hn::Vec<Tag> v[kVectors];

    HWY_INLINE V operator+(const V& b) const { PINNION_EACH(v[j] + b.v[j]); }
    HWY_INLINE V operator-(const V& b) const { PINNION_EACH(v[j] - b.v[j]); }
    HWY_INLINE V operator*(const V& b) const { PINNION_EACH(v[j] * b.v[j]); }
  };

  static HWY_INLINE V Load(const T* from) { PINNION_EACH(hn::LoadU(Tag(), from + j * kWidth)); }
  static HWY_INLINE V Set(double x) { PINNION_EACH(hn::Set(Tag(), static_cast<T>(x))); }
  static HWY_INLINE V Tanh(const V& x) { PINNION_EACH(hn::Tanh(Tag(), x.v[j])); }
#undef PINNION_EACH

  static HWY_INLINE void Store(const V& x, T* to) {
    PINNION_UNROLL
    for (int j = 0; j < kVectors; ++j) hn::StoreU(x.v[j], Tag(), to + j * kWidth);
  }
  static HWY_INLINE void SinCos(const V& x, V& sin, V& cos) {
    PINNION_UNROLL
    for (int j = 0; j < kVectors; ++j) hn::SinCos(Tag(), x.v[j], sin.v[j], cos.v[j]);
  }
};

#include "server/kernels/pointwise.inc"

// `k` is a copy, which no store can alias, so its fields stay in registers.
template <class T, class K>
HWY_NOINLINE void Loop(const K k) {
  constexpr int64_t kStep = Lanes<T>::kWidth * Lanes<T>::kVectors;
  if constexpr (std::is_same_v<K, Multiply>) {
    // The inputs at these points stay in the first cache for all bands.
    for (int64_t point = 0; point < k.points; point += kStep) {
      for (int64_t row = 0; row < k.rows; ++row) At<T>(k, row, point);
    }
  } else {
    for (int64_t row = 0; row < k.rows; ++row) {
      for (int64_t point = 0; point < k.points; point += kStep) At<T>(k, row, point);
    }
  }
}

template <class T>
void RunJets(const Kernel& kernel) {
  if (const auto* k = std::get_if<Activate>(&kernel)) Loop<T>(*k);
  if (const auto* k = std::get_if<Adjoint>(&kernel)) Loop<T>(*k);
  if (const auto* k = std::get_if<Outer>(&kernel)) Loop<T>(*k);
  if (const auto* k = std::get_if<Multiply>(&kernel)) Loop<T>(*k);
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

void LaunchCpu(const Kernel& kernel, bool float32) { HWY_DYNAMIC_DISPATCH(Run)(kernel, float32); }

}  // namespace pinnion::kernels
#endif
