#include "server/train/trainee.h"

#include <cmath>
#include <numeric>

#include "server/loss/scales.h"

namespace pinnion::train {

std::vector<double> Trainee::Shares() const {
  std::vector<double> shares(terms);
  for (const Window& window : windows) {
    for (int t = 0; t < window.shares.size(); ++t) {
      shares[window.piece.shown_as[t]] += window.shares[t];
    }
  }
  return shares;
}

double Trainee::Loss() const {
  const std::vector<double> shares = Shares();
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

double Trainee::GradientNorm() const {
  double norm = 0;
  for (const Window& window : windows) norm = std::hypot(norm, window.gradient_norm);
  return norm;
}

loss::Batch Sketch(const Trainee& trainee, int window, int64_t count, uint64_t seed) {
  const loss::Piece& piece = trainee.windows[window].piece;
  const loss::Sampling sampling{.counts = std::vector(piece.problem.regions.size(), count)};
  return loss::Collocation(piece, trainee.models[window], trainee.Before(window), sampling)
      .Draw(seed, {});
}

Trainee MakeTrainee(const problem::Problem& problem, const model::Model& whole, int windows,
                    bool balance) {
  Trainee trainee{.terms = static_cast<int>(problem.terms.size())};
  for (const auto& architecture : loss::Divide(problem, whole.architecture, windows)) {
    const int w = std::ssize(trainee.models);
    trainee.models.push_back({architecture, whole.weights.clone()});
    Window& window = trainee.windows.emplace_back(loss::Restrict(problem, architecture.axes));
    window.batch = Sketch(trainee, w, 128, 0);
    window.term_weights =
        loss::TermWeights(window.piece.problem, trainee.models[w], window.batch, balance);
  }
  return trainee;
}

}  // namespace pinnion::train
