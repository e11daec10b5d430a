// The quick ones among the problems of tests/problems, and singular corners.
#include <numbers>

#include "tests/solve/jobs.h"
#include "tests/trials/problem_file.h"

namespace pinnion::solve {
namespace {

using ::testing::HasSubstr;

TEST(Problems, KnownAnswersAreFound) {
  for (const std::string name :
       {"buckling_load", "enzyme", "epidemic_fit", "hartmann_layers", "lagged_pipe", "pin_fin",
        "ringing_circuit", "satellite", "triangular_duct"}) {
    const auto [outcome, error] =
        trials::Attempt("tests/problems/known/" + name + ".yaml", {"stop.tolerance=1e-5"});
    EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED) << name;
    EXPECT_LT(error, 1e-4) << name;
  }
}

TEST(Problems, IllPosedOnesAreToldWhy) {
  for (const auto& [name, cause] : std::vector<std::pair<std::string, std::string>>{
           {"backward_heat", "run backward"},
           {"forgotten_hole", "condition seems to be missing"},
           {"inseparable_constants", "do not fix k and m"},
           {"insulated_plate", "only up to a constant"},
           {"interface_without_flux", "condition seems to be missing"},
           {"one_condition_too_many", "too many conditions"},
           {"past_ignition", "no solution"},
           {"resonance", "resonance"},
           {"runaway", "blows up at t = 1.5708"}}) {
    const v1::Summary summary =
        trials::Attempt("tests/problems/ill_posed/" + name + ".yaml", {"stop.tolerance=1e-4"})
            .outcome.summary;
    EXPECT_NE(summary.verdict(), v1::VERDICT_CONVERGED) << name;
    EXPECT_THAT(summary.verdict_reason(), HasSubstr(cause)) << name;
  }
}

TEST(Problems, AJumpAtACornerSpoilsNothingElse) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [0 <= x <= 1, 0 <= y <= 1]
  unknowns: [u]
  define: ['g = 2/pi*atan2(x, y)']
  equations: [laplace(u) = 0]
  conditions: ['u(x, 0) = 1', 'u(0, y) = 0', u = g at x = 1 or y = 1]
  reference: [u = g]
stop: {tolerance: 1e-5}
)");
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED);
  EXPECT_LT(WorstError(outcome), 1e-5);
  EXPECT_NEAR(Predicted(outcome, "u", "x,y\n0.001,0.001\n"), 0.5, 1e-4);
  EXPECT_NEAR(Predicted(outcome, "u", "x,y\n0,0\n"), 1, 1e-4);  // Along the first edge.
  EXPECT_NEAR(Predicted(outcome, "u_x", "x,y\n0.01,0.01\n"), 100 / std::numbers::pi, 1e-2);
}

TEST(Problems, AGridLeavesOutWhatIsNotSolvedFor) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [0 <= x <= 1, 0 <= y <= 1, x + y <= 1]
  unknowns: [u, v]
  equations: [u = x, v = y where x <= 0.4]
stop: {steps: 1}
)");
  const auto prediction = Predict({.model = outcome.model, .grid = 3});
  ASSERT_TRUE(prediction.ok()) << prediction.status();
  ASSERT_EQ(prediction->table.count, 6);
  for (int i = 0; i < 6; ++i) {
    EXPECT_TRUE(std::isfinite(prediction->table.column(2)[i]));
    EXPECT_EQ(std::isnan(prediction->table.column(3)[i]), prediction->table.column(0)[i] > 0.4);
  }
}

}  // namespace
}  // namespace pinnion::solve
