#include "server/solve/schedule.h"

#include <algorithm>
#include <cmath>

#include "server/loss/linearized.h"
#include "server/optim/gauss_newton.h"
#include "server/optim/stage.h"
#include "server/solve/design.h"

namespace pinnion::solve {
namespace {

using analysis::Estimate;

bool Hurried(const Job& job) {
  return job.spec.stop().has_seconds() && job.spec.stop().seconds() < 15;
}

absl::StatusOr<Estimate> Conclude(const Job& job, const train::Run& run,
                                  const train::Trainee& trainee) {
  if (run.cancelled()) return absl::CancelledError("cancelled");
  return analysis::EstimateError(trainee, {run.seed, true, Hurried(job)});
}

// Estimates are dear, so it makes one only when the loss has fallen as far as the last one asks.
class ToleranceWatch {
 public:
  ToleranceWatch(const Job& job, const train::Run& run, const train::Trainee& trainee)
      : job_(job), run_(run), trainee_(trainee), tolerance_(job.spec.stop().tolerance()) {}

  std::string operator()(const optim::Step& step) {
    if (!next_) next_ = 1e-4 * step.loss;
    if (step.loss >= *next_) return "";
    const absl::StatusOr<Estimate> estimate = Conclude(job_, run_, trainee_);
    if (!estimate.ok()) return "";
    next_ = step.loss * std::fmin(std::fmax(std::pow(tolerance_ / estimate->error, 2), 1e-6), 0.25);
    return estimate->error <= tolerance_ ? "reached stop.tolerance" : "";
  }

 private:
  const Job& job_;
  const train::Run& run_;
  const train::Trainee& trainee_;
  double tolerance_;
  std::optional<double> next_;
};

}  // namespace

absl::StatusOr<Estimate> RunSchedule(const Job& job, at::Device device, train::Run& run,
                                     Record& record) {
  train::Trainee trainee = Enlist(job, Entrants(job).front(), device);
  const model::Architecture& architecture = trainee.models.front().architecture;
  run.Reserve(job.problem.variables.size() == 1 || Hurried(job) ? 0.5 : 3);
  ToleranceWatch watch(job, run, trainee);
  for (const v1::Stage& stage : job.spec.schedule()) {
    const optim::StageTraits traits = optim::Traits(stage);
    train::Course course =
        ChoosePoints(job.spec.points(), job.problem, architecture, traits.uses_jacobian);
    course.minibatch = traits.batch;
    course.limits.steps = traits.steps.value_or(course.limits.steps);
    course.limits.seconds = traits.seconds.value_or(course.limits.seconds);
    if (job.spec.stop().has_tolerance()) course.finished = std::ref(watch);

    const double deadline = run.seconds() + course.limits.seconds;
    const auto interrupted = [&] { return !run.StopReason().empty() || run.seconds() > deadline; };
    const auto optimizer =
        optim::MakeOptimizer(stage, {architecture.Layers(), run.seed, interrupted});
    record.Begin(traits.name);
    const absl::StatusOr<std::string> ending = train::Descend(run, trainee, 0, *optimizer, course);
    record.End(trainee, ending, optimizer->state());
    if (!ending.ok()) return ending.status();
    if (ending->starts_with("reached stop.") || run.cancelled()) break;
  }
  return Conclude(job, run, trainee);
}

absl::StatusOr<Estimate> RunPolynomial(const Job& job, at::Device device, train::Run& run,
                                       Record& record) {
  train::Trainee trainee = Enlist(job, Entrants(job).front(), device);
  const model::Model& model = trainee.models.front();
  train::Course course = ChoosePoints(job.spec.points(), job.problem, model.architecture, true);
  const bool linear = loss::IsLinear(job.problem);
  optim::GaussNewton::Options options;
  if (linear) {
    // Just enough damping to leave out the directions that are only rounding.
    options = {1e3 * optim::DampedSolver::Floor(model.weights.scalar_type()), 4, true};
  }
  // Near the answer Gauss-Newton converges quadratically, so a step that gains nothing is the last.
  course.finished = [&, last = HUGE_VAL](const optim::Step& step) mutable {
    if (linear) return "solved";
    return step.loss > (1 - 1e-6) * std::exchange(last, step.loss) ? "no more progress" : "";
  };
  run.Reserve(linear ? 0 : job.spec.stop().seconds() / 4);
  record.Begin("gauss_newton");
  optim::State state;
  absl::StatusOr<std::string> ending;
  {
    optim::GaussNewton optimizer(options);  // Its factor is freed before the estimate makes one.
    ending = train::Descend(run, trainee, 0, optimizer, course);
    state = optimizer.state();
  }
  record.End(trainee, ending, state);
  if (!ending.ok()) return ending.status();
  return Conclude(job, run, trainee);
}

}  // namespace pinnion::solve
