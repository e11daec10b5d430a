// Each method against its textbook formula, written out with dense matrices.
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/linspace.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "server/optim/conjugate_gradient.h"
#include "server/optim/lbfgs.h"
#include "server/optim/line_search.h"
#include "server/optim/nystrom.h"
#include "tests/optim/problems.h"

namespace pinnion::optim {
namespace {

const std::function<bool()> kNever = [] { return false; };

// Neither quadratic nor convex.
Problem Quartic(int64_t size, uint64_t seed = 5) {
  Problem problem = Quadratic(size, 1e3);
  problem.b = Random({size, size}, seed) * 0.1;
  return problem;
}

TEST(Adam, FollowsItsFormula) {
  Problem problem = Quartic(3);
  Descender run(
      "adam { learning_rate: 0.1 decay_rate: 0.5 decay_steps: 4 beta1: 0.8 beta2: 0.9 "
      "epsilon: 0.01 weight_decay: 0.3 }",
      problem);
  std::vector<double> w = ToHost(problem.start), m(3), v(3);
  for (int t = 1; t <= 20; ++t) {
    const std::vector<double> gradient = ToHost(problem.Gradient(Vector(w)).gradient);
    const double rate = 0.1 * std::pow(0.5, (t - 1) / 4.0);
    for (int i = 0; i < 3; ++i) {
      const double g = gradient[i] + 0.3 * w[i];
      m[i] = 0.8 * m[i] + 0.2 * g;
      v[i] = 0.9 * v[i] + 0.1 * g * g;
      w[i] -=
          rate * m[i] / (1 - std::pow(0.8, t)) / (std::sqrt(v[i] / (1 - std::pow(0.9, t))) + 0.01);
    }
    EXPECT_DOUBLE_EQ(run.Advance().details.at("step_length"), rate);
    ASSERT_LT(RelativeError(run.weights, Vector(w)), 1e-13);
  }
}

TEST(Soap, IsAdamWhereNoSideIsSmallEnough) {
  Problem problem = Quartic(6);
  Descender soap("soap { max_side: 1 }", problem);
  Descender adam("adam { learning_rate: 3e-3 beta1: 0.95 beta2: 0.95 }", problem);
  EXPECT_LT(RelativeError(soap.Run(30).weights, adam.Run(30).weights), 1e-13);
}

TEST(Soap, FollowsItsFormula) {
  Problem problem = Quartic(9);
  Descender run(ParseStage("soap { learning_rate: 0.1 epsilon: 1e-3 weight_decay: 0.2 "
                           "refresh_every: 3 }"),
                problem, {.layers = {{3, 3}}});
  at::Tensor w = problem.start.view({3, 3}), m = w * 0, v = w * 0, left, right, q_left, q_right;
  for (int t = 1; t <= 12; ++t) {
    const at::Tensor g = problem.Gradient(w.flatten()).gradient.view({3, 3});
    if (t == 1) {
      left = g.mm(g.t()) * 0.05;
      right = g.t().mm(g) * 0.05;
      q_left = std::get<1>(at::linalg_eigh(left)).flip(1);
      q_right = std::get<1>(at::linalg_eigh(right)).flip(1);
    }
    const double bias = 1 - std::pow(0.95, t);
    m = m * 0.95 + g * 0.05;
    v = v * 0.95 + q_left.t().mm(g).mm(q_right).square() * 0.05;
    const at::Tensor n = q_left.t().mm(m / bias).mm(q_right) / ((v / bias).sqrt() + 1e-3);
    w = (w - q_left.mm(n).mm(q_right.t()) * 0.1) * (1 - 0.1 * 0.2);
    left = left * 0.95 + g.mm(g.t()) * 0.05;
    right = right * 0.95 + g.t().mm(g) * 0.05;
    if (t % 3 == 0) {
      const at::Tensor rows = q_left.t().mm(left).mm(q_left).diag().argsort(0, true);
      const at::Tensor columns = q_right.t().mm(right).mm(q_right).diag().argsort(0, true);
      v = v.index_select(0, rows).index_select(1, columns);
      q_left = std::get<0>(at::linalg_qr(left.mm(q_left.index_select(1, rows))));
      q_right = std::get<0>(at::linalg_qr(right.mm(q_right.index_select(1, columns))));
    }
    run.Advance();
    ASSERT_LT(RelativeError(run.weights, w.flatten()), 1e-10) << "step " << t;
  }
}

TEST(FixedSteps, FollowTheirFormulas) {
  Problem problem = Quadratic(5, 1e3);
  const at::Tensor g = problem.Gradient(problem.start).gradient;
  const at::Tensor damped = problem.DenseHessian(problem.start) + Eye(5) * 0.3;
  const auto after = [&](const std::string& stage) {
    return Descender(stage, problem).Run(1).weights - problem.start;
  };
  EXPECT_LT(RelativeError(after("gd { learning_rate: 7 }"), g * -7), 1e-13);
  EXPECT_LT(RelativeError(after("newton { learning_rate: 5 damping: 0.3 }"),
                          at::linalg_solve(damped, g) * -5),
            1e-13);
  EXPECT_LT(RelativeError(after("nncg { rank: 2 damping: 0.3 cg_tolerance: 1e-13 }"),
                          -at::linalg_solve(damped, g)),
            1e-11);
}

TEST(StrongWolfe, MeetsBothConditionsAtAnyScaleOfTheDirection) {
  for (int seed = 0; seed < 60; ++seed) {
    Problem problem = Quartic(4, seed);
    const Point origin = Evaluate(problem, Random({4}, 100 + seed) * 3);
    const at::Tensor direction = origin.gradient * -std::pow(10.0, seed % 30 - 24);
    const auto trial = StrongWolfe({problem, origin, direction, kNever});
    ASSERT_TRUE(trial) << seed;
    const double slope = Dot(origin.gradient, direction);
    const Evaluation end = problem.Gradient(origin.weights + direction * trial->length);
    EXPECT_LE(end.loss.item<double>(), origin.loss + 1e-4 * trial->length * slope) << seed;
    EXPECT_LE(std::abs(Dot(end.gradient, direction)), -0.9 * slope) << seed;
    EXPECT_FALSE(StrongWolfe({problem, origin, -direction, kNever}));
  }
}

TEST(Lbfgs, StepsAlongTheDenseUpdateOfItsLastPairs) {
  Problem problem = Quartic(8);
  Descender run("lbfgs { history: 3 }", problem);
  std::vector<at::Tensor> s, y;
  for (int step = 0; step < 15; ++step) {
    const at::Tensor w = run.weights.clone(), g = problem.Gradient(w).gradient;
    const double length = run.Advance().details.at("step_length");
    if (step > 0) {
      at::Tensor h = Eye(8) * (Dot(s.back(), y.back()) / Dot(y.back(), y.back()));
      for (int i = std::max(0, step - 3); i < step; ++i) h = BfgsUpdate(h, s[i], y[i]);
      ASSERT_LT(RelativeError(run.weights - w, h.mv(g) * -length), 1e-11) << "step " << step;
    }
    s.push_back(run.weights - w);
    y.push_back(problem.Gradient(run.weights).gradient - g);
  }
  const State state = run.optimizer->state();
  for (int i = 0; i < 3; ++i) {
    EXPECT_LT(RelativeError(state.at(kLbfgsSteps)[i], s[12 + i]), 1e-13);
    EXPECT_LT(RelativeError(state.at(kLbfgsGradientChanges)[i], y[12 + i]), 1e-13);
  }
}

TEST(Lbfgs, NeedsAboutOneGradientForEachIteration) {
  Problem problem = Quadratic(40, 1e6);
  Descender run("lbfgs { iterations: 4 }", problem);
  EXPECT_EQ(run.Run(25).optimizer->state().at(kLbfgsSteps).size(0), 100);
  EXPECT_LT(problem.gradients, 130);
}

TEST(Lbfgs, ResetsOnceThenStopsAndKeepsItsPairs) {
  Problem problem = Quartic(8);
  Descender run("lbfgs {}", problem);
  run.Run(6);
  problem.undefined = [](const at::Tensor&) { return true; };
  EXPECT_EQ(run.Advance().stop_reason, "line search failed");
  EXPECT_EQ(run.last.details.at("line_search_failures"), 2);
  EXPECT_EQ(run.optimizer->state().at(kLbfgsSteps).size(0), 6);
}

TEST(Lbfgs, GoesOnAfterAResetThatHelps) {
  Problem problem = Quadratic(8, 1e3);
  Descender run("lbfgs {}", problem);
  const at::Tensor w = run.Run(6).weights.clone(), g = problem.Gradient(w).gradient;
  problem.undefined = [&](const at::Tensor& trial) {
    return Dot(w - trial, g) < 0.999 * Norm(w - trial) * Norm(g);
  };
  EXPECT_EQ(run.Advance().stop_reason, "");
  EXPECT_EQ(run.last.details.at("line_search_failures"), 1);
  problem.undefined = [](const at::Tensor&) { return false; };
  EXPECT_LT(run.Run(200).Error(), 1e-10);
}

// The paper's formulas update the Hessian's inverse. Here they update the Hessian itself.
TEST(Ssbroyden, IsTheInverseOfTheDirectUpdate) {
  for (const std::string update : {"SSBROYDEN", "SSBFGS", "BFGS"}) {
    Problem problem = Quartic(6);
    Descender run("ssbroyden { update: UPDATE_" + update + " }", problem);
    run.Advance();
    for (int step = 0; step < 20; ++step) {
      const at::Tensor inverse = run.optimizer->state().at("inverse_hessian");
      const at::Tensor w = run.weights.clone(), hessian = inverse.inverse();
      run.Advance();
      const at::Tensor s = run.weights - w, bs = hessian.mv(s);
      const at::Tensor y = problem.Gradient(run.weights).gradient - problem.Gradient(w).gradient;
      const double sy = Dot(s, y), b = Dot(s, bs) / sy, h = Dot(y, inverse.mv(y)) / sy;
      double theta = 0, tau = update == "BFGS" ? 1 : std::min(1.0, 1 / b);
      if (update == "SSBROYDEN") {
        const double a = b * h - 1, rho = std::min(1.0, h * (1 - std::sqrt(a / (1 + a))));
        theta = std::max((rho - 1) / a, std::min(1 / rho, (1 - b) / b));
        const double sigma = 1 + theta * a, root = std::pow(sigma, -1.0 / 5);
        tau = theta <= 0 ? std::min(tau * root, sigma) : tau * std::min(root, 1 / theta);
      }
      const at::Tensor v = y / sy - bs / (b * sy);
      const at::Tensor expected =
          (hessian - bs.outer(bs) / (b * sy) + v.outer(v) * (theta * b * sy)) * tau +
          y.outer(y) / sy;
      ASSERT_LT(RelativeError(run.optimizer->state().at("inverse_hessian").inverse(), expected),
                1e-7)
          << update << ", step " << step;
    }
  }
}

TEST(Nystrom, RecoversALowRankMatrixAndSpeedsUpConjugateGradients) {
  const at::Tensor values = at::logspace(6, 1, 20, 10, at::kDouble);
  const at::Tensor vectors = Orthogonal(60, 1).narrow(1, 0, 20);
  const at::Tensor matrix = (vectors * values).mm(vectors.t()), b = Random({60}, 2);
  const auto sketch =
      SketchNystrom(Times(matrix), b, 25, at::detail::createCPUGenerator(3), kNever);
  ASSERT_TRUE(sketch);
  EXPECT_LT(RelativeError(sketch->values.narrow(0, 0, 20) / values, values / values), 1e-7);

  const at::Tensor damped = matrix + Eye(60);
  const auto solve = [&](const LinearOperator& preconditioner, const at::Tensor& guess) {
    const CgResult result =
        ConjugateGradient(Times(damped), preconditioner, b, guess, {1000, 1e-8}, kNever);
    EXPECT_LT(RelativeError(result.solution, at::linalg_solve(damped, b)), 1e-7);
    return result.iterations;
  };
  EXPECT_LE(solve(NystromPreconditioner(*sketch, 1), {}), 3);
  EXPECT_GT(solve(Times(Eye(60)), {}), 20);
  EXPECT_EQ(solve(Times(Eye(60)), at::linalg_solve(damped, b) * -3), 0);
}

TEST(Nystrom, GivesADownhillDirectionOnIndefiniteMatrices) {
  for (int seed = 0; seed < 50; ++seed) {
    const at::Tensor noise = Random({12, 12}, seed), b = Random({12}, 100 + seed);
    const at::Tensor matrix = noise + noise.t() + Eye(12) * (seed % 20 - 10);
    const auto sketch =
        SketchNystrom(Times(matrix), b, 5, at::detail::createCPUGenerator(seed), kNever);
    ASSERT_TRUE(sketch);
    const CgResult result = ConjugateGradient(Times(matrix), NystromPreconditioner(*sketch, 0.01),
                                              b, Random({12}, 200 + seed), {100, 1e-10}, kNever);
    EXPECT_GT(Dot(result.solution, b), 0) << seed;
  }
}

// A cubic, fitted to 20 points on [-pi, pi] one point at a time.
struct Regression {
  Regression(const std::function<at::Tensor(const at::Tensor&)>& target, const std::string& stage,
             int epochs) {
    const at::Tensor x = at::linspace(-std::numbers::pi, std::numbers::pi, 20, at::kDouble);
    Problem all;
    all.a = x.unsqueeze(1).pow(Vector({0, 1, 2, 3}));
    all.b = all.a * 0;
    all.c = -target(x);
    all.start = Random({4}, 1) * 0.3;
    Problem batch = all;
    Descender run(stage, batch);
    for (int step = 0; step < 20 * epochs; ++step) {
      batch.a = all.a.narrow(0, step % 20, 1);
      batch.b = all.b.narrow(0, step % 20, 1);
      batch.c = all.c.narrow(0, step % 20, 1);
      run.Advance(/*changed=*/true);
      if (step < 20 * (epochs - 1)) continue;
      running_loss += batch.Value(run.weights);
      losses.push_back(all.Value(run.weights));
    }
    weights = run.weights;
  }

  at::Tensor weights;
  // In the last epoch: the sum of each point's loss just after its step, and the loss on all
  // points after each step.
  double running_loss = 0;
  std::vector<double> losses;
};

constexpr char kFixedStepLbfgs[] = "lbfgs { history: 10 iterations: 4 learning_rate: 1 batch: 1 }";

TEST(Minibatches, FixedStepLbfgsFitsACubic) {
  const auto cubic = [](const at::Tensor& x) { return x.pow(3) + x * x * 2 - x * 3 + 5; };
  EXPECT_LT(RelativeError(Regression(cubic, kFixedStepLbfgs, 40).weights, Vector({5, -3, 2, 1})),
            1e-3);
}

TEST(Minibatches, AdamSettlesOnASineWhileLbfgsJumpsAbout) {
  const auto sine = [](const at::Tensor& x) { return x.sin(); };
  const Regression adam(sine, "adam { weight_decay: 1e-4 batch: 1 }", 650);
  EXPECT_NEAR(adam.running_loss, 0.1249, 1e-4);
  EXPECT_LT(std::ranges::max(adam.losses), 1.1 * std::ranges::min(adam.losses));
  const Regression lbfgs(sine, kFixedStepLbfgs, 20);
  EXPECT_GT(std::ranges::max(lbfgs.losses), 5 * std::ranges::min(lbfgs.losses));
}

}  // namespace
}  // namespace pinnion::optim
