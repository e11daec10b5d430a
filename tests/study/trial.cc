#include "tests/study/trial.h"

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/solve/solve.h"
#include "server/solve/spectrum.h"
#include "tests/study/example.h"

namespace pinnion::study {
namespace {

// Runs `stages` in place of the job's own schedule.
absl::StatusOr<solve::Outcome> Train(solve::Job& job, const std::vector<v1::Stage>& stages) {
  job.spec.mutable_schedule()->Assign(stages.begin(), stages.end());
  // Cancelling in a last, empty stage spares the error estimate, which no table uses.
  job.spec.add_schedule()->mutable_gd()->set_steps(0);
  bool done = false;
  const solve::Observer observer{
      .progress = [&](const v1::Progress& progress) { done = progress.stage() == stages.size(); },
      .cancelled = [&] { return done; }};
  solve::Outcome outcome = solve::Solve(job, solve::Devices().front(), observer);
  if (!done) {
    return outcome.status.ok() ? absl::InvalidArgumentError("`stop` ended a schedule early")
                               : outcome.status;
  }
  for (int s = 0; s < stages.size(); ++s) {
    const v1::StageSummary& stage = outcome.summary.stages(s);
    absl::FPrintF(stderr, "%s, seed %d: %s%s, %d steps in %.1f s, loss %.2e, error %.2e\n",
                  job.spec.name(), job.spec.seed(), s > 0 ? "then " : "", stage.optimizer(),
                  stage.steps(), stage.seconds(), stage.loss(), stage.l2re().at("u"));
  }
  return outcome;
}

absl::StatusOr<Trial> RunTrial(solve::Job job, const Settings& settings, int seed) {
  job.spec.set_seed(seed);
  v1::Stage adam = job.spec.schedule(0);
  v1::Stage lbfgs = job.spec.schedule(1);
  const v1::Stage nncg = job.spec.schedule(2);
  v1::Stage gd;
  gd.mutable_gd()->set_steps(settings.gd_steps);

  const auto chain = Train(job, {adam, lbfgs, gd, nncg});
  if (!chain.ok()) return chain.status();
  v1::SpectrumSpec after_lbfgs = settings.spectrum;
  after_lbfgs.set_stage(1);
  const auto spectrum = solve::Spectrum(job, chain->state, after_lbfgs, solve::Devices().front());
  if (!spectrum.ok()) return spectrum.status();

  const int64_t steps = adam.adam().steps() + lbfgs.lbfgs().steps();
  adam.mutable_adam()->set_steps(steps);
  lbfgs.mutable_lbfgs()->set_steps(steps);
  const auto adam_alone = Train(job, {adam});
  if (!adam_alone.ok()) return adam_alone.status();
  const auto lbfgs_alone = Train(job, {lbfgs});
  if (!lbfgs_alone.ok()) return lbfgs_alone.status();

  return Trial{.seed = seed,
               .adam = adam_alone->summary.stages(0),
               .lbfgs = lbfgs_alone->summary.stages(0),
               .warm_up = chain->summary.stages(0),
               .combined = chain->summary.stages(1),
               .gd = chain->summary.stages(2),
               .nncg = chain->summary.stages(3),
               .spectrum = *spectrum};
}

}  // namespace

absl::StatusOr<Series> RunSeries(const std::string& problem, const Settings& settings, int seeds) {
  const absl::StatusOr<solve::Job> job =
      PrepareExample(absl::StrCat("examples/paper/", problem, ".yaml"), settings.sets);
  if (!job.ok()) return job.status();
  const auto& schedule = job->spec.schedule();
  if (schedule.size() != 3 || !schedule[0].has_adam() || !schedule[1].has_lbfgs() ||
      !schedule[2].has_nncg()) {
    return absl::InvalidArgumentError("the schedule must be adam, lbfgs and nncg, in that order");
  }
  if (job->spec.problem().reference().empty()) {
    return absl::InvalidArgumentError("the problem must have a reference");
  }
  Series series{problem, job->spec};
  for (int seed = 1; seed <= seeds; ++seed) {
    const absl::StatusOr<Trial> trial = RunTrial(*job, settings, seed);
    if (!trial.ok()) return trial.status();
    series.trials.push_back(*trial);
  }
  return series;
}

}  // namespace pinnion::study
