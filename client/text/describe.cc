#include "client/text/describe.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "client/local/format.h"
#include "client/text/spectrum_plot.h"
#include "server/wire/advice.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::StrFormat;

// A race or many time windows make stages by the dozen. summary.json has them all.
constexpr int kMaxStages = 20;
constexpr int kMaxCoefficients = 16;

std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& numbers) {
  return {numbers.begin(), numbers.end()};
}

std::string Guesses(const v1::Plan& plan) {
  if (plan.fit().empty()) return "";
  Table table = {{"constant to fit", "first guess"}};
  for (const auto& [name, guess] : Sorted(plan.fit())) table.push_back({name, StrCat(guess)});
  return Aligned(table) + "\n";
}

std::string Fitted(const v1::Summary& summary) {
  if (summary.fitted().empty()) return "";
  Table table = {{"constant", "fitted value", "standard error"}};
  const auto& errors = summary.standard_errors();
  for (const auto& [name, value] : Sorted(summary.fitted())) {
    table.push_back({name, StrFormat("%.10g", value),
                     errors.contains(name) ? Scientific(errors.at(name)) : "-"});
  }
  return "\n" + Aligned(table);
}

std::string Stages(const v1::Summary& summary) {
  Table table = {{"stage", "phase", "optimizer", "steps", "seconds", "loss", "error", "stopped"}};
  for (int s = std::max(0, summary.stages_size() - kMaxStages); s < summary.stages_size(); ++s) {
    const v1::StageSummary& stage = summary.stages(s);
    table.push_back({StrCat(s), stage.phase(), stage.optimizer(), StrCat(stage.steps()),
                     StrFormat("%.1f", stage.seconds()), Scientific(stage.loss()),
                     Scientific(wire::Worst(stage.l2re())), stage.stop_reason()});
  }
  return Aligned(table);
}

std::string Coefficients(const v1::Summary& summary) {
  if (summary.coefficients().empty() || summary.coefficients_size() > kMaxCoefficients) return "";
  Table table = {{"unknown", "monomial", "coefficient"}};
  for (const v1::Coefficient& c : summary.coefficients()) {
    table.push_back({c.field(), c.monomial(), StrFormat("% .15g", c.value())});
  }
  return "\n" + Aligned(table);
}

}  // namespace

std::string DescribeTerms(const v1::Plan& plan) {
  // Only a check finds the weights.
  const bool weighed = std::ranges::any_of(plan.terms(), &v1::TermPlan::weight);
  Table table = {{"term", "where", "points"}};
  if (weighed) table[0].emplace_back("weight");
  for (const v1::TermPlan& term : plan.terms()) {
    table.push_back({term.text(), term.place(), StrCat(term.points())});
    if (weighed) table.back().push_back(StrFormat("%.3g", term.weight()));
  }
  std::string text = Aligned(table);
  if (!plan.notes().empty()) text += "\n";
  for (const std::string& note : plan.notes())
    StrAppend(&text, "Note: ", wire::OneLine(note), "\n");
  return text;
}

std::string DescribePlan(const v1::Plan& plan) {
  Table variables = {{"variable", "from", "to", ""}};
  for (const v1::VariablePlan& v : plan.variables()) {
    const char* kind = v.parameter() ? "parameter" : "";
    variables.push_back({v.name(), StrCat(v.lower()), StrCat(v.upper()), v.time() ? "time" : kind});
  }
  Table fields = {{"unknown", "typical value", "typical variation", "periodic in"}};
  for (const v1::FieldPlan& f : plan.fields()) {
    fields.push_back({StrCat(f.name(), "(", absl::StrJoin(f.variables(), ", "), ")"),
                      StrFormat("%.4g", f.shift()), StrFormat("%.3g", f.gain()),
                      absl::StrJoin(f.periodic(), ", ")});
  }
  return StrCat(Aligned(variables), "\n", Aligned(fields), "\n", Guesses(plan), DescribeTerms(plan),
                "\nmodel    ", absl::StrJoin(plan.models(), "\n      or "), "\nweights  ",
                plan.weights(), "\nmemory   ", Bytes(plan.memory_bytes()), "\n");
}

std::string DescribeProgress(const v1::Job& job, const v1::Progress& progress) {
  std::string line = StrFormat("%6.1f s", progress.seconds());
  if (job.has_spectrum_spec()) {
    StrAppend(&line, "  ", progress.step(), " Hessian-vector products");
  } else {
    StrAppend(&line,
              StrFormat("  step %5d  loss %s", progress.step(), Scientific(progress.loss())));
    if (const auto error = wire::Worst(progress.l2re())) {
      StrAppend(&line, "  error ", Scientific(error));
    }
    StrAppend(&line, "  ", progress.optimizer());
  }
  if (!progress.phase().empty()) StrAppend(&line, "  ", progress.phase());
  return wire::OneLine(line);
}

std::string DescribeResults(const v1::Job& job) {
  if (job.has_spectrum()) return DescribeSpectrum(job.spectrum());
  const v1::Summary& summary = job.summary();
  if (summary.stages().empty()) return "";
  Table facts = {{"model", summary.description()},
                 {"time", StrFormat("%.1f s", summary.seconds())},
                 {"loss", Scientific(summary.loss())}};
  for (const auto& [field, error] : Sorted(summary.l2re())) {
    facts.push_back({"error of " + field, Scientific(error) + " against the reference"});
  }
  if (summary.has_estimated_error()) {
    facts.push_back({"estimated error", Scientific(summary.estimated_error())});
  }
  return StrCat(Stages(summary), Coefficients(summary), Fitted(summary), "\n", Aligned(facts));
}

std::string DescribeVerdict(const v1::Job& job) {
  const v1::Summary& summary = job.summary();
  std::string text;
  if (summary.verdict() != v1::VERDICT_UNSPECIFIED) {
    text = StrCat("Verdict: ", wire::Name(summary.verdict()),
                  summary.verdict_reason().empty() ? "" : ": ", summary.verdict_reason(), "\n");
  }
  if (const std::string advice = wire::Advice(job); !advice.empty())
    StrAppend(&text, "Next: ", advice, "\n");
  return text;
}

std::string DescribeState(const v1::Job& job) {
  std::string text = StrCat("job ", job.id(), " ");
  switch (job.state()) {
    case v1::JOB_STATE_QUEUED:
      text += job.attempt() == 0 ? "is queued" : "is queued again";
      break;
    case v1::JOB_STATE_RUNNING:
      StrAppend(&text, job.cancel_requested() ? "is stopping on " : "is running on ", job.worker());
      if (job.attempt() > 1) StrAppend(&text, " (attempt ", job.attempt(), ")");
      break;
    case v1::JOB_STATE_CANCELLED:
      text += "was cancelled";
      break;
    default:
      text += wire::Name(job.state());
  }
  if (!job.message().empty()) StrAppend(&text, ": ", job.message());
  if (!job.waiting().empty()) StrAppend(&text, ". It will wait: ", job.waiting());
  return text;
}

std::string DescribeAttempts(const v1::Job& job) {
  std::string text;
  if (!job.origin().empty()) StrAppend(&text, "It began with the weights of ", job.origin(), ".\n");
  if (job.attempt() > 1 || job.lost_workers() > 0) {
    StrAppend(&text, "Attempts: ", job.attempt(), ". Workers lost: ", job.lost_workers(), ".\n");
  }
  return text;
}

std::string DescribeTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

std::string DescribeList(std::span<const v1::Job> jobs) {
  Table table = {{"id", "name", "label", "owner", "priority", "submitted", "state", "attempts",
                  "loss", "error", "verdict", "note"}};
  for (const v1::Job& job : jobs) {
    std::optional<double> loss;
    if (job.summary().seconds() > 0) loss = job.summary().loss();
    if (job.has_progress() && !job.has_spectrum_spec()) loss = job.progress().loss();
    const std::string& note = job.waiting().empty() ? job.message() : job.waiting();
    table.push_back(
        {job.id(), job.name() + (job.has_spectrum_spec() ? " (spectrum)" : ""), job.label(),
         job.owner(), job.priority() == 0 ? "" : StrCat(job.priority()),
         DescribeTime(job.create_time()), wire::Name(job.state()),
         job.attempt() > 1 ? StrCat(job.attempt()) : "", Scientific(loss),
         Scientific(wire::Worst(job.has_progress() ? job.progress().l2re() : job.summary().l2re())),
         wire::Name(job.summary().verdict()), note.substr(0, note.find('\n'))});
  }
  return Aligned(table);
}

}  // namespace pinnion::client
