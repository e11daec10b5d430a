// Runs job files given as text.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "server/solve/predict.h"
#include "server/solve/solve.h"

namespace pinnion::solve {

inline constexpr char kLogistic[] = R"(
problem:
  domain: [0 <= t <= 4]
  unknowns: [y]
  equations: [y' = y*(1 - y)]
  conditions: [y(0) = 0.1]
  reference: [y = 1/(1 + 9*exp(-t))]
)";

// The GPU, where there is one.
inline std::string Device() { return Devices().front(); }

inline absl::StatusOr<Job> TryJob(const std::string& text,
                                  const std::vector<std::string>& sets = {},
                                  const problem::Files& files = {}) {
  const absl::StatusOr<spec::Loaded> loaded = spec::Load(text, "job.yaml", sets);
  return loaded.ok() ? Prepare(*loaded, files) : loaded.status();
}

inline Job MakeJob(const std::string& text, const std::vector<std::string>& sets = {},
                   const problem::Files& files = {}) {
  absl::StatusOr<Job> job = TryJob(text, sets, files);
  if (!job.ok()) throw std::invalid_argument(job.status().ToString());
  return *std::move(job);
}

inline Outcome SolveText(const std::string& text, const std::vector<std::string>& sets = {},
                         const problem::Files& files = {}) {
  return Solve(MakeJob(text, sets, files), Device());
}

inline double WorstError(const Outcome& outcome) {
  double worst = outcome.summary.l2re().empty() ? HUGE_VAL : 0;
  for (const auto& [field, error] : outcome.summary.l2re()) worst = error <= worst ? worst : error;
  return worst;
}

inline double Predicted(const Outcome& outcome, const std::string& expression,
                        const std::string& csv) {
  const auto prediction =
      Predict({.model = outcome.model, .expressions = {&expression, 1}, .csv = csv});
  EXPECT_TRUE(prediction.ok()) << prediction.status();
  return prediction.ok() ? prediction->table.values.back() : NAN;
}

}  // namespace pinnion::solve
