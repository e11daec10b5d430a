#include "server/solve/job.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/analysis/size.h"
#include "server/loss/scales.h"
#include "server/solve/defaults.h"
#include "server/solve/design.h"
#include "server/solve/failure.h"
#include "server/solve/footprint.h"
#include "server/solve/variable_plans.h"

namespace pinnion::solve {
namespace {

using problem::Dependence;

// Settings that are each in range, but make no sense together.
absl::Status CheckSettings(const Job& job, const spec::Source& source) {
  const v1::JobSpec& spec = job.spec;
  const bool scheduled = !spec.schedule().empty();
  if (spec.model().has_race() && scheduled) {
    return source.Error("model.race",
                        "only the default recipe runs a race; a schedule needs `mlp`");
  }
  if (spec.model().has_polynomial() && !spec.model().polynomial().has_degree()) {
    return source.Error("model.polynomial", "a polynomial needs its `degree`");
  }
  const v1::Method method = spec.points().method();
  if (method == v1::METHOD_GRID || method == v1::METHOD_CHEBYSHEV) {
    constexpr char kCause[] = "a grid's points are fixed; use the method sobol or random";
    if (spec.points().adaptive()) return source.Error("points.adaptive", kCause);
    if (spec.points().resample_every() > 0) return source.Error("points.resample_every", kCause);
  }
  for (const Entrant& entrant : Entrants(job)) {
    if (entrant.windows == 1) continue;
    if (scheduled) {
      return source.Error(entrant.path + ".windows", "only the default recipe uses time windows");
    }
    if (!loss::CanMarch(job.problem)) {
      return source.Error(entrant.path + ".windows",
                          "time windows need an initial-value problem: a time derivative, "
                          "conditions at one instant only, and no data or `fit`");
    }
  }
  return absl::OkStatus();
}

void PlanFields(Job& job) {
  const problem::Problem& problem = job.problem;
  for (const v1::VariablePlan& variable : VariablePlans(problem))
    *job.plan.add_variables() = variable;
  for (int f = 0; f < problem.fields.size(); ++f) {
    if (const auto& fit = problem.fields[f].fit) {
      (*job.plan.mutable_fit())[problem.fields[f].name] = analysis::ConstantAt(*fit, fit->start)[0];
      continue;
    }
    v1::FieldPlan& field = *job.plan.add_fields();
    field.set_name(problem.fields[f].name);
    for (int d = 0; d < problem.variables.size(); ++d) {
      const Dependence on = problem.fields[f].on[d];
      if (on != Dependence::kNone) field.add_variables(problem.variables[d].name);
      if (on == Dependence::kPeriodic) field.add_periodic(problem.variables[d].name);
    }
  }
  job.plan.mutable_notes()->Add(problem.notes.begin(), problem.notes.end());
}

// As the first stage has them, for the first model.
void PlanTerms(Job& job) {
  const Entrant entrant = Entrants(job).front();
  const bool jacobian = job.spec.schedule().empty() || job.spec.schedule(0).has_gauss_newton();
  const std::vector<int64_t> counts =
      ChoosePoints(job.spec.points(), job.problem, entrant.architecture, jacobian).sampling.counts;
  for (const problem::Term& term : job.problem.terms) {
    const problem::Region& region = job.problem.regions[term.region];
    v1::TermPlan& plan = *job.plan.add_terms();
    plan.set_text(term.text);
    plan.set_place(region.text);
    plan.set_points(loss::CountPoints(region, counts[term.region]));
  }
}

void FindScales(Job& job) {
  const problem::Problem& problem = job.problem;
  model::Architecture scales = model::Design(problem, {}, true);
  if (job.spec.scaling() == v1::SCALING_AUTO) loss::ScaleFields(problem, scales);
  auto field = job.plan.mutable_fields()->begin();
  for (int f = 0; f < problem.fields.size(); ++f) {
    if (const auto& fit = problem.fields[f].fit) {
      scales.shift[f] = fit->start;
      continue;
    }
    field->set_shift(scales.shift[f]);
    field->set_gain(scales.gain[f]);
    ++field;
  }
  job.shift = scales.shift;
  job.gain = scales.gain;

  Entrant entrant = Entrants(job).front();
  entrant.windows = 1;
  const std::vector<double> weights = Enlist(job, entrant, at::kCPU).windows.front().term_weights;
  for (int t = 0; t < weights.size(); ++t) job.plan.mutable_terms(t)->set_weight(weights[t]);
}

}  // namespace

absl::StatusOr<Job> Outline(const spec::Loaded& loaded, const problem::Files& files) try {
  absl::StatusOr<problem::Problem> problem =
      problem::Build(loaded.spec.problem(), loaded.source, files);
  if (!problem.ok()) return problem.status();
  Job job{loaded.spec, *std::move(problem)};
  FillDefaults(job.problem, job.spec);
  if (absl::Status status = CheckSettings(job, loaded.source); !status.ok()) return status;
  for (const Entrant& entrant : Entrants(job)) {
    const absl::StatusOr<int64_t> bytes = Footprint(job, entrant, loaded.source);
    if (!bytes.ok()) return bytes.status();
    job.plan.add_models(Name(entrant));
    job.plan.set_weights(
        std::max(job.plan.weights(), entrant.architecture.Size() * std::max(entrant.windows, 1)));
    job.plan.set_memory_bytes(std::max(job.plan.memory_bytes(), *bytes));
  }
  PlanFields(job);
  PlanTerms(job);
  return job;
} catch (const std::exception& error) {
  return Failure(error);
}

absl::StatusOr<Job> Prepare(const spec::Loaded& loaded, const problem::Files& files) try {
  absl::StatusOr<Job> job = Outline(loaded, files);
  if (job.ok()) FindScales(*job);
  return job;
} catch (const std::exception& error) {
  return Failure(error);
}

}  // namespace pinnion::solve
