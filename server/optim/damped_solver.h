// Linear least squares with Tikhonov damping: min ‖J d + b‖² + λ trace(JᵀJ) ‖d‖².
#pragma once

#include <ATen/core/Tensor.h>

namespace pinnion::optim {

class DampedSolver {
 public:
  // Takes Jᵀ, [weights, rows], which must not change while it is used.
  void Reset(const at::Tensor& jacobian);

  // Cholesky of the smaller of JᵀJ and JJᵀ; or QR, at four times the cost, where λ is too small
  // for those to have digits left. False if the factorization fails.
  bool Factor(double damping);

  // The d for the residuals b.
  at::Tensor Solve(const at::Tensor& b) const;
  // (JᵀJ + λ trace(JᵀJ) I)⁻¹ g, up to a positive factor where J has fewer rows than columns.
  at::Tensor Invert(const at::Tensor& g) const;

  // The least λ that Cholesky takes, and the least that means anything at all.
  static double CholeskyFloor(at::ScalarType type);
  static double Floor(at::ScalarType type);

 private:
  // `wide` is J or Jᵀ, whichever has fewer rows.
  void FactorByQr(const at::Tensor& wide, double shift);
  bool FactorByCholesky(const at::Tensor& wide, double damping);
  at::Tensor SolveGram(const at::Tensor& v) const;

  at::Tensor jacobian_;
  at::Tensor gram_;
  bool has_gram_ = false;
  bool dual_ = false;  // Whether `gram_` is JJᵀ.
  at::Tensor work_;
  at::Tensor upper_;             // R, with RᵀR the damped Gram matrix.
  at::Tensor reflectors_, tau_;  // After a QR.
};

}  // namespace pinnion::optim
