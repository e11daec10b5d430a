#include "server/solve/schedule.h"

#include <algorithm>
#include <cmath>

#include "server/analysis/error_basis.h"
#include "server/loss/linearized.h"
#include "server/optim/gauss_newton.h"
#include "server/optim/stage.h"
#include "server/solve/design.h"

namespace pinnion::solve {
namespace {

using analysis::Estimate;

// Each stage trains the time windows outward from the initial instant. Only an earlier job's model
// has more than one.
class Schedule {
 public:
  Schedule(const Job& job, train::Run& run, Record& record, train::Trainee trainee)
      : job_(job),
        run_(run),
        record_(record),
        trainee_(std::move(trainee)),
        stages_(std::max(job.spec.schedule_size(), 1)),
        linear_(!scheduled() && loss::IsLinear(job.problem)) {}

  absl::StatusOr<Estimate> Go() {
    run_.Reserve(EstimateSeconds());
    while (stage_ < stages_) {
      const absl::StatusOr<std::string> ending = RunStage();
      if (!ending.ok()) return ending.status();
      stage_ = EndsJob(*ending) ? stages_ : stage_ + 1;
    }
    return Conclude();
  }

  void Persist(const Place& place) {
    place.Keep("trainee", trainee_);
    place.Keep("stage", stage_);
    place.Keep("window", turn_);
    place.Keep("loss_to_beat", loss_to_beat_);
    place.Require(stage_ >= 0 && turn_ >= 0 && turn_ < trainee_.windows.size(), "window");
    if (stage_ >= stages_) return;
    position_.Persist(place.Under("position"));
    Optimizer().Persist(place.Under("optimizer"));
  }

 private:
  bool scheduled() const { return !job_.spec.schedule().empty(); }
  bool hurried() const { return job_.spec.stop().has_seconds() && job_.spec.stop().seconds() < 15; }
  int window() const { return trainee_.Order()[turn_]; }
  const model::Model& model() const { return trainee_.models[window()]; }
  bool in_last_window() const { return turn_ + 1 == trainee_.windows.size(); }

  bool EndsJob(const std::string& ending) const {
    return ending.starts_with("reached stop.") || run_.cancelled();
  }

  double EstimateSeconds() const {
    if (!scheduled()) return linear_ ? 0 : job_.spec.stop().seconds() / 4;
    const double each = job_.problem.variables.size() == 1 || hurried() ? 0.5 : 3;
    return each * trainee_.windows.size();
  }

  optim::StageTraits Traits() const {
    if (scheduled()) return optim::Traits(job_.spec.schedule(stage_));
    return {.name = "gauss_newton", .uses_jacobian = true};
  }

  double WindowSeconds() const {
    return Traits().seconds.value_or(HUGE_VAL) / trainee_.windows.size();
  }

  optim::Optimizer& Optimizer() {
    if (optimizer_) return *optimizer_;
    if (scheduled()) {
      const auto interrupted = [this, seconds = WindowSeconds()] {
        return !run_.StopReason().empty() || run_.seconds() > position_.begin + seconds;
      };
      optimizer_ = optim::MakeOptimizer(job_.spec.schedule(stage_),
                                        {model().architecture.Layers(), run_.seed, interrupted});
    } else {
      optim::GaussNewton::Options options;
      if (linear_) {
        // Just enough damping to leave out the directions that are only rounding.
        options = {1e3 * optim::DampedSolver::Floor(model().weights.scalar_type()), 4, true};
      }
      optimizer_ = std::make_unique<optim::GaussNewton>(options);
    }
    return *optimizer_;
  }

  train::Course Course() {
    const optim::StageTraits traits = Traits();
    train::Course course =
        ChoosePoints(job_.spec.points(), trainee_.windows[window()].piece.problem,
                     model().architecture, traits.uses_jacobian);
    course.minibatch = traits.batch;
    course.limits = {WindowSeconds(), traits.steps.value_or(course.limits.steps)};
    if (!scheduled()) {
      course.finished = [this](const optim::Step& step) { return WatchProgress(step.loss); };
    } else if (job_.spec.stop().has_tolerance() && in_last_window()) {
      course.finished = [this](const optim::Step& step) { return WatchTolerance(step.loss); };
    }
    return course;
  }

  absl::StatusOr<std::string> RunStage() {
    record_.Begin(Traits().name);
    for (;; ++turn_) {
      absl::StatusOr<std::string> ending =
          train::Descend(run_, trainee_, window(), Optimizer(), Course(), position_);
      const bool over = !ending.ok() || EndsJob(*ending) || in_last_window();
      const bool whole = trainee_.windows.size() == 1;
      if (over) record_.End(trainee_, ending, whole ? optimizer_->state() : optim::State());
      optimizer_.reset();  // Its factor is freed before the estimate makes one.
      position_ = {};
      if (!over) continue;
      turn_ = 0;
      return ending;
    }
  }

  // Near the answer Gauss-Newton converges quadratically, so a step that gains nothing is the last.
  std::string WatchProgress(double loss) {
    if (linear_) return "solved";
    const std::optional<double> bar = std::exchange(loss_to_beat_, (1 - 1e-6) * loss);
    return bar && loss > *bar ? "no more progress" : "";
  }

  // Estimates are dear, so it makes one only when the loss has fallen as far as the last one asks.
  std::string WatchTolerance(double loss) {
    if (!loss_to_beat_) loss_to_beat_ = 1e-4 * loss;
    if (loss >= *loss_to_beat_) return "";
    const absl::StatusOr<Estimate> estimate = Conclude();
    if (!estimate.ok()) return "";
    const double tolerance = job_.spec.stop().tolerance();
    loss_to_beat_ =
        loss * std::fmin(std::fmax(std::pow(tolerance / estimate->error, 2), 1e-6), 0.25);
    return estimate->error <= tolerance ? "reached stop.tolerance" : "";
  }

  absl::StatusOr<Estimate> Conclude() const {
    if (run_.cancelled()) return absl::CancelledError("cancelled");
    Estimate estimate = analysis::EstimateError(
        job_.problem, trainee_,
        {.seed = run_.seed, .wider = true, .hurried = hurried(), .pause = [this] {
           run_.Pause();
         }});
    if (job_.problem.fields.back().fit && analysis::HasData(job_.problem)) {
      estimate.uncertainty = analysis::Propagate(trainee_, trainee_.models.front(), 0);
    }
    return estimate;
  }

  const Job& job_;
  train::Run& run_;
  Record& record_;
  train::Trainee trainee_;
  const int stages_;
  const bool linear_;  // A polynomial's fit, which one step solves.
  int stage_ = 0;
  int turn_ = 0;
  train::Position position_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  std::optional<double> loss_to_beat_;
};

train::Trainee First(const Job& job, at::Device device, const model::Windows& earlier) {
  if (earlier.empty()) return Enlist(job, Entrants(job).front(), device);
  return train::MakeTrainee(job.problem, earlier, job.spec.scaling() == v1::SCALING_AUTO);
}

}  // namespace

absl::StatusOr<Estimate> RunSchedule(const Job& job, at::Device device, train::Run& run,
                                     Record& record, Checkpoints& checkpoints,
                                     const model::Windows& earlier) {
  Schedule schedule(job, run, record,
                    checkpoints.resumed() ? train::Trainee() : First(job, device, earlier));
  checkpoints.Follow([&](const Place& place) { schedule.Persist(place); });
  return schedule.Go();
}

}  // namespace pinnion::solve
