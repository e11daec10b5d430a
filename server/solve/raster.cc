#include "server/solve/raster.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pinnion::solve {
namespace {

using problem::Problem;

// A screen shows no more.
constexpr double kLinePoints = 2000;
constexpr double kSidePoints = 201;
// Each window holds a few periods, and a reader may zoom in on it.
constexpr double kWindowPoints = 100;
constexpr double kMostLinePoints = 20'000;
// Each further one would leave too few points for the picture itself.
constexpr int kMaxSliders = 3;

// So that the middle is among them.
int Odd(double count, double least, double most) {
  return static_cast<int>(std::clamp(count, least, most)) | 1;
}

std::vector<double> Divide(std::span<const double> breaks, int parts) {
  std::vector<double> values;
  for (size_t b = 0; b + 1 < breaks.size(); ++b) {
    for (int i = 0; i < parts; ++i) {
      values.push_back(std::lerp(breaks[b], breaks[b + 1], static_cast<double>(i) / parts));
    }
  }
  values.push_back(breaks.back());
  return values;
}

std::vector<double> Even(const problem::Variable& variable, int count) {
  return Divide(std::array{variable.lower, variable.upper}, count - 1);
}

}  // namespace

RasterAxes ChooseSlice(const Problem& problem, std::span<const double> breaks, double points) {
  RasterAxes axes;
  for (int d = 0; d < problem.variables.size(); ++d) {
    const problem::Variable& variable = problem.variables[d];
    const double middle = std::midpoint(variable.lower, variable.upper);
    axes.push_back({d, {problem.time == d ? variable.upper : middle}});
  }
  std::ranges::stable_sort(axes, {}, [&](const RasterAxis& axis) {
    return problem.variables[axis.variable].parameter ? 2 : int{problem.time == axis.variable};
  });
  if (axes.size() == 1) {
    const double windows = std::ssize(breaks) - 1;
    const double wanted = std::clamp(windows * kWindowPoints, kLinePoints, kMostLinePoints);
    axes[0].values = Divide(breaks, std::ceil(std::min(wanted, points) / windows));
    return axes;
  }
  for (RasterAxis& side : std::span(axes).first(2)) {
    side.values = Even(problem.variables[side.variable], Odd(std::sqrt(points), 5, kSidePoints));
  }
  return axes;
}

RasterAxes ChooseAxes(const Problem& problem, std::span<const double> breaks, double points) {
  const int sliders = std::min<int>(std::ssize(problem.variables) - 2, kMaxSliders);
  if (sliders <= 0) return ChooseSlice(problem, breaks, points);
  // A solid is cut in any direction. Otherwise a slider's steps may be coarser than the picture.
  const bool solid = sliders == 1 && !problem.time && !problem.variables.back().parameter;
  const int stops = Odd(std::pow(points, 1.0 / (sliders + 2)) * (solid ? 1 : 0.42), 3, kSidePoints);
  RasterAxes axes = ChooseSlice(problem, breaks, points / std::pow(stops, sliders));
  for (RasterAxis& slider : std::span(axes).last(sliders)) {
    slider.values = Even(problem.variables[slider.variable], stops);
  }
  return axes;
}

problem::Points Nodes(const RasterAxes& axes) {
  int64_t count = 1;
  for (const RasterAxis& axis : axes) count *= std::ssize(axis.values);
  problem::Points points(count, static_cast<int>(axes.size()));
  int64_t stride = 1;
  for (const auto& [variable, values] : axes) {
    for (int64_t i = 0; i < count; ++i)
      points.column(variable)[i] = values[i / stride % values.size()];
    stride *= std::ssize(values);
  }
  return points;
}

}  // namespace pinnion::solve
