// The buffers that take one chunk of a region's points through the networks and the tapes.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "server/loss/program.h"
#include "server/model/pass.h"

namespace pinnion::loss {

using Weights = std::vector<std::vector<model::Layer>>;

class Chunk {
 public:
  using Visitor = std::function<void(int network, int layer, const at::Tensor& adjoint,
                                     const at::Tensor& input)>;

  // The tapes that it will run must have been compiled, and need at most `registers`.
  // `anchors` is empty but for an expansion, and must outlive this.
  Chunk(Program& program, const model::Architecture& architecture, const Weights& anchors,
        int64_t points, int registers, model::Pass::Role role, const at::TensorOptions& options);

  // `columns` holds the points and the rows' factors.
  void Load(const at::Tensor& columns);
  void Forward(const Weights& weights);
  void Run(Program::Output output);
  // [terms, points], after any tape but the features'.
  const at::Tensor& residuals() const { return residuals_; }
  // From the last tape's adjoint number `which`.
  void Backward(const Weights& weights, int which, const Visitor& visit);

  // The tangent of the gradient that `primal` has computed, along `direction`.
  void Tangent(const Weights& weights, const Weights& direction, Chunk& primal,
               const Visitor& visit);

 private:
  // The registers from `first` that line up with each network's output.
  std::vector<at::Tensor> ByNetwork(int first) const;

  // Adds the derivative of `primal`'s networks at their anchors along `direction`.
  void AddExpansion(const Weights& direction, const Chunk& primal, std::span<const at::Tensor> out);
  void Pull(std::span<const at::Tensor> seeds, const Weights& weights, const Visitor& visit);

  Program& program_;
  const Weights& anchors_;
  int networks_;
  std::vector<model::Pass> passes_;    // As the weights are indexed.
  std::vector<model::Pass> tangents_;  // An expansion's, by network.
  at::Tensor registers_, columns_, residuals_;
  std::vector<at::Tensor> features_, values_;
};

}  // namespace pinnion::loss
