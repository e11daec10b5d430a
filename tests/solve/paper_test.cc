// The examples, and the published results that they redo.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/solve/solve.h"
#include "tests/study/example.h"

namespace pinnion::solve {
namespace {

using study::PrepareExample;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pair;

// The least sum of squares of a cubic on the twenty points of sine.csv.
constexpr double kSineSquares = 0.12054667;

struct Regression {
  explicit Regression(const std::string& name, const std::vector<std::string>& sets = {}) {
    const Job job = PrepareExample("examples/regression/" + name + ".yaml", sets).value();
    const Outcome outcome =
        Solve(job, solve::Devices().front(), {.progress = [&](const auto& p) { last = p; }});
    EXPECT_TRUE(outcome.status.ok()) << outcome.status;
    squares = 20 * outcome.summary.loss() / job.plan.terms(0).weight();
    for (const v1::Coefficient& c : outcome.summary.coefficients()) {
      coefficients[c.monomial()] = c.value();
    }
  }

  v1::Progress last;
  double squares = 0;  // Over all points.
  std::map<std::string, double> coefficients;
};

auto IsCubic(double c0, double c1, double c2, double c3, double tolerance) {
  return ElementsAre(Pair("1", DoubleNear(c0, tolerance)), Pair("x", DoubleNear(c1, tolerance)),
                     Pair("x^2", DoubleNear(c2, tolerance)),
                     Pair("x^3", DoubleNear(c3, tolerance)));
}

TEST(Examples, AllPrepare) {
  int jobs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("examples")) {
    if (entry.path().extension() != ".yaml") continue;
    const absl::StatusOr<Job> job = PrepareExample(entry.path());
    EXPECT_TRUE(job.ok()) << job.status();
    ++jobs;
  }
  EXPECT_GT(jobs, 0);
}

TEST(PolynomialRegression, FindsTheLeastSquaresCubicInAnyBasisAndScale) {
  for (const std::string basis : {"monomial", "chebyshev"}) {
    for (const std::string scaling : {"auto", "none"}) {
      const std::vector sets = {"model.polynomial.basis=" + basis, "scaling=" + scaling};
      SCOPED_TRACE(absl::StrCat(basis, ", ", scaling));
      EXPECT_THAT(Regression("cubic", sets).coefficients, IsCubic(5, -3, 2, 1, 1e-10));
      const Regression sine("sine", sets);
      EXPECT_THAT(sine.coefficients, IsCubic(0, 0.835253845, 0, -0.0883572789, 1e-9));
      EXPECT_NEAR(sine.squares, kSineSquares, 1e-8);
    }
  }
}

TEST(PolynomialRegression, AdamSettlesWithOnePointAStep) {
  for (const int steps : {10'000, 10'030}) {  // At the end of a pass, and in the middle of one.
    const Regression adam("sine_adam", {absl::StrCat("schedule.0.adam.steps=", steps)});
    EXPECT_NEAR(adam.last.details().at("running_loss"), 0.1249, 1e-5);
    EXPECT_NEAR(adam.squares, kSineSquares, 0.01);
  }
}

TEST(PolynomialRegression, LbfgsJumpsAboutWithOnePointAStep) {
  std::vector<double> squares;
  for (int steps = 382; steps <= 400; steps += 3) {  // Within the twentieth pass.
    squares.push_back(
        Regression("sine_lbfgs", {absl::StrCat("schedule.0.lbfgs.steps=", steps)}).squares);
  }
  EXPECT_GT(std::ranges::min(squares), 2 * kSineSquares);
  EXPECT_GT(std::ranges::max(squares), 4 * std::ranges::min(squares));
  EXPECT_FALSE(std::ranges::is_sorted(squares, std::greater()));
}

TEST(PolynomialRegression, LbfgsSettlesOnAllPointsAtOnce) {
  EXPECT_NEAR(Regression("sine_lbfgs", {"schedule=[lbfgs]"}).squares, kSineSquares, 1e-8);
}

}  // namespace
}  // namespace pinnion::solve
