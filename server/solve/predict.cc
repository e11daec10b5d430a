#include "server/solve/predict.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "server/loss/probe.h"
#include "server/model/jet_basis.h"
#include "server/model/stored.h"
#include "server/problem/sample.h"
#include "server/solve/failure.h"
#include "server/solve/record.h"
#include "server/solve/variable_plans.h"

namespace pinnion::solve {
namespace {

using model::kMaxCoefficients;
using problem::Points;

constexpr double kMaxValues = 1e8;
constexpr int kMaxExpressions = 100;
// Multiplications by a weight: about a minute's worth.
constexpr double kMaxWork = 1e12;

absl::Status TooMany(double values) {
  return absl::InvalidArgumentError(
      absl::StrCat("this asks for ", values, " values; the limit is ", kMaxValues));
}

template <class... Words>
absl::Status BadColumn(std::string_view name, const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat("the points' column ", name, " ", words...));
}

absl::StatusOr<std::vector<double>> Column(const Query& query, std::string_view name) {
  static_assert(std::endian::native == std::endian::little);
  if (!query.columns.contains(name)) return BadColumn(name, "was not sent");
  const std::string_view bytes = query.columns.at(name);
  if (bytes.size() % sizeof(double) != 0)
    return BadColumn(name, "is not a whole number of doubles");
  std::vector<double> values(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  const auto bad = std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
  if (bad != values.end()) return BadColumn(name, "is not finite at index ", bad - values.begin());
  return values;
}

absl::StatusOr<Points> SideBySide(const Query& query, const problem::Problem& problem) {
  Points points;
  for (const problem::Variable& variable : problem.variables) {
    const absl::StatusOr<std::vector<double>> column = Column(query, variable.name);
    if (!column.ok()) return column.status();
    if (points.columns++ == 0) points.count = std::ssize(*column);
    if (std::ssize(*column) != points.count) {
      return BadColumn(variable.name, "has ", column->size(), " values, and ",
                       problem.variables[0].name, " has ", points.count);
    }
    points.values.insert(points.values.end(), column->begin(), column->end());
  }
  return points;
}

// The last variable runs fastest.
absl::StatusOr<Points> Grid(const Query& query, const problem::Problem& problem) {
  const int variables = std::ssize(problem.variables);
  std::vector<std::vector<double>> nodes(variables);
  double count = 1;
  for (int d = 0; d < variables; ++d) {
    const problem::Variable& variable = problem.variables[d];
    if (query.columns.contains(variable.name)) {
      absl::StatusOr<std::vector<double>> column = Column(query, variable.name);
      if (!column.ok()) return column.status();
      if (column->empty()) return BadColumn(variable.name, "is empty");
      nodes[d] = *std::move(column);
    } else if (query.grid < 2) {
      return absl::InvalidArgumentError("a grid needs at least 2 points in each variable");
    }
    count *= nodes[d].empty() ? query.grid : std::ssize(nodes[d]);
  }
  if (count * variables > kMaxValues) return TooMany(count * variables);
  Points points(std::llround(count), variables);
  int64_t period = points.count;
  for (int d = 0; d < variables; ++d) {
    const int64_t side = nodes[d].empty() ? query.grid : std::ssize(nodes[d]);
    period /= side;
    for (int64_t i = 0; i < points.count; ++i) {
      const int64_t step = i / period % side;
      points.column(d)[i] = nodes[d].empty()
                                ? std::lerp(problem.variables[d].lower, problem.variables[d].upper,
                                            static_cast<double>(step) / (side - 1))
                                : nodes[d][step];
    }
  }
  return points;
}

Points Inside(const problem::Problem& problem, const Points& points) {
  const std::vector<bool> inside = Contains(problem, Interior(problem), points);
  std::vector<int64_t> rows;
  for (int64_t i = 0; i < points.count; ++i) {
    if (inside[i]) rows.push_back(i);
  }
  return loss::Select(points, rows);
}

absl::StatusOr<Points> Where(const Query& query, const problem::Problem& problem) {
  if (query.csv) return problem::ReadPoints(problem, *query.csv, query.csv_name);
  if (query.packed) return SideBySide(query, problem);
  absl::StatusOr<Points> grid = Grid(query, problem);
  if (grid.ok() && problem.cut) return Inside(problem, *grid);
  return grid;
}

// A field means nothing where its equations do not hold, and nor does a formula that reads it. But
// one that reads several such fields may choose among them, as `if(y < 0, T1, T2)` does.
bool IsBoundTo(const problem::Problem& problem, const problem::Formula& formula, int field) {
  const auto other = [&](const problem::Input& in) {
    return in.field >= 0 && in.field != field && problem.fields[in.field].support;
  };
  return problem.fields[field].support &&
         std::ranges::count(formula.inputs, field, &problem::Input::field) > 0 &&
         std::ranges::none_of(formula.inputs, other);
}

void BlankOutsideSupports(const problem::Problem& problem,
                          std::span<const problem::Formula> formulas, const Points& points,
                          Points& results) {
  for (int f = 0; f < problem.fields.size(); ++f) {
    if (!problem.fields[f].support) continue;
    const std::vector<bool> inside = Contains(problem, Support(problem, f), points);
    for (int k = 0; k < formulas.size(); ++k) {
      if (!IsBoundTo(problem, formulas[k], f)) continue;
      for (int64_t i = 0; i < points.count; ++i) {
        if (!inside[i]) results.column(k)[i] = NAN;
      }
    }
  }
}

// A model is as good in any other period.
Points InFirstPeriod(const problem::Problem& problem, Points points) {
  for (int d = 0; d < problem.variables.size(); ++d) {
    const auto plain = [&](const problem::Field& f) {
      return f.on[d] == problem::Dependence::kPlain;
    };
    if (std::ranges::any_of(problem.fields, plain)) continue;
    const double lower = problem.variables[d].lower;
    const double period = problem.variables[d].upper - lower;
    for (double& x : std::span(points.column(d), points.count)) {
      x -= period * std::floor((x - lower) / period);
    }
  }
  return points;
}

bool InRanges(const problem::Problem& problem, const Points& points) {
  for (int d = 0; d < points.columns; ++d) {
    const problem::Variable& range = problem.variables[d];
    const auto out = [&](double x) { return x < range.lower || x > range.upper; };
    if (std::any_of(points.column(d), points.column(d) + points.count, out)) return false;
  }
  return true;
}

std::vector<std::string> Extrapolations(const problem::Problem& problem,
                                        std::span<const problem::Formula> formulas,
                                        const Points& points) {
  std::vector<std::string> warnings;
  const auto look = [&](const problem::Region& region, const std::string& place) {
    const std::vector<bool> inside = Contains(problem, region, InFirstPeriod(problem, points));
    const int64_t outside = std::ranges::count(inside, false);
    if (outside == 0) return;
    std::string& text = warnings.emplace_back(
        absl::StrCat(outside, " of ", points.count, " points ", outside == 1 ? "lies" : "lie",
                     " outside ", place, ", where values are only extrapolated, as at "));
    const int64_t first = std::ranges::find(inside, false) - inside.begin();
    for (int d = 0; d < points.columns; ++d) {
      absl::StrAppend(&text, d == 0 ? "" : ", ", problem.variables[d].name, " = ",
                      points.column(d)[first]);
    }
  };
  // The usual case is far quicker to tell.
  if (problem.cut || !InRanges(problem, points)) look(Interior(problem), "the domain");
  for (int f = 0; f < problem.fields.size(); ++f) {
    const auto bound = [&](const problem::Formula& formula) {
      return IsBoundTo(problem, formula, f);
    };
    if (std::ranges::none_of(formulas, bound)) continue;
    look(Support(problem, f),
         absl::StrCat("the part that ", problem.fields[f].name, " was solved in"));
  }
  return warnings;
}

// Enough that little of their time goes into preparing each window's networks.
int64_t PieceRows(const model::Windows& windows) { return 8192 + 2048 * (std::ssize(windows) - 1); }

}  // namespace

struct Predictor::Source {
  problem::Problem problem;
  model::Windows windows;
};

absl::StatusOr<Predictor> Predictor::Open(const Query& query) try {
  const absl::StatusOr<model::Archive> archive =
      query.stage ? model::Read(query.state, "state.safetensors")
                  : model::Read(query.model, "model.safetensors");
  if (!archive.ok()) return archive.status();
  const absl::StatusOr<v1::ProblemSpec> spec = StoredProblem(*archive);
  if (!spec.ok()) return spec.status();
  absl::StatusOr<problem::Problem> problem = problem::Declare(*spec);
  if (!problem.ok()) return problem.status();
  absl::StatusOr<model::Windows> windows = query.stage
                                               ? StoredModel(*archive, *query.stage, *problem)
                                               : model::Restore(*archive, "", *problem);
  if (!windows.ok()) return windows.status();
  Predictor predictor;
  predictor.source_ = std::make_shared<Source>(Source{*std::move(problem), *std::move(windows)});
  if (absl::Status status = predictor.Ask(query); !status.ok()) return status;
  return predictor;
} catch (const std::exception& error) {
  return Failure(error);
}

absl::Status Predictor::Ask(const Query& query) {
  const auto& [problem, windows] = *source_;
  if (query.expressions.size() > kMaxExpressions) {
    return absl::InvalidArgumentError(
        absl::StrCat("the limit is ", kMaxExpressions, " expressions"));
  }
  variables_ = VariablePlans(problem);
  for (const problem::Variable& variable : problem.variables) names_.push_back(variable.name);
  for (const std::string& text : query.expressions) {
    absl::StatusOr<problem::Formula> formula = problem::ParseFormula(problem, text);
    if (!formula.ok()) return formula.status();
    formulas_.push_back(*std::move(formula));
    names_.push_back(text);
  }
  for (int f = 0; query.expressions.empty() && f < problem.fields.size(); ++f) {
    if (problem.fields[f].fit) continue;
    formulas_.push_back(loss::FieldFormula(f));
    names_.push_back(problem.fields[f].name);
  }

  absl::StatusOr<Points> points = Where(query, problem);
  if (!points.ok()) return points.status();
  points_ = *std::move(points);
  const double values = static_cast<double>(rows()) * names_.size();
  if (values > kMaxValues) return TooMany(values);
  int64_t weights = 0;
  for (const model::Model& model : windows) weights = std::max(weights, model.architecture.Size());
  const double coefficients = model::CountJets(formulas_, kMaxCoefficients);
  if (coefficients > kMaxCoefficients || coefficients * rows() * weights > kMaxWork) {
    return absl::InvalidArgumentError(
        "points x derivatives x weights is past the limit of 1e12, or derivatives past 512; ask "
        "for fewer at a time");
  }
  grid_ = !query.csv && !query.packed;
  // A grid's own nodes lie within the ranges, but those that are sent need not.
  const auto sent = [&](const problem::Variable& v) { return query.columns.contains(v.name); };
  if (!grid_ || std::ranges::any_of(problem.variables, sent)) {
    warnings_ = Extrapolations(problem, grid_ ? std::span<problem::Formula>() : formulas_, points_);
  }
  return absl::OkStatus();
}

int64_t Predictor::block_rows() const { return 16 * PieceRows(source_->windows); }

absl::StatusOr<Points> Predictor::Rows(int64_t first, int64_t count) const try {
  Points table(std::min(count, rows() - first), std::ssize(names_));
  const int64_t size = PieceRows(source_->windows);
  // Threads take pieces as they come free, since a caller on this machine competes with them.
  std::atomic<int64_t> next = 0;
  at::parallel_for(0, (table.count + size - 1) / size, 1, [&](int64_t, int64_t) {
    for (int64_t row = 0; (row = next.fetch_add(size)) < table.count;) {
      std::vector<int64_t> piece(std::min(size, table.count - row));
      std::iota(piece.begin(), piece.end(), first + row);
      const Points points = loss::Select(points_, piece);
      Points results = loss::Evaluate(source_->windows, formulas_, points);
      if (grid_) BlankOutsideSupports(source_->problem, formulas_, points, results);
      for (int c = 0; c < table.columns; ++c) {
        std::copy_n(c < points.columns ? points.column(c) : results.column(c - points.columns),
                    points.count, table.column(c) + row);
      }
    }
  });
  return table;
} catch (const std::exception& error) {
  return Failure(error);
}

absl::StatusOr<Prediction> Predict(const Query& query) {
  const absl::StatusOr<Predictor> predictor = Predictor::Open(query);
  if (!predictor.ok()) return predictor.status();
  absl::StatusOr<Points> table = predictor->Rows(0, predictor->rows());
  if (!table.ok()) return table.status();
  return Prediction{predictor->names(), *std::move(table)};
}

}  // namespace pinnion::solve
