// Rounds of growing, training and expanding a network.
#pragma once

#include <cmath>
#include <string>

#include "server/solve/leader.h"
#include "server/solve/race.h"

namespace pinnion::solve {

// Only the time limit's nearness depends on the clock.
class Refinement {
 public:
  static constexpr char kNowhere[] = "got nowhere";

  Refinement(const Job& job, train::Run& run, Runner runner);

  // Says why it stopped. Unless `patient`, it stops with kNowhere when rounds go by with no digit
  // right and little gain; it can then be called again.
  absl::StatusOr<std::string> Go(bool patient);

  Leader& leader() { return leader_; }

 private:
  const model::Model& Network() const { return runner_.trainee.models.front(); }
  int64_t Weights() const { return Network().weights.size(0); }
  bool Done();
  double FitSeconds(int anchors) const;
  void Reserve(int anchors);
  int Anchors();
  void MaybeGrow();
  absl::Status Train(int anchors);
  double Fit(int anchors, double damping);
  void Expand(int anchors);

  const Job& job_;
  train::Run& run_;
  Runner runner_;
  Leader leader_;
  double size_;                 // The weights that this round's expansion should have.
  std::vector<double> losses_;  // The leader's, before each round.
  int idle_ = 0;                // Rounds at the largest size that have gained little.
  bool stalled_ = false;
  bool out_of_time_ = false;
  int wild_fits_ = 0;  // How often the undamped fit was the worse.
  int rest_ = 0;       // Rounds until it is tried again.
  double fit_seconds_ = 0;
  double fit_weights_ = 0;
};

}  // namespace pinnion::solve
