// Evaluates a stored model.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinnion/v1/result.pb.h"
#include "server/problem/problem.h"

namespace pinnion::solve {

struct Query {
  std::string_view model;  // model.safetensors
  std::string_view state;  // state.safetensors; needed only with `stage`
  std::optional<int> stage;
  std::span<const std::string> expressions;  // Empty: every unknown.
  // Where: the rows of a CSV file; or the `columns` side by side, if `packed`; or else a grid,
  // whose nodes in each variable are its column or, without one, this many even ones.
  std::optional<std::string_view> csv;
  std::string_view csv_name;
  std::map<std::string_view, std::string_view> columns;  // Little-endian doubles, by variable.
  bool packed = false;
  int64_t grid = 0;
};

// A query that has been read and checked, and keeps nothing of it. It runs on the CPU and is safe
// on any thread.
class Predictor {
 public:
  // The files may be damaged or hostile: that, bad expressions and queries past a limit give
  // InvalidArgument.
  static absl::StatusOr<Predictor> Open(const Query& query);

  // Of the columns: the variables, then the expressions.
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<v1::VariablePlan>& variables() const { return variables_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  int64_t rows() const { return points_.count; }
  // Enough rows that little of their time goes into preparing the networks.
  int64_t block_rows() const;

  // At most `count` rows of the table.
  absl::StatusOr<problem::Points> Rows(int64_t first, int64_t count) const;

 private:
  struct Source;

  absl::Status Ask(const Query& query);

  std::shared_ptr<const Source> source_;
  std::vector<problem::Formula> formulas_;
  problem::Points points_;
  bool grid_ = false;
  std::vector<std::string> names_;
  std::vector<v1::VariablePlan> variables_;
  std::vector<std::string> warnings_;
};

struct Prediction {
  std::vector<std::string> names;
  problem::Points table;
};

// The whole table at once.
absl::StatusOr<Prediction> Predict(const Query& query);

}  // namespace pinnion::solve
