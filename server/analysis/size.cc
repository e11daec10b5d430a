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

std::vector<double> FieldSizes(const at::Tensor& errors, const at::Tensor& fields,
                               const std::vector<double>& gains) {
  std::vector<double> sizes;
  for (int f = 0; f < gains.size(); ++f) {
    const double noise = 10 * Rms(errors[f]);
    const double size = Rms(fields[f]);
    const double variation = Rms(fields[f].sub(fields[f].mean()));
    // A gain is only a guess, so it takes a wide margin to call a field zero by it.
    const bool zero = size <= std::clamp(noise, 1e-15 * gains[f], 1e-7 * gains[f]);
    const bool constant = variation <= std::clamp(noise, 1e-14 * size, 1e-6 * size);
    sizes.push_back(zero ? gains[f] : constant ? size : variation);
  }
  return sizes;
}

double RelativeSize(const at::Tensor& errors, const std::vector<double>& sizes) {
  double worst = 0;
  for (int f = 0; f < sizes.size(); ++f) {
    const double size = Rms(errors[f]) / sizes[f];
    if (std::isnan(size)) return size;
    worst = std::max(worst, size);
  }
  return worst;
}

double Distance(const problem::Problem& problem, const model::Windows& a, const model::Windows& b) {
  const problem::Points points =
      problem::Sample(problem::Interior(problem), problem::Method::kSobol, 8192, 1);
  const auto formulas = loss::FieldFormulas(problem);
  const at::Tensor first = AsTensor(loss::Evaluate(a, formulas, points));
  const at::Tensor second = AsTensor(loss::Evaluate(b, formulas, points));
  const at::Tensor gap = first.sub(second);
  return RelativeSize(gap, FieldSizes(gap, first, a.front().architecture.gain));
}

at::Tensor AsTensor(const problem::Points& points) {
  at::Tensor tensor = at::empty({points.columns, points.count}, at::kDouble);
  std::ranges::copy(points.values, tensor.data_ptr<double>());
  return tensor;
}

}  // namespace pinnion::analysis
