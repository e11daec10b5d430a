#include "server/analysis/size.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>

#include "server/loss/probe.h"
#include "server/problem/sample.h"

namespace pinnion::analysis {
namespace {

double Rms(const at::Tensor& v) { return v.square().mean().sqrt().item<double>(); }

}  // namespace

double RelativeSize(const at::Tensor& errors, const at::Tensor& fields,
                    const std::vector<double>& gains) {
  double worst = 0;
  for (int f = 0; f < gains.size(); ++f) {
    const double error = Rms(errors[f]);
    const double variation = Rms(fields[f].sub(fields[f].mean()));
    // A constant field varies only by its error, and by far less than the problem's scale.
    const bool constant = variation <= 10 * error && variation <= 1e-3 * gains[f];
    const double size = error / (constant ? std::max(Rms(fields[f]), gains[f]) : variation);
    if (!(size <= worst)) worst = size;
  }
  return worst;
}

double Distance(const problem::Problem& problem, const model::Windows& a, const model::Windows& b) {
  const problem::Points points =
      problem::Sample(problem::Interior(problem), problem::Method::kSobol, 8192, 1);
  const auto formulas = loss::FieldFormulas(problem);
  const at::Tensor first = AsTensor(loss::Evaluate(a, formulas, points));
  const at::Tensor second = AsTensor(loss::Evaluate(b, formulas, points));
  return RelativeSize(first.sub(second), first, a.front().architecture.gain);
}

at::Tensor AsTensor(const problem::Points& points) {
  at::Tensor tensor = at::empty({points.columns, points.count}, at::kDouble);
  std::ranges::copy(points.values, tensor.data_ptr<double>());
  return tensor;
}

}  // namespace pinnion::analysis
