#include "server/train/descend.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "pinnion/v1/result.pb.h"

namespace pinnion::train {
namespace {

void Describe(const Trainee& trainee, v1::Progress& progress) {
  progress.set_loss(trainee.Loss());
  for (const double share : trainee.Shares()) progress.add_terms(share);
  progress.set_gradient_norm(trainee.GradientNorm());
  progress.mutable_details()->insert(trainee.details.begin(), trainee.details.end());
}

// Names the term and point of the first of `values`, a tensor for each term, that is not finite; or
// else, with `or_largest`, of the largest.
std::optional<std::string> FindFault(const problem::Problem& problem, const loss::Batch& batch,
                                     const std::vector<at::Tensor>& values, const char* what,
                                     bool or_largest) {
  std::optional<std::string> text;
  double worst = or_largest ? -1 : std::numeric_limits<double>::max();
  for (int t = 0; t < values.size(); ++t) {
    const at::Tensor sizes = values[t].abs().nan_to_num(HUGE_VAL, HUGE_VAL);
    const int64_t row = sizes.argmax().item<int64_t>();
    if (sizes[row].item<double>() <= worst) continue;
    worst = sizes[row].item<double>();
    const char* fault = std::isnan(values[t][row].item<double>()) ? "NaN"
                        : std::isinf(worst)                       ? "infinite"
                                                                  : "too large";
    text = absl::StrCat(what, " `", problem.terms[t].text, "` is ", fault, " at ");
    for (int d = 0; d < problem.variables.size(); ++d) {
      absl::StrAppend(&*text, d > 0 ? ", " : "", problem.variables[d].name, " = ",
                      batch[problem.terms[t].region].column(d)[row]);
    }
  }
  return text;
}

class Descent {
 public:
  Descent(Run& run, Trainee& trainee, int window, const Course& course)
      : run_(run),
        trainee_(trainee),
        window_(trainee.windows[window]),
        weights_(trainee.models[window].weights),
        course_(course),
        loss_(window_.piece.problem, trainee.models[window]),
        collocation_(window_.piece, trainee.models[window], trainee.Before(window),
                     course.sampling),
        good_(weights_.clone()),
        best_(good_) {}

  absl::StatusOr<std::string> Go(optim::Optimizer& optimizer) {
    const double start = run_.seconds();
    double step_seconds = 0;
    absl::StatusOr<std::string> ending;
    Draw();
    for (int64_t k = 0;; ++k) {
      const double begin = run_.seconds();
      ending = k >= course_.limits.steps ? "took its steps" : run_.StopReason(step_seconds);
      if (ending->empty() && begin - start >= course_.limits.seconds) ending = "took its seconds";
      if (!ending->empty()) break;
      ending = Advance(optimizer, k);
      step_seconds = run_.seconds() - begin;
      if (!ending.ok() || !ending->empty()) break;
    }
    run_.evaluations += loss_.evaluations() - measurements_;
    return Finish(ending);
  }

 private:
  void Draw() {
    // Stages with fixed points all draw the same ones.
    const uint64_t seed = loss::Mix(run_.seed, course_.resample_every > 0 ? run_.steps + 1 : 0);
    window_.batch = collocation_.Draw(seed, window_.term_weights);
    loss_.SetPoints(window_.batch, window_.term_weights);
    if (course_.minibatch) {
      minibatches_.emplace(window_.piece.problem, window_.batch, *course_.minibatch, seed);
    }
  }

  absl::StatusOr<std::string> Advance(optim::Optimizer& optimizer, int64_t k) {
    const bool fresh = k > 0 && course_.resample_every > 0 && k % course_.resample_every == 0;
    if (fresh) Draw();
    if (minibatches_) loss_.SetPoints((*minibatches_)[k], window_.term_weights);

    const at::Tensor before = weights_.clone();
    const optim::Step step = optimizer.Advance(loss_, weights_, k == 0 || fresh || minibatches_);
    if (!std::isfinite(step.loss)) return Fault();
    ++run_.steps;
    good_ = before;
    if (step.loss < best_loss_) {
      best_loss_ = step.loss;
      best_ = before;
    }
    window_.gradient_norm = step.gradient_norm;
    trainee_.details = step.details;
    if (minibatches_) CountEpoch(k);
    if (run_.Due()) {
      run_.Report(trainee_, [&](v1::Progress& progress) {
        Measure();
        Describe(trainee_, progress);
      });
    }
    // Only one minibatch is exhausted, and the next may well give a step.
    const bool stuck = !step.stop_reason.empty() && (!minibatches_ || minibatches_->count() == 1);
    return stuck ? step.stop_reason : course_.finished(step);
  }

  // Each minibatch's loss after its step, which Adam does not know.
  void CountEpoch(int64_t k) {
    epoch_sum_ += loss_.Value(weights_);
    ++measurements_;
    if ((k + 1) % minibatches_->count() == 0) running_loss_ = std::exchange(epoch_sum_, 0);
    if (running_loss_) trainee_.details["running_loss"] = *running_loss_;
  }

  void Measure() {
    if (minibatches_) loss_.SetPoints(window_.batch, window_.term_weights);
    window_.shares = loss_.Shares(weights_);
    ++measurements_;
  }

  absl::Status Fault() {
    const problem::Problem& problem = window_.piece.problem;
    loss_.SetPoints(window_.batch, window_.term_weights);
    const std::vector<at::Tensor> residuals = loss_.TermResiduals(weights_);
    const loss::Batch& batch = window_.batch;
    auto place = FindFault(problem, batch, residuals, "the term", false);
    if (!place)
      place = FindFault(problem, batch, loss_.RowNorms(weights_), "the slope of the term", false);
    if (!place) place = FindFault(problem, batch, residuals, "the term", true);
    weights_.copy_(good_);
    return absl::FailedPreconditionError(
        absl::StrCat("the loss is not finite after ", run_.steps, " steps: ", *place));
  }

  absl::StatusOr<std::string> Finish(absl::StatusOr<std::string> ending) {
    Measure();
    if (ending.ok() && !std::isfinite(trainee_.Loss())) {
      ending = Fault();
    } else if (run_.cancelled() && loss_.Value(best_) < loss_.Value(weights_)) {
      weights_.copy_(best_);
    } else {
      if (ending.ok()) return ending;
    }
    Measure();
    return ending;
  }

  Run& run_;
  Trainee& trainee_;
  Window& window_;
  at::Tensor& weights_;
  const Course& course_;
  loss::Loss loss_;
  loss::Collocation collocation_;
  std::optional<loss::Minibatches> minibatches_;
  at::Tensor good_, best_;
  double best_loss_ = std::numeric_limits<double>::infinity();
  double epoch_sum_ = 0;
  std::optional<double> running_loss_;
  int64_t measurements_ = 0;
};

}  // namespace

absl::StatusOr<std::string> Descend(Run& run, Trainee& trainee, int window,
                                    optim::Optimizer& optimizer, const Course& course) {
  return Descent(run, trainee, window, course).Go(optimizer);
}

void ReportNow(Run& run, const Trainee& trainee) {
  run.Report(trainee, [&](v1::Progress& progress) { Describe(trainee, progress); });
}

}  // namespace pinnion::train
