#include "tests/oracle/autograd.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <torch/csrc/autograd/autograd.h>

#include <map>
#include <numbers>

#include "server/math/graph.h"
#include "server/problem/build.h"
#include "server/spec/load.h"

namespace pinnion::oracle {
namespace {

using at::Tensor;
using math::Op;
using problem::Dependence;

Tensor Operate(Op op, const Tensor& a, const Tensor& b, const Tensor& c) {
  // clang-format off
  switch (op) {
    case Op::kNegate: return -a;
    case Op::kSin: return a.sin();
    case Op::kCos: return a.cos();
    case Op::kAtan: return a.atan();
    case Op::kCosh: return a.cosh();
    case Op::kTanh: return a.tanh();
    case Op::kExp: return a.exp();
    case Op::kSqrt: return a.sqrt();
    case Op::kSign: return a.sign();
    case Op::kErf: return a.erf();
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kDivide: return a / b;
    case Op::kPower: return b.dim() == 0 ? a.pow(b.item()) : a.pow(b);
    case Op::kLess: return a < b;
    case Op::kSelect: return b.where(a, c);
    default: throw std::invalid_argument("the oracle lacks this function");
  }
  // clang-format on
}

// Basis function k of one variable.
Tensor Basis(const model::Network& network, const model::Axis& axis, int variable, const Tensor& x,
             int k) {
  if (network.on[variable] == Dependence::kPeriodic) {
    const Tensor turns = (x - (axis.lower + axis.upper) / 2) / (axis.upper - axis.lower);
    const int harmonic = (k + 1) / 2;
    const Tensor angle = turns * (2 * std::numbers::pi * harmonic);
    return k % 2 == 1 ? angle.cos() : angle.sin();
  }
  Tensor xi = axis.scaled ? (x - axis.center()) * axis.scale() : x;
  if (k == 1) return xi;
  return network.features == model::Features::kChebyshev ? (xi.acos() * k).cos() : xi.pow(k);
}

Tensor Inputs(const model::Network& network, std::span<const model::Axis> axes, const Tensor& x) {
  if (!network.polynomial() && !axes[0].scaled &&
      std::ranges::count(network.on, Dependence::kPlain) == axes.size()) {
    return x;
  }
  std::vector<Tensor> features;
  for (int d = 0; d < axes.size() && !network.polynomial(); ++d) {
    const int count =
        network.on[d] == Dependence::kPeriodic ? 2 : network.on[d] != Dependence::kNone;
    for (int k = 1; k <= count; ++k)
      features.push_back(Basis(network, axes[d], d, x.select(1, d), k));
  }
  for (int64_t f = 0; network.polynomial() && f + 1 < network.Layers()[0][1]; ++f) {
    Tensor product = x.new_ones({x.size(0)});
    for (int d = 0; const int k : model::Exponents(network, f)) {
      if (k > 0) product = product * Basis(network, axes[d], d, x.select(1, d), k);
      ++d;
    }
    features.push_back(product);
  }
  return at::stack(features, 1);
}

std::vector<Tensor> Outputs(const model::Architecture& architecture,
                            std::span<const Tensor> matrices, const Tensor& x) {
  std::vector<Tensor> outputs(architecture.gain.size());
  auto matrix = matrices.begin();
  for (const model::Network& network : architecture.networks) {
    Tensor a = Inputs(network, architecture.axes, x);
    for (int l = 0; l <= network.widths.size(); ++l) {
      a = at::addmm(matrix->select(1, -1), a, matrix->slice(1, 0, -1).t());
      ++matrix;
      if (l == network.widths.size()) break;
      a = network.activations[l] == kernels::Activation::kSin ? a.sin() : a.tanh();
    }
    for (int o = 0; o < network.fields.size(); ++o) outputs[network.fields[o]] = a.select(1, o);
  }
  return outputs;
}

std::vector<Tensor> Fields(const model::Model& model, const Tensor& weights, const Tensor& x) {
  const model::Architecture& architecture = model.architecture;
  model::Architecture one = architecture;
  one.anchors = 0;
  const Tensor plain = architecture.anchors > 0 ? model.anchors : weights;
  std::vector<Tensor> fields = Outputs(one, model::Split(one, plain), x);
  for (int k = 0; k < architecture.anchors; ++k) {
    const Tensor anchor = model.anchors.chunk(architecture.anchors)[k].clone().requires_grad_();
    const std::vector<Tensor> outputs = Outputs(one, model::Split(one, anchor), x);
    for (int f = 0; f < fields.size(); ++f) {
      // A Jacobian-vector product is the derivative of a vector-Jacobian product in its vector.
      const Tensor dummy = x.new_zeros({x.size(0)}).requires_grad_();
      const Tensor pulled = Grad(outputs[f] * dummy, anchor, true);
      fields[f] = fields[f] + Grad(pulled * weights.chunk(architecture.anchors)[k], dummy, true);
    }
  }
  for (int f = 0; f < fields.size(); ++f) {
    fields[f] = fields[f] * architecture.gain[f] + architecture.shift[f];
  }
  return fields;
}

// The fields at one site. One backward pass gives a derivative's partials in every variable.
class Derivatives {
 public:
  Derivatives(const model::Model& model, const Tensor& weights, const Tensor& x)
      : x_(x), fields_(Fields(model, weights, x)) {}

  Tensor operator()(int field, problem::Order order) {
    const auto last = std::ranges::find_if(order, [](int k) { return k > 0; });
    if (last == order.end()) return fields_[field];
    --*last;
    Tensor& gradient = gradients_[{field, order}];
    if (!gradient.defined()) gradient = Grad((*this)(field, order), x_, true);
    return gradient.select(1, last - order.begin());
  }

 private:
  Tensor x_;
  std::vector<Tensor> fields_;
  std::map<std::pair<int, problem::Order>, Tensor> gradients_;
};

}  // namespace

Tensor Grad(const Tensor& y, const Tensor& x, bool again, bool retain) {
  const Tensor gradient = y.requires_grad()
                              ? torch::autograd::grad({y.sum()}, {x}, {}, retain, again, true)[0]
                              : Tensor();
  return gradient.defined() ? gradient : x.new_zeros(x.sizes());
}

std::vector<Tensor> Residuals(const problem::Problem& problem, const model::Model& model,
                              const Tensor& weights, const loss::Batch& batch,
                              std::span<const double> term_weights) {
  std::map<std::pair<int, int>, Derivatives> sites;
  std::vector<Tensor> residuals;
  for (const problem::Term& term : problem.terms) {
    const problem::Points& points = batch[term.region];
    Tensor columns = at::empty({points.columns, points.count}, at::kDouble);
    std::ranges::copy(points.values, columns.data_ptr<double>());
    columns = columns.to(weights.options());
    const auto symbol = [&](const problem::Input& input) {
      if (input.field < 0) return columns[input.column];
      const std::pair key{term.region, input.site};
      if (!sites.contains(key)) {
        const Tensor x =
            columns.narrow(0, 0, std::ssize(problem.variables)).t().contiguous().clone();
        for (int d = 0; d < x.size(1); ++d) {
          if (const auto at = problem.regions[term.region].sites[input.site][d])
            x.select(1, d).fill_(*at);
        }
        sites.emplace(key, Derivatives(model, weights, x.requires_grad_()));
      }
      return sites.at(key)(input.field, input.order);
    };
    const math::Graph graph = math::Flatten(term.residual.expr);
    std::vector<Tensor> values;
    values.reserve(graph.vertices.size());
    for (const auto& [expr, op, operands] : graph.vertices) {
      values.push_back(op == Op::kConstant ? columns.new_full({}, *expr.constant())
                       : op == Op::kSymbol ? symbol(term.residual.inputs[*expr.symbol()])
                                           : Operate(op, values[operands[0]], values[operands[1]],
                                                     values[operands[2]]));
    }
    residuals.push_back(values[graph.roots[0]] *
                        std::sqrt(term_weights[residuals.size()] / points.count));
  }
  return residuals;
}

Tensor SumOfSquares(const std::vector<Tensor>& residuals) {
  Tensor sum = residuals.front().new_zeros({});
  for (const Tensor& r : residuals) sum = sum + r.square().sum();
  return sum;
}

problem::Problem Parse(const std::string& job) {
  const absl::StatusOr<spec::Loaded> loaded = spec::Load(job, "job.yaml");
  if (!loaded.ok()) throw std::invalid_argument(loaded.status().ToString());
  absl::StatusOr<problem::Problem> problem = problem::Build(loaded->spec.problem(), loaded->source);
  if (!problem.ok()) throw std::invalid_argument(problem.status().ToString());
  return *std::move(problem);
}

}  // namespace pinnion::oracle
