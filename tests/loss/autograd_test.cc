// Residuals, gradients, Jacobians and Hessian products against nested autograd, on random networks
// and random equations.
#include "tests/oracle/autograd.h"

#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "server/model/jet_basis.h"
#include "server/optim/damped_solver.h"
#include "server/problem/sample.h"

namespace pinnion {
namespace {

using absl::StrCat;
using at::Tensor;
using kernels::Activation;

class Maker {
 public:
  explicit Maker(uint64_t seed) : random_(seed) {}

  int Below(int n) { return random_() % n; }
  std::string Number() { return StrCat("(", (Below(2) ? 1 : -1) * (1 + Below(20)) / 10.0, ")"); }

  std::string Derivative() {
    std::string text = Below(3) ? "u" : "v";
    const int order = Below(5);
    for (int k = 0; k < order; ++k)
      absl::StrAppend(&text, k == 0 ? "_" : "", std::string(1, "xyt"[Below(3)]));
    return text;
  }

  std::string Expression(int depth) {
    if (depth == 0) return Below(4) ? Derivative() : std::string(1, "xyt"[Below(3)]);
    const std::string a = Expression(depth - 1);
    const std::string b = Expression(depth - 1);
    const std::array forms = {StrCat("(", a, " + ", Number(), "*", b, ")"), StrCat(a, "*", b),
                              StrCat(a, "/(2 + ", "tanh(", b, "))"),
                              StrCat("atan(", a, ")*sqrt(1 + (", b, ")^2)"),
                              StrCat("if(x < 0.4, ", a, ", ", b, ")")};
    return forms[Below(forms.size())];
  }

  // Terms with constant factors, which the engine may merge into one coefficient.
  std::string Linear() {
    std::string text = "u_xxyt";
    if (Below(2)) text = "laplace(v)";
    for (int k = Below(4); k >= 0; --k) absl::StrAppend(&text, " + ", Number(), "*", Derivative());
    return text;
  }

  problem::Problem Problem() {
    const std::array periodic = {"u_x(0, y, t) = 2*u(1.5, y, t)*v(0, y, t)", "periodic in x",
                                 "periodic in y for v"};
    return oracle::Parse(
        StrCat("problem:\n  domain: [0 <= x <= 1.5, -1 <= y <= 2, 1 <= t <= 3]\n  unknowns: [u, v, "
               "a(t)]\n",
               "  equations:\n  - ", Linear(), " = ", Expression(Below(3)), "\n  - ", Linear(),
               " = a*a_t\n", "  conditions:\n  - ", periodic[Below(3)],
               "\n  - dn(u) + v^2 = sin(x) on boundary\n",
               "  - u(x, y, 1) = cos(x*y)\n  - v(0, 0, 2) = 1\n"));
  }

  model::Model Model(const problem::Problem& problem, int kind) {
    model::Network pattern;
    if (kind == 0) {
      pattern = {.features = model::Features::kMonomial, .degree = 2};
    } else {
      for (int l = 1 + Below(3); l > 0; --l) {
        pattern.widths.push_back(2 + Below(5));
        pattern.activations.push_back(Below(2) ? Activation::kSin : Activation::kTanh);
      }
    }
    model::Architecture architecture = model::Design(problem, pattern, Below(3) > 0);
    architecture.shift = {0.3, -0.2, 0};
    architecture.gain = {0.7, 1.5, 1};
    model::Model model = model::Initialize(architecture, {.seed = random_()}, at::kDouble);
    if (kind == 1) model = model::Expand(model, 2, 0.3, random_());
    model.weights = model.weights + 0.2 * Noise(model.weights);
    return model;
  }

  Tensor Noise(const Tensor& like) {
    Tensor noise = like.new_empty(like.sizes());
    std::normal_distribution<double> normal;
    std::generate_n(noise.data_ptr<double>(), noise.numel(), [&] { return normal(random_); });
    return noise;
  }

 private:
  std::mt19937_64 random_;
};

loss::Batch Draw(const problem::Problem& problem, int64_t count) {
  loss::Batch batch;
  for (const problem::Region& region : problem.regions) {
    batch.push_back(problem::Sample(region, problem::Method::kRandom, count, 7));
  }
  return batch;
}

double Gap(const Tensor& actual, const Tensor& expected) {
  return ((actual.to(expected.options()) - expected).norm() / expected.norm()).item<double>();
}

// The engine, with the given device and precision, against the oracle in float64 on the CPU.
void Compare(const problem::Problem& problem, const model::Model& model, int64_t points,
             const at::TensorOptions& options, double tolerance) {
  Maker maker(1);
  const loss::Batch batch = Draw(problem, points);
  std::vector<double> term_weights(problem.terms.size());
  for (double& weight : term_weights) weight = 1 + maker.Below(5);
  const Tensor w = model.weights.clone().requires_grad_();
  const std::vector<Tensor> expected = oracle::Residuals(problem, model, w, batch, term_weights);

  model::Model moved{model.architecture, model.weights.to(options)};
  if (model.anchors.defined()) moved.anchors = model.anchors.to(options);
  loss::Loss loss(problem, moved);
  loss.SetPoints(batch, term_weights);
  const optim::Linearization linear = loss.Linearize(moved.weights);
  const std::vector<Tensor> norms = loss.RowNorms(moved.weights);
  for (int t = 0; t < expected.size(); ++t) {
    SCOPED_TRACE(problem.terms[t].text);
    EXPECT_LT(Gap(loss.TermRows(linear.residuals, t), expected[t]), tolerance);
    // A random combination of the rows would show a fault in any one of them.
    const Tensor mix = maker.Noise(expected[t].detach());
    const Tensor rows = loss.TermRows(linear.jacobian.t(), t).to(w.options());
    EXPECT_LT(Gap(mix.matmul(rows), oracle::Grad(mix * expected[t], w, false)), tolerance);
    EXPECT_LT(Gap(norms[t], rows.square().sum(1)), tolerance);
  }

  const Tensor value = oracle::SumOfSquares(expected);
  const Tensor gradient = oracle::Grad(value, w, true);
  const optim::LinearOperator hessian = loss.Hessian(moved.weights);
  const optim::Evaluation evaluation = loss.Gradient(moved.weights);
  EXPECT_NEAR(evaluation.loss.item<double>() / value.item<double>(), 1, tolerance);
  EXPECT_NEAR(loss.Value(moved.weights) / value.item<double>(), 1, tolerance);
  EXPECT_LT(Gap(evaluation.gradient, gradient), tolerance);
  for (int k = 0; k < 2; ++k) {
    const Tensor v = maker.Noise(model.weights);
    EXPECT_LT(Gap(hessian(v.to(options)), oracle::Grad(gradient * v, w, false)), tolerance);
  }
}

void CompareRandom(int first_seed, int count, const at::TensorOptions& options, double tolerance) {
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(seed);
    Maker maker(seed);
    const problem::Problem problem = maker.Problem();
    Compare(problem, maker.Model(problem, seed % 6), 5 + maker.Below(30), options, tolerance);
  }
}

problem::Problem Line(const std::string& equation) {
  return oracle::Parse(StrCat("problem: {domain: [0 <= x <= 1, 0 <= t <= 2], unknowns: [u], ",
                              "equations: ['", equation, "'], conditions: ['u(x, 0) = x']}"));
}

model::Model Small(const problem::Problem& problem, Activation activation, int width = 6) {
  const model::Network pattern{.widths = {width, width}, .activations = {activation, activation}};
  return model::Initialize(model::Design(problem, pattern, true), {.frequency = 1}, at::kDouble);
}

at::TensorOptions Fastest() {
  return at::dtype(at::kDouble).device(at::detail::getCUDAHooks().hasCUDA() ? at::kCUDA : at::kCPU);
}

TEST(Autograd, RandomProblemsInFloat64) { CompareRandom(0, 18, at::kDouble, 1e-11); }

TEST(Autograd, RandomProblemsInFloat32) { CompareRandom(100, 4, at::kFloat, 1e-3); }

TEST(Autograd, EveryInstructionSetOfThisProcessor) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    const problem::Problem problem = Line("u_t + u*u_x = u_xx");
    Compare(problem, Small(problem, Activation::kTanh), 20, at::kDouble, 1e-11);
    Compare(problem, Small(problem, Activation::kSin), 20, at::kFloat, 1e-4);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Autograd, SixthDerivatives) {
  const problem::Problem problem = Line("u_xxxxxx + u*u_xxxxtt = u_t");
  for (const Activation activation : {Activation::kTanh, Activation::kSin}) {
    Compare(problem, Small(problem, activation, 3), 9, at::kDouble, 1e-11);
  }
}

TEST(Autograd, ManyChunks) {
  const problem::Problem problem = Line("u_tt = 4*u_xx");
  Compare(problem, Small(problem, Activation::kTanh, 40), 1001, at::kDouble, 1e-11);
}

TEST(Autograd, LayersWideEnoughForBlas) {
  const problem::Problem problem = Line("u_t + u*u_x = u_xx");
  Compare(problem, Small(problem, Activation::kTanh, 257), 20, Fastest(), 1e-11);
}

TEST(Autograd, ChebyshevPolynomial) {
  const problem::Problem problem = Line("u_t + u*u_x = u_xx");
  const model::Network pattern{.features = model::Features::kChebyshev, .degree = 5};
  model::Model model = model::Initialize(model::Design(problem, pattern, true), {}, at::kDouble);
  model.weights = Maker(0).Noise(model.weights);
  problem::Problem inside = problem;
  inside.terms.resize(1);  // The oracle's arc cosine has no slope on the boundary.
  Compare(inside, model, 30, at::kDouble, 1e-10);
}

TEST(Autograd, AStepFunctionOfADerivativeKeepsItUnmerged) {
  const problem::Problem problem = Line("u_t + u_x + sign(u_x) + if(u_t < 0, 1, 2) = 0");
  Compare(problem, Small(problem, Activation::kSin), 40, at::kDouble, 1e-11);
}

TEST(Autograd, OnCuda) {
  if (!at::detail::getCUDAHooks().hasCUDA()) GTEST_SKIP() << "no GPU";
  CompareRandom(0, 18, at::dtype(at::kDouble).device(at::kCUDA), 1e-11);
  CompareRandom(100, 4, at::dtype(at::kFloat).device(at::kCUDA), 1e-3);
}

// Arrays are kept from call to call, and a GPU replays its kernels.
TEST(Loss, InLongUseAgreesWithANewOne) {
  const problem::Problem problem = Line("u_t + u*u_x = u_xx");
  for (const int width : {7, 70}) {
    model::Model model = Small(problem, Activation::kSin, width);
    const Tensor start = model.weights;
    model.weights = start.to(Fastest());
    Maker maker(width);
    loss::Loss used(problem, model);
    for (const int points : {20, 20, 20, 20, 21, 19, 40, 40, 40, 40, 300, 20}) {
      SCOPED_TRACE(points);
      const Tensor w = (start + 0.1 * maker.Noise(start)).to(Fastest());
      const Tensor v = maker.Noise(start).to(Fastest());
      const std::vector<double> term_weights = {1.0 + maker.Below(9), 1.0 + maker.Below(9)};
      const auto results = [&](loss::Loss& loss) {
        loss.SetPoints(Draw(problem, points), term_weights);
        const optim::LinearOperator hessian = loss.Hessian(w);
        return std::array{loss.Residuals(w + v), loss.Gradient(w - v).gradient,
                          loss.Linearize(w * 2).jacobian, hessian(v)};
      };
      loss::Loss fresh(problem, model);
      const auto expected = results(fresh);
      const auto actual = results(used);
      for (int k = 0; k < actual.size(); ++k) EXPECT_TRUE(actual[k].equal(expected[k])) << k;
    }
  }
}

TEST(Loss, AJacobianInBlocksGivesTheStepOfAWholeOne) {
  const problem::Problem problem = oracle::Parse(
      "problem: {domain: [0 <= x <= 1, 0 <= t <= 1], unknowns: [u, v], equations: [u_t = v*v_x, "
      "v_t = u_x], conditions: ['u(x, 0) = x', 'v(x, 0) = 1']}");
  model::Model model = Small(problem, Activation::kSin, 10);
  model.weights = model.weights.to(Fastest());
  loss::Loss loss(problem, model);
  loss.SetPoints(Draw(problem, 13'501), std::vector(4, 1.0));
  const auto step = [](const optim::Linearization& linear) {
    optim::DampedSolver solver;
    solver.Reset(linear);
    EXPECT_TRUE(solver.Factor(1e-6));
    const Tensor d = solver.Solve(linear.residuals);
    return std::pair(d, solver.Image(d));
  };
  const optim::Linearization lean = loss.LinearizeLeanly(model.weights);
  ASSERT_FALSE(lean.jacobian.defined());
  const auto [d, image] = step(lean);
  const auto [whole_d, whole_image] = step(loss.Linearize(model.weights));
  EXPECT_LT(Gap(d, whole_d), 1e-8);
  EXPECT_LT(Gap(image, whole_image), 1e-8);
}

TEST(Jets, ConstantCoefficientOperatorsCostOneCoefficient) {
  const auto count = [](const std::string& equation) {
    const problem::Problem problem = Line(equation);
    const auto axes = model::Design(problem, {}, true).axes;
    return model::ChooseJets({&problem.terms[0].residual, 1}, axes).coefficients.size();
  };
  EXPECT_EQ(count("u_t + 40*u_x = 0"), 2);
  EXPECT_EQ(count("u_tt = 4*u_xx"), 4);
  EXPECT_EQ(count("u_t + u*u_x = u_xx/100"), 3);
  EXPECT_EQ(count("u_t + x*u_x = 0"), 3);
}

}  // namespace
}  // namespace pinnion
