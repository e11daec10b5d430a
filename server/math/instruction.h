// The tape's evaluator, the same on host and device.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define PINNION_HOST_DEVICE __host__ __device__
#else
#define PINNION_HOST_DEVICE
#endif

namespace pinnion::math {

// In order of their number of operands. A comparison gives 1 or 0.
// clang-format off
enum class Op : int32_t {
  kConstant, kSymbol,
  kCopy, kNegate, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kSech, kExp, kLog,
  kSqrt, kAbs, kSign, kErf,
  kAdd, kSubtract, kMultiply, kDivide, kPower, kAtan2, kMin, kMax, kLess, kLessEqual, kEqual,
  kSelect,  // a ? b : c
};
// clang-format on

constexpr int Arity(Op op) {
  if (op < Op::kCopy) return 0;
  if (op < Op::kAdd) return 1;
  return op < Op::kSelect ? 2 : 3;
}

// Register `out` becomes op(a, b, c), or `value` for kConstant.
struct Instruction {
  Op op = Op::kConstant;
  int32_t out = 0;
  int32_t a = 0;
  int32_t b = 0;
  int32_t c = 0;
  double value = 0;
};

// Reading every lane before writing any lets the compiler vectorise though `out` is an operand.
template <int Lanes, class F>
PINNION_HOST_DEVICE inline void SetLanes(double* out, F lane) {
  double result[Lanes];
  for (int l = 0; l < Lanes; ++l) result[l] = lane(l);
  for (int l = 0; l < Lanes; ++l) out[l] = result[l];
}

// Runs `code` on `Lanes` adjacent points. Register r of lane l is registers[r * stride + l].
template <int Lanes>
PINNION_HOST_DEVICE inline void Run(const Instruction* code, int count, double* registers,
                                    int64_t stride) {
  for (int i = 0; i < count; ++i) {
    const Instruction step = code[i];
    double* out = registers + step.out * stride;
    const double* a = registers + step.a * stride;
    const double* b = registers + step.b * stride;
    const double* c = registers + step.c * stride;
#define PINNION_LANES(name, formula)                                                 \
  case Op::name:                                                                     \
    SetLanes<Lanes>(out, [&]([[maybe_unused]] int l) -> double { return formula; }); \
    break
    switch (step.op) {
      PINNION_LANES(kConstant, step.value);
      PINNION_LANES(kCopy, a[l]);
      PINNION_LANES(kNegate, -a[l]);
      PINNION_LANES(kSin, std::sin(a[l]));
      PINNION_LANES(kCos, std::cos(a[l]));
      PINNION_LANES(kTan, std::tan(a[l]));
      PINNION_LANES(kAsin, std::asin(a[l]));
      PINNION_LANES(kAcos, std::acos(a[l]));
      PINNION_LANES(kAtan, std::atan(a[l]));
      PINNION_LANES(kSinh, std::sinh(a[l]));
      PINNION_LANES(kCosh, std::cosh(a[l]));
      PINNION_LANES(kTanh, std::tanh(a[l]));
      PINNION_LANES(kSech, 1 / std::cosh(a[l]));
      PINNION_LANES(kExp, std::exp(a[l]));
      PINNION_LANES(kLog, std::log(a[l]));
      PINNION_LANES(kSqrt, std::sqrt(a[l]));
      PINNION_LANES(kAbs, std::fabs(a[l]));
      PINNION_LANES(kErf, std::erf(a[l]));
      PINNION_LANES(kAdd, a[l] + b[l]);
      PINNION_LANES(kSubtract, a[l] - b[l]);
      PINNION_LANES(kMultiply, a[l] * b[l]);
      PINNION_LANES(kDivide, a[l] / b[l]);
      PINNION_LANES(kPower, std::pow(a[l], b[l]));
      PINNION_LANES(kAtan2, std::atan2(a[l], b[l]));
      // These three pass a NaN on, where fmin and fmax would hide it.
      PINNION_LANES(kSign, a[l] > 0 ? 1 : a[l] < 0 ? -1 : a[l]);
      PINNION_LANES(kMin, a[l] < b[l] || a[l] != a[l] ? a[l] : b[l]);
      PINNION_LANES(kMax, a[l] > b[l] || a[l] != a[l] ? a[l] : b[l]);
      PINNION_LANES(kLess, a[l] < b[l] ? 1.0 : 0.0);
      PINNION_LANES(kLessEqual, a[l] <= b[l] ? 1.0 : 0.0);
      PINNION_LANES(kEqual, a[l] == b[l] ? 1.0 : 0.0);
      PINNION_LANES(kSelect, a[l] != 0 ? b[l] : c[l]);
      case Op::kSymbol:  // Symbols are registers, so no tape has this.
        break;
    }
#undef PINNION_LANES
  }
}

}  // namespace pinnion::math
