// The commands that need no set-up.
#include <cmath>
#include <csignal>
#include <iomanip>
#include <random>

#include "tests/end_to_end/harness.h"

namespace pinnion {
namespace {

using ::testing::StartsWith;
using Private = EndToEnd;

TEST_F(Private, RunSolvesAndPredictGivesTheClosedForm) {
  const Words lines = Lines(Ok({"run", "job.yaml", "--set", "k=2", "--out", "out"}));
  EXPECT_THAT(lines.at(1), StartsWith("y' = -k*y"));
  EXPECT_THAT(lines.end()[-2], StartsWith("Verdict: unconverged"));
  EXPECT_THAT(lines.back(), StartsWith("Next: "));
  EXPECT_THAT(home_.List(), ElementsAre("job.yaml", "out"));
  EXPECT_THAT(home_.List("out"),
              ElementsAre(".pinnion", "history.csv", "job.yaml", "model.safetensors", "report.html",
                          "state.safetensors", "summary.json"));
  const Json summary = Summary("out");
  EXPECT_EQ(summary["state"], "succeeded");
  EXPECT_EQ(summary["model"], "mlp");
  EXPECT_EQ(summary["fitted"], Json::object());
  EXPECT_LT(summary["l2re"]["y"].get<double>(), 1e-3);
  EXPECT_GT(summary["estimated_error"].get<double>(), 0);
  EXPECT_EQ(summary["stages"].at(0)["steps"], 3);
  EXPECT_THAT(Lines(home_.Read("out/history.csv")).at(0), HasSubstr(",y' = -k*y,y(0) = 1"));

  // Enough points for several chunks each way.
  std::mt19937 random(1);
  std::vector<double> points(150'000);
  std::ostringstream csv;
  csv << std::setprecision(17) << "ignored,t\n";
  for (double& t : points) csv << "a," << (t = std::generate_canonical<double, 64>(random)) << "\n";
  home_.Write("points.csv", csv.str());
  const std::string table =
      Ok({"predict", "out", "--points", "points.csv", "--expr=-y'", "--expr", "max(y, 0)"});
  EXPECT_THAT(table, StartsWith("t,-y',\"max(y, 0)\"\n"));
  const auto rows = Numbers(table);
  ASSERT_EQ(rows.size(), points.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(rows[i].at(0), points[i]);
    ASSERT_NEAR(rows[i].at(1), 2 * std::exp(-2 * points[i]), 1e-2);
    ASSERT_NEAR(rows[i].at(2), std::exp(-2 * points[i]), 1e-3);
  }
  const Json early = JsonLines(Ok({"predict", "out", "--grid=3", "--stage=0", "--json"})).at(2);
  EXPECT_EQ(early["t"], 1);
  EXPECT_GT(std::abs(early["y"].get<double>() - std::exp(-2)), 1e-3);
}

TEST_F(Private, AScheduleInStepsGivesTheSameNumbersTwice) {
  Ok({"run", "job.yaml", "--set=seed=5", "--out=a"});
  Ok({"run", "a/job.yaml", "--out=b"});
  EXPECT_EQ(Summary("a")["loss"], Summary("b")["loss"]);
  EXPECT_EQ(home_.Read("a/job.yaml"), home_.Read("b/job.yaml"));
  EXPECT_TRUE(home_.Read("a/model.safetensors") == home_.Read("b/model.safetensors"));
}

TEST_F(Private, DataTravelsWithTheJobAndItsResults) {
  std::string csv = "x,u\n";
  for (int i = 0; i <= 8; ++i) csv += std::to_string(i) + "," + std::to_string(3 + i * i) + "\n";
  home_.Write("measured/history.csv", csv);
  const std::string job = R"(# Mine.
problem:
  domain: [0 <= x <= 8]
  unknowns: [u]
  data: [../measured/history.csv weight 2]
model:
  polynomial: {degree: 2, basis: monomial}
)";
  home_.Write("fit/job.yaml", job);
  Ok({"run", "fit/job.yaml", "--out", "fit"});
  EXPECT_EQ(home_.Read("fit/job.yaml"), job);
  EXPECT_EQ(home_.Read("fit/history-2.csv"), csv);
  std::filesystem::remove_all(home_ / "measured");
  Ok({"run", "fit/job.filled.yaml", "--out", "again"});
  EXPECT_NEAR(Summary("again")["coefficients"]["u"]["x^2"].get<double>(), 1, 1e-10);
  EXPECT_NEAR(Summary("again")["coefficients"]["u"]["1"].get<double>(), 3, 1e-10);
}

TEST_F(Private, RunGoesOnFromAFolder) {
  const auto error = [&](const char* out) { return Summary(out)["l2re"]["y"].get<double>(); };
  Ok({"run", "job.yaml", "--out=first"});
  Ok({"run", "job.yaml", kOneSmallStep, "--out=fresh"});
  Ok({"run", "job.yaml", kOneSmallStep, "--from=first", "--out=same"});
  EXPECT_GT(error("fresh"), 1e-2);
  EXPECT_NEAR(error("same"), error("first"), 1e-6);
  Ok({"run", kOneSmallStep, "--from=first", "--out=own"});
  EXPECT_NEAR(error("own"), error("first"), 1e-6);
  Ok({"run", "--from=first", "--set=k=1.5", "--out=first"});
  EXPECT_NEAR(Numbers(Ok({"predict", "first", "--grid=2"})).at(1).at(1), std::exp(-1.5), 1e-3);
  ExpectExit(2, {"run", "--from=."}, "model.safetensors");
}

TEST_F(Private, ItIgnoresTheSettingsOfASharedServer) {
  for (const char* name : {"DATABASE", "TLS_CERT", "TLS_KEY", "TLS_CA", "TOKEN_FILE", "METRICS"}) {
    environment_[std::string("PINNION_") + name] = "none";
  }
  Ok({"run", "job.yaml"});
  EXPECT_THAT(home_.List(), ElementsAre("job.yaml"));
}

TEST_F(Private, AFullDiskLosesNothing) {
  // A small disk that only this shell sees.
  const auto on_disk = [&](const std::string& script) {
    return Spawn({"unshare", "--map-root-user", "--mount", "bash", "-c",
                  "PATH=" PINNION_BIN
                  ":$PATH; mkdir -p disk && mount -t tmpfs -o size=16m none disk && " +
                      script});
  };
  if (on_disk("true")->Finish().status != 0) GTEST_SKIP() << "this user may not mount";
  Ok({"run", "job.yaml", "--out=first"});
  const std::string fill = "cp -r first disk/out; cat /dev/zero >disk/ballast; ";
  const std::string run = "pinnion run job.yaml --set=k=2 --out=disk/out";

  const Outcome rescued =
      on_disk(fill + run + "; echo status $?; diff -r first disk/out")->Finish();
  EXPECT_EQ(rescued.status, 0) << rescued.out;
  EXPECT_THAT(rescued.out, HasSubstr("status 2"));
  EXPECT_THAT(rescued.err, HasSubstr("cannot write disk/out/history.csv: No space left on device"));
  const std::string elsewhere = "pinnion/" + *home_.List("pinnion").begin();
  EXPECT_THAT(rescued.err, HasSubstr(elsewhere));
  auto results = home_.List("first");
  std::erase_if(results, [](const std::string& name) { return name == "report.html"; });
  EXPECT_EQ(home_.List(elsewhere), results);

  // With no other disk, it waits for room.
  const Outcome waited =
      on_disk(fill + "XDG_STATE_HOME=$PWD/disk TMPDIR=$PWD/none " + run +
              " 2>&1 | { grep -q 'Make room' && rm disk/ballast && cat; } && cp -r disk/out second")
          ->Finish();
  EXPECT_EQ(waited.status, 0) << waited.out << waited.err;
  EXPECT_EQ(Summary("second")["loss"], Summary(elsewhere)["loss"]);
  EXPECT_EQ(Summary("second/.pinnion/earlier-1"), Summary("first"));
}

TEST_F(Private, BashCompletesFromTheProgramsOwnOptions) {
  const auto complete = [&](const std::string& words) {
    return Lines(
        Spawn(
            {"bash", "-c",
             "PATH=" PINNION_BIN ":$PATH; source <(pinnion completion bash); compopt() { echo $2; "
             "}; COMP_WORDS=(pinnion " +
                 words +
                 R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _pinnion pinnion; printf '%s\n' "${COMPREPLY[@]}")"})
            ->Finish()
            .out);
  };
  EXPECT_THAT(complete("s"), ElementsAre("schema", "submit", "sweep", "show", "spectrum", "serve"));
  EXPECT_THAT(complete("--server list token re"), ElementsAre("revoke"));
  EXPECT_THAT(complete("run --p"), ElementsAre("--plaintext", "--priority"));
  EXPECT_THAT(complete("token create ann --role ="), ElementsAre("user", "worker", "admin"));
  EXPECT_THAT(complete("completion z"), ElementsAre("zsh"));
  EXPECT_THAT(complete("run --json ''"), ElementsAre("default"));
  EXPECT_THAT(complete("run --out ''"), ElementsAre("dirnames"));
  EXPECT_THAT(complete("show ''"), IsEmpty());
}

TEST_F(Private, ASignalToTheWholeGroupKeepsTheModel) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string out = "out-" + std::to_string(signal);
    const auto run = Start({"run", "job.yaml", kEndless, "--out", out});
    run->Await("  step ");
    run->SignalGroup(signal);
    const Outcome outcome = run->Finish();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("was cancelled"));
    EXPECT_EQ(Summary(out)["state"], "cancelled");
    EXPECT_EQ(Numbers(Ok({"predict", out, "--grid", "4"})).size(), 4);
  }
}

TEST_F(Private, KillingTheClientLeavesNoProcessOrFile) {
  const auto run = Start({"run", "job.yaml", kEndless, "--out", "out"});
  run->Await("  step ");
  run->Signal(SIGKILL);
  EXPECT_EQ(run->Finish().status, -SIGKILL);
  EXPECT_THAT(home_.List(), ElementsAre("job.yaml"));
}

TEST_F(Private, AJobForAGpuIsRefusedWhereThereIsNone) {
  environment_["CUDA_VISIBLE_DEVICES"] = "";
  const Outcome outcome = Pinnion({"run", "job.yaml", "--set", "device=cuda", "--out", "out"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("no GPU"));
}

TEST_F(Private, AWorkerThatCannotStartEndsTheRun) {
  std::filesystem::copy(PINNION_BIN "/pinnion", home_ / "pinnion");
  std::filesystem::create_symlink(PINNION_BIN "/pinnion-server", home_ / "pinnion-server");
  std::filesystem::create_symlink("/bin/false", home_ / "pinnion-worker");
  const Outcome outcome = Spawn({"./pinnion", "run", "job.yaml"})->Finish();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("exited with status 1"), HasSubstr("no worker will start")));
}

TEST_F(Private, SpectrumDrawsAndWritesEachDensity) {
  Ok({"run", "job.yaml", "--out", "out"});
  const std::string model = home_.Read("out/model.safetensors");
  EXPECT_THAT(
      Ok({"spectrum", "out", "--stage=1", "--steps=8", "--probes=2"}),
      AllOf(HasSubstr("greatest eigenvalue"), HasSubstr("loss, preconditioned"), HasSubstr("█")));
  EXPECT_TRUE(home_.Read("out/model.safetensors") == model);
  double total = 0;
  for (const std::string& row : Lines(home_.Read("out/spectrum.csv"))) {
    if (row.starts_with("1,loss,false,")) total += std::stod(row.substr(row.rfind(',') + 1));
  }
  EXPECT_NEAR(total, 1, 1e-9);
}

TEST_F(Private, SweepGoesOnPastAFailedRun) {
  // No scale or check sees that this step is too long: the loss overflows in training.
  const Outcome outcome =
      Pinnion({"sweep", "job.yaml", "--set=precision=float32", "--out=out", "--vary",
               "schedule.0.adam.learning_rate=1e30,1e-3", "--vary", "seed=1,2,3"});
  EXPECT_EQ(outcome.status, 1) << outcome.out;
  EXPECT_THAT(outcome.err, HasSubstr("3 of 6 runs failed"));
  const Words table = Lines(home_.Read("out/sweep.csv"));
  EXPECT_EQ(table.at(1), "1e30,3,0,,,,,,");
  std::vector<double> losses;
  for (const char* run : {"out/run-4", "out/run-5", "out/run-6"})
    losses.push_back(Summary(run)["loss"]);
  std::ranges::sort(losses);
  const std::vector<double> row = Numbers("\n" + table.at(2) + "\n").at(0);
  EXPECT_THAT(std::vector(row.begin() + 3, row.begin() + 6), ::testing::ElementsAreArray(losses));
  EXPECT_LT(losses[0], losses[2]);
  EXPECT_EQ(Summary("out/run-1")["state"], "failed");
  EXPECT_THAT(Summary("out/run-1")["message"].get<std::string>(), HasSubstr("not finite"));
}

TEST_F(Private, BadUsageExitsWithTwo) {
  home_.Write("latin1.yaml", "name: a\n# 20 \xb0\n");
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "predict"},
      {{"rnu"}, "rnu"},
      {{"run"}, "JOB"},
      {{"run", "none.yaml"}, "cannot read none.yaml"},
      {{"run", "."}, "Is a directory"},
      {{"run", "/dev/zero"}, "too large"},
      {{"run", "latin1.yaml"}, "latin1.yaml:2: this is not UTF-8"},
      {{"predict", "."}, "--points"},
      {{"predict", "nowhere", "--grid=2"}, "neither a folder"},
      {{"predict", ".", "--grid=3,5"}, "not one whole number"},
      {{"spectrum", ".", "--steps=0x10"}, "not one whole number"},
      {{"list", "--server=http://127.0.0.1:1"}, "drop `http://`"},
      {{"list", "--state=done"}, "succeeded"},
      {{"list", "--retry-seconds=-1"}, "0 or more"},
      {{"token"}, "subcommand"},
      {{"serve", "--listen=127.0.0.1:0", "--max-attempts=many"}, "max-attempts"},
      {{"sweep", "job.yaml", "--vary=seed"}, "KEY=A,B,C"},
      {{"check", "job.yaml", "--set=sed=1"}, "seed"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = Pinnion(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(cause), Not(HasSubstr("pinnion: pinnion:"))));
  }
}

TEST_F(Private, TheClientLoadsNoEngine) {
  environment_["LD_TRACE_LOADED_OBJECTS"] = "1";
  EXPECT_THAT(Ok({"--version"}), AllOf(HasSubstr("libgrpc"), Not(HasSubstr("libtorch")),
                                       Not(HasSubstr("libarrow")), Not(HasSubstr("libyaml"))));
}

}  // namespace
}  // namespace pinnion
