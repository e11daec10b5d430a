// The size of an error, relative to the fields that it is an error of.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "server/model/model.h"

namespace pinnion::analysis {

// The worst field's L2 error over its variation about its mean, so that an offset does not flatter
// it; over its size, if it is constant. Both tensors are [fields, points].
double RelativeSize(const at::Tensor& errors, const at::Tensor& fields,
                    const std::vector<double>& gains);

// The relative size of the difference between two models.
double Distance(const problem::Problem& problem, const model::Windows& a, const model::Windows& b);

// [columns, count]: a copy.
at::Tensor AsTensor(const problem::Points& points);

}  // namespace pinnion::analysis
