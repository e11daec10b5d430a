// Evaluates a stored model.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/problem/problem.h"

namespace pinnion::solve {

struct Query {
  std::string_view model;  // model.safetensors
  std::string_view state;  // state.safetensors; needed only with `stage`
  std::optional<int> stage;
  std::span<const std::string> expressions;  // Empty: every unknown.
  // Where: the rows of a CSV file, or else a grid with this many points in each variable.
  std::optional<std::string_view> csv;
  std::string_view csv_name;
  int64_t grid = 0;
};

struct Prediction {
  std::vector<std::string> names;  // The variables, then the expressions.
  problem::Points table;
};

// Runs on the CPU and is safe on any thread. The files may be damaged or hostile: that, bad
// expressions and queries past a limit give InvalidArgument.
absl::StatusOr<Prediction> Predict(const Query& query);

}  // namespace pinnion::solve
