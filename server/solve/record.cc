#include "server/solve/record.h"

#include <google/protobuf/json/json.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "server/analysis/reference.h"
#include "server/model/monomials.h"
#include "server/model/stored.h"
#include "server/solve/design.h"
#include "server/solve/place.h"

namespace pinnion::solve {
namespace {

constexpr char kProblemKey[] = "problem";
constexpr int64_t kReferencePoints = 1 << 15;

std::string Prefix(int stage) { return absl::StrCat("stage.", stage, "."); }

void AddCoefficients(const problem::Problem& problem, const model::Model& model,
                     v1::Summary& summary) {
  for (const model::Monomial& monomial : model::Monomials(model)) {
    if (problem.fields[monomial.field].fit) continue;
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

// For readers that cannot parse the problem.
void AddNames(const problem::Problem& problem, model::Archive& archive) {
  const auto add = [&](const char* key, const std::string& name) {
    std::string& names = archive.metadata[key];
    absl::StrAppend(&names, names.empty() ? "" : ",", name);
  };
  for (const problem::Variable& variable : problem.variables) add("variables", variable.name);
  for (const problem::Field& field : problem.fields) {
    if (!field.fit) add("unknowns", field.name);
  }
}

absl::Status CheckStage(const model::Archive& state, int stage) {
  if (stage >= 0 && stage < StoredStages(state)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("there is no stage ", stage, ": this job ran ",
                                                 StoredStages(state), ", counted from 0"));
}

}  // namespace

Record::Record(const Job& job, train::Run& run) : job_(job), run_(run) {
  TORCH_CHECK(
      google::protobuf::json::MessageToJsonString(job.spec.problem(), &state_.metadata[kProblemKey])
          .ok());
}

void Record::Begin(const std::string& optimizer, const std::string& phase) {
  if (!begun_.optimizer().empty()) return;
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
  begun_.Clear();

  models_ = trainee.Snapshot().models;
  StoreTrainee(trainee, Prefix(index), state_);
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
  AddNames(job_.problem, archive);
  model::Store(models_, "", archive);
  outcome.model = model::Write(archive);
  outcome.state = model::Write(state_);
}

void Record::Persist(const Place& place) {
  place.Keep("begun", begun_);
  place.Keep("summary", summary_);
  place.Keep("state", state_);
  if (summary_.stages_size() > 0) place.Keep("model", models_);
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
  while (state.metadata.contains(Prefix(stages) + "windows")) ++stages;
  return stages;
}

absl::StatusOr<model::Windows> StoredModel(const model::Archive& state, int stage,
                                           const problem::Problem& problem) {
  if (absl::Status status = CheckStage(state, stage); !status.ok()) return status;
  return model::Restore(state, Prefix(stage), problem);
}

absl::StatusOr<train::Trainee> StoredTrainee(const model::Archive& state, int stage,
                                             const problem::Problem& problem) {
  if (absl::Status status = CheckStage(state, stage); !status.ok()) return status;
  return RestoreTrainee(state, Prefix(stage), problem);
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
