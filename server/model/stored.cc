#include "server/model/stored.h"

#include <ATen/ops/cat.h>

#include "absl/strings/str_cat.h"
#include "server/model/json.h"

namespace pinnion::kernels {
NLOHMANN_JSON_SERIALIZE_ENUM(Activation, {{Activation::kTanh, "tanh"}, {Activation::kSin, "sin"}})
}
namespace pinnion::problem {
NLOHMANN_JSON_SERIALIZE_ENUM(Dependence, {{Dependence::kNone, "none"},
                                          {Dependence::kPlain, "plain"},
                                          {Dependence::kPeriodic, "periodic"}})
}

namespace pinnion::model {

NLOHMANN_JSON_SERIALIZE_ENUM(Features, {{Features::kCoordinates, "coordinates"},
                                        {Features::kChebyshev, "chebyshev"},
                                        {Features::kMonomial, "monomial"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, lower, upper, scaled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Corner, variables, at, unit, diffusive, period)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Network, on, fields, features, degree, widths, activations,
                                   corners)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, axes, networks, shift, gain, anchors)

namespace {

using nlohmann::json;

void Require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

void CheckCounts(const json& architecture) {
  RequireWhole(architecture.at("anchors"));
  for (const json& network : architecture.at("networks")) {
    for (const char* key : {"fields", "degree", "widths"}) RequireWhole(network.at(key));
    for (const json& corner : network.at("corners")) RequireWhole(corner.at("variables"));
  }
}

void Check(const Architecture& stored, const problem::Problem& problem) {
  const Architecture expected = Design(problem, {}, true);
  Require(stored.axes.size() == expected.axes.size() &&
              stored.shift.size() == expected.shift.size() &&
              stored.gain.size() == expected.gain.size() &&
              std::ranges::equal(stored.networks, expected.networks,
                                 [](const Network& a, const Network& b) {
                                   return a.on == b.on && a.fields == b.fields;
                                 }),
          "its variables or unknowns are not the problem's");
  for (const Axis& axis : stored.axes) Require(axis.lower < axis.upper, "a range is empty");
  for (const Network& network : stored.networks) {
    Require(network.widths.size() == network.activations.size() &&
                network.widths.size() <= kMaxDepth &&
                network.polynomial() == network.widths.empty() &&
                network.polynomial() == (stored.polynomial() || network.constant()) &&
                network.degree >= 0 && network.degree <= kMaxDegree &&
                std::ranges::all_of(network.widths, [](int w) { return 0 < w && w <= kMaxWidth; }),
            "a network's shape is impossible");
    Require(network.corners.size() <= (network.polynomial() ? 0 : kMaxCorners),
            "it has too many corners");
    for (const Corner& corner : network.corners) {
      const auto known = [&](int d) { return 0 <= d && d < stored.axes.size(); };
      Require(std::ranges::all_of(corner.variables, known), "a corner's variable is unknown");
    }
  }
  Require(stored.anchors >= 0 && stored.anchors <= kMaxAnchors, "it has too many anchors");
  Require(stored.Size() <= (stored.polynomial() ? kMaxPolynomialWeights : kMaxWeights),
          "it has too many weights");
}

void StoreLayers(const Architecture& architecture, const at::Tensor& flat,
                 const std::string& prefix, Archive& archive) {
  const auto matrices = Split(architecture, flat.cpu().clone());
  for (int l = 0; l < matrices.size(); ++l) {
    const std::string name = absl::StrCat(prefix, l);
    archive.tensors[name + ".weight"] = matrices[l].narrow(1, 0, matrices[l].size(1) - 1);
    archive.tensors[name + ".bias"] = matrices[l].select(1, -1);
  }
}

at::Tensor RestoreLayers(const Architecture& architecture, const std::string& prefix,
                         const Archive& archive) {
  std::vector<at::Tensor> matrices;
  for (const auto& [outputs, inputs] : architecture.Layers()) {
    const std::string name = absl::StrCat(prefix, matrices.size());
    const at::Tensor& weight = archive.tensors.at(name + ".weight");
    const at::Tensor& bias = archive.tensors.at(name + ".bias");
    Require(weight.sizes() == at::IntArrayRef{outputs, inputs - 1} &&
                bias.sizes() == at::IntArrayRef{outputs} && weight.is_floating_point(),
            "a layer has the wrong shape");
    matrices.push_back(at::cat({weight, bias.unsqueeze(1)}, 1).flatten());
  }
  return at::cat(matrices);
}

Windows Parse(const Archive& archive, const std::string& prefix, const problem::Problem& problem) {
  const json stored = ParseShallow(archive.metadata.at(prefix + "windows"));
  Require(stored.is_array() && !stored.empty() && stored.size() <= kMaxWindows,
          "it has no list of windows");
  Windows windows;
  for (const json& entry : stored) {
    const std::string name = absl::StrCat(prefix, "window.", windows.size());
    CheckCounts(entry);
    Model& model = windows.emplace_back(entry.get<Architecture>());
    // The library takes an unknown name for an enum's first.
    Require(json(model.architecture) == entry, "it has a setting that this release does not know");
    Check(model.architecture, problem);
    model.weights = RestoreLayers(model.architecture, name + ".layer.", archive);
    if (model.architecture.anchors == 0) continue;
    model.anchors =
        RestoreLayers(model.architecture, name + ".anchor.", archive).to(model.weights.options());
  }
  return windows;
}

}  // namespace

void Store(const Windows& windows, const std::string& prefix, Archive& archive) {
  json architectures = json::array();
  for (const auto& [architecture, weights, anchors] : windows) {
    const std::string name = absl::StrCat(prefix, "window.", architectures.size());
    architectures.push_back(architecture);
    StoreLayers(architecture, weights, name + ".layer.", archive);
    if (anchors.defined()) StoreLayers(architecture, anchors, name + ".anchor.", archive);
  }
  archive.metadata[prefix + "windows"] = architectures.dump();
}

absl::StatusOr<Windows> Restore(const Archive& archive, const std::string& prefix,
                                const problem::Problem& problem) {
  try {
    return Parse(archive, prefix, problem);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(absl::StrCat("the stored model is damaged: ",
                                                   std::string_view(error.what()).substr(0, 200)));
  }
}

}  // namespace pinnion::model
