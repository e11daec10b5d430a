// Levenberg-Marquardt, with corrections for the residuals' curvature.
#pragma once

#include "server/optim/damped_solver.h"
#include "server/optim/optimizer.h"

namespace pinnion::optim {

class GaussNewton : public Optimizer {
 public:
  struct Options {
    double damping = 1e-2;  // As a share of the trace of JᵀJ.
    int corrections = 2;
    // The residuals are linear in the weights, or nearly: the damping stays as it is, corrections
    // refine the step, and it stops once a step does about as well as predicted.
    bool linear = false;
    double least_damping = 0;
  };

  explicit GaussNewton(const Options& options) : options_(options), damping_(options.damping) {}

  Step Advance(LeastSquares& objective, at::Tensor& weights, bool changed) override;
  void Persist(const Memo& memo) override { memo.Keep("damping", damping_); }

  double damping() const { return damping_; }

 private:
  Options options_;
  double damping_;
  DampedSolver solver_;
};

}  // namespace pinnion::optim
