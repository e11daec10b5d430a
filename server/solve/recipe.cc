#include "server/solve/recipe.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "server/analysis/size.h"
#include "server/analysis/verdict.h"
#include "server/loss/counts.h"
#include "server/optim/gauss_newton.h"
#include "server/solve/footprint.h"
#include "server/solve/race.h"

namespace pinnion::solve {
namespace {

using analysis::Estimate;
using train::Trainee;

double K(const char* name, double d) { return getenv(name) ? atof(getenv(name)) : d; }

// Each round's expansion is this much larger than the last, and so three times as dear.
constexpr double kLarger = 1.45;
// How far anchors lie from the network's weights. From 0.01 to 0.1 makes little difference.
constexpr double kSpread = 1e-2;

// The network expanded about `anchors` sets of weights, and fitted by one factorization a window.
absl::StatusOr<Trainee> FitExpansion(train::Run& run, const Trainee& network, int anchors) {
  Trainee expansion = network;
  for (int w = 0; w < network.windows.size(); ++w) {
    model::Model& model = expansion.models[w] =
        model::Expand(network.models[w], anchors, K("SP", kSpread), loss::Mix(run.seed, run.steps));
    // An undamped fit is only as good as its points, so they are many, and crowd where it is hard.
    const train::Course course{
        .sampling = {.counts = loss::CountsForJacobian(network.windows[w].piece.problem,
                                                       model.weights.size(0), K("XR", 3)),
                     .pool = (int)K("XP", 32),
                     .guide = &network.models[w]},
        .resample_every = 1,
        .limits = {.steps = 1}};
    const double damping =
        std::pow(optim::DampedSolver::Floor(model.weights.scalar_type()), K("XL", 0.78));
    optim::GaussNewton optimizer({.damping = damping, .corrections = 12, .linear = true});
    const absl::StatusOr<std::string> ending = train::Descend(run, expansion, w, optimizer, course);
    if (!ending.ok()) return ending.status();
  }
  return expansion;
}

class Refinement {
 public:
  Refinement(const Job& job, train::Run& run, Runner runner)
      : job_(job), run_(run), runner_(std::move(runner)) {
    for (const train::Window& window : runner_.trainee.windows) {
      term_weights_.push_back(window.term_weights);
    }
    Offer(runner_.trainee);
  }

  absl::StatusOr<std::string> Go() {
    double size = 2.0 * Weights();
    for (int idle = 0; idle < 3; size = std::min<double>(size * kLarger, kMostExpansionWeights)) {
      const double before = best_loss_;
      const bool first = !rung_seconds_;
      if (!first) MaybeGrow(size);
      int anchors =
          std::min<int64_t>(std::lround(size / Weights()), kMostExpansionWeights / Weights());
      while (anchors > 2 && Seconds(anchors) > 0.6 * Remaining()) --anchors;
      const bool expands = anchors >= 2 && Seconds(anchors) < Remaining();
      if (!first || !expands) {
        const absl::Status status = Train(expands ? anchors : 0);
        if (!status.ok()) return status;
      }
      if (expands) Expand(anchors);
      if (getenv("V"))
        fprintf(stderr, "  %5.1f P %ld K %d base %.1e best %.1e est %.1e\n", run_.seconds(),
                Weights(), anchors, network_loss_, best_loss_, error_);
      if (!expands) Inspect();
      if (error_ <= job_.spec.stop().tolerance()) return "reached stop.tolerance";
      if (const std::string reason = run_.StopReason(); !reason.empty()) return reason;
      if (last_round_) return "reached stop.seconds";
      const bool at_limit = size >= kMostExpansionWeights || best_loss_ < 1e-26 || error_ < 1e-13;
      idle = at_limit && best_loss_ > before / 2 ? idle + 1 : 0;
    }
    return "no more progress";
  }

  Estimate Conclude() {
    if (!inspection_) Inspect();
    Estimate estimate = *inspection_;
    estimate.error = error_;
    estimate.fresh_loss = best_loss_;
    if (getenv("V")) fprintf(stderr, "  %5.1f amp %.1e\n", run_.seconds(), estimate.amplification);
    return estimate;
  }

  const Trainee& best() const { return best_; }

 private:
  int64_t Weights() const { return runner_.trainee.models.front().weights.size(0); }

  // An expansion's time, from the last one's.
  double Seconds(double anchors) const {
    return rung_seconds_.value_or(0) * std::pow(anchors * Weights() / rung_weights_, 2.8);
  }
  // The time left for training and expanding, after which the network is inspected.
  double Remaining() {
    run_.Reserve(inspection_seconds_ + Seconds(1.2));
    return run_.remaining();
  }

  void MaybeGrow(double size) {
    const int64_t weights = Weights();
    const bool wanted =
        size > K("GK", 4.5) * weights || (stalled_ && size > K("GS", 3.5) * weights);
    if (!job_.spec.model().has_race() || !wanted || 4.5 * weights > kMostExpansionWeights) return;
    if (Seconds(3) > 0.3 * Remaining()) return;
    const auto& widths = runner_.trainee.models.front().architecture.networks.front().widths;
    const int extra = std::ceil(widths.front() * (widths.size() == 1 ? 0.45 : 0.2));
    for (int w = 0; w < runner_.damping.size(); ++w) {
      model::Start start = runner_.entrant.start;
      start.seed = loss::Mix(run_.seed, run_.steps + w);
      runner_.trainee.models[w] = model::Grow(runner_.trainee.models[w], extra, start);
      runner_.damping[w] *= 100;
    }
  }

  // For about as long as the expansion that follows will take.
  absl::Status Train(int anchors) {
    run_.phase = "training " + Describe(runner_.trainee.models.front().architecture, Windows());
    int64_t steps = std::max(30.0, K("TS", 1.5) * std::pow(anchors, 3));
    const double spare = Remaining() - 1.3 * Seconds(anchors);
    if (step_seconds_ > 0 && StepSeconds() * steps >= spare) {
      steps = std::max(spare, 0.0) / StepSeconds();
      last_round_ = true;
    }
    const double begin = run_.seconds();
    run_.Reserve(inspection_seconds_ + Seconds(1.2) + Seconds(anchors));
    const absl::Status status = Sweep(job_, run_, runner_, steps);
    Remaining();
    if (steps > 0) step_seconds_ = (run_.seconds() - begin) / steps / std::pow(Weights(), 2.5);
    inspection_.reset();
    const double before = std::exchange(network_loss_, Offer(runner_.trainee));
    stalled_ = network_loss_ > before / 10;
    return status;
  }

  double StepSeconds() const { return step_seconds_ * std::pow(Weights(), 2.5); }
  int Windows() const { return std::ssize(runner_.trainee.windows); }

  void Expand(int anchors) {
    run_.phase = absl::StrCat("expanding about ", anchors, " anchors");
    const double begin = run_.seconds();
    // One that leaves the terms' domain is simply not kept.
    const absl::StatusOr<Trainee> expansion = FitExpansion(run_, runner_.trainee, anchors);
    if (expansion.ok()) Offer(*expansion);
    rung_seconds_ = run_.seconds() - begin;
    rung_weights_ = anchors * Weights();
  }

  // Keeps the better of the trainee and the best so far, and gives the trainee's loss.
  double Offer(const Trainee& trainee) {
    const double loss = FreshLoss(trainee, term_weights_, 16384);
    const bool expansion = trainee.models.front().architecture.anchors > 0;
    if (expansion && !best_.models.empty() && std::isfinite(loss)) {
      // The two were fitted apart, so their distance is about the worse one's error. The better
      // one's is less as its residual is, but no more than one digit is taken on trust.
      const double ratio = std::sqrt(std::min(loss, best_loss_) / std::max(loss, best_loss_));
      const double distance = analysis::Distance(job_.problem, trainee.models, best_.models);
      const double error = distance * (ratio < 0.5 ? std::max(2 * ratio, 0.1) : 1);
      if (getenv("V")) fprintf(stderr, "        x loss %.1e d %.1e\n", loss, distance);
      // One that gained nothing on its network, or was cut short, says nothing about the error.
      if (loss < network_loss_ / 4) error_ = loss < best_loss_ ? error : std::min(error_, error);
    } else if (loss < best_loss_) {
      error_ = HUGE_VAL;
    }
    if (best_.models.empty()) network_loss_ = loss;
    if (loss < best_loss_ || best_.models.empty()) {
      best_loss_ = loss;
      best_ = trainee;
      for (model::Model& model : best_.models) model.weights = model.weights.clone();
    }
    return loss;
  }

  // Looks for freedom that the terms leave, and gives an estimate where no expansion has.
  void Inspect() {
    run_.phase = "estimating the error";
    const double begin = run_.seconds();
    const bool plain = best_.models.front().architecture.anchors == 0;
    inspection_ = analysis::EstimateError(plain ? best_ : runner_.trainee, analysis::Richness::kOwn,
                                          run_.seed);
    if (plain || std::isinf(error_)) error_ = inspection_->error;
    inspection_seconds_ = run_.seconds() - begin;
  }

  const Job& job_;
  train::Run& run_;
  Runner runner_;
  std::vector<std::vector<double>> term_weights_;
  double network_loss_ = HUGE_VAL;
  bool stalled_ = false;
  bool last_round_ = false;
  Trainee best_;
  double best_loss_ = HUGE_VAL;
  double error_ = HUGE_VAL;
  std::optional<Estimate> inspection_;
  std::optional<double> rung_seconds_;
  double rung_weights_ = 1;
  double step_seconds_ = 0;
  double inspection_seconds_ = 0;
};

}  // namespace

absl::StatusOr<Estimate> RunRecipe(const Job& job, at::Device device, train::Run& run,
                                   Record& record) {
  record.Begin("gauss_newton", "race");
  run.Reserve(job.spec.stop().seconds() / 3);
  Runner winner;
  if (const absl::Status status = Race(job, device, run, winner); !status.ok()) {
    record.End(winner.trainee, status);
    return status;
  }
  const std::string cut_short = run.StopReason();
  record.End(winner.trainee, cut_short.empty() ? "chose " + Name(winner.entrant) : cut_short);
  if (run.cancelled()) return absl::CancelledError("cancelled");

  record.Begin("gauss_newton", "refinement");
  Refinement refinement(job, run, std::move(winner));
  const absl::StatusOr<std::string> ending = refinement.Go();
  record.End(refinement.best(), ending);
  if (!ending.ok()) return ending.status();
  if (run.cancelled()) return absl::CancelledError("cancelled");
  return refinement.Conclude();
}

}  // namespace pinnion::solve
