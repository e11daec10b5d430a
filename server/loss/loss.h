// A problem's loss as a function of a model's weights, with its derivatives.
#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

#include "server/model/model.h"
#include "server/optim/objective.h"
#include "server/problem/problem.h"

namespace pinnion::loss {

// The points of each of a problem's regions.
using Batch = std::vector<problem::Points>;

// Σ weight * mean(residual²) over the terms. The same thread count gives the same numbers.
class Loss : public optim::LeastSquares {
 public:
  // It keeps the model's architecture, anchors, device and precision, and nothing of the problem.
  Loss(const problem::Problem& problem, const model::Model& model);
  Loss(const Loss&) = delete;
  ~Loss() override;

  void SetPoints(const Batch& batch, std::span<const double> term_weights);

  double Value(const at::Tensor& weights) override;
  optim::Evaluation Gradient(const at::Tensor& weights) override;
  optim::LinearOperator Hessian(const at::Tensor& weights) override;
  at::Tensor Residuals(const at::Tensor& weights) override;
  optim::Linearization Linearize(const at::Tensor& weights) override;
  optim::Linearization LinearizeLeanly(const at::Tensor& weights) override;

  // Writes Jᵀ to `out`, [weights, rows], whose rows may be a part of a larger matrix.
  void Jacobian(const at::Tensor& weights, const at::Tensor& out);

  // For each term, float64 on the CPU, with a number for each point:
  // the weighted residual, whose squares sum to the term's share of the loss;
  std::vector<at::Tensor> TermResiduals(const at::Tensor& weights);
  // the squared norm of its row of the Jacobian, which is not formed.
  std::vector<at::Tensor> RowNorms(const at::Tensor& weights);

  std::vector<double> Shares(const at::Tensor& weights);
  // A term's part of a vector over the rows, without the padding.
  at::Tensor TermRows(const at::Tensor& rows, int term) const;

  int64_t rows() const;
  int64_t evaluations() const;

 private:
  class Passes;

  std::vector<at::Tensor> ByTerm(const at::Tensor& rows) const;

  std::unique_ptr<Passes> passes_;
};

}  // namespace pinnion::loss
