#include <google/protobuf/util/message_differencer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/solve/earlier.h"
#include "server/solve/spectrum.h"
#include "tests/solve/jobs.h"

namespace pinnion::solve {
namespace {

using absl::StatusCode;
using google::protobuf::util::MessageDifferencer;
using testing::HasSubstr;

constexpr char kSmall[] = "model: {mlp: {width: 4, depth: 2}}\n";
constexpr char kWave[] = R"(
problem:
  domain: [0 <= x <= 2*pi, 0 <= t <= 1]
  unknowns: [u]
  define: [c = 1]
  equations: [u_t + c*u_x = 0]
  conditions: [periodic in x, 'u(x, 0) = sin(x)']
  reference: [u = sin(x - c*t)]
)";

struct Trace {
  Outcome outcome;
  std::map<std::pair<int, int64_t>, v1::Progress> progress;  // By stage and step.
  int attempts = 0;
};

// Drains each attempt after `steps` steps, and gives the next only its checkpoint.
Trace Relay(const Job& job, int steps, const std::string& earlier = "") {
  Trace trace;
  Start start{.model = earlier};
  double clock = 0;
  // An estimate starts again, so attempts that get nowhere are given longer.
  for (int extra = 0; trace.attempts++ < 200; ++extra) {
    int pauses = steps + extra;
    std::string checkpoint;
    const Observer observer{.progress =
                                [&](v1::Progress progress) {
                                  EXPECT_GE(progress.seconds(), clock);
                                  clock = progress.seconds();
                                  progress.clear_seconds();
                                  trace.progress[{progress.stage(), progress.step()}] = progress;
                                  extra = -1;
                                },
                            .checkpoint = [&](std::string bytes) { checkpoint = std::move(bytes); },
                            .draining = [&] { return pauses-- <= 0; }};
    trace.outcome = Solve(job, Device(), observer, start);
    if (!absl::IsUnavailable(trace.outcome.status)) break;
    start = {.checkpoint = checkpoint};
  }
  trace.outcome.summary.clear_seconds();
  for (v1::StageSummary& stage : *trace.outcome.summary.mutable_stages()) stage.clear_seconds();
  return trace;
}

void ExpectResumes(const Job& job, const std::string& earlier = "") {
  const Trace whole = Relay(job, 1'000'000, earlier);
  ASSERT_EQ(whole.outcome.status, absl::OkStatus());
  ASSERT_EQ(whole.attempts, 1);
  Trace broken = Relay(job, 1, earlier);
  ASSERT_EQ(broken.outcome.status, absl::OkStatus());
  EXPECT_GE(broken.attempts, whole.progress.rbegin()->second.step());
  EXPECT_TRUE(broken.outcome.model == whole.outcome.model);
  EXPECT_TRUE(broken.outcome.state == whole.outcome.state);
  EXPECT_TRUE(MessageDifferencer::Equals(broken.outcome.summary, whole.outcome.summary))
      << broken.outcome.summary.DebugString() << whole.outcome.summary.DebugString();
  for (const auto& [when, progress] : whole.progress) {
    EXPECT_TRUE(MessageDifferencer::Equals(broken.progress[when], progress))
        << broken.progress[when].DebugString() << progress.DebugString();
  }
}

class EachOptimizer : public testing::TestWithParam<const char*> {
 protected:
  // `$` in `rest` stands for the stage.
  static Job Make(const std::string& rest, const std::string& options = "") {
    const std::string stage = absl::StrCat("{", GetParam(), options, "}}");
    return MakeJob(absl::StrCat(kLogistic, kSmall, absl::StrReplaceAll(rest, {{"$", stage}})));
  }
};

TEST_P(EachOptimizer, ResumesOnFixedPointsAndAnyMinibatches) {
  ExpectResumes(Make("points: {interior: 40, resample_every: 0}\nschedule: [$]"));
  const std::string name = GetParam();
  const auto* options = v1::Stage::descriptor()->FindFieldByName(name.substr(0, name.find(':')));
  if (!options->message_type()->FindFieldByName("batch")) return;
  ExpectResumes(Make("points: {interior: 40, resample_every: 5}\nschedule: [$]", ", batch: 16"));
}

TEST_P(EachOptimizer, ResumesOnFreshAdaptivePointsInFloat32AfterAnotherStage) {
  ExpectResumes(Make(R"(
points: {interior: 40, method: random, resample_every: 3, adaptive: true}
precision: float32
schedule: [{adam: {steps: 2}}, $])"));
}

INSTANTIATE_TEST_SUITE_P(
    Resume, EachOptimizer,
    testing::Values("gauss_newton: {steps: 8", "adam: {steps: 8, decay_rate: 0.5, decay_steps: 4",
                    "soap: {steps: 8, refresh_every: 3", "lbfgs: {steps: 12, history: 4",
                    "ssbroyden: {steps: 8", "gd: {steps: 8", "gd: {steps: 8, learning_rate: 0.01",
                    "newton: {steps: 6",
                    "nncg: {steps: 8, rank: 5, refresh_every: 3, cg_iterations: 4"));

TEST(Resume, WithDataInPartsAndWhole) {
  std::string csv = "t,y\n";
  for (int i = 0; i < 400; ++i) absl::StrAppend(&csv, i / 100.0, ",", std::tanh(i / 100.0), "\n");
  ExpectResumes(MakeJob(absl::StrCat(kLogistic, "  data: [y.csv]\n", kSmall,
                                     "schedule: [gauss_newton: {steps: 3}, lbfgs: {steps: 3}]"),
                        {}, {{"y.csv", csv}}));
}

TEST(Resume, StopsAtTheSameToleranceAndCountOfSteps) {
  const std::string text = absl::StrCat(
      kLogistic, kSmall, "schedule: [adam: {steps: 2}, gauss_newton: {steps: 99}, adam: {}]");
  ExpectResumes(MakeJob(text, {"stop.tolerance=1e-3"}));
  ExpectResumes(MakeJob(text, {"stop.steps=5"}));
}

TEST(Resume, APolynomial) {
  ExpectResumes(MakeJob(absl::StrCat(kLogistic, "model: {polynomial: {degree: 9}}")));
  ExpectResumes(MakeJob(absl::StrCat(kWave, "model: {polynomial: {degree: 3}}")));
}

// The checkpoint before each step.
std::vector<std::string> EveryCheckpoint(const Job& job, Outcome& outcome) {
  std::vector<std::string> checkpoints;
  outcome =
      Solve(job, Device(),
            {.checkpoint = [&](std::string bytes) { checkpoints.push_back(std::move(bytes)); },
             .checkpoint_seconds = 0});
  return checkpoints;
}

Job Short(const std::vector<std::string>& sets = {}) {
  return MakeJob(absl::StrCat(kLogistic, kSmall, "schedule: [lbfgs: {steps: 6}]"), sets);
}

TEST(Checkpoint, ThoseOfARunThatWentOnAreGoodToo) {
  Outcome whole;
  const std::vector<std::string> checkpoints = EveryCheckpoint(Short(), whole);
  ASSERT_GT(checkpoints.size(), 7);
  EXPECT_TRUE(whole.state == Solve(Short(), Device()).state);
  for (const std::string& checkpoint : checkpoints) {
    EXPECT_TRUE(Solve(Short(), Device(), {}, {.checkpoint = checkpoint}).state == whole.state);
  }
}

TEST(Checkpoint, IsRefusedIfDamagedForeignOrNewer) {
  Outcome whole;
  const std::string good = EveryCheckpoint(Short(), whole).at(3);
  const auto refusal = [](const Job& job, const std::string& checkpoint) {
    const absl::Status status = Solve(job, Device(), {}, {.checkpoint = checkpoint}).status;
    EXPECT_EQ(status.code(), StatusCode::kDataLoss);
    return std::string(status.message());
  };
  const Job job = Short();
  EXPECT_THAT(refusal(Short({"seed=1"}), good), HasSubstr("checkpoint is of another job"));
  EXPECT_THAT(refusal(job, whole.model), HasSubstr("checkpoint is another kind of file"));
  EXPECT_THAT(refusal(job, good.substr(0, good.size() - 1)),
              HasSubstr("checkpoint cannot be read"));
  const std::string newer =
      absl::StrReplaceAll(good, {{R"(checkpoint_format":"1)", R"(checkpoint_format":"2)"}});
  EXPECT_THAT(refusal(job, newer), HasSubstr("checkpoint has format 2"));
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::string damaged = good;
    damaged[random() % good.size()] ^= 1 << random() % 8;
    EXPECT_THAT(refusal(job, damaged), HasSubstr("the checkpoint"));
  }
}

TEST(Drain, YieldsToCancelAndStopsASpectrum) {
  const auto always = [] { return true; };
  EXPECT_EQ(Solve(Short(), Device(), {.cancelled = always, .draining = always}).status.code(),
            StatusCode::kCancelled);
  const Outcome done = Solve(Short(), Device());
  EXPECT_EQ(Spectrum(Short(), done.state, {}, Device(), {.draining = always}).status().code(),
            StatusCode::kUnavailable);
}

TEST(Drain, TakesNoFurtherStepAndWorksDuringTheEstimate) {
  for (const int step : {1, 6}) {
    std::vector<int64_t> reported;
    int pauses = 0;
    // Pauses come before each step, after the last, and then within the estimate.
    const Observer observer{.progress = [&](const auto& p) { reported.push_back(p.step()); },
                            .draining = [&] { return ++pauses > (step == 6 ? 8 : step); }};
    const Outcome outcome = Solve(Short(), Device(), observer);
    EXPECT_EQ(outcome.status.code(), StatusCode::kUnavailable);
    EXPECT_EQ(reported.back(), step);
    EXPECT_EQ(outcome.summary.stages_size(), step == 6);
  }
}

TEST(Memory, RunningOutFailsThatJobOnly) {
  // Its matrix takes 13 GB.
  const Job job = MakeJob(absl::StrCat(
      kLogistic, "model: {mlp: {width: 200, depth: 2}}\nschedule: [ssbroyden: {steps: 2}]"));
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight = {pages * getpagesize() + (rlim_t{8} << 30), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  EXPECT_EQ(Solve(job, "cpu").status, absl::ResourceExhaustedError("out of memory"));
  EXPECT_EQ(Solve(Short(), "cpu").status, absl::OkStatus());
  ASSERT_EQ(setrlimit(RLIMIT_AS, &before), 0);
}

Outcome From(const Outcome& earlier, const std::string& text,
             const std::vector<std::string>& sets = {}) {
  return Solve(MakeJob(text, sets), Device(), {}, {.model = earlier.model});
}

// Expansions in three time windows.
const Outcome& Marched() {
  static const Outcome outcome =
      SolveText(absl::StrCat(kLogistic, "model: {mlp: {width: 5, depth: 2, windows: 3}}\n"));
  return outcome;
}

TEST(From, StartsAtTheEarlierAccuracyWithEveryOptimizer) {
  ASSERT_THAT(Marched().summary.description(), HasSubstr("3 time windows, expanded"));
  ASSERT_LT(WorstError(Marched()), 1e-6);
  const Outcome next = From(Marched(), absl::StrCat(kLogistic, R"(
schedule: [adam: {steps: 0}, lbfgs: {steps: 2}, ssbroyden: {steps: 2}, gd: {steps: 2},
           newton: {steps: 1}, nncg: {steps: 1, rank: 4}, gauss_newton: {steps: 2},
           adam: {steps: 2, learning_rate: 1e-13}, soap: {steps: 2, learning_rate: 1e-13}])"));
  ASSERT_EQ(next.status, absl::OkStatus());
  EXPECT_EQ(next.summary.description(), Marched().summary.description());
  EXPECT_EQ(next.summary.stages(0).l2re().at("y"), WorstError(Marched()));
  EXPECT_EQ(next.summary.stages_size(), 9);
  EXPECT_LT(WorstError(next), 1e-6);
  EXPECT_LT(next.summary.estimated_error(), 1e-6);
}

TEST(From, FollowsChangedConstantsThroughTheWindowsAndResumes) {
  const std::string text = absl::StrReplaceAll(
      absl::StrCat(kLogistic, "schedule: [gauss_newton: {steps: 5, damping: 1e-12}]"),
      {{"0.1", "0.125"}, {"9*", "7*"}});
  const Outcome next = From(Marched(), text);
  EXPECT_LT(WorstError(next), 1e-5);
  EXPECT_GT(next.summary.estimated_error(), WorstError(next) / 10);
  ExpectResumes(MakeJob(text), Marched().model);
}

TEST(From, TrainsWindowsBackwardFromAFinalCondition) {
  const std::string text =
      absl::StrCat(kLogistic, "model: {mlp: {width: 5, depth: 2, windows: 3}}");
  const Outcome first = SolveText(text, {"problem.conditions=[y(4) = 0.86]"});
  const Outcome next =
      From(first, absl::StrCat(kLogistic, "schedule: [gauss_newton: {steps: 5, damping: 1e-12}]"),
           {"problem.conditions=[y(4) = 1/(1 + 9*exp(-4))]"});
  EXPECT_GT(WorstError(first), 1e-3);
  EXPECT_LT(WorstError(next), 1e-5);
}

TEST(From, TheDefaultRecipesOwnJobTakesASchedule) {
  for (const char* model : {"", "model: {mlp: {width: 5, depth: 2, windows: 3}}"}) {
    spec::Loaded filled{.spec = MakeJob(absl::StrCat(kLogistic, model)).spec};
    filled.spec.add_schedule()->mutable_gd()->set_steps(0);
    TakeOver(filled.spec);
    EXPECT_EQ(EarlierModel(Prepare(filled).value(), Marched().model).status(), absl::OkStatus());
  }
}

TEST(From, GrowsToAWiderNetworkOrAHigherDegree) {
  const Outcome network = Solve(Short(), Device());
  const Outcome wider = From(network, absl::StrCat(kLogistic, kSmall, "schedule: [gd: {steps: 0}]"),
                             {"model.mlp.width=7", "precision=float32"});
  EXPECT_EQ(wider.summary.description(), "2 x 7 tanh");
  EXPECT_NEAR(WorstError(wider), WorstError(network), 1e-6);

  const std::string text = absl::StrCat(kLogistic, "model: {polynomial: {degree: 6}}");
  const Outcome low = SolveText(text);
  const Outcome high =
      From(low, text + "\nschedule: [gd: {steps: 0}]", {"model.polynomial.degree=20"});
  EXPECT_THAT(high.summary.description(), HasSubstr("degree 20"));
  EXPECT_NEAR(WorstError(high), WorstError(low), 1e-14);
}

TEST(From, SaysHowAModelDoesNotSuitTheJob) {
  const std::string text = absl::StrCat(kWave, kSmall, "schedule: [gd: {steps: 0}]");
  const Outcome earlier = SolveText(text, {"stop.seconds=10"});
  const auto refusal = [&](const Outcome& from, const std::string& job) {
    const absl::Status status = From(from, job).status;
    EXPECT_EQ(status.code(), StatusCode::kInvalidArgument);
    return std::string(status.message());
  };
  const auto changed = [&](const char* before, const char* after) {
    return refusal(earlier, absl::StrReplaceAll(text, {{before, after}}));
  };
  EXPECT_THAT(refusal(Marched(), text), HasSubstr("its variables are t, and the job's are x, t"));
  EXPECT_THAT(changed("t <= 1", "t <= 2"),
              HasSubstr("its t runs from 0 to 1, and the job's from 0 to 2"));
  EXPECT_THAT(changed("periodic in x, ", ""),
              HasSubstr("its unknowns are u(periodic x, t), and the job's are u(x, t)"));
  EXPECT_THAT(changed("width: 4", "width: 3"),
              HasSubstr("it is 2 x 4 tanh, which cannot become 2 x 3 tanh"));
  EXPECT_THAT(refusal({.model = "weights"}, text), HasSubstr("model.safetensors cannot be read"));
  EXPECT_THAT(refusal(Marched(), absl::StrCat(kLogistic, "precision: float32\nschedule: [gd: {}]")),
              HasSubstr("use float64"));
}

}  // namespace
}  // namespace pinnion::solve
