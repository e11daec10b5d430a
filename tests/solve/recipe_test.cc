// The default recipe, against closed forms.
#include "tests/solve/jobs.h"

namespace pinnion::solve {
namespace {

using ::testing::HasSubstr;

void ExpectSolved(const std::string& text, const std::vector<std::string>& sets = {}) {
  const Outcome outcome = SolveText(text, sets);
  ASSERT_TRUE(outcome.status.ok()) << outcome.status;
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED) << outcome.summary.verdict_reason();
  EXPECT_LT(WorstError(outcome), 1e-6);
  EXPECT_LE(outcome.summary.estimated_error(), 1e-6);
}

TEST(Recipe, NonlinearEquation) { ExpectSolved(kLogistic); }

TEST(Recipe, FourthOrderInSiUnits) {
  ExpectSolved(R"(
problem:
  domain: [0 <= x <= 3]
  unknowns: [w]
  define: [EI = 4e6, q = 5e3]
  equations: [EI*w'''' = q]
  conditions: [w(0) = 0, w'(0) = 0, w''(3) = 0, w'''(3) = 0]
  reference: [w = q*x^2*(54 - 12*x + x^2)/(24*EI)]
)");
}

TEST(Recipe, FieldsOfVeryDifferentSizes) {
  ExpectSolved(R"(
problem:
  domain: [0 <= t <= 2e-3]
  unknowns: [V, I]
  equations: [1e-6*V' = -I, I' = V]
  conditions: [V(0) = 5, I(0) = 0]
  reference: [V = 5*cos(1000*t), I = 5e-3*sin(1000*t)]
)");
}

TEST(Recipe, AFieldOfOneVariableBesideAPeriodicOne) {
  ExpectSolved(R"(
problem:
  domain: [0 <= x <= 2*pi, 0 <= t <= 1]
  unknowns: [u, a(t)]
  equations: [u_t = a*u_xx, a_t = -a]
  conditions: ['u(x, 0) = sin(x)', a(0) = 1, periodic in x for u]
  reference: [u = sin(x)*exp(exp(-t) - 1), a = exp(-t)]
model: {mlp: {width: 8, depth: 2, activation: sin, frequency: 1}}
)");
}

TEST(Recipe, TimeWindowsGiveOneModel) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [0 <= t <= 40]
  unknowns: [y]
  equations: [y'' + y = 0]
  conditions: [y(0) = 1, y'(0) = 0]
model: {mlp: {width: 6, depth: 2, activation: sin, frequency: 2, windows: 8}}
)");
  EXPECT_THAT(outcome.summary.description(), HasSubstr("8 time windows"));
  const std::vector<std::string> expressions = {"y", "y'"};
  const auto prediction = Predict({.model = outcome.model, .expressions = expressions, .grid = 81});
  ASSERT_TRUE(prediction.ok()) << prediction.status();
  for (int i = 0; i < 81; ++i) {
    EXPECT_NEAR(prediction->table.column(1)[i], std::cos(i / 2.0), 1e-5);
    EXPECT_NEAR(prediction->table.column(2)[i], -std::sin(i / 2.0), 1e-5);
  }
}

TEST(Recipe, AnEpidemicDoesNotSettleOnTheSteadyStateWithoutOne) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [0 <= t <= 400]
  unknowns: [S, I, R]
  equations: [S' = -0.3*S*I/1000, I' = 0.3*S*I/1000 - 0.1*I, R' = 0.1*I]
  conditions: [S(0) = 999, I(0) = 1, R(0) = 0]
stop: {tolerance: 1e-4}
)");
  // The final size of the epidemic is the root of R = 1000 - 999 exp(-3 R / 1000).
  double size = 1000;
  for (int k = 0; k < 50; ++k) size = 1000 - 999 * std::exp(-3 * size / 1000);
  EXPECT_NEAR(Predicted(outcome, "R", "t\n400\n"), size, 0.1);
}

TEST(Recipe, BlasiusLeavesItsLocalMinimum) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [0 <= x <= 10]
  unknowns: [f]
  equations: [f''' + f*f''/2 = 0]
  conditions: [f(0) = 0, f'(0) = 0, f'(10) = 1]
)");
  EXPECT_NEAR(Predicted(outcome, "f''", "x\n0\n"), 0.3320573, 1e-5);
}

TEST(Recipe, Float32) {
  const Outcome outcome = SolveText(kLogistic, {"precision=float32", "stop.tolerance=1e-4"});
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED) << outcome.summary.verdict_reason();
  EXPECT_LT(WorstError(outcome), 1e-4);
}

TEST(Recipe, TheReferenceSteersNothing) {
  const Outcome right = SolveText(kLogistic);
  const Outcome wrong = SolveText(kLogistic, {"problem.reference=[y = t]"});
  EXPECT_EQ(right.summary.loss(), wrong.summary.loss());
  EXPECT_EQ(right.summary.estimated_error(), wrong.summary.estimated_error());
  EXPECT_GT(WorstError(wrong), 0.1);
}

TEST(Recipe, TheFilledJobRunsTheSame) {
  const Job job = MakeJob(kLogistic);
  EXPECT_EQ(Solve(job, Device()).model, SolveText(spec::ToYaml(job.spec)).model);
}

TEST(Recipe, AnyLimitOnStepsStillGivesAModelAndAnHonestVerdict) {
  for (const int steps : {0, 1, 7, 30}) {
    const Outcome outcome = SolveText(kLogistic, {"stop.steps=" + std::to_string(steps)});
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    int64_t taken = 0;
    for (const v1::StageSummary& stage : outcome.summary.stages()) taken += stage.steps();
    EXPECT_LE(taken, steps);
    EXPECT_GT(outcome.summary.estimated_error(), WorstError(outcome) / 10) << steps;
    EXPECT_TRUE(Predict({.model = outcome.model, .grid = 2}).ok());
  }
}

TEST(Recipe, EndsWhenProgressDoes) {
  const Outcome outcome =
      SolveText(kLogistic, {"stop.tolerance=0", "model.mlp={width: 6, depth: 2, frequency: 1}"});
  EXPECT_EQ(outcome.summary.stages(1).stop_reason(), "no more progress");
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_UNCONVERGED);
  EXPECT_LT(WorstError(outcome), 1e-11);
}

constexpr char kLayer[] = R"(
problem:
  domain: [0 <= x <= 1]
  unknowns: [u]
  define: [e = 0.01]
  equations: [e*u'' = u']
  conditions: [u(0) = 0, u(1) = 1]
  reference: [u = (exp((x - 1)/e) - exp(-1/e))/(1 - exp(-1/e))]
)";

TEST(Recipe, GoesOnFromACheckpointWithoutRacingAgain) {
  const Job job = MakeJob(kLayer);
  Start start;
  bool refining = false;
  const Observer first{
      .progress = [&](const v1::Progress& now) { refining = now.stage() == 1; },
      .checkpoint = [&](std::string bytes) { start.checkpoint = std::move(bytes); },
      .draining = [&] { return refining; }};
  ASSERT_TRUE(absl::IsUnavailable(Solve(job, Device(), first).status));
  const Observer second{.progress = [](const v1::Progress& now) { EXPECT_EQ(now.stage(), 1); }};
  const Outcome outcome = Solve(job, Device(), second, start);
  EXPECT_EQ(outcome.summary.stages_size(), 2);
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED);
  EXPECT_LT(WorstError(outcome), 1e-6);
}

TEST(Recipe, GoesOnFromAnEarlierModelWithAChangedConstant) {
  const Start start{.model = SolveText(kLayer).model};
  for (const char* set : {"e=0.01", "e=0.008"}) {
    const Outcome outcome = Solve(MakeJob(kLayer, {set}), Device(), {}, start);
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    EXPECT_EQ(outcome.summary.stages(0).phase(), "warm start");
    EXPECT_LT(WorstError(outcome), 1e-6) << set;
  }
}

}  // namespace
}  // namespace pinnion::solve
