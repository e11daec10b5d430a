// Classical problems with closed-form derivatives, and a loop that runs a stage on them.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/logspace.h>
#include <ATen/ops/randn.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "server/optim/stage.h"
#include "server/optim/vectors.h"

namespace pinnion::optim {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

inline at::Tensor Vector(const std::vector<double>& values) {
  return FromHost(values, at::kDouble);
}

inline at::Tensor Random(at::IntArrayRef sizes, uint64_t seed) {
  return at::randn(sizes, at::detail::createCPUGenerator(seed), at::kDouble);
}

inline at::Tensor Orthogonal(int64_t size, uint64_t seed) {
  return std::get<0>(at::linalg_qr(Random({size, size}, seed)));
}

inline at::Tensor Eye(int64_t size) { return at::eye(size, at::kDouble); }

inline LinearOperator Times(const at::Tensor& matrix) {
  return [matrix](const at::Tensor& v) { return matrix.mv(v); };
}

// The textbook update of an inverse Hessian.
inline at::Tensor BfgsUpdate(const at::Tensor& inverse, const at::Tensor& s, const at::Tensor& y) {
  const at::Tensor v = Eye(s.numel()) - y.outer(s) / Dot(s, y);
  return v.t().mm(inverse).mm(v) + s.outer(s) / Dot(s, y);
}

inline double RelativeError(const at::Tensor& value, const at::Tensor& expected) {
  return Norm(value.to(at::kCPU, at::kDouble) - expected.to(at::kCPU, at::kDouble)) /
         Norm(expected);
}

// The residuals A w + B w² + c, with the square taken element by element.
struct Problem : LeastSquares {
  at::Tensor a, b, c;
  at::Tensor start, solution;
  // Where this holds, the residuals are NaN.
  std::function<bool(const at::Tensor&)> undefined = [](const at::Tensor&) { return false; };
  int gradients = 0, products = 0;

  at::Tensor Residuals(const at::Tensor& w) override {
    return undefined(w) ? c * kNaN : c.addmv(a, w).addmv_(b, w * w);
  }
  Linearization Linearize(const at::Tensor& w) override {
    return {Residuals(w), a.addcmul(b, w, 2).t().contiguous()};
  }
  double Value(const at::Tensor& w) override {
    const at::Tensor residuals = Residuals(w);
    return Dot(residuals, residuals);
  }
  Evaluation Gradient(const at::Tensor& w) override {
    ++gradients;
    const auto [residuals, jacobian, blocks] = Linearize(w);
    return {Inner(residuals, residuals), jacobian.mv(residuals) * 2};
  }
  at::Tensor DenseHessian(const at::Tensor& w) {
    const auto [residuals, jacobian, blocks] = Linearize(w);
    return jacobian.mm(jacobian.t()) * 2 + b.t().mv(residuals).diag() * 4;
  }
  LinearOperator Hessian(const at::Tensor& w) override {
    return [this, hessian = DenseHessian(w)](const at::Tensor& v) {
      ++products;
      return hessian.mv(v);
    };
  }

  // The same problem in another type or place, with its residuals multiplied by `scale`.
  Problem To(const at::TensorOptions& options, double scale = 1) const {
    Problem moved = *this;
    for (at::Tensor* tensor : {&moved.a, &moved.b, &moved.c}) {
      *tensor = (*tensor * scale).to(options);
    }
    moved.start = start.to(options);
    return moved;
  }
};

// `condition` is that of the Hessian.
inline Problem Quadratic(int64_t size, double condition) {
  Problem problem;
  const at::Tensor roots = at::logspace(0, -std::log10(condition) / 2, size, 10, at::kDouble);
  problem.a = roots.unsqueeze(1) * Orthogonal(size, 1);
  problem.b = problem.a * 0;
  problem.solution = Random({size}, 2);
  problem.c = -problem.a.mv(problem.solution);
  problem.start = Random({size}, 3);
  return problem;
}

// 100 (y - x²)² + (1 - x)²
inline Problem Rosenbrock() {
  Problem problem;
  problem.a = Vector({0, 10, -1, 0}).view({2, 2});
  problem.b = Vector({-10, 0, 0, 0}).view({2, 2});
  problem.c = Vector({0, 1});
  problem.start = Vector({-1.2, 1});
  problem.solution = Vector({1, 1});
  return problem;
}

// x² + (y² - 1)², from a start that leads almost straight to its saddle at the origin.
inline Problem Saddle() {
  Problem problem;
  problem.a = Vector({1, 0, 0, 0}).view({2, 2});
  problem.b = Vector({0, 0, 0, 1}).view({2, 2});
  problem.c = Vector({0, -1});
  problem.start = Vector({1, 0.01});
  problem.solution = Vector({0, 1});
  return problem;
}

// From the text form of the message: "adam { learning_rate: 0.1 }".
inline v1::Stage ParseStage(const std::string& text) {
  v1::Stage stage;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &stage)) << text;
  FillDefaults(stage);
  return stage;
}

// One layer, of two rows where the weights allow it.
inline Context ContextFor(const Problem& problem) {
  const int64_t size = problem.start.numel();
  const int64_t rows = size % 2 == 0 ? 2 : 1;
  return {.layers = {{rows, size / rows}}};
}

struct Descender {
  Descender(const v1::Stage& stage, Problem& problem, const Context& context)
      : problem(problem),
        optimizer(MakeOptimizer(stage, context)),
        weights(problem.start.clone()) {}
  Descender(const std::string& stage, Problem& problem)
      : Descender(ParseStage(stage), problem, ContextFor(problem)) {}

  const Step& Advance(bool changed = false) {
    last = optimizer->Advance(problem, weights, changed || steps == 0);
    ++steps;
    return last;
  }
  // Until `limit` more steps are taken or the optimizer stops.
  Descender& Run(int limit) {
    for (int i = 0; i < limit && last.stop_reason.empty(); ++i) Advance();
    return *this;
  }
  // Blind to signs, because some of the problems have mirrored minima.
  double Error() const { return RelativeError(weights.abs(), problem.solution.abs()); }

  Problem& problem;
  std::unique_ptr<Optimizer> optimizer;
  at::Tensor weights;
  Step last;
  int steps = 0;
};

}  // namespace pinnion::optim
