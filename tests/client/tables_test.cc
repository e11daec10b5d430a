#include <cmath>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/local/format.h"
#include "client/text/describe.h"
#include "client/text/grid.h"
#include "client/text/spectrum_plot.h"
#include "gmock/gmock.h"

namespace pinnion::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::StatusOr<Grid> Vary(const std::vector<std::string>& lists) { return Product(lists); }

v1::Job Ended(double loss, v1::JobState state = v1::JOB_STATE_SUCCEEDED) {
  v1::Job job;
  job.set_state(state);
  job.mutable_summary()->add_stages();
  job.mutable_summary()->set_loss(loss);
  job.mutable_summary()->set_estimated_error(10 * loss);
  return job;
}

TEST(Grid, IsTheProductOfTheLists) {
  const Grid grid = Vary({"c=max(1, 2), 3", "schedule=[{adam: {}}, {gd: {}}],\"a,(b\""}).value();
  ASSERT_EQ(grid.runs.size(), 4);
  EXPECT_THAT(grid.Sets(0), ElementsAre("c=max(1, 2)", "schedule=[{adam: {}}, {gd: {}}]"));
  EXPECT_THAT(grid.Sets(3), ElementsAre("c=3", "schedule=\"a,(b\""));
}

TEST(Grid, RefusesWhatCannotBeMeant) {
  EXPECT_THAT(Vary({"seed"}).status().message(), HasSubstr("KEY=A,B,C"));
  EXPECT_THAT(Vary({"seed=1,,2"}).status().message(), HasSubstr("empty"));
  EXPECT_THAT(Vary({"seed=1", "seed=2"}).status().message(), HasSubstr("already"));
  std::vector<std::string> lists;
  for (char key = 'a'; key <= 'z'; ++key) lists.push_back(key + std::string("=1,2,3,4"));
  EXPECT_THAT(Vary(lists).status().message(), HasSubstr("10000 runs"));
}

TEST(Grid, SpreadsAreOverTheSeedsThatSucceeded) {
  const Grid grid = Vary({"seed=1,2,3", "c=-1,-pi,0"}).value();
  const v1::Job failed = Ended(0, v1::JOB_STATE_FAILED);
  const std::vector<v1::Job> jobs = {Ended(9), Ended(1), failed,   Ended(1), failed,
                                     failed,   Ended(2), Ended(4), failed};
  const Sheet sheet = OverSeeds(grid, jobs);
  EXPECT_EQ(sheet.Csv(),
            "c,runs,succeeded,loss_min,loss_median,loss_max,estimate_min,estimate_median,"
            "estimate_max\n-1,3,3,1,2,9,10,20,90\n'-pi,3,2,1,2.5,4,10,25,40\n0,3,0,,,,,,\n");
  EXPECT_THAT(sheet.JsonLines(), HasSubstr(R"({"c":"0","runs":3,"succeeded":0,"loss_min":null,)"));
}

TEST(Terminal, ColumnsLineUpByCharacters) {
  EXPECT_EQ(Aligned({{"name", "empty", "n"}, {"θθθθθ", "", "1"}, {"a\n\x1b", "-", "2"}}),
            "name   n\nθθθθθ  1\na �    2\n");
}

v1::Spectrum Between(double least, double greatest) {
  v1::Spectrum spectrum;
  v1::Density& density = *spectrum.add_densities();
  density.set_least(least);
  density.set_greatest(greatest);
  for (const double value : {least, greatest}) {
    density.add_eigenvalues(value);
    density.add_weights(0.5);
  }
  return spectrum;
}

TEST(Plot, EachLabelStandsWhereItsValueIsDrawn) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponent(-15, 15);
  for (int trial = 0; trial < 200; ++trial) {
    const double least = -std::pow(10, exponent(random));
    const double greatest = std::pow(10, exponent(random));
    const SignedLogAxis axis(Between(least, greatest), 68);
    ASSERT_LE(axis.Column(least), axis.Column(0));
    ASSERT_LE(axis.Column(0), axis.Column(greatest));
    ASSERT_LT(axis.Column(least), axis.Column(greatest));
    const std::string labels = axis.Draw()[1];
    int count = 0;
    for (const std::string_view label : absl::StrSplit(labels, ' ', absl::SkipEmpty())) {
      double value = 0;
      ASSERT_TRUE(absl::SimpleAtod(label, &value)) << labels;
      ASSERT_EQ(axis.Column(value), label.data() - labels.data()) << labels;
      ++count;
    }
    ASSERT_GE(count, 4) << labels;
  }
}

TEST(Plot, DrawsDegenerateSpectra) {
  EXPECT_THAT(DescribeSpectrum(Between(0, 0)), HasSubstr("   1 █\n"));
  EXPECT_THAT(DescribeSpectrum(Between(NAN, INFINITY)), HasSubstr("inf"));
  EXPECT_THAT(DescribeSpectrum(Between(-1.7e308, 1.7e308)), HasSubstr("1.70e+308"));
}

TEST(Describe, ShowsParametersGuessesNotesAndFittedConstants) {
  using ::testing::ContainsRegex;
  v1::Job job;
  v1::Plan& plan = *job.mutable_plan();
  v1::VariablePlan& variable = *plan.add_variables();
  variable.set_name("k");
  variable.set_upper(2);
  variable.set_parameter(true);
  v1::FieldPlan& field = *plan.add_fields();
  field.set_name("T");
  field.set_shift(293);
  field.set_gain(12.5);
  (*plan.mutable_fit())["A"] = 1.5;
  plan.add_notes("T has no\ninitial condition");
  for (const char* line : {"k +0 +2 +parameter\n", "T\\(\\) +293 +12.5\n", "A +1.5\n"}) {
    EXPECT_THAT(DescribePlan(plan), ContainsRegex(line));
  }
  EXPECT_THAT(DescribeTerms(plan), ContainsRegex("Note: T has no initial condition\n"));

  v1::Summary& summary = *job.mutable_summary();
  summary.add_stages();
  (*summary.mutable_fitted())["A"] = 2.0000125;
  (*summary.mutable_standard_errors())["A"] = 3e-4;
  EXPECT_THAT(DescribeResults(job), ContainsRegex("A +2.0000125 +3.00e-04\n"));
}

}  // namespace
}  // namespace pinnion::client
