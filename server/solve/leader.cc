#include "server/solve/leader.h"

#include <algorithm>

#include "server/analysis/size.h"
#include "server/solve/race.h"

namespace pinnion::solve {
namespace {

using train::Trainee;

constexpr int64_t kFreshPoints = 16384;

Trainee Snapshot(Trainee trainee) {
  for (model::Model& model : trainee.models) model.weights = model.weights.clone();
  return trainee;
}

}  // namespace

Leader::Leader(const problem::Problem& problem, const Trainee& network, uint64_t seed)
    : problem_(problem), seed_(seed), trainee_(Snapshot(network)), network_(trainee_) {
  for (const train::Window& window : network.windows) term_weights_.push_back(window.term_weights);
  OfferNetwork(network);
}

double Leader::OfferNetwork(const Trainee& network) {
  offered_ = Snapshot(network);
  network_loss_ = FreshLoss(network, term_weights_, kFreshPoints);
  if (network_loss_ < loss_) Keep(offered_, network_loss_);
  return network_loss_;
}

double Leader::OfferExpansion(const Trainee& expansion) {
  const double loss = FreshLoss(expansion, term_weights_, kFreshPoints);
  // One that gained little on its network is much the same function, and so no second opinion.
  if (!(loss < network_loss_ / 4)) {
    if (loss < loss_) Keep(expansion, loss);
    return loss;
  }
  // The two were fitted apart, so their distance is about the worse one's error. The better one's
  // is less as its residual is, to within a factor of 3 wherever that was measured; but no
  // more than two and a half digits are taken on trust.
  const double ratio = std::sqrt(std::min(loss, loss_) / std::max(loss, loss_));
  const double error = std::clamp(3 * ratio, 0.003, 1.0) *
                       analysis::Distance(problem_, expansion.models, trainee_.models);
  if (loss < loss_) Keep(expansion, loss);
  // Models that are about as good must agree; a much worse one can only give a bound.
  error_ = error_ && ratio < 0.3 ? std::min(*error_, error) : error;
  return loss;
}

void Leader::Keep(const Trainee& trainee, double loss) {
  trainee_ = trainee;
  loss_ = loss;
  error_.reset();
  if (network_.models.front().weights.is_same(offered_.models.front().weights)) return;
  network_ = offered_;
  inspection_.reset();
}

const analysis::Estimate& Leader::Inspection() {
  if (!inspection_) inspection_ = analysis::EstimateError(network_, {.seed = seed_});
  return *inspection_;
}

double Leader::Error() {
  const analysis::Estimate& network = Inspection();
  if (!error_ || !(network.fresh_loss > 0)) return network.error;
  return std::max(*error_, network.floor * std::min(std::sqrt(loss_ / network.fresh_loss), 1.0));
}

analysis::Estimate Leader::Conclude() {
  analysis::Estimate estimate = Inspection();
  estimate.error = Error();
  estimate.fresh_loss = loss_;
  return estimate;
}

}  // namespace pinnion::solve
