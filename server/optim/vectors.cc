#include "server/optim/vectors.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <limits>
#include <utility>

namespace pinnion::optim {

at::Tensor Inner(const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor wide = a.to(at::kDouble);
  return wide.dot(a.is_same(b) ? wide : b.to(at::kDouble));
}

double Dot(const at::Tensor& a, const at::Tensor& b) { return Inner(a, b).item<double>(); }

double Norm(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.to(at::kDouble).flatten();
  return std::sqrt(Dot(flat, flat));
}

double Epsilon(at::ScalarType type) {
  return type == at::kFloat ? std::numeric_limits<float>::epsilon()
                            : std::numeric_limits<double>::epsilon();
}

std::vector<double> ToHost(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU, at::kDouble).contiguous();
  const double* first = host.const_data_ptr<double>();
  return {first, first + host.numel()};
}

std::vector<double> ReadBack(const std::vector<at::Tensor>& scalars) {
  return ToHost(at::stack(scalars));
}

at::Tensor FromHost(const std::vector<double>& values, const at::TensorOptions& options) {
  return at::tensor(values, at::kDouble).to(options, /*non_blocking=*/true);
}

LinearOperator InFloat64(LinearOperator matrix, at::ScalarType type) {
  return [matrix = std::move(matrix), type](const at::Tensor& v) {
    return matrix(v.to(type)).to(at::kDouble);
  };
}

}  // namespace pinnion::optim
