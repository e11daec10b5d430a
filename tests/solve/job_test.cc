// Schedules, limits, failures and stored files.
#include <random>

#include "server/solve/spectrum.h"
#include "tests/solve/jobs.h"

namespace pinnion::solve {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kSmall[] = "model.mlp={width: 6, depth: 2}";

double ValueAt(const Outcome& outcome, std::optional<int> stage = std::nullopt) {
  const auto prediction =
      Predict({.model = outcome.model, .state = outcome.state, .stage = stage, .csv = "t\n2\n"});
  EXPECT_TRUE(prediction.ok()) << prediction.status();
  return prediction.ok() ? prediction->table.column(1)[0] : NAN;
}

TEST(Schedule, ChainsEveryOptimizerAndRepeatsExactly) {
  const std::vector<std::string> sets = {
      kSmall,
      "schedule=[adam: {steps: 20, batch: 64}, soap: {steps: 20}, gd: {steps: 5}, lbfgs: {steps: "
      "20}, "
      "nncg: {steps: 3}, newton: {steps: 3}, ssbroyden: {steps: 20}, gauss_newton: {steps: 30}]"};
  const Outcome outcome = SolveText(kLogistic, sets);
  ASSERT_TRUE(outcome.status.ok()) << outcome.status;
  ASSERT_EQ(outcome.summary.stages_size(), 8);
  for (int s = 2; s < 8; ++s) {
    EXPECT_LT(outcome.summary.stages(s).loss(), outcome.summary.stages(s - 1).loss()) << s;
    EXPECT_EQ(outcome.summary.stages(s).stop_reason(), "took its steps");
  }
  EXPECT_LT(WorstError(outcome), 1e-5);
  EXPECT_EQ(outcome.state, SolveText(kLogistic, sets).state);
  EXPECT_EQ(ValueAt(outcome, 7), ValueAt(outcome));
  EXPECT_NE(ValueAt(outcome, 0), ValueAt(outcome));
  EXPECT_NEAR(ValueAt(outcome), 1 / (1 + 9 * std::exp(-2)), 1e-5);
}

TEST(Schedule, StopsAtItsLimits) {
  const Outcome steps = SolveText(kLogistic, {kSmall, "schedule=[adam, lbfgs]", "stop.steps=9"});
  ASSERT_EQ(steps.summary.stages_size(), 1);
  EXPECT_EQ(steps.summary.stages(0).steps(), 9);
  const Outcome close =
      SolveText(kLogistic, {kSmall, "schedule=[gauss_newton]", "stop.tolerance=1e-4"});
  EXPECT_EQ(close.summary.stages(0).stop_reason(), "reached stop.tolerance");
  EXPECT_LT(WorstError(close), 1e-4);
}

TEST(Schedule, ProgressSharesSumToTheLoss) {
  std::vector<v1::Progress> events;
  Solve(MakeJob(kLogistic, {kSmall, "schedule=[lbfgs: {steps: 5}]"}), Device(),
        {.progress = [&](const v1::Progress& p) { events.push_back(p); }});
  ASSERT_GE(events.size(), 2);
  EXPECT_EQ(events.back().step(), 5);
  for (const v1::Progress& event : events) {
    ASSERT_EQ(event.terms_size(), 2);
    EXPECT_DOUBLE_EQ(event.terms(0) + event.terms(1), event.loss());
    EXPECT_GT(event.gradient_norm(), 0);
    EXPECT_GT(event.l2re().at("y"), 0);
  }
}

TEST(Schedule, CancellingKeepsTheBestWeights) {
  int polls = 0;
  const std::vector<std::string> wild = {kSmall, "schedule=[adam: {learning_rate: 30}]"};
  const Outcome outcome =
      Solve(MakeJob(kLogistic, wild), Device(), {.cancelled = [&] { return ++polls > 4; }});
  EXPECT_TRUE(absl::IsCancelled(outcome.status));
  const Outcome start = SolveText(kLogistic, {kSmall, "schedule=[adam: {steps: 0}]"});
  EXPECT_LE(outcome.summary.loss(), start.summary.loss());
}

TEST(Failure, NamesTheTermAndAPointAndKeepsAModel) {
  for (const char* schedule : {"schedule=[]", "schedule=[adam]", "schedule=[lbfgs]"}) {
    const Outcome outcome =
        SolveText(kLogistic, {"problem.equations=[y' = sqrt(t - 3)]", schedule});
    EXPECT_THAT(outcome.status.message(),
                AllOf(HasSubstr("`y' = sqrt(t - 3)` is NaN"), HasSubstr("at t = ")));
    EXPECT_TRUE(std::isfinite(ValueAt(outcome)));
  }
}

TEST(Failure, InTrainingKeepsTheLastGoodWeights) {
  const Outcome outcome = SolveText(kLogistic, {"problem.equations=[y' = sqrt(y + 9)]", kSmall,
                                                "schedule=[gd: {learning_rate: 50}]"});
  EXPECT_FALSE(outcome.status.ok());
  EXPECT_TRUE(std::isfinite(outcome.summary.loss()));
  EXPECT_TRUE(std::isfinite(ValueAt(outcome)));
}

TEST(Failure, AnOverflowNamesATermToo) {
  const Outcome outcome =
      SolveText(kLogistic, {kSmall, "precision=float32", "schedule=[adam: {learning_rate: 1e30}]"});
  EXPECT_THAT(outcome.status.message(), AllOf(HasSubstr("term `y"), HasSubstr("at t = ")));
}

TEST(Limits, AreRefusedAtTheirPlace) {
  const auto refusal = [](const std::vector<std::string>& sets) {
    const absl::Status status = TryJob(kLogistic, sets).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return std::string(status.message());
  };
  EXPECT_THAT(refusal({"model.mlp={width: 4096, depth: 9}"}), HasSubstr("weights; the limit is"));
  EXPECT_THAT(refusal({"model.mlp={width: 200}", "schedule=[ssbroyden]"}), HasSubstr("GiB"));
  EXPECT_THAT(refusal({"points.interior=1e8"}), HasSubstr("GiB"));
  EXPECT_THAT(refusal({"model.polynomial.basis=monomial"}), HasSubstr("degree"));
  EXPECT_THAT(refusal({"points={method: grid, adaptive: true}"}), HasSubstr("fixed"));
  EXPECT_THAT(refusal({"model.mlp.windows=3", "problem.conditions=[y(0) = y(4)]"}),
              HasSubstr("initial-value"));
  EXPECT_THAT(refusal({"model.mlp.windows=3", "schedule=[adam]"}), HasSubstr("default recipe"));
}

TEST(Polynomial, SolvesALinearProblemInOneStepAndNamesItsCoefficients) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [1 <= x <= 3, -1 <= y <= 4]
  unknowns: [u]
  define: [g = 5 - x*y + 2*x^2*y^3]
  equations: [laplace(u) = laplace(g)]
  conditions: [u = g on boundary]
model: {polynomial: {degree: 3}}
)");
  EXPECT_EQ(outcome.summary.stages(0).steps(), 1);
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED);
  std::map<std::string, double> expected = {{"1", 5}, {"x*y", -1}, {"x^2*y^3", 2}};
  ASSERT_EQ(outcome.summary.coefficients_size(), 16);
  for (const v1::Coefficient& c : outcome.summary.coefficients()) {
    EXPECT_NEAR(c.value(), expected[c.monomial()], 1e-10) << c.monomial();
  }
}

TEST(Polynomial, AHighDegreeIsNotTakenForFreedom) {
  const Outcome outcome = SolveText(R"(
problem:
  domain: [0 <= x <= 1]
  unknowns: [y]
  equations: [y'' = -900*y]
  conditions: [y(0) = 0, y'(0) = 30]
  reference: [y = sin(30*x)]
model: {polynomial: {degree: 120}}
)");
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED) << outcome.summary.verdict_reason();
  EXPECT_LT(WorstError(outcome), 1e-11);
}

TEST(Polynomial, SolvesANonlinearProblem) {
  const Outcome outcome = SolveText(kLogistic, {"model.polynomial.degree=30"});
  EXPECT_LT(WorstError(outcome), 1e-13);
  EXPECT_EQ(outcome.summary.verdict(), v1::VERDICT_CONVERGED);
}

TEST(Spectrum, OfALineFittedToDataIsKnown) {
  // Raw monomials on x = -1, 0, 1: the Hessian is diag(4/3, 2).
  const Job job = MakeJob(R"(
problem: {domain: [-1 <= x <= 1], unknowns: [y], data: [d.csv]}
model: {polynomial: {degree: 1, basis: monomial}}
scaling: none
schedule: [lbfgs: {steps: 3}]
)",
                          {}, {{"d.csv", "x,y\n-1,0\n0,1\n1,5\n"}});
  const auto spectrum = Spectrum(job, Solve(job, Device()).state, {}, Device());
  ASSERT_TRUE(spectrum.ok()) << spectrum.status();
  ASSERT_EQ(spectrum->densities_size(), 4);
  EXPECT_NEAR(spectrum->densities(0).least(), 4.0 / 3, 1e-12);
  EXPECT_NEAR(spectrum->densities(0).greatest(), 2, 1e-12);
  EXPECT_TRUE(spectrum->densities(2).preconditioned());
  EXPECT_FALSE(CheckSpectrum(MakeJob(kLogistic), Solve(job, Device()).state, {}).ok());
}

TEST(Files, DamageIsRefusedOrHarmless) {
  const Outcome outcome =
      SolveText(kLogistic, {"model.mlp={width: 4, depth: 1, windows: 2}", "stop.steps=50"});
  std::mt19937 random(0);
  int refused = 0;
  for (int k = 0; k < 400; ++k) {
    std::string bytes = outcome.model;
    bytes[random() % bytes.size()] = "0123456789-\"[{"[random() % 14];
    if (k % 10 == 0) bytes.resize(random() % bytes.size());
    const absl::Status status = Predict({.model = bytes, .grid = 3}).status();
    EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
    refused += !status.ok();
  }
  EXPECT_GT(refused, 100);
}

TEST(Files, ANewerFormatIsRefusedByName) {
  std::string bytes = SolveText(kLogistic, {"stop.steps=0"}).model;
  const std::string key = R"("pinnion_format":")";
  bytes[bytes.find(key) + key.size()] = '7';
  EXPECT_THAT(Predict({.model = bytes, .grid = 2}).status().message(), HasSubstr("format 7"));
}

}  // namespace
}  // namespace pinnion::solve
