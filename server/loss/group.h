// The terms of one region at their points, cut into chunks that fit in cache.
#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

#include "server/loss/chunk.h"
#include "server/loss/program.h"

namespace pinnion::loss {

// Points padded to whole vectors: the rows that a term has.
int64_t Rows(int64_t points);

// The numbers that a pass holds for each point.
int64_t NumbersPerPoint(const model::Architecture& architecture, int64_t coefficients);

class Group {
 public:
  Group(const problem::Problem& problem, int region, const model::Architecture& architecture,
        const Weights& anchors, const at::TensorOptions& options, int lanes);

  // `factors` multiplies the rows of each of the problem's terms. True if any array has moved, or
  // the rows are no longer as many.
  bool SetPoints(const problem::Points& points, std::span<const double> factors);

  // Compiles the tape and makes room for it. Only then may lanes use their chunks. True if
  // any array has moved.
  bool Prepare(Program::Output output);
  Chunk& Scratch(int lane, model::Pass::Role role = model::Pass::Role::kPlain);
  // One for each chunk, to keep the primal pass of a Hessian.
  Chunk& Kept(int64_t chunk);

  int region() const { return region_; }
  const std::vector<int>& terms() const { return terms_; }
  int64_t points() const { return points_; }
  int64_t chunks() const { return columns_.size(0); }
  int64_t chunk_size() const { return columns_.size(2); }
  at::Tensor columns(int64_t chunk) const { return columns_[chunk]; }

 private:
  Chunk& Make(std::unique_ptr<Chunk>& slot, model::Pass::Role role);
  void DropChunks();

  const model::Architecture& architecture_;
  const Weights& anchors_;
  at::TensorOptions options_;
  int lanes_;
  int region_;
  std::vector<int> terms_;
  Program program_;
  int registers_ = 0;
  int64_t points_ = 0;
  at::Tensor columns_;  // [chunks, columns + terms, chunk size]
  std::vector<std::unique_ptr<Chunk>> plain_, tangent_, kept_;
};

}  // namespace pinnion::loss
