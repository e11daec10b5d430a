// Where the default recipe puts its corners and its points.

#include "absl/strings/str_cat.h"
#include "server/loss/collocation.h"
#include "server/solve/corners.h"
#include "server/solve/design.h"
#include "tests/solve/jobs.h"

namespace pinnion::solve {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string Heat(const std::string& conditions) {
  return absl::StrCat(R"(
problem:
  domain: [-1 <= x <= 1, 0 <= t <= 1]
  unknowns: [u]
  equations: [u_t = 0.01*u_xx]
  conditions: [)",
                      conditions, "]\n");
}

std::vector<double> KnownCorners(const std::string& conditions) {
  const Job job = MakeJob(Heat(conditions));
  model::Architecture architecture = Entrants(job).front().architecture;
  AddKnownCorners(job.problem, architecture);
  std::vector<double> places;
  for (const model::Corner& corner : architecture.networks.front().corners) {
    places.push_back(corner.at[0]);
  }
  return places;
}

auto Near(double x) { return DoubleNear(x, 1e-8); }

TEST(Corners, AreWhereInitialValuesJumpOrBend) {
  const std::string insulated = ", u_x = 0 on boundary";
  EXPECT_THAT(KnownCorners("'u(x, 0) = if(x < 0.2, 1, 0)'" + insulated), ElementsAre(Near(0.2)));
  EXPECT_THAT(KnownCorners("'u(x, 0) = max(0, 0.3 - abs(x))'" + insulated),
              ElementsAre(Near(-0.3), Near(0), Near(0.3)));
  EXPECT_THAT(KnownCorners("u = 1 at t = 0 and x < 0.5, u = 0 at t = 0 and x > 0.5" + insulated),
              ElementsAre(Near(0.5)));
  EXPECT_THAT(KnownCorners("'u(x, 0) = x^2', periodic in x"), ElementsAre(Near(-1)));
}

TEST(Corners, AreNotWhereAFormulaOnlyLooksRough) {
  EXPECT_THAT(KnownCorners("'u(x, 0) = exp(sin(pi*x))', periodic in x"), IsEmpty());
  EXPECT_THAT(KnownCorners("'u(x, 0) = abs(x)^4 + max(x, -2)', u_x = 0 on boundary"), IsEmpty());
}

TEST(Corners, AJumpAtAPeriodicSeamDiffusesAsTheErrorFunction) {
  const Outcome outcome = SolveText(
      Heat("'u(x, 0) = x', periodic in x"),
      {"stop.tolerance=1e-4", "model.race.networks=[{width: 8, depth: 3, frequency: 1}]"});
  for (const double x : {-0.999, -0.98, 0.3, 0.99}) {
    const double width = std::sqrt(4 * 0.01 * 0.01);
    const double expected = x + std::erfc((x + 1) / width) - std::erfc((1 - x) / width);
    EXPECT_NEAR(Predicted(outcome, "u", absl::StrCat("x,t\n", x, ",0.01\n")), expected, 2e-3) << x;
  }
}

TEST(Points, ThatGatherAtAPointConditionLeaveNoStripEmpty) {
  const Job job = MakeJob(R"(
problem:
  domain: [0 <= x <= 1, 0 <= y <= 1]
  unknowns: [p]
  equations: [p_x = 1, p_y = 0]
  conditions: ['p(0, 0) = 0']
)");
  const train::Trainee trainee = Enlist(job, Entrants(job).front(), at::kCPU);
  const loss::Batch batch = train::FreshPoints(trainee, 0, 8192);
  const problem::Points& inside = batch[job.problem.terms.front().region];
  constexpr int kStrips = 64;
  for (const int d : {0, 1}) {
    std::vector<int> counts(kStrips);
    for (int64_t i = 0; i < inside.count; ++i) ++counts[std::floor(inside.column(d)[i] * kStrips)];
    EXPECT_GT(std::ranges::min(counts), 0.75 * inside.count / kStrips);
  }
}

}  // namespace
}  // namespace pinnion::solve
