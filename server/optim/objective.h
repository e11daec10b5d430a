// What an optimizer sees of a problem: a loss over a flat vector of weights.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>

namespace pinnion::optim {

// v -> A v, for a symmetric A. The result is the caller's to keep.
using LinearOperator = std::function<at::Tensor(const at::Tensor&)>;

// Both are the caller's to keep. The loss is a float64 scalar, which a GPU may still be computing.
struct Evaluation {
  at::Tensor loss;
  at::Tensor gradient;
};

// Weights are float64 or float32, on any device. A loss may be NaN or infinite.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual double Value(const at::Tensor& weights) = 0;
  virtual Evaluation Gradient(const at::Tensor& weights) = 0;
  // The exact Hessian at `weights`. Valid until the next call of Hessian or change of points.
  virtual LinearOperator Hessian(const at::Tensor& weights) = 0;
};

// Gets a block of Jᵀ, [weights, some rows], and the numbers of those rows.
using BlockVisitor = std::function<void(const at::Tensor& block, const at::Tensor& rows)>;

// Valid until the next one, or a change of points.
struct Linearization {
  at::Tensor residuals;  // [rows]
  at::Tensor jacobian;   // Transposed: [weights, rows].
  // In place of `jacobian`: computes its blocks again at each call, and keeps none.
  std::function<void(const BlockVisitor&)> blocks;
};

// The most rows of a Jacobian that are worth keeping at once. Past them, it would take more memory
// than all else in a step.
inline int64_t MostRowsKept(int64_t weights) { return 5 * weights + (int64_t{1} << 23) / weights; }

// An objective whose loss is the squared norm of its residuals.
class LeastSquares : public Objective {
 public:
  virtual at::Tensor Residuals(const at::Tensor& weights) = 0;
  virtual Linearization Linearize(const at::Tensor& weights) = 0;
  // The same, but in blocks if it has too many rows to keep.
  virtual Linearization LinearizeLeanly(const at::Tensor& weights) { return Linearize(weights); }
};

}  // namespace pinnion::optim
