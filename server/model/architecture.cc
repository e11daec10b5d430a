#include "server/model/architecture.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace pinnion::model {

using problem::Dependence;

bool Network::constant() const {
  return std::ranges::count(on, Dependence::kNone) == std::ssize(on);
}

int Network::Functions(int variable) const {
  if (on[variable] == Dependence::kNone) return 1;
  return (on[variable] == Dependence::kPeriodic ? 2 * degree : degree) + 1;
}

std::vector<std::array<int64_t, 2>> Network::Layers() const {
  constexpr int64_t kSaturated = int64_t{1} << 40;
  int64_t inputs = 1;
  for (int d = 0; d < on.size(); ++d) {
    if (polynomial()) {
      inputs = std::min(inputs * Functions(d), kSaturated);
    } else if (on[d] != Dependence::kNone) {
      inputs += on[d] == Dependence::kPeriodic ? 2 : 1;
    }
  }
  for (const Corner& corner : corners) inputs += corner.features();
  std::vector<std::array<int64_t, 2>> layers;
  for (const int width : widths) {
    layers.push_back({width, inputs});
    inputs = width + 1;
  }
  layers.push_back({std::ssize(fields), inputs});
  return layers;
}

std::vector<std::array<int64_t, 2>> Architecture::Layers() const {
  std::vector<std::array<int64_t, 2>> layers;
  for (int k = 0; k < copies(); ++k) {
    for (const Network& network : networks) {
      std::ranges::copy(network.Layers(), std::back_inserter(layers));
    }
  }
  return layers;
}

int64_t Architecture::Size() const {
  int64_t size = 0;
  for (const auto& [rows, columns] : Layers()) size += rows * columns;
  return size;
}

Architecture Design(const problem::Problem& problem, const Network& pattern, bool scaled) {
  Architecture result;
  for (const problem::Variable& variable : problem.variables) {
    result.axes.push_back({variable.lower, variable.upper, scaled});
  }
  for (int f = 0; f < problem.fields.size(); ++f) {
    auto network = std::ranges::find(result.networks, problem.fields[f].on, &Network::on);
    if (network == result.networks.end()) {
      network = result.networks.insert(network, {.on = problem.fields[f].on});
    }
    network->fields.push_back(f);
  }
  result.shift.assign(problem.fields.size(), 0);
  result.gain.assign(problem.fields.size(), 1);
  return Reshape(result, pattern);
}

Architecture Reshape(Architecture architecture, const Network& pattern) {
  architecture.anchors = 0;
  for (Network& network : architecture.networks) {
    Network shaped = network.constant() ? Network{.features = Features::kMonomial} : pattern;
    shaped.on = network.on;
    shaped.fields = network.fields;
    network = shaped;
  }
  return architecture;
}

bool AddCorner(const Corner& corner, Architecture& architecture) {
  bool added = false;
  for (Network& network : architecture.networks) {
    const auto [a, b] = corner.variables;
    if (network.polynomial() || network.corners.size() == kMaxCorners ||
        network.on[a] != (corner.period > 0 ? Dependence::kPeriodic : Dependence::kPlain) ||
        network.on[b] != Dependence::kPlain || std::ranges::count(network.corners, corner) > 0) {
      continue;
    }
    network.corners.push_back(corner);
    added = true;
  }
  return added;
}

std::string Describe(const Network& network) {
  if (network.polynomial()) {
    return absl::StrCat(network.features == Features::kChebyshev ? "Chebyshev " : "",
                        "polynomial of degree ", network.degree);
  }
  const auto name = [](kernels::Activation f) {
    return f == kernels::Activation::kSin ? "sin" : "tanh";
  };
  const auto& functions = network.activations;
  return absl::StrCat(network.widths.size(), " x ", network.widths.front(), " ",
                      functions.front() == functions.back() ? "" : "sin-", name(functions.back()));
}

}  // namespace pinnion::model
