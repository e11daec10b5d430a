#include "server/solve/record.h"

#include <google/protobuf/json/json.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "server/analysis/reference.h"
#include "server/analysis/size.h"
#include "server/model/monomials.h"
#include "server/model/stored.h"
#include "server/solve/design.h"

namespace pinnion::solve {
namespace {

constexpr char kProblemKey[] = "problem";
constexpr int64_t kReferencePoints = 1 << 15;

std::string Prefix(int stage) { return absl::StrCat("stage.", stage, "."); }
std::string WeightsName(int stage, int window) {
  return absl::StrCat(Prefix(stage), "window.", window, ".term_weights");
}
std::string PointsName(int stage, int window, int region) {
  return absl::StrCat(Prefix(stage), "window.", window, ".points.", region);
}

void AddCoefficients(const problem::Problem& problem, const model::Model& model,
                     v1::Summary& summary) {
  for (const model::Monomial& monomial : model::Monomials(model)) {
    std::vector<std::string> factors;
    for (int d = 0; d < monomial.powers.size(); ++d) {
      if (monomial.powers[d] > 0) factors.push_back(problem.variables[d].name);
      if (monomial.powers[d] > 1) absl::StrAppend(&factors.back(), "^", monomial.powers[d]);
    }
    v1::Coefficient& coefficient = *summary.add_coefficients();
    coefficient.set_field(problem.fields[monomial.field].name);
    coefficient.set_monomial(factors.empty() ? "1" : absl::StrJoin(factors, "*"));
    coefficient.set_value(monomial.coefficient);
  }
}

// A stored float64 matrix with this many rows, as points.
std::optional<problem::Points> StoredPoints(const model::Archive& state, const std::string& name,
                                            int columns) {
  const auto found = state.tensors.find(name);
  if (found == state.tensors.end()) return std::nullopt;
  const at::Tensor& tensor = found->second;
  if (tensor.scalar_type() != at::kDouble || tensor.dim() != 2 || tensor.size(0) != columns) {
    return std::nullopt;
  }
  problem::Points points(tensor.size(1), columns);
  std::copy_n(tensor.data_ptr<double>(), tensor.numel(), points.values.begin());
  return points;
}

}  // namespace

Record::Record(const Job& job, train::Run& run) : job_(job), run_(run) {
  TORCH_CHECK(
      google::protobuf::json::MessageToJsonString(job.spec.problem(), &state_.metadata[kProblemKey])
          .ok());
}

void Record::Begin(const std::string& optimizer, const std::string& phase) {
  run_.BeginStage(optimizer);
  run_.phase = phase;
  begun_.set_optimizer(optimizer);
  begun_.set_phase(phase);
  begun_.set_steps(run_.steps);
  begun_.set_evaluations(run_.evaluations);
  begun_.set_seconds(run_.seconds());
}

void Record::End(const train::Trainee& trainee, const absl::StatusOr<std::string>& ending,
                 const optim::State& state) {
  train::ReportNow(run_, trainee);
  const int index = summary_.stages_size();
  v1::StageSummary& stage = *summary_.add_stages() = begun_;
  stage.set_steps(run_.steps - begun_.steps());
  stage.set_evaluations(run_.evaluations - begun_.evaluations());
  stage.set_seconds(run_.seconds() - begun_.seconds());
  stage.set_loss(trainee.Loss());
  stage.set_gradient_norm(trainee.GradientNorm());
  stage.set_stop_reason(ending.ok() ? *ending : ending.status().message());
  const auto errors = analysis::ReferenceErrors(job_.problem, trainee.models, kReferencePoints);
  stage.mutable_l2re()->insert(errors.begin(), errors.end());

  models_ = trainee.models;
  for (model::Model& model : models_) model.weights = model.weights.clone();
  model::Store(models_, Prefix(index), state_);
  for (int w = 0; w < trainee.windows.size(); ++w) {
    const train::Window& window = trainee.windows[w];
    problem::Points weights(std::ssize(window.term_weights), 1);
    weights.values = window.term_weights;
    state_.tensors[WeightsName(index, w)] = analysis::AsTensor(weights);
    for (int r = 0; r < window.batch.size(); ++r) {
      // Whole data files are already beside the job.
      const auto& table = window.piece.problem.regions[r].table;
      if (window.batch[r].count == (table ? table->count : 0)) continue;
      state_.tensors[PointsName(index, w, r)] = analysis::AsTensor(window.batch[r]);
    }
  }
  for (const auto& [name, tensor] : state) {
    state_.tensors[absl::StrCat(Prefix(index), "optimizer.", name)] = tensor.cpu();
  }
}

void Record::Write(Outcome& outcome) const {
  v1::Summary& summary = outcome.summary = summary_;
  summary.set_model(job_.spec.model().has_polynomial() ? "polynomial" : "mlp");
  if (models_.empty()) return;
  summary.set_description(Describe(models_.front().architecture, std::ssize(models_)));
  summary.set_loss(summary.stages().rbegin()->loss());
  *summary.mutable_l2re() = summary.stages().rbegin()->l2re();
  if (job_.spec.model().has_polynomial()) AddCoefficients(job_.problem, models_.front(), summary);
  model::Archive archive{.metadata = {*state_.metadata.find(kProblemKey)}};
  model::Store(models_, "", archive);
  outcome.model = model::Write(archive);
  outcome.state = model::Write(state_);
}

absl::StatusOr<v1::ProblemSpec> StoredProblem(const model::Archive& archive) {
  v1::ProblemSpec spec;
  const auto found = archive.metadata.find(kProblemKey);
  if (found == archive.metadata.end() ||
      !google::protobuf::json::JsonStringToMessage(found->second, &spec).ok()) {
    return absl::InvalidArgumentError("the stored model is damaged: its problem cannot be read");
  }
  return spec;
}

int StoredStages(const model::Archive& state) {
  int stages = 0;
  while (state.tensors.contains(WeightsName(stages, 0))) ++stages;
  return stages;
}

absl::StatusOr<model::Windows> StoredModel(const model::Archive& state, int stage,
                                           const problem::Problem& problem) {
  if (stage < 0 || stage >= StoredStages(state)) {
    return absl::InvalidArgumentError(absl::StrCat("there is no stage ", stage, ": this job ran ",
                                                   StoredStages(state), ", counted from 0"));
  }
  return model::Restore(state, Prefix(stage), problem);
}

absl::StatusOr<train::Trainee> StoredTrainee(const model::Archive& state, int stage,
                                             const problem::Problem& problem) {
  absl::StatusOr<model::Windows> models = StoredModel(state, stage, problem);
  if (!models.ok()) return models.status();
  absl::Status mismatch =
      absl::InvalidArgumentError("state.safetensors does not belong to this job");
  train::Trainee trainee{.models = *models, .terms = static_cast<int>(problem.terms.size())};
  for (int w = 0; w < models->size(); ++w) {
    const auto& axes = (*models)[w].architecture.axes;
    const int time = problem.time.value_or(0);
    const bool whole = axes[time].lower == problem.variables[time].lower &&
                       axes[time].upper == problem.variables[time].upper;
    if (!whole && !loss::CanMarch(problem)) return mismatch;
    train::Window& window = trainee.windows.emplace_back(loss::Restrict(problem, axes));
    const auto weights = StoredPoints(state, WeightsName(stage, w), 1);
    if (!weights || weights->count != window.piece.problem.terms.size()) return mismatch;
    window.term_weights = weights->values;
    for (const problem::Region& region : window.piece.problem.regions) {
      const auto points =
          StoredPoints(state, PointsName(stage, w, std::ssize(window.batch)), region.columns);
      window.batch.push_back(points ? *points : region.table ? *region.table : problem::Points());
    }
    for (const problem::Term& term : window.piece.problem.terms) {
      if (window.batch[term.region].count == 0) return mismatch;
    }
  }
  return trainee;
}

optim::State StoredOptimizer(const model::Archive& state, int stage) {
  optim::State optimizer;
  for (const auto& [name, tensor] : state.tensors) {
    if (std::string_view rest = name; absl::ConsumePrefix(&rest, Prefix(stage) + "optimizer.")) {
      optimizer[std::string(rest)] = tensor;
    }
  }
  return optimizer;
}

}  // namespace pinnion::solve
