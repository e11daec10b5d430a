// The kernels on the CPU. Highway compiles this file once for each instruction set, and picks one
// at run time.
#include <algorithm>

#include "server/kernels/contract.h"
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

constexpr int kTileOutputs = 3;
constexpr int kTileInputs = 4;

// A tile of sums that fills the registers. At an edge it repeats the last row, and drops that.
template <class T>
void ContractTile(const Contraction& k, int64_t first_output, int64_t first_input) {
  const typename Lanes<T>::Tag tag;
  const T* left[kTileOutputs];
  const T* right[kTileInputs];
  hn::Vec<decltype(tag)> sums[kTileOutputs][kTileInputs];
  PINNION_UNROLL
  for (int o = 0; o < kTileOutputs; ++o) {
    left[o] = static_cast<const T*>(k.left) + std::min(first_output + o, k.outputs - 1) * k.points;
    PINNION_UNROLL
    for (int i = 0; i < kTileInputs; ++i) sums[o][i] = hn::Zero(tag);
  }
  PINNION_UNROLL
  for (int i = 0; i < kTileInputs; ++i) {
    right[i] = static_cast<const T*>(k.right) + std::min(first_input + i, k.inputs - 1) * k.points;
  }
  for (int64_t n = 0; n < k.points; n += Lanes<T>::kWidth) {
    PINNION_UNROLL
    for (int i = 0; i < kTileInputs; ++i) {
      const auto x = hn::LoadU(tag, right[i] + n);
      PINNION_UNROLL
      for (int o = 0; o < kTileOutputs; ++o) {
        sums[o][i] = hn::MulAdd(hn::LoadU(tag, left[o] + n), x, sums[o][i]);
      }
    }
  }
  T* out = static_cast<T*>(k.out) + first_output * k.inputs + first_input;
  PINNION_UNROLL
  for (int o = 0; o < kTileOutputs; ++o) {
    PINNION_UNROLL
    for (int i = 0; i < kTileInputs; ++i) {
      if (first_output + o >= k.outputs || first_input + i >= k.inputs) continue;
      out[o * k.inputs + i] += hn::ReduceSum(tag, sums[o][i]);
    }
  }
}

void RunContraction(const Contraction& k, bool float32) {
  for (int64_t o = 0; o < k.outputs; o += kTileOutputs) {
    for (int64_t i = 0; i < k.inputs; i += kTileInputs) {
      float32 ? ContractTile<float>(k, o, i) : ContractTile<double>(k, o, i);
    }
  }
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
HWY_EXPORT(RunContraction);

void LaunchCpu(const Kernel& kernel, bool float32) { HWY_DYNAMIC_DISPATCH(Run)(kernel, float32); }

void Contract(const Contraction& contraction, bool float32) {
  HWY_DYNAMIC_DISPATCH(RunContraction)(contraction, float32);
}

}  // namespace pinnion::kernels
#endif
