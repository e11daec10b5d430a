// What an optimizer sees of a problem: a loss over a flat vector of weights.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace pinnion::optim {

// v -> A v, for a symmetric A. The result is the caller's to keep.
using LinearOperator = std::function<at::Tensor(const at::Tensor&)>;

struct Evaluation {
  double loss = 0;
  at::Tensor gradient;  // The caller's to keep.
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

struct Linearization {
  at::Tensor residuals;  // [rows]
  at::Tensor jacobian;   // Transposed: [weights, rows]. Valid until the next Linearize.
};

// An objective whose loss is the squared norm of its residuals.
class LeastSquares : public Objective {
 public:
  virtual at::Tensor Residuals(const at::Tensor& weights) = 0;
  virtual Linearization Linearize(const at::Tensor& weights) = 0;
};

}  // namespace pinnion::optim
