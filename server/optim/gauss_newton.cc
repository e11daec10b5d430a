#include "server/optim/gauss_newton.h"

#include <ATen/TensorOperators.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

// Together they raise the damping 4^20, about 1e12, times.
constexpr int kAttempts = 20;
constexpr double kRaise = 4;
// The least share of the predicted decrease that a step must achieve.
constexpr double kLeastGain = 1e-3;
// A loss that keeps more than this share of another is no better.
constexpr double kSettled = 0.5;

// Scalars that a device is computing. Asking for one reads back all that are pending, at once.
class Readings {
 public:
  int Add(const at::Tensor& scalar) {
    pending_.push_back(scalar);
    return std::ssize(values_) + std::ssize(pending_) - 1;
  }
  int AddSquares(const at::Tensor& v) { return Add(Inner(v, v)); }

  double operator[](int index) {
    if (index >= values_.size()) {
      std::ranges::copy(ReadBack(std::exchange(pending_, {})), std::back_inserter(values_));
    }
    return values_[index];
  }

 private:
  std::vector<at::Tensor> pending_;
  std::vector<double> values_;
};

// What all attempts at one step share.
struct Origin {
  LeastSquares& objective;
  const at::Tensor& weights;
  at::Tensor residuals;
  at::Tensor pulled;  // Jᵀ times the residuals.
  Readings readings;
};

struct Trial {
  at::Tensor step;
  double length = 0;
  double loss = std::numeric_limits<double>::infinity();
  double predicted_loss = 0;
};

// The step that one factor gives, and its corrections.
class Attempt {
 public:
  Attempt(Origin& origin, const DampedSolver& solver, const GaussNewton::Options& options)
      : origin_(origin), solver_(solver), options_(options) {
    // A GPU makes the usual corrections in less time than it takes to ask whether they are needed.
    const int ahead = origin.weights.is_cuda() && !options.linear ? 3 : 0;
    for (int k = 0; k < ahead && k <= options.corrections; ++k) Propose();
  }

  Trial Best() {
    Readings& readings = origin_.readings;
    Trial best;
    for (int k = 0; k <= options_.corrections; ++k) {
      if (k == candidates_.size()) Propose();
      const Candidate& candidate = candidates_[k];
      const double loss = readings[candidate.loss];
      if (!(loss < best.loss)) break;
      const bool settled = options_.linear && loss > kSettled * best.loss;
      best = {candidate.step, std::sqrt(readings[candidate.squared_length]), loss};
      if (settled) break;
    }
    best.predicted_loss = readings[predicted_loss_];
    return best;
  }

 private:
  struct Candidate {
    at::Tensor step;
    int loss, squared_length;  // Among the readings.
  };

  at::Tensor NextStep() {
    if (candidates_.empty()) {
      at::Tensor step = solver_.Solve(origin_.residuals, origin_.pulled);
      first_change_ = solver_.Image(step);
      predicted_loss_ = origin_.readings.AddSquares(origin_.residuals + first_change_);
      return step;
    }
    const at::Tensor& last = candidates_.back().step;
    if (options_.linear) return last + solver_.Solve(residuals_);
    // What the linear model missed is taken as part of the residual at the start.
    return solver_.Solve(residuals_ -
                         (candidates_.size() == 1 ? first_change_ : solver_.Image(last)));
  }

  void Propose() {
    const at::Tensor step = NextStep();
    residuals_ = origin_.objective.Residuals(origin_.weights + step);
    candidates_.push_back(
        {step, origin_.readings.AddSquares(residuals_), origin_.readings.AddSquares(step)});
  }

  Origin& origin_;
  const DampedSolver& solver_;
  const GaussNewton::Options& options_;
  std::vector<Candidate> candidates_;
  at::Tensor first_change_;  // J times the first step.
  at::Tensor residuals_;     // After the last candidate's step.
  int predicted_loss_ = 0;
};

}  // namespace

Step GaussNewton::Advance(LeastSquares& objective, at::Tensor& weights, bool /*changed*/) {
  // A linear fit needs QR's digits, and so the whole Jacobian.
  const Linearization linear =
      options_.linear ? objective.Linearize(weights) : objective.LinearizeLeanly(weights);
  solver_.Reset(linear);
  Origin origin{objective, weights, linear.residuals, solver_.Pull(linear.residuals)};
  Readings& readings = origin.readings;
  const int loss = readings.AddSquares(origin.residuals);
  const int squared_pull = readings.AddSquares(origin.pulled);

  const at::ScalarType type = weights.scalar_type();
  const double floor =
      std::max(options_.least_damping,
               linear.blocks ? DampedSolver::CholeskyFloor(type) : DampedSolver::Floor(type));
  const double first_damping = damping_;
  Step result{.stop_reason = "no step lowers the loss"};
  for (int k = 0; k < kAttempts; ++k, damping_ *= kRaise) {
    const int factored = readings.Add(solver_.StartFactor(damping_));
    Attempt attempt(origin, solver_, options_);
    result.loss = readings[loss];
    result.gradient_norm = 2 * std::sqrt(readings[squared_pull]);
    if (!std::isfinite(result.loss + result.gradient_norm)) {
      return {std::numeric_limits<double>::quiet_NaN(), result.gradient_norm};
    }
    if (result.gradient_norm == 0) return {result.loss, 0, "the gradient is zero"};
    if (!std::isfinite(readings[factored])) continue;

    const Trial trial = attempt.Best();
    const double decrease = result.loss - trial.loss;
    const double gain = decrease / (result.loss - trial.predicted_loss);
    if (decrease > 0 && std::abs(gain) > kLeastGain) {
      weights.add_(trial.step);
      const bool solved = options_.linear && kSettled * trial.loss <= trial.predicted_loss;
      result = {trial.loss,
                result.gradient_norm,
                solved ? "solved" : "",
                {{"damping", damping_}, {"step_length", trial.length}}};
      // Nielsen's rule.
      const double shrink = std::max(1.0 / 3, 1 - std::pow(2 * std::abs(gain) - 1, 3));
      if (!options_.linear) damping_ = std::max(floor, damping_ * shrink);
      return result;
    }
    // More damping only predicts less.
    if (options_.linear || trial.predicted_loss >= result.loss) break;
  }
  damping_ = first_damping;
  return result;
}

}  // namespace pinnion::optim
