#include "server/solve/race.h"

#include <algorithm>
#include <cmath>

#include "server/loss/linearized.h"
#include "server/loss/scales.h"
#include "server/optim/gauss_newton.h"

namespace pinnion::solve {
namespace {

// The steps of each round. The worse half drops out after each.
constexpr std::array kRounds = {20, 25, 25};
// A window that starts from the last one's weights is already near its answer.
constexpr double kWarmDamping = 1e-6;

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
  absl::Status status;
  for (const double share : {0.0, 0.1, 0.3, 0.6}) {
    problem = loss::Ease(job.problem, runner.entrant.architecture.shift, share);
    if (status.ok()) status = Sweep(job, run, runner, share == 0 ? 15 : 5);
  }
  problem = job.problem;
  return status;
}

struct Lane {
  Runner runner;
  std::vector<std::vector<double>> yardstick;
  double score = HUGE_VAL;
  absl::Status status;
};

}  // namespace

absl::Status Sweep(const Job& job, train::Run& run, Runner& runner, int64_t steps) {
  train::Trainee& trainee = runner.trainee;
  const double begin = run.seconds();
  const int64_t first_step = run.steps;
  for (int w = 0; w < trainee.windows.size(); ++w) {
    if (w == runner.damping.size()) {
      if (w > 0) trainee.models[w].weights = trainee.models[w - 1].weights.clone();
      runner.damping.push_back(w > 0 ? kWarmDamping : optim::GaussNewton::Options().damping);
    }
    train::Course course = ChoosePoints(job.spec.points(), trainee.windows[w].piece.problem,
                                        trainee.models[w].architecture, true);
    course.limits.steps = steps;
    // Below this damping each step needs a QR, which an expansion makes far better use of.
    const double floor =
        optim::DampedSolver::CholeskyFloor(trainee.models[w].weights.scalar_type());
    optim::GaussNewton optimizer({.damping = runner.damping[w], .least_damping = floor});
    const absl::StatusOr<std::string> ending = train::Descend(run, trainee, w, optimizer, course);
    runner.damping[w] = optimizer.damping();
    if (!ending.ok()) return ending.status();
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
  for (int w = 0; w < trainee.windows.size(); ++w) {
    loss::Loss loss(trainee.windows[w].piece.problem, trainee.models[w]);
    loss.SetPoints(train::FreshPoints(trainee, w, count), term_weights[w]);
    sum += loss.Value(trainee.models[w].weights);
  }
  return std::isfinite(sum) ? sum : HUGE_VAL;
}

absl::Status Race(const Job& job, const Heat& heat, at::Device device, train::Run& run,
                  Runner& winner) {
  std::vector<Lane> lanes;
  const double good_enough = std::pow(job.spec.stop().tolerance() / 10, 2);
  for (const Entrant& entrant : heat.entrants) {
    Lane& lane = lanes.emplace_back(Runner{entrant, Enlist(job, entrant, device)});
    lane.yardstick = CommonWeights(job, lane.runner);
  }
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
    lanes.resize((lanes.size() + 1) / 2);
    // One that is a hundred times further off than the leader does not catch up.
    std::erase_if(lanes,
                  [most = 1e4 * lanes.front().score](const Lane& l) { return l.score > most; });
    if (lanes.size() == 1 || lanes.front().score < good_enough || !run.StopReason().empty()) break;
  }
  winner = std::move(lanes.front().runner);
  return lanes.front().status;
}

std::vector<Heat> Reruns(const Job& job, const Entrant& winner) {
  if (!job.spec.model().has_race()) return {};
  // A network over all of time can win with a low loss by dying away to a steady state, and any
  // network can settle in a local minimum.
  std::vector<Heat> reruns;
  Heat eased{.eased = true};
  for (Entrant entrant : Entrants(job)) {
    entrant.start.seed = loss::Mix(entrant.start.seed, 1);
    if (entrant.windows == 1) {
      eased.entrants.push_back(entrant);
    } else if (reruns.empty()) {
      if (entrant.path == winner.path) entrant.windows *= 3;
      for (; entrant.windows <= model::kMaxWindows && reruns.size() < 3; entrant.windows *= 3) {
        reruns.push_back({{entrant}});
      }
    }
  }
  if (!loss::IsLinear(job.problem) && !eased.entrants.empty()) reruns.push_back(eased);
  return reruns;
}

}  // namespace pinnion::solve
