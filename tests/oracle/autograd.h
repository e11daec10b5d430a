// The same residuals as the engine's, by LibTorch's nested autograd, as one would write them in
// PyTorch. It shares no numerical code with the engine.
#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <string>
#include <vector>

#include "server/loss/loss.h"

namespace pinnion::oracle {

// Each term's residuals times sqrt(weight / points), differentiable in `weights`.
std::vector<at::Tensor> Residuals(const problem::Problem& problem, const model::Model& model,
                                  const at::Tensor& weights, const loss::Batch& batch,
                                  std::span<const double> term_weights);

at::Tensor SumOfSquares(const std::vector<at::Tensor>& residuals);

// The gradient of the sum of `y`, or zeros. With `again`, it can itself be differentiated.
at::Tensor Grad(const at::Tensor& y, const at::Tensor& x, bool again, bool retain = true);

// The problem of a job file's text. It throws the error's message.
problem::Problem Parse(const std::string& job);

}  // namespace pinnion::oracle
