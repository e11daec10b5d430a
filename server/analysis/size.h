// The size of an error, relative to the fields that it is an error of.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "server/model/model.h"

namespace pinnion::analysis {

// What each field's error is measured against: its variation about its mean, so that an offset does
// not flatter it; its size, if it is constant; its gain, if it is zero. Both are [fields, points].
std::vector<double> FieldSizes(const at::Tensor& errors, const at::Tensor& fields,
                               const std::vector<double>& gains);

// The worst field's L2 error over its size.
double RelativeSize(const at::Tensor& errors, const std::vector<double>& sizes);

// The relative size of the difference between two models.
double Distance(const problem::Problem& problem, const model::Windows& a, const model::Windows& b);

// [columns, count]: a copy.
at::Tensor AsTensor(const problem::Points& points);

}  // namespace pinnion::analysis
