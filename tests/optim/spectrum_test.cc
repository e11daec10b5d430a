// Lanczos quadrature and L-BFGS's preconditioning, against dense eigendecompositions.
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_eigh.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/optim/lanczos.h"
#include "server/optim/lbfgs.h"
#include "server/optim/lbfgs_factor.h"
#include "tests/optim/problems.h"

namespace pinnion::optim {
namespace {

at::Tensor Eigenvalues(const at::Tensor& matrix) { return std::get<0>(at::linalg_eigh(matrix)); }

// The share of the eigenvalues below `limit`.
double MassBelow(const Quadrature& quadrature, double limit) {
  return Dot(Vector(quadrature.nodes) < limit, Vector(quadrature.weights));
}

class Spectrum : public testing::TestWithParam<at::TensorOptions> {
 protected:
  void SetUp() override {
    if (GetParam().device().is_cuda() && !at::hasCUDA()) GTEST_SKIP() << "no CUDA device";
  }

  static double tolerance() { return GetParam().dtype() == at::kFloat ? 1e-4 : 1e-10; }
  static Quadrature Density(const at::Tensor& matrix, int steps, int probes, uint64_t seed = 1) {
    return SpectralDensity(Times(matrix.to(GetParam())), matrix.size(0), GetParam(), steps, probes,
                           seed);
  }
};

// For a diagonal matrix a Rademacher probe weighs all eigenvalues equally, so nothing is random.
TEST_P(Spectrum, IsExactForADiagonalMatrix) {
  const at::Tensor values = Random({30}, 1);
  const Quadrature full = Density(values.diag(), 100, 1);
  EXPECT_LT(RelativeError(Vector(full.nodes), Eigenvalues(values.diag())), tolerance());
  for (const double weight : full.weights) EXPECT_NEAR(weight, 1.0 / 30, tolerance());

  // Gauss quadrature on 4 nodes integrates polynomials up to degree 7.
  const Quadrature few = Density(values.diag(), 4, 3);
  for (int power = 0; power <= 7; ++power) {
    EXPECT_NEAR(Dot(Vector(few.nodes).pow(power), Vector(few.weights)),
                values.pow(power).mean().item<double>(), 100 * tolerance());
  }
}

TEST_P(Spectrum, MatchesADenseEigendecomposition) {
  // As in a network's Hessian: a few large values, a bulk near zero, and some that are negative.
  const at::Tensor values = at::cat(
      {at::logspace(1, 4, 20, 10, at::kDouble), Random({160}, 1) * 0.01, Random({20}, 2) - 10});
  const at::Tensor rotation = Orthogonal(200, 3);
  const at::Tensor matrix = (rotation * values).mm(rotation.t());
  const Quadrature quadrature = Density(matrix, 60, 20);
  const std::vector<double> exact = ToHost(Eigenvalues(matrix));
  EXPECT_TRUE(std::ranges::is_sorted(quadrature.nodes));
  EXPECT_NEAR(quadrature.nodes.back(), exact.back(), 1e4 * tolerance());
  EXPECT_NEAR(quadrature.nodes.front(), exact.front(), 1e-2);
  EXPECT_NEAR(MassBelow(quadrature, 1e9), 1, 1e-12);
  for (const double limit : {-1.0, 1.0, 90.0, 900.0}) {
    const double share = (std::ranges::lower_bound(exact, limit) - exact.begin()) / 200.0;
    EXPECT_NEAR(MassBelow(quadrature, limit), share, 0.02) << limit;
  }
  EXPECT_EQ(Density(matrix, 5, 2, 7).nodes, Density(matrix, 5, 2, 7).nodes);
  EXPECT_NE(Density(matrix, 5, 2, 7).nodes, Density(matrix, 5, 2, 8).nodes);
}

TEST_P(Spectrum, SurvivesABreakdownAtAnyScale) {
  for (const double scale : {1.0, 1e-20}) {
    const Quadrature two = Density(Vector({2, 2, 2, 5, 5, 2, 2, 2}).diag() * scale, 8, 1);
    ASSERT_EQ(two.nodes.size(), 2);
    EXPECT_LT(RelativeError(Vector(two.nodes), Vector({2, 5}) * scale), tolerance());
    EXPECT_LT(RelativeError(Vector(two.weights), Vector({0.75, 0.25})), tolerance());
  }
  const Quadrature zero = Density(Random({5, 5}, 1) * 0, 5, 2);
  EXPECT_EQ(zero.nodes, std::vector<double>({0, 0}));
  EXPECT_EQ(zero.weights, std::vector<double>({0.5, 0.5}));
  EXPECT_TRUE(Density(Random({5, 5}, 1) * kNaN, 5, 2).nodes.empty());
}

TEST_P(Spectrum, PreconditioningHasTheEigenvaluesOfTheDenseProduct) {
  Problem problem = Quadratic(10, 1e3);
  problem.b = Random({10, 10}, 5) * 0.1;
  Descender run("lbfgs { history: 6 }", problem);
  const State state = run.Run(9).optimizer->state();
  const at::Tensor hessian = problem.DenseHessian(run.weights);

  const at::Tensor s = state.at(kLbfgsSteps), y = state.at(kLbfgsGradientChanges);
  at::Tensor inverse = Eye(10) * (Dot(s[5], y[5]) / Dot(y[5], y[5]));
  for (int i = 0; i < 6; ++i) inverse = BfgsUpdate(inverse, s[i], y[i]);
  const at::Tensor root = at::linalg_cholesky(inverse);
  const at::Tensor expected = std::get<0>(
      at::cat({Eigenvalues(root.t().mm(hessian).mm(root)), Vector(std::vector<double>(6))}).sort());

  const auto preconditioned = PreconditionByLbfgs(Times(hessian.to(GetParam())), state, 10);
  ASSERT_TRUE(preconditioned);
  ASSERT_EQ(preconditioned->size, 16);
  const at::Tensor dense = Eye(16).to(GetParam());
  for (int i = 0; i < 16; ++i) dense[i].copy_(preconditioned->matrix(dense[i]));
  EXPECT_LT(RelativeError(dense, dense.t()), tolerance());
  EXPECT_LT(RelativeError(Eigenvalues(dense), expected), tolerance());
}

INSTANTIATE_TEST_SUITE_P(, Spectrum,
                         testing::Values(at::dtype(at::kDouble), at::dtype(at::kFloat),
                                         at::dtype(at::kDouble).device(at::kCUDA),
                                         at::dtype(at::kFloat).device(at::kCUDA)));

TEST(PreconditionByLbfgs, StillWorksAfterTheStageHasRunToItsEnd) {
  Problem problem = Quadratic(20, 1e6).To(at::kFloat, 1e3);
  Descender run("lbfgs {}", problem);
  ASSERT_EQ(run.Run(5000).last.stop_reason, "line search failed");
  const auto preconditioned =
      PreconditionByLbfgs(problem.Hessian(run.weights), run.optimizer->state());
  ASSERT_TRUE(preconditioned);
  const Quadrature quadrature =
      SpectralDensity(preconditioned->matrix, preconditioned->size, at::kFloat, 30, 1, 0);
  EXPECT_LT(quadrature.nodes.back(), 2e6 / 1e3);
}

TEST(PreconditionByLbfgs, RefusesADamagedState) {
  const at::Tensor s = Random({3, 5}, 1);
  const auto accepts = [](const at::Tensor& s, const at::Tensor& y, int64_t weights = 5) {
    return PreconditionByLbfgs(Times(Eye(5)), {{kLbfgsSteps, s}, {kLbfgsGradientChanges, y}},
                               weights)
        .has_value();
  };
  EXPECT_TRUE(accepts(s, s));
  EXPECT_FALSE(accepts(s, s, 6));
  EXPECT_FALSE(accepts(s, -s));
  EXPECT_FALSE(accepts(s, s * 0));
  EXPECT_FALSE(accepts(s * kNaN, s));
  EXPECT_FALSE(accepts(s, s.narrow(0, 0, 2)));
  EXPECT_FALSE(accepts(s.narrow(0, 0, 0), s.narrow(0, 0, 0)));
  EXPECT_FALSE(accepts(s[0], s[0]));
  EXPECT_FALSE(accepts(s.to(at::kLong), s.to(at::kLong)));
  EXPECT_FALSE(accepts(s, {}));
  EXPECT_FALSE(PreconditionByLbfgs(Times(Eye(5)), {{"mean", s}}));
}

}  // namespace
}  // namespace pinnion::optim
