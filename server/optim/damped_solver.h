// Linear least squares with Tikhonov damping: min ‖J d + b‖² + λ trace(JᵀJ) ‖d‖².
#pragma once

#include <ATen/core/Tensor.h>

#include "server/optim/objective.h"

namespace pinnion::optim {

class DampedSolver {
 public:
  // Takes Jᵀ, [weights, rows], which must not change while it is used.
  void Reset(const at::Tensor& jacobian) { Reset({.jacobian = jacobian}); }
  // A Jacobian in blocks takes no λ below CholeskyFloor.
  void Reset(const Linearization& linear);

  at::Tensor Image(const at::Tensor& d) const;  // J d
  at::Tensor Pull(const at::Tensor& b) const;   // Jᵀb

  // Cholesky of the smaller of JᵀJ and JJᵀ; or QR, at four times the cost, where λ is too small
  // for those to have digits left. False if the factorization fails.
  bool Factor(double damping);
  // The same without waiting for the device: a float64 scalar that is finite unless it failed.
  at::Tensor StartFactor(double damping);

  // The d for the residuals b. `pulled` is Jᵀb, if the caller has it.
  at::Tensor Solve(const at::Tensor& b, const at::Tensor& pulled = {}) const;
  // (JᵀJ + λ trace(JᵀJ) I)⁻¹ g, up to a positive factor where J has fewer rows than columns.
  at::Tensor Invert(const at::Tensor& g) const;

  // The least λ that Cholesky takes, and the least that means anything at all.
  static double CholeskyFloor(at::ScalarType type);
  static double Floor(at::ScalarType type);

 private:
  // J or Jᵀ, whichever has fewer rows.
  at::Tensor Wide() const { return dual_ ? linear_.jacobian.t() : linear_.jacobian; }
  void FormGram();
  void FactorByQr(double shift);
  // Gives LAPACK's status.
  at::Tensor FactorByCholesky(double damping);
  at::Tensor SolveGram(const at::Tensor& v) const;

  Linearization linear_;
  at::Tensor gram_;
  bool has_gram_ = false;
  bool dual_ = false;  // Whether `gram_` is JJᵀ.
  at::Tensor work_;
  at::Tensor upper_;             // R, with RᵀR the damped Gram matrix.
  at::Tensor reflectors_, tau_;  // After a QR.
};

}  // namespace pinnion::optim
