#include "server/optim/quasi_newton.h"

#include <ATen/TensorOperators.h>

#include <cmath>
#include <utility>

#include "server/optim/descent.h"
#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

class QuasiNewton : public Descent {
 public:
  QuasiNewton(std::unique_ptr<InverseHessian> estimate, const QuasiNewtonOptions& options,
              const Context& context)
      : Descent(context, options.iterations),
        estimate_(std::move(estimate)),
        learning_rate_(options.learning_rate) {}

  State state() override {
    std::optional<State> exported = estimate_->Export();
    return exported ? *std::move(exported) : Descent::state();
  }

 private:
  void PersistSearch(const Memo& memo, const Point& origin) override {
    memo.Keep("loss_at_reset", loss_at_reset_);
    estimate_->Persist(memo, origin);
  }

  std::optional<Trial> Search(Objective& objective, const Point& origin, Step& step) override {
    std::optional<Trial> trial = SearchOnce(objective, origin, step);
    if (!trial && step.stop_reason.empty() && !interrupted_() && WorthResetting(origin)) {
      CountFailure();
      estimate_->Reset();
      loss_at_reset_ = origin.loss;
      trial = SearchOnce(objective, origin, step);
    }
    if (trial) Learn(origin, *trial);
    return trial;
  }

  void OnNewPoints() override { loss_at_reset_.reset(); }

  std::optional<Trial> SearchOnce(Objective& objective, const Point& origin, Step& step) {
    const Line line{
        objective, origin,
        estimate_->empty() ? origin.gradient * -FirstLength(origin) : estimate_->Direction(origin),
        interrupted_};
    return learning_rate_ ? TakeFixedStep(line, *learning_rate_, step) : StrongWolfe(line);
  }

  // A reset that bought no more than rounding noise is not repeated.
  bool WorthResetting(const Point& point) const {
    if (estimate_->empty()) return false;
    const double noise = std::sqrt(Epsilon(point.weights.scalar_type())) * std::abs(point.loss);
    return !loss_at_reset_ || *loss_at_reset_ - point.loss > noise;
  }

  // Both gradients are on the same points, with minibatches too.
  void Learn(const Point& from, const Trial& trial) {
    const at::Tensor s = trial.point.weights - from.weights;
    const at::Tensor y = trial.point.gradient - from.gradient;
    const std::vector<double> products = ReadBack({Inner(s, s), Inner(y, y), Inner(s, y)});
    const Secant secant{
        from,       trial.point, trial.length, s, y, std::sqrt(products[0]), std::sqrt(products[1]),
        products[2]};
    // A test of the angle, which does not depend on the size of the loss.
    if (secant.sy > Epsilon(s.scalar_type()) * secant.s_norm * secant.y_norm && secant.y_norm > 0 &&
        secant.s_norm > 0) {
      estimate_->Update(secant);
    }
  }

  const std::unique_ptr<InverseHessian> estimate_;
  const std::optional<double> learning_rate_;
  std::optional<double> loss_at_reset_;
};

}  // namespace

std::unique_ptr<Optimizer> MakeQuasiNewton(std::unique_ptr<InverseHessian> estimate,
                                           const QuasiNewtonOptions& options,
                                           const Context& context) {
  return std::make_unique<QuasiNewton>(std::move(estimate), options, context);
}

}  // namespace pinnion::optim
