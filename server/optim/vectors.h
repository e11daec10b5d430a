// Small tools for vectors of either precision, on any device.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "server/optim/objective.h"

namespace pinnion::optim {

// These sum in float64, where the squares of float32 numbers cannot underflow.
double Dot(const at::Tensor& a, const at::Tensor& b);
double Norm(const at::Tensor& tensor);
// Dot as a scalar on the vectors' device, which the host does not wait for.
at::Tensor Inner(const at::Tensor& a, const at::Tensor& b);

// The distance from 1 to the next number of this type.
double Epsilon(at::ScalarType type);

// All the elements, in one read-back.
std::vector<double> ToHost(const at::Tensor& tensor);
// Float64 scalars, in one read-back.
std::vector<double> ReadBack(const std::vector<at::Tensor>& scalars);
at::Tensor FromHost(const std::vector<double>& values, const at::TensorOptions& options);

// An operator on vectors of `type`, made to take and give float64.
LinearOperator InFloat64(LinearOperator matrix, at::ScalarType type);

}  // namespace pinnion::optim
