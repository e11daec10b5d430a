#include "server/loss/collocation.h"

#include <ATen/TensorOperators.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "server/loss/counts.h"

namespace pinnion::loss {
namespace {

using problem::Points;

std::vector<int64_t> Indices(int64_t count) {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// `count` of the pool's points, with a density ∝ 1 + |r| / mean |r|. Every prefix of a patch's
// points is even, so taking a longer one where the residual is large keeps them even locally.
Points Thin(const Points& pool, int64_t per_patch, const at::Tensor& squares, int64_t count) {
  const at::Tensor size = squares.sqrt();
  // A point where the residual is not finite must be kept, to be reported.
  const at::Tensor density = (size / size.nanmean()).nan_to_num(1e9, 1e9) + 1;
  const double* densities = density.data_ptr<double>();
  std::vector<std::pair<double, int64_t>> keys(pool.count);
  for (int64_t i = 0; i < pool.count; ++i) keys[i] = {(i % per_patch + 0.5) / densities[i], i};
  std::ranges::nth_element(keys, keys.begin() + count);
  std::vector<int64_t> rows(count);
  for (int64_t i = 0; i < count; ++i) rows[i] = keys[i].second;
  return Select(pool, rows);
}

// Moves every `every`-th point by `approach(points, row, factor)`, with a factor that is even in
// its logarithm down to `depth`, if it then stays in the region. `every` must be odd, since Sobol
// points a power of two apart share a strip, which would be left empty.
template <class Approach>
void Grade(const problem::Problem& problem, const problem::Region& region, int every, double depth,
           std::mt19937_64& random, Approach approach, Points& points) {
  const auto has_own_normals = [&](const problem::Patch& patch) {
    return patch.shape && region.columns > problem.variables.size();
  };
  if (region.table || std::ranges::any_of(region.patches, has_own_normals)) return;
  std::vector<int64_t> rows(points.count / every);
  for (int64_t k = 0; k < rows.size(); ++k) rows[k] = every * (k + 1) - 1;
  Points moved = Select(points, rows);
  for (int64_t k = 0; k < moved.count; ++k) {
    approach(moved, k, std::pow(depth, std::generate_canonical<double, 53>(random)));
  }
  const std::vector<bool> inside = Contains(problem, region, moved, 1e-12);
  for (int64_t k = 0; k < moved.count; ++k) {
    for (int c = 0; inside[k] && c < moved.columns; ++c)
      points.column(c)[rows[k]] = moved.column(c)[k];
  }
}

void GradeToCorners(const problem::Problem& problem, const problem::Region& region,
                    const std::vector<model::Corner>& corners, uint64_t seed, Points& points) {
  if (corners.empty()) return;
  std::mt19937_64 random(seed);
  const auto approach = [&](Points& moved, int64_t k, double factor) {
    const model::Corner& corner = corners[random() % corners.size()];
    // Its square must not round away. A vertex goes deeper, since users ask for the value there.
    if (corner.diffusive) factor = std::sqrt(factor);
    // Diffusion may reach far less than the domain's width.
    const problem::Variable& across = problem.variables[corner.variables[0]];
    const double reach = std::min(4 * corner.unit[0] / (across.upper - across.lower), 1.0);
    const double narrower = corner.diffusive && random() % 4 > 0 ? reach : 1;
    for (const int i : {0, 1}) {
      double& x = moved.column(corner.variables[i])[k];
      double at = corner.at[i];
      // One that is level with the corner stays on its face.
      if (std::abs(x - at) < 1e-11 * corner.unit[i]) continue;
      if (i == 0 && corner.period > 0) at += corner.period * std::round((x - at) / corner.period);
      x = std::lerp(at, x, factor * (i == 0 ? narrower : corner.diffusive ? factor : 1));
    }
  };
  Grade(problem, region, 3, 1e-8, random, approach, points);
}

// A condition at one point, such as a pressure's level, could otherwise be met by a bump that no
// equation sees, and leave the whole field off by its height.
void GradeToPointConditions(const problem::Problem& problem, const problem::Region& region,
                            uint64_t seed, Points& points) {
  std::vector<std::vector<double>> places;
  for (const problem::Region& other : problem.regions) {
    for (const problem::Patch& patch : other.patches) {
      if (patch.lower.size() > 1 && Dimension(patch) == 0) places.push_back(patch.lower);
    }
  }
  if (places.empty() || points.count == region.patches.size()) return;
  std::mt19937_64 random(seed + 1);
  const auto approach = [&](Points& moved, int64_t k, double factor) {
    const std::vector<double>& place = places[random() % places.size()];
    for (int d = 0; d < place.size(); ++d)
      moved.column(d)[k] = std::lerp(place[d], moved.column(d)[k], factor);
  };
  Grade(problem, region, 17, 1e-3, random, approach, points);
}

bool HasChoice(const problem::Region& region) {
  return !region.table && std::ranges::all_of(region.patches, problem::Dimension);
}

}  // namespace

uint64_t Mix(uint64_t seed, uint64_t purpose) {
  std::seed_seq sequence{seed, seed >> 32, purpose, purpose >> 32};
  std::array<uint32_t, 2> words;
  sequence.generate(words.begin(), words.end());
  return uint64_t{words[0]} << 32 | words[1];
}

int64_t CountPoints(const problem::Region& region, int64_t count) {
  if (region.table) return std::min(count, region.table->count);
  int64_t total = 0;
  for (const problem::Patch& patch : region.patches) total += Dimension(patch) == 0 ? 1 : count;
  return total;
}

Collocation::Collocation(const Piece& piece, const model::Model& model,
                         const model::Model* previous, Sampling sampling)
    : piece_(piece),
      guide_(sampling.guide ? *sampling.guide : model),
      previous_(previous),
      sampling_(std::move(sampling)) {
  if (sampling_.pool > 1) pool_ = std::make_unique<Loss>(piece.problem, guide_);
  if (!piece.handover.empty()) handover_ = std::make_unique<Probe>(piece.handover, *previous);
}

Points Collocation::Even(int index, int64_t count, uint64_t seed) const {
  problem::Region region = piece_.problem.regions[index];
  seed = Mix(seed, index);
  if (region.table && count < region.table->count) {
    std::mt19937_64 random(seed);
    std::vector<int64_t> rows(count);
    // One from each stretch of the file, which is often sorted.
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = i * region.table->count / count;
      rows[i] = first + random() % ((i + 1) * region.table->count / count - first);
    }
    return Select(*region.table, rows);
  }
  if (!handover_ || index + 1 < piece_.problem.regions.size()) {
    Points points = problem::Sample(region, sampling_.method, count, seed);
    GradeToCorners(piece_.problem, region, guide_.architecture.networks.front().corners, seed,
                   points);
    if (sampling_.method == problem::Method::kSobol && IsInterior(piece_.problem, index)) {
      GradeToPointConditions(piece_.problem, region, seed, points);
    }
    return points;
  }
  region.columns = std::ssize(piece_.problem.variables);
  Points points = problem::Sample(region, sampling_.method, count, seed);
  handover_->At(points);
  for (const at::Tensor& column : handover_->TermResiduals(previous_->weights)) {
    Append(column, points);
  }
  return points;
}

void Collocation::Adapt(uint64_t seed, std::span<const double> term_weights, Batch& batch) {
  const auto& terms = piece_.problem.terms;
  Batch pools(batch.size());
  for (const problem::Term& term : terms) {
    const int r = term.region;
    if (!HasChoice(piece_.problem.regions[r]) || pools[r].count > 0) continue;
    pools[r] = Even(r, sampling_.pool * sampling_.counts[r], seed);
  }
  pool_->SetPoints(pools, term_weights);
  const std::vector<at::Tensor> residuals = pool_->TermResiduals(guide_.weights);
  for (int r = 0; r < pools.size(); ++r) {
    if (pools[r].count == 0) continue;
    at::Tensor squares;
    for (int t = 0; t < terms.size(); ++t) {
      if (terms[t].region != r) continue;
      squares = squares.defined() ? squares + residuals[t].square() : residuals[t].square();
    }
    batch[r] = Thin(pools[r], sampling_.pool * sampling_.counts[r], squares,
                    pools[r].count / sampling_.pool);
  }
}

Batch Collocation::Draw(uint64_t seed, std::span<const double> term_weights) {
  Batch batch(piece_.problem.regions.size());
  if (pool_) Adapt(seed, term_weights, batch);
  for (const problem::Term& term : piece_.problem.terms) {
    const int r = term.region;
    if (batch[r].count == 0) batch[r] = Even(r, sampling_.counts[r], seed);
  }
  return batch;
}

Minibatches::Minibatches(const problem::Problem& problem, const Batch& whole, int64_t size,
                         uint64_t seed)
    : whole_(whole), size_(size) {
  std::mt19937_64 random(seed);
  for (int r = 0; r < whole.size(); ++r) {
    count_ = std::max(count_, (whole[r].count + size - 1) / size);
    // A minibatch takes every k-th row. That spans a sorted file, but not a Sobol sequence.
    auto& order = orders_.emplace_back(Indices(whole[r].count));
    if (!problem.regions[r].table) std::ranges::shuffle(order, random);
  }
}

Batch Minibatches::operator[](int64_t index) const {
  Batch batch;
  for (int r = 0; r < whole_.size(); ++r) {
    const int64_t stride = std::max<int64_t>((whole_[r].count + size_ - 1) / size_, 1);
    std::vector<int64_t> rows;
    for (int64_t i = index % stride; i < whole_[r].count; i += stride)
      rows.push_back(orders_[r][i]);
    batch.push_back(Select(whole_[r], rows));
  }
  return batch;
}

}  // namespace pinnion::loss
