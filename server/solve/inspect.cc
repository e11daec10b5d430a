#include "server/solve/inspect.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "server/loss/probe.h"
#include "server/math/tape.h"
#include "server/model/jet_basis.h"
#include "server/model/stored.h"
#include "server/problem/sample.h"
#include "server/solve/failure.h"
#include "server/solve/raster.h"
#include "server/solve/record.h"

namespace pinnion::solve {
namespace {

using problem::Formula;
using problem::Points;
using problem::Problem;
using problem::Region;

// What each raster may take: values, of which all rasters' fill three of a message's four
// megabytes; and multiplications by a weight, about a fifth of a second's.
struct Budget {
  double values;
  double work;
};
constexpr Budget kFields = {3.6e5, 1e9};
constexpr Budget kResiduals = {1.4e5, 6e8};
constexpr Budget kStages = {0.6e5, 2e8};
constexpr double kMostPoints = 1.2e5;
constexpr int kMostLayers = 48;
constexpr int kMostStages = 4;
constexpr int64_t kTableValues = 40'000;
constexpr int64_t kMostRows = 5000;

// Something to draw, and where it means anything.
struct Quantity {
  std::string name;
  Formula formula;
  Region region;
  const math::Expr* truth = nullptr;
};

// Layers on one set of axes. Only the nodes in the domain are evaluated.
class Sampler {
 public:
  Sampler(const Problem& problem, const RasterAxes& axes, v1::Raster& raster)
      : problem_(problem), raster_(raster) {
    for (const auto& [variable, values] : axes) {
      v1::Coordinates& axis = *raster.add_axes();
      axis.set_variable(problem.variables[variable].name);
      axis.mutable_values()->Assign(values.begin(), values.end());
    }
    const Points nodes = Nodes(axes);
    const std::vector<bool> inside = Contains(problem, Interior(problem), nodes);
    for (; nodes_ < nodes.count; ++nodes_) {
      if (inside[nodes_]) rows_.push_back(nodes_);
    }
    points_ = loss::Select(nodes, rows_);
  }

  Points Evaluate(const model::Windows& windows, std::span<const Formula> formulas) const {
    return loss::Evaluate(windows, formulas, points_);
  }

  std::vector<double> Truth(const Quantity& field) const {
    return math::Evaluate(*field.truth, points_.values, points_.count);
  }

  // Of `values` minus `base`, if there is one. They are subtracted before they are rounded.
  v1::Layer& Add(v1::LayerKind kind, const Quantity& quantity, const double* values,
                 const double* base = nullptr) {
    const std::vector<bool> holds = Contains(problem_, quantity.region, points_);
    std::vector<float> floats(nodes_, NAN);
    for (int64_t i = 0; i < points_.count; ++i) {
      if (holds[i]) floats[rows_[i]] = static_cast<float>(values[i] - (base ? base[i] : 0));
    }
    v1::Layer& layer = *raster_.add_layers();
    layer.set_kind(kind);
    layer.set_name(quantity.name);
    layer.mutable_values()->assign(reinterpret_cast<const char*>(floats.data()),
                                   floats.size() * sizeof(float));
    return layer;
  }

 private:
  const Problem& problem_;
  v1::Raster& raster_;
  int64_t nodes_ = 0;
  std::vector<int64_t> rows_;  // The node that each of `points_` is.
  Points points_;
};

std::vector<Formula> Formulas(std::span<const Quantity> quantities) {
  std::vector<Formula> formulas(quantities.size());
  std::ranges::transform(quantities, formulas.begin(), &Quantity::formula);
  return formulas;
}

// What a data term compares with its measurement: its residual, were that 0 and its sigma 1.
Formula Modelled(const problem::Term& term) {
  Formula formula = term.residual;
  const int measurement = std::ssize(formula.inputs) - (term.standardized ? 2 : 1);
  formula.inputs.resize(measurement);
  formula.expr = math::Substitute(formula.expr, [&](int symbol) {
    return symbol < measurement ? math::Expr::Symbol(symbol) : math::Expr(symbol - measurement);
  });
  return formula;
}

class Inspector {
 public:
  Inspector(const Problem& problem, const model::Windows& windows, v1::Inspection& inspection)
      : problem_(problem), windows_(windows), inspection_(inspection) {
    for (int f = 0; f < problem.fields.size() && f < kMostLayers; ++f) {
      if (problem.fields[f].fit) break;
      fields_.push_back({problem.fields[f].name, loss::FieldFormula(f), Support(problem, f)});
    }
    for (const problem::Reference& reference : problem.references) {
      if (!reference.table && reference.field < fields_.size())
        fields_[reference.field].truth = &reference.formula;
    }
    for (const model::Model& window : windows) breaks_.push_back(window.architecture.axes[0].lower);
    breaks_.push_back(windows.back().architecture.axes[0].upper);
  }

  void AddFields() {
    if (fields_.empty()) return;
    const std::vector<Formula> formulas = Formulas(fields_);
    const int layers = 2 * fields_.size() - std::ranges::count(fields_, nullptr, &Quantity::truth);
    Sampler sampler = Begin(ChooseAxes(problem_, breaks_, Afford(kFields, formulas, layers)));
    const Points values = sampler.Evaluate(windows_, formulas);
    for (int f = 0; f < fields_.size(); ++f) {
      sampler.Add(v1::LAYER_KIND_FIELD, fields_[f], values.column(f));
      if (fields_[f].truth == nullptr) continue;
      sampler.Add(v1::LAYER_KIND_ERROR, fields_[f], values.column(f),
                  sampler.Truth(fields_[f]).data());
    }
  }

  void AddResiduals() {
    std::vector<Quantity> equations;
    for (const problem::Term& term : problem_.terms) {
      if (term.kind == problem::TermKind::kEquation && equations.size() < kMostLayers)
        equations.push_back({term.text, term.residual, problem_.regions[term.region]});
    }
    if (equations.empty()) return;
    const std::vector<Formula> formulas = Formulas(equations);
    Sampler sampler =
        Begin(ChooseAxes(problem_, breaks_, Afford(kResiduals, formulas, formulas.size())));
    const Points values = sampler.Evaluate(windows_, formulas);
    for (int e = 0; e < equations.size(); ++e) {
      sampler.Add(v1::LAYER_KIND_RESIDUAL, equations[e], values.column(e));
    }
  }

  // A few stages, from the first to the last.
  absl::Status AddStages(const model::Archive& state) {
    const int stages = StoredStages(state);
    if (stages < 2 || fields_.empty()) return absl::OkStatus();
    const int shown = std::min(stages, kMostStages);
    const std::vector<Formula> formulas = Formulas(fields_);
    Sampler sampler =
        Begin(ChooseSlice(problem_, breaks_, Afford(kStages, formulas, shown * formulas.size())));
    const Points kept = sampler.Evaluate(windows_, formulas);
    for (int s = 0; s < shown; ++s) {
      const int stage = s * (stages - 1) / (shown - 1);
      const absl::StatusOr<model::Windows> earlier = StoredModel(state, stage, problem_);
      if (!earlier.ok()) return earlier.status();
      const Points values = sampler.Evaluate(*earlier, formulas);
      for (int f = 0; f < fields_.size(); ++f) {
        const Quantity& field = fields_[f];
        if (field.truth != nullptr) {
          sampler.Add(v1::LAYER_KIND_ERROR, field, values.column(f), sampler.Truth(field).data())
              .set_stage(stage);
        } else if (stage < stages - 1) {
          sampler.Add(v1::LAYER_KIND_CHANGE, field, values.column(f), kept.column(f))
              .set_stage(stage);
        }
      }
    }
    return absl::OkStatus();
  }

  void AddTables() {
    struct Table {
      const std::string& name;
      Formula formula;
      const Points& rows;
      bool reference;
    };
    std::vector<Table> tables;
    for (const problem::Term& term : problem_.terms) {
      if (term.kind != problem::TermKind::kData) continue;
      tables.push_back({term.text, Modelled(term), *problem_.regions[term.region].table, false});
    }
    for (const auto& [field, formula, table] : problem_.references) {
      if (table)
        tables.push_back({problem_.fields[field].name, loss::FieldFormula(field), *table, true});
    }
    const int64_t count = std::min<int64_t>(std::ssize(tables), kMostLayers);
    for (const Table& table : std::views::take(tables, count)) {
      const int64_t rows = std::min(kMostRows, kTableValues / count / (table.rows.columns + 1));
      v1::Comparison& comparison = Compare(table.formula, loss::Spread(table.rows, rows));
      comparison.set_name(table.name);
      comparison.set_reference(table.reference);
      comparison.set_rows(table.rows.count);
    }
  }

 private:
  Sampler Begin(const RasterAxes& axes) { return {problem_, axes, *inspection_.add_rasters()}; }

  // How many points a raster may have.
  double Afford(const Budget& budget, std::span<const Formula> formulas, double layers) const {
    double weights = 1;
    for (const model::Model& window : windows_) {
      // An expansion's dual numbers take three products for one.
      const model::Architecture& shape = window.architecture;
      weights = std::max(weights, shape.Size() * (shape.anchors > 0 ? 3.0 : 1.0));
    }
    // Fields that share a network share its passes.
    const double jets = model::CountJets(formulas, model::kMaxCoefficients);
    return std::min({kMostPoints, budget.values / layers, budget.work / (weights * jets)});
  }

  // The table's columns are the variables, the given values, and perhaps their sigma.
  v1::Comparison& Compare(const Formula& formula, Points table) {
    const auto copy = [](const Points& from, int column, auto* to) {
      to->Assign(from.column(column), from.column(column) + from.count);
    };
    const int variables = std::ssize(problem_.variables);
    v1::Comparison& comparison = *inspection_.add_comparisons();
    for (int d = 0; d < variables; ++d) {
      v1::Coordinates& coordinates = *comparison.add_points();
      coordinates.set_variable(problem_.variables[d].name);
      copy(table, d, coordinates.mutable_values());
    }
    copy(table, variables, comparison.mutable_given());
    if (table.columns > variables + 1) copy(table, variables + 1, comparison.mutable_sigma());
    table.columns = variables;
    table.values.resize(variables * table.count);
    copy(loss::Evaluate(windows_, {&formula, 1}, table), 0, comparison.mutable_model());
    return comparison;
  }

  const Problem& problem_;
  const model::Windows& windows_;
  v1::Inspection& inspection_;
  std::vector<Quantity> fields_;
  std::vector<double> breaks_;  // Between the windows, if they divide the first variable.
};

}  // namespace

absl::StatusOr<v1::Inspection> Inspect(const Job& job, std::string_view model,
                                       std::string_view state) try {
  v1::Inspection inspection;
  *inspection.mutable_problem() = job.spec.problem();
  *inspection.mutable_plan() = job.plan;
  if (model.empty()) return inspection;
  const absl::StatusOr<model::Archive> archive = model::Read(model, "model.safetensors");
  if (!archive.ok()) return archive.status();
  const absl::StatusOr<model::Windows> windows = model::Restore(*archive, "", job.problem);
  if (!windows.ok()) return windows.status();
  Inspector inspector(job.problem, *windows, inspection);
  inspector.AddFields();
  inspector.AddResiduals();
  inspector.AddTables();
  if (state.empty()) return inspection;
  const absl::StatusOr<model::Archive> stages = model::Read(state, "state.safetensors");
  absl::Status status = stages.ok() ? inspector.AddStages(*stages) : stages.status();
  if (!status.ok()) return status;
  return inspection;
} catch (const std::exception& error) {
  return Failure(error);
}

}  // namespace pinnion::solve
