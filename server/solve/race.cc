#include "server/solve/race.h"

#include <algorithm>
#include <cmath>

#include "server/analysis/error_basis.h"
#include "server/loss/linearized.h"
#include "server/loss/scales.h"
#include "server/optim/gauss_newton.h"
#include "server/solve/corners.h"
#include "server/solve/integrate.h"
#include "server/solve/march.h"
#include "server/solve/survey.h"

namespace pinnion::solve {
namespace {

// The steps of each round. The worse half drops out after each.
constexpr std::array kRounds = {20, 25, 25, 35};
// A deep network finds a front late, and then overtakes. So two go on while the loss is above this.
constexpr double kUndecided = 1e-7;

// Each network is trained under its own term weights, so all are judged under those of one more.
std::vector<std::vector<double>> CommonWeights(const Job& job, const Runner& runner) {
  const model::Model model = loss::Yardstick(runner.entrant.architecture);
  std::vector<std::vector<double>> weights;
  weights.reserve(runner.trainee.windows.size());
  for (const train::Window& window : runner.trainee.windows) {
    weights.push_back(loss::TermWeights(window.piece.problem, model, window.batch,
                                        job.spec.scaling() == v1::SCALING_AUTO));
  }
  return weights;
}

absl::Status EaseIn(const Job& job, train::Run& run, Runner& runner) {
  problem::Problem& problem = runner.trainee.windows.front().piece.problem;
  const problem::Problem original = problem;
  absl::Status status;
  for (const double share : {0.0, 0.1, 0.3, 0.6}) {
    problem = loss::Ease(original, runner.entrant.architecture.shift, share);
    if (status.ok()) status = Sweep(job, run, runner, share == 0 ? 15 : 5);
  }
  problem = original;
  return status;
}

absl::Status TrainWindow(const Job& job, train::Run& run, Runner& runner, int w, int64_t steps) {
  train::Trainee& trainee = runner.trainee;
  if (runner.damping[w] == 0) {
    const model::Model* before = trainee.Before(w);
    if (before) trainee.models[w].weights = before->weights.clone();
    runner.damping[w] = before ? kWarmDamping : optim::GaussNewton::Options().damping;
  }
  train::Course course = ChoosePoints(job.spec.points(), trainee.windows[w].piece.problem,
                                      trainee.models[w].architecture, true);
  course.limits.steps = steps;
  // Below this damping each step needs a QR, which an expansion makes far better use of.
  const double floor = optim::DampedSolver::CholeskyFloor(trainee.models[w].weights.scalar_type());
  optim::GaussNewton optimizer(
      {.damping = runner.damping[w], .least_damping = std::max(floor, runner.least_damping)});
  const absl::StatusOr<std::string> ending = train::Descend(run, trainee, w, optimizer, course);
  runner.damping[w] = optimizer.damping();
  return ending.status();
}

double WindowLoss(const train::Trainee& trainee, int w, std::span<const double> term_weights,
                  int64_t count) {
  loss::Loss loss(trainee.windows[w].piece.problem, trainee.models[w]);
  loss.SetPoints(train::FreshPoints(trainee, w, count), term_weights);
  return loss.Value(trainee.models[w].weights);
}

// Shortens each window until its loss is low, or until a shorter one gains little, as when the
// network is too coarse in space.
Runner MarchNetworks(const Job& job, const Entrant& entrant, at::Device device, train::Run& run) {
  constexpr double kGoodLoss = 1e-8;
  Runner runner{entrant};
  const int time = loss::MarchingVariable(job.problem);
  const double span = job.problem.variables[time].upper - job.problem.variables[time].lower;
  double goal = kGoodLoss;
  double longer = HUGE_VAL;  // The loss of the attempt that was just refused.
  const auto attempt = [&](int w) {
    train::Trainee& trainee = runner.trainee;
    train::Window& window = trainee.windows[w];
    window.term_weights = loss::TermWeights(window.piece.problem, trainee.models[w], window.batch,
                                            job.spec.scaling() == v1::SCALING_AUTO);
    runner.damping.assign(trainee.windows.size(), 0);
    const bool trained = TrainWindow(job, run, runner, w, trainee.Before(w) ? 25 : 50).ok();
    const double loss = trained ? WindowLoss(trainee, w, window.term_weights, 4096) : HUGE_VAL;
    const problem::Variable& range = window.piece.problem.variables[time];
    const bool futile =
        (loss < 1e-4 && loss > longer / 10) || range.upper - range.lower < span / 200;
    longer = loss < goal || futile ? HUGE_VAL : loss;
    if (std::isfinite(longer) || (!futile && !std::isfinite(loss))) return false;
    goal = std::max(kGoodLoss, loss < goal ? goal / 1.5 : 4 * loss);
    return true;
  };
  March(job.problem, FirstModel(job, entrant, device), attempt, run, runner.trainee);
  runner.damping.assign(runner.trainee.windows.size(), kWarmDamping / 1e3);
  return runner;
}

struct Lane {
  Runner runner;
  std::vector<std::vector<double>> yardstick;
  double score = HUGE_VAL;
  absl::Status status;
};

// Whether the race will be run again anyway, with other scales or with corners.
bool NeedsRedesign(const Job& job, const Lane& lane, bool settled) {
  const train::Trainee& trainee = lane.runner.trainee;
  model::Architecture design = trainee.models.front().architecture;
  return (job.spec.scaling() == v1::SCALING_AUTO &&
          Rescale(job.problem, trainee.models, {.error = 1})) ||
         (settled && lane.score > kUndecided && AddSingularities(job.problem, trainee, design));
}

// Solves the problem that the guesses pose, without its data, and gives the loss on fresh points.
double SolveForward(const Job& job, train::Run& run, Lane& lane) {
  Runner held = lane.runner;  // It shares the weights.
  train::Window& window = held.trainee.windows.front();
  std::vector<std::vector<double>> yardstick = lane.yardstick;
  for (int t = 0; t < window.term_weights.size(); ++t) {
    problem::Term& term = window.piece.problem.terms[t];
    if (term.kind == problem::TermKind::kData) window.term_weights[t] = yardstick[0][t] = 0;
    term.residual.expr = math::Substitute(term.residual.expr, [&](int s) {
      const int f = term.residual.inputs[s].field;
      const bool constant = f >= 0 && job.problem.fields[f].fit;
      return constant ? math::Expr(held.entrant.architecture.shift[f]) : math::Expr::Symbol(s);
    });
  }
  run.phase = "solving with the guesses: " + Name(held.entrant);
  return Sweep(job, run, held, 20).ok() ? FreshLoss(held.trainee, yardstick, 4096) : HUGE_VAL;
}

// Fields that start at random would drag the constants away from their guesses, and perhaps to
// another answer that fits as well. So would a network that cannot follow the guesses.
void StartFromGuesses(const Job& job, train::Run& run, std::vector<Lane>& lanes) {
  for (Lane& lane : lanes) lane.score = SolveForward(job, run, lane);
  const double most =
      std::max(1e-5, 100 * std::ranges::min_element(lanes, {}, &Lane::score)->score);
  std::erase_if(lanes, [&](const Lane& lane) { return lane.score > most; });
  for (Lane& lane : lanes) {
    lane.score = HUGE_VAL;
    lane.runner.damping = {1e-4};
  }
}

}  // namespace

absl::Status Sweep(const Job& job, train::Run& run, Runner& runner, int64_t steps) {
  train::Trainee& trainee = runner.trainee;
  const double begin = run.seconds();
  const int64_t first_step = run.steps;
  runner.damping.resize(trainee.windows.size());
  for (const int w : trainee.Order()) {
    if (absl::Status status = TrainWindow(job, run, runner, w, steps); !status.ok()) return status;
  }
  if (run.steps > first_step) {
    runner.step_seconds =
        (run.seconds() - begin) * trainee.windows.size() / (run.steps - first_step);
  }
  return absl::OkStatus();
}

double FreshLoss(const train::Trainee& trainee, std::span<const std::vector<double>> term_weights,
                 int64_t count) {
  double sum = 0;
  for (int w = 0; w < trainee.windows.size(); ++w)
    sum += WindowLoss(trainee, w, term_weights[w], count);
  return std::isfinite(sum) ? sum : HUGE_VAL;
}

absl::Status Race(const Job& job, const Heat& heat, at::Device device, train::Run& run,
                  Runner& winner) {
  std::vector<Lane> lanes;
  const double good_enough = std::pow(job.spec.stop().tolerance() / 10, 2);
  for (const Entrant& entrant : heat.entrants) {
    Lane& lane =
        lanes.emplace_back(entrant.windows == 0 ? MarchNetworks(job, entrant, device, run)
                                                : Runner{entrant, Enlist(job, entrant, device)});
    lane.yardstick = CommonWeights(job, lane.runner);
  }
  if (job.problem.fields.back().fit && !heat.eased) StartFromGuesses(job, run, lanes);
  for (const int steps : kRounds) {
    for (Lane& lane : lanes) {
      if (&lane != &lanes.front() && !run.StopReason().empty()) break;
      run.phase = "race: " + Name(lane.runner.entrant);
      if (heat.eased && lane.runner.damping.empty()) lane.status = EaseIn(job, run, lane.runner);
      if (lane.status.ok()) lane.status = Sweep(job, run, lane.runner, steps);
      lane.score =
          lane.status.ok() ? FreshLoss(lane.runner.trainee, lane.yardstick, 4096) : HUGE_VAL;
      if (lane.score < good_enough) break;
    }
    std::ranges::stable_sort(lanes, {}, &Lane::score);
    const bool forward = !analysis::HasData(job.problem) && !job.problem.fields.back().fit;
    if (forward && lanes.size() > 1 && NeedsRedesign(job, lanes.front(), lanes.size() == 2)) break;
    const size_t least = forward && lanes.front().score > kUndecided ? 2 : 1;
    lanes.resize(std::max((lanes.size() + 1) / 2, std::min(least, lanes.size())));
    // One that is a hundred times further off than the leader does not catch up.
    std::erase_if(lanes,
                  [most = 1e4 * lanes.front().score](const Lane& l) { return l.score > most; });
    if (lanes.size() == 1 || lanes.front().score < good_enough || !run.StopReason().empty()) break;
  }
  winner = std::move(lanes.front().runner);
  return lanes.front().status;
}

Heat FirstHeat(const Job& job, const model::Architecture& scales) {
  Heat heat{Entrants(job)};
  std::erase_if(heat.entrants, [&](const Entrant& e) { return IsFourierMarch(job, e); });
  if (!scales.networks.front().corners.empty()) {
    // One wide layer pays for a corner's features in every unit, and cannot compose them.
    const auto shallow = [](const Entrant& e) {
      return e.architecture.networks.front().widths.size() == 1;
    };
    if (!std::ranges::all_of(heat.entrants, shallow)) std::erase_if(heat.entrants, shallow);
  }
  for (Entrant& entrant : heat.entrants) {
    entrant.architecture.shift = scales.shift;
    entrant.architecture.gain = scales.gain;
    for (int n = 0; n < scales.networks.size(); ++n) {
      entrant.architecture.networks[n].corners = scales.networks[n].corners;
    }
  }
  return heat;
}

std::vector<Heat> Reruns(const Job& job, const Entrant& winner) {
  if (!job.spec.model().has_race()) return {};
  // A network over all of time can win with a low loss by dying away to a steady state, and any
  // network can settle in a local minimum.
  std::vector<Heat> reruns;
  Heat eased{.eased = true};
  for (Entrant entrant : FirstHeat(job, winner.architecture).entrants) {
    entrant.start.seed = loss::Mix(entrant.start.seed, 1);
    if (entrant.windows == 1) {
      eased.entrants.push_back(entrant);
    } else if (reruns.empty() && std::ranges::count(Entrants(job), 0, &Entrant::windows) == 0) {
      entrant.windows = 0;
      reruns.push_back({{entrant}});
    }
  }
  if (!loss::IsLinear(job.problem) && !eased.entrants.empty()) reruns.push_back(eased);
  return reruns;
}

}  // namespace pinnion::solve
