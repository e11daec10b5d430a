#include "server/optim/line_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

// The usual constants for quasi-Newton methods, loose enough that length 1 mostly passes.
constexpr double kWolfeDecrease = 1e-4;
constexpr double kWolfeCurvature = 0.9;
constexpr int kWolfeTrials = 30;
// That of NysNewton-CG's authors.
constexpr double kArmijoDecrease = 0.1;
constexpr int kHalvings = 60;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The loss along a line, at one length.
struct Sample {
  double length;
  double loss;
  double slope;
};

at::Tensor WeightsAt(const Line& line, double length) {
  return line.origin.weights.add(line.direction, length);
}

bool IsDownhill(double slope) { return slope < 0 && std::isfinite(slope); }

// Whether a change of the loss is too small for its type to show.
bool LostInRounding(double change, const Point& point) {
  return std::abs(change) <= Epsilon(point.weights.scalar_type()) * std::abs(point.loss);
}

// The minimum of the cubic through two samples, as a share of the way from `a` to `b`, or NaN.
double CubicMinimum(const Sample& a, const Sample& b) {
  const double width = b.length - a.length;
  // In units of the decrease that `a` promises, so that no square overflows or underflows.
  const double unit = -a.slope * width;
  const double rise = (b.loss - a.loss) / unit;
  const double end_slope = b.slope * width / unit;
  const double quadratic = 3 * rise + 2 - end_slope;
  const double cubic = end_slope - 1 - 2 * rise;
  const double denominator = quadratic + std::sqrt(quadratic * quadratic + 3 * cubic);
  return denominator > 0 ? 1 / denominator : kNaN;
}

// The next length between `low` and `high`, far enough from both that the bracket shrinks.
double Interpolate(const Sample& low, const Sample& high) {
  const double share = CubicMinimum(low, high);
  return std::lerp(low.length, high.length, std::isnan(share) ? 0.25 : std::clamp(share, 0.1, 0.9));
}

// The next length beyond `last`, while the loss still falls steeply.
double Extrapolate(const Sample& before, const Sample& last) {
  const double share = CubicMinimum(before, last);
  return std::lerp(before.length, last.length, share > 1 ? std::clamp(share, 2.0, 10.0) : 10.0);
}

// With the slope along `direction`, if that is defined. It all takes one read-back.
std::pair<Point, double> Survey(Objective& objective, const at::Tensor& weights,
                                const at::Tensor& direction) {
  auto [loss, gradient] = objective.Gradient(weights);
  const at::Tensor wide = gradient.to(at::kDouble);
  std::vector<at::Tensor> scalars = {loss, Inner(wide, wide)};
  if (direction.defined()) scalars.push_back(Inner(wide, direction));
  const std::vector<double> read = ReadBack(scalars);
  const double norm = std::sqrt(read[1]);
  return {{weights, std::isfinite(norm) ? read[0] : kNaN, std::move(gradient), norm}, read.back()};
}

}  // namespace

Point Evaluate(Objective& objective, const at::Tensor& weights) {
  return Survey(objective, weights, {}).first;
}

double FirstLength(const Point& point) {
  // A parabola that is nowhere negative has its minimum within 2 loss / |gradient|. That is far
  // away on a plateau, so the weights move by 1 at most.
  const double reach = 2 * point.loss / point.gradient_norm;
  return (reach > 0 ? std::min(reach, 1.0) : 1.0) / point.gradient_norm;
}

std::optional<Trial> StrongWolfe(const Line& line) {
  const Sample start{0, line.origin.loss, Dot(line.origin.gradient, line.direction)};
  if (!IsDownhill(start.slope)) return std::nullopt;

  // `low` is the best sample so far. Once there is a `high`, an acceptable length lies between.
  Sample low = start;
  std::optional<Sample> high;
  std::optional<Trial> best;
  double length = 1;
  for (int trial = 0; trial < kWolfeTrials && !line.interrupted(); ++trial) {
    auto [point, slope] = Survey(line.objective, WeightsAt(line, length), line.direction);
    const Sample sample{length, point.loss, slope};
    const Sample before = low;
    if (std::isfinite(sample.loss) && sample.loss < low.loss &&
        sample.loss <= start.loss + kWolfeDecrease * length * start.slope) {
      best = Trial{length, std::move(point)};
      if (std::abs(sample.slope) <= -kWolfeCurvature * start.slope) break;
      if (sample.slope * (length - low.length) > 0) high = low;
      low = sample;
    } else if (!high && sample.slope < kWolfeCurvature * start.slope &&
               LostInRounding(length * start.slope / 8, line.origin)) {
      // The slope says that the step is too short, and the loss is too coarse to disagree.
      length *= 10;
      continue;
    } else {
      high = sample;
    }
    if (high && LostInRounding((high->length - low.length) * start.slope, line.origin)) break;
    length = high ? Interpolate(low, *high) : Extrapolate(before, low);
  }
  return best;
}

std::optional<Trial> Armijo(const Line& line, double length) {
  const double slope = Dot(line.origin.gradient, line.direction);
  if (!IsDownhill(slope)) return std::nullopt;
  const auto low_enough = [&](double loss) {
    return std::isfinite(loss) && loss < line.origin.loss &&
           loss <= line.origin.loss + kArmijoDecrease * length * slope;
  };
  for (int trial = 0; trial < kHalvings && !line.interrupted(); ++trial, length /= 2) {
    const at::Tensor weights = WeightsAt(line, length);
    // The first trial usually passes. The later ones earn their gradient by their value.
    if (trial == 0 || low_enough(line.objective.Value(weights))) {
      Point point = Evaluate(line.objective, weights);
      if (low_enough(point.loss)) return Trial{length, std::move(point)};
    }
    if (LostInRounding(length * slope, line.origin)) break;
  }
  return std::nullopt;
}

std::optional<Trial> FixedStep(const Line& line, double length) {
  if (!IsDownhill(Dot(line.origin.gradient, line.direction))) return std::nullopt;
  for (int trial = 0; trial < kHalvings && !line.interrupted(); ++trial, length /= 2) {
    Point point = Evaluate(line.objective, WeightsAt(line, length));
    if (std::isfinite(point.loss)) return Trial{length, std::move(point)};
  }
  return std::nullopt;
}

}  // namespace pinnion::optim
