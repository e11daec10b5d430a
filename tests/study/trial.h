// The paper's experiments on one problem with one seed.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pinnion/v1/result.pb.h"
#include "pinnion/v1/spec.pb.h"
#include "pinnion/v1/spectrum.pb.h"

namespace pinnion::study {

struct Trial {
  int seed = 0;
  // Each alone, for as many steps as `warm_up` and `combined` have together.
  v1::StageSummary adam, lbfgs;
  // The stages of one job, in order: Adam, L-BFGS, gradient descent and NNCG. So NNCG inherits
  // whatever gradient descent gains, and is credited only with the rest.
  v1::StageSummary warm_up, combined, gd, nncg;
  v1::Spectrum spectrum;  // At the end of `combined`.
};

// One problem's trials.
struct Series {
  std::string problem;
  v1::JobSpec spec;
  std::vector<Trial> trials;
};

struct Settings {
  std::vector<std::string> sets;  // Changes to the file in examples/paper.
  int gd_steps = 0;
  v1::SpectrumSpec spectrum;
};

// Seeds count from 1. Each stage's end is noted on standard error.
absl::StatusOr<Series> RunSeries(const std::string& problem, const Settings& settings, int seeds);

}  // namespace pinnion::study
