// The shape of a model: everything but its weights.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/kernels/activation.h"
#include "server/model/corner.h"
#include "server/problem/problem.h"

namespace pinnion::model {

inline constexpr int64_t kMaxWeights = 10'000'000;
inline constexpr int64_t kMaxPolynomialWeights = 20'000;
inline constexpr int kMaxWidth = 4096;
inline constexpr int kMaxDepth = 64;
inline constexpr int kMaxWindows = 4096;
inline constexpr int kMaxDegree = 256;
inline constexpr int kMaxAnchors = 64;
inline constexpr int kMaxCorners = 12;

// A variable x enters a model as ξ = (x - center) * scale. Jets are Taylor coefficients in ξ.
struct Axis {
  double lower = 0;
  double upper = 0;
  bool scaled = true;  // Whether ξ runs over [-1, 1], or is x.

  double center() const { return scaled ? (lower + upper) / 2 : 0; }
  double scale() const { return scaled ? 2 / (upper - lower) : 1; }
};

// What a network's first layer sees.
enum class Features {
  kCoordinates,  // Each ξ, or the cosine and sine of a periodic one.
  kChebyshev,    // Products of one basis function in each variable.
  kMonomial,
};

// A perceptron; with no hidden layers and a basis for its features, a polynomial.
struct Network {
  std::vector<problem::Dependence> on;
  std::vector<int> fields;  // Its outputs.
  Features features = Features::kCoordinates;
  int degree = 0;
  std::vector<int> widths;
  std::vector<kernels::Activation> activations;
  std::vector<Corner> corners;  // Their features follow the coordinates.

  bool polynomial() const { return features != Features::kCoordinates; }
  // Unknown constants have one weight each, whatever the other networks are.
  bool constant() const;
  // Basis functions in one variable of a polynomial, the constant first.
  int Functions(int variable) const;
  // [outputs, inputs + 1] of each layer. The last input is the constant 1, so that the last column
  // is the bias. Sizes saturate far past any limit.
  std::vector<std::array<int64_t, 2>> Layers() const;
};

// Fields that depend on the variables in the same way share a network.
struct Architecture {
  std::vector<Axis> axes;
  std::vector<Network> networks;
  std::vector<double> shift, gain;  // field = shift + gain * output
  // If not 0, the model is an expansion about this many fixed sets of weights v: its output is
  // f(v₀) + Σ ∇f(vₖ)·wₖ, which is linear in the weights w.
  int anchors = 0;

  int copies() const { return anchors > 0 ? anchors : 1; }
  // Of all networks, once for each anchor, in the order of the flat weights.
  std::vector<std::array<int64_t, 2>> Layers() const;
  int64_t Size() const;
  bool polynomial() const { return networks.front().polynomial(); }
};

// Networks like `pattern` for the problem's fields, with no shift and a gain of 1.
Architecture Design(const problem::Problem& problem, const Network& pattern, bool scaled);

// The same variables, fields and scales, with networks like `pattern` and no anchors.
Architecture Reshape(Architecture architecture, const Network& pattern);

// Gives the corner to each perceptron that depends on its variables and lacks it. False if none
// does.
bool AddCorner(const Corner& corner, Architecture& architecture);

// "3 x 20 tanh", "Chebyshev polynomial of degree 3".
std::string Describe(const Network& network);

}  // namespace pinnion::model
