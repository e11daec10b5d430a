#include "server/solve/refinement.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/analysis/error_basis.h"
#include "server/loss/counts.h"
#include "server/loss/linearized.h"
#include "server/optim/gauss_newton.h"
#include "server/solve/footprint.h"

namespace pinnion::solve {
namespace {

using optim::DampedSolver;
using train::Trainee;

// Each round's expansion is this much larger than the last, and so three times as dear.
constexpr double kLarger = 1.45;
// How far anchors lie from the network's weights. At 0.1, shocks lose a digit.
constexpr double kSpread = 1e-2;
// A fit with so little damping is only as good as its points, so they are many, and crowd where
// the network's residual is large. With a pool of 4, a shock loses a digit.
constexpr double kRowsPerWeight = 3;
constexpr int kPool = 32;
// The share of the time left that one round may be planned to take.
constexpr double kLastRound = 0.85;
constexpr double kQrCost = 2.2;  // In fits by Cholesky.

// Of training before a fit: about half as long as both its factorizations take.
double Steps(int anchors) { return anchors > 0 ? std::max(30.0, 1.5 * std::pow(anchors, 3)) : 60; }

// The network expanded about `anchors` sets of weights, and fitted by one factorization a window.
absl::StatusOr<Trainee> FitExpansion(train::Run& run, const Trainee& network, int anchors,
                                     double damping) {
  Trainee expansion = network;
  for (const int w : network.Order()) {
    const model::Model& model = expansion.models[w] =
        model::Expand(network.models[w], anchors, kSpread, loss::Mix(run.seed, run.steps));
    const int64_t size = model.weights.size(0);
    const train::Course course{
        .sampling = {.counts = loss::CountsForJacobian(network.windows[w].piece.problem, size,
                                                       kRowsPerWeight,
                                                       std::max(6e7, kRowsPerWeight * size * size)),
                     .pool = kPool,
                     .guide = &network.models[w]},
        .resample_every = 1,
        .limits = {.steps = 1}};
    optim::GaussNewton optimizer({.damping = damping, .corrections = 12, .linear = true});
    const absl::StatusOr<std::string> ending = train::Descend(run, expansion, w, optimizer, course);
    if (!ending.ok()) return ending.status();
  }
  return expansion;
}

void Keep(const Job& job, const Place& place, Runner& runner) {
  std::string path = runner.entrant.path;
  place.Keep("entrant", path);
  place.Keep("network", runner.trainee);
  place.Keep("damping", runner.damping);
  place.Keep("step_seconds", runner.step_seconds);
  if (!place.restoring()) return;
  const Heat heat = FirstHeat(job, runner.trainee.models.front().architecture);
  const auto entrant = std::ranges::find(heat.entrants, path, &Entrant::path);
  place.Require(
      entrant != heat.entrants.end() && runner.damping.size() == runner.trainee.models.size(),
      "entrant");
  runner.entrant = *entrant;
}

Runner Restored(const Job& job, const Place& place) {
  Runner runner;
  Keep(job, place, runner);
  return runner;
}

std::optional<double> RestoredSmoothing(const Place& place) {
  std::optional<double> smoothing;
  place.Keep("smoothing", smoothing);
  return smoothing;
}

}  // namespace

Refinement::Refinement(const Job& job, train::Run& run, Runner runner,
                       std::optional<double> smoothing)
    : job_(job),
      run_(run),
      runner_(std::move(runner)),
      smoothing_(smoothing),
      leader_(job.problem, runner_.trainee,
              {.seed = run.seed, .smoothing = smoothing, .pause = [&run] { run.Pause(); }}),
      most_weights_(MostExpansionWeights(job.memory_bytes)),
      size_(2.0 * Weights()) {}

Refinement::Refinement(const Job& job, train::Run& run, const Place& place)
    : Refinement(job, run, Restored(job, place), RestoredSmoothing(place)) {
  Trainee best;
  place.Keep("leader", best);
  place.Keep("size", size_);
  if (best.models.front().anchors.defined()) leader_.OfferExpansion(best);
}

void Refinement::Persist(const Place& place) {
  Keep(job_, place, runner_);
  Trainee best = leader_.trainee();
  place.Keep("leader", best);
  place.Keep("size", size_);
  place.Keep("smoothing", smoothing_);
}

absl::StatusOr<std::string> Refinement::Go(const Review& review) {
  // A fit that damping holds smooth would only follow the noise.
  if (smoothing_ > 0) return "reached the noise of the data";
  const double rounding = std::pow(DampedSolver::Floor(Network().weights.scalar_type()), 0.7);
  for (idle_ = 0; idle_ < 4;) {
    const bool first = losses_.empty();
    losses_.push_back(leader_.loss());
    if (!first) MaybeGrow();
    const int anchors = Anchors();
    if (!first || anchors == 0) {
      if (absl::Status status = Train(anchors); !status.ok()) return status;
    }
    if (anchors > 0) Expand(anchors);
    if (std::string reason = Done(); !reason.empty()) return reason;
    if (std::string reason = run_.StopReason(); !reason.empty()) return reason;
    if (out_of_time_) return "reached stop.seconds";

    const bool gained = Gain(1) > 2;
    idle_ = !gained && size_ >= MostExpansionWeights() ? idle_ + 1 : 0;
    if (idle_ < 2) size_ = std::min<double>(size_ * kLarger, most_weights_);
    if (std::string reason = review(); !reason.empty()) return reason;
    if (leader_.loss() < rounding && (!gained || leader_.loss() < rounding / 1e4)) break;
  }
  return "no more progress";
}

std::string Refinement::Done() {
  if (run_.cancelled()) return "";
  const double tolerance = job_.spec.stop().tolerance();
  const double error = leader_.Error();
  if (error <= tolerance && std::hypot(error, leader_.Noise()) <= tolerance)
    return "reached stop.tolerance";
  return noisy() && error <= leader_.Noise() / 10 ? "reached the noise of the data" : "";
}

// Until a fit has been timed, the damped one is taken to cost so many steps.
double Refinement::FitSeconds(int anchors) const {
  const double damped = fit_weights_ == 0
                            ? 1.7 * std::pow(anchors, 3) * runner_.step_seconds
                            : fit_seconds_ * std::pow(anchors * Weights() / fit_weights_, 2.8);
  return damped * (undamped_leads_ ? kQrCost : rest_ > 0 ? 1 : 1 + kQrCost);
}

double Refinement::RoundSeconds(int anchors) const {
  return Steps(anchors) * runner_.step_seconds + FitSeconds(anchors);
}

// Keeps time back for the fits, and for the inspection at the end.
void Refinement::Reserve(int anchors) {
  run_.Reserve(8 * runner_.step_seconds + FitSeconds(anchors));
}

// As near `size_` weights as time and memory allow; 0 if they do not.
int Refinement::Anchors() {
  Reserve(0);
  const int most = std::min<int64_t>(most_weights_ / Weights(), model::kMaxAnchors);
  int anchors = std::min<int64_t>(std::lround(size_ / Weights()), most);
  // With no time for a larger round after this one, this one takes what there is.
  while (anchors >= 2 && anchors < most && 3.5 * RoundSeconds(anchors) > run_.remaining() &&
         RoundSeconds(anchors + 1) < kLastRound * run_.remaining()) {
    ++anchors;
  }
  while (anchors > 2 && FitSeconds(anchors) > 0.6 * run_.remaining()) --anchors;
  return anchors >= 2 && FitSeconds(anchors) < run_.remaining() ? anchors : 0;
}

// Past four anchors, a wider network gains more than further ones.
void Refinement::MaybeGrow() {
  const int64_t weights = Weights();
  if (!job_.spec.model().has_race() || size_ < (stalled_ ? 3.5 : 4.5) * weights ||
      4.5 * weights > most_weights_ || 2.8 * RoundSeconds(3) > kLastRound * run_.remaining()) {
    return;
  }
  const std::vector<int>& widths = Network().architecture.networks.front().widths;
  const int extra = std::ceil(widths.front() * (widths.size() == 1 ? 0.45 : 0.2));
  for (int w = 0; w < runner_.damping.size(); ++w) {
    model::Start start = runner_.entrant.start;
    start.seed = loss::Mix(run_.seed, run_.steps + w);
    runner_.trainee.models[w] = model::Grow(runner_.trainee.models[w], extra, start);
    runner_.damping[w] *= 100;
  }
  runner_.step_seconds *= std::pow(static_cast<double>(Weights()) / weights, 2.5);
}

// It takes longer when the fits stop gaining.
absl::Status Refinement::Train(int anchors) {
  run_.phase = "training " + Describe(Network().architecture, std::ssize(runner_.trainee.windows));
  Reserve(anchors);
  double steps = Steps(anchors) * (1 << idle_);
  if (steps * runner_.step_seconds >= run_.remaining()) {
    // Every window gets its share of the time that is left.
    steps = run_.remaining() / runner_.step_seconds;
    out_of_time_ = true;
  }
  absl::Status status = Sweep(job_, run_, runner_, std::max(steps, 0.0));
  Reserve(0);
  const double before = leader_.network_loss();
  stalled_ = leader_.OfferNetwork(runner_.trainee) > before / 10;
  return status;
}

double Refinement::Fit(int anchors, bool damped) {
  const at::ScalarType type = Network().weights.scalar_type();
  const double cost = damped ? 1 : kQrCost;
  if (fit_weights_ == anchors * Weights() && !run_.StopReason(cost * fit_seconds_).empty()) {
    return HUGE_VAL;
  }
  const double begin = run_.seconds();
  const absl::StatusOr<Trainee> expansion = FitExpansion(
      run_, runner_.trainee, anchors,
      damped ? 2 * DampedSolver::CholeskyFloor(type) : std::pow(DampedSolver::Floor(type), 0.78));
  // One that leaves the terms' domain is simply not kept.
  const double loss = expansion.ok() ? leader_.OfferExpansion(*expansion) : HUGE_VAL;
  fit_seconds_ = (run_.seconds() - begin) / cost;
  fit_weights_ = anchors * Weights();
  return loss;
}

// A damped fit by Cholesky, then one by QR with almost none. The second gains digits on a smooth
// solution, and then goes alone. Near a singularity it goes wild between the points, and rests.
void Refinement::Expand(int anchors) {
  run_.phase = absl::StrCat("expanding about ", anchors, " anchors");
  if (undamped_leads_) {
    const double before = leader_.loss();
    const double undamped = Fit(anchors, false);
    if (undamped > before / 4 && Done().empty()) undamped_leads_ = undamped < Fit(anchors, true);
    return;
  }
  const double damped = Fit(anchors, true);
  // A linear problem that is still far off has a weak mode, such as a level that hardly anything
  // fixes, and damping holds that back.
  const bool held_back = rounds() == 1 && damped > 1e-4 && loss::IsLinear(job_.problem) &&
                         !analysis::HasData(job_.problem);
  if (!(held_back || damped < leader_.network_loss() / 4) || !Done().empty() || --rest_ >= 0)
    return;
  const double undamped = Fit(anchors, false);
  undamped_leads_ = undamped < damped / 3;
  if (undamped > 10 * damped) rest_ = ++wild_fits_;
}

}  // namespace pinnion::solve
