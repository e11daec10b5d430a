// Rounds of growing, training and expanding a network.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>

#include "server/solve/leader.h"
#include "server/solve/place.h"
#include "server/solve/race.h"

namespace pinnion::solve {

// Only the time limit's nearness depends on the clock.
class Refinement {
 public:
  // Called after each round that has not ended the job. It ends the rounds by giving a reason.
  using Review = std::function<std::string()>;

  // `smoothing` is as the error estimate takes it.
  Refinement(const Job& job, train::Run& run, Runner runner, std::optional<double> smoothing = {});
  // Goes on from what Persist saved.
  Refinement(const Job& job, train::Run& run, const Place& place);

  // Says why it stopped. It can be called again.
  absl::StatusOr<std::string> Go(const Review& review);
  void Persist(const Place& place);

  Leader& leader() { return leader_; }
  const Runner& runner() const { return runner_; }
  bool noisy() const { return smoothing_.has_value(); }
  int rounds() const { return std::ssize(losses_); }
  // How many times lower the leader's loss is than so many rounds ago.
  double Gain(int rounds) const { return losses_.rbegin()[rounds - 1] / leader_.loss(); }

 private:
  const model::Model& Network() const { return runner_.trainee.models.front(); }
  int64_t Weights() const { return Network().weights.size(0); }
  std::string Done();
  double FitSeconds(int anchors) const;
  double RoundSeconds(int anchors) const;
  void Reserve(int anchors);
  int Anchors();
  void MaybeGrow();
  absl::Status Train(int anchors);
  double Fit(int anchors, bool damped);
  void Expand(int anchors);

  const Job& job_;
  train::Run& run_;
  Runner runner_;
  std::optional<double> smoothing_;
  Leader leader_;
  int64_t most_weights_;
  double size_;                 // The weights that this round's expansion should have.
  std::vector<double> losses_;  // The leader's, before each round.
  int idle_ = 0;                // Large rounds in a row that have gained little.
  bool stalled_ = false;
  bool out_of_time_ = false;
  bool undamped_leads_ = false;
  int wild_fits_ = 0;       // How often the undamped fit was far the worse.
  int rest_ = 0;            // Rounds until it is tried again.
  double fit_seconds_ = 0;  // Of the last fit, had it been damped.
  double fit_weights_ = 0;
};

}  // namespace pinnion::solve
