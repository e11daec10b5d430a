// Chooses the points at which a piece's terms are evaluated.
#pragma once

#include <memory>
#include <vector>

#include "server/loss/loss.h"
#include "server/loss/piece.h"
#include "server/loss/probe.h"
#include "server/problem/sample.h"

namespace pinnion::loss {

struct Sampling {
  problem::Method method = problem::Method::kSobol;
  // By region: the points in each of its patches, or the most rows to take from its table.
  std::vector<int64_t> counts;
  // If above 1, points are chosen from this many times as many, and lean toward large residuals:
  // those of `guide`, or else of the model itself.
  int pool = 1;
  const model::Model* guide = nullptr;
};

// How many points a draw has in a region.
int64_t CountPoints(const problem::Region& region, int64_t count);

// A seed for a purpose, unrelated to those for others.
uint64_t Mix(uint64_t seed, uint64_t purpose);

class Collocation {
 public:
  // `previous` is the window before, if the piece has one. All must outlive this.
  Collocation(const Piece& piece, const model::Model& model, const model::Model* previous,
              Sampling sampling);

  // The same seed and weights give the same points.
  Batch Draw(uint64_t seed, std::span<const double> term_weights);

 private:
  problem::Points Even(int region, int64_t count, uint64_t seed) const;
  void Adapt(uint64_t seed, std::span<const double> term_weights, Batch& batch);

  const Piece& piece_;
  const model::Model& guide_;
  const model::Model* previous_;
  Sampling sampling_;
  std::unique_ptr<Loss> pool_;
  std::unique_ptr<Probe> handover_;
};

// Minibatches that together are the whole batch, with at most `size` points in each region.
class Minibatches {
 public:
  Minibatches(const problem::Problem& problem, const Batch& whole, int64_t size, uint64_t seed);

  int64_t count() const { return count_; }
  Batch operator[](int64_t index) const;

 private:
  const Batch& whole_;
  int64_t size_;
  int64_t count_ = 1;
  std::vector<std::vector<int64_t>> orders_;
};

}  // namespace pinnion::loss
