#include "server/service/results.h"

#include <limits>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "server/spec/load.h"
#include "server/wire/advice.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"

namespace pinnion::service {
namespace {

using Json = nlohmann::ordered_json;
using Numbers = google::protobuf::Map<std::string, double>;
using wire::CsvNumber;
using wire::CsvText;

Json Sorted(const Numbers& numbers) {
  return std::map<std::string, double>(numbers.begin(), numbers.end());
}

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

void AddTraining(const v1::Job& job, Json& json) {
  const v1::Summary& summary = job.summary();
  json["model"] = OrNull(summary.model());
  json["description"] = OrNull(summary.description());
  json["loss"] = summary.stages().empty() && summary.loss() == 0 ? Json() : Json(summary.loss());
  json["l2re"] = Sorted(summary.l2re());
  json["estimated_error"] =
      summary.has_estimated_error() ? Json(summary.estimated_error()) : Json();
  json["verdict"] = OrNull(wire::Name(summary.verdict()));
  json["verdict_reason"] = OrNull(summary.verdict_reason());
  json["advice"] = OrNull(wire::Advice(job));
  json["seconds"] = summary.seconds();
  json["fitted"] = Sorted(summary.fitted());
  json["standard_errors"] = Sorted(summary.standard_errors());
  json["coefficients"] = Json::object();
  for (const v1::Coefficient& c : summary.coefficients()) {
    Json& field = json["coefficients"][c.field()];
    if (field.is_null()) field = Json::object();
    // Indexing an ordered object would search all the monomials before this one.
    field.get_ref<Json::object_t&>().emplace_back(c.monomial(), c.value());
  }
  json["stages"] = Json::array();
  for (const v1::StageSummary& stage : summary.stages()) {
    json["stages"].push_back({{"optimizer", stage.optimizer()},
                              {"phase", stage.phase()},
                              {"steps", stage.steps()},
                              {"evaluations", stage.evaluations()},
                              {"loss", stage.loss()},
                              {"gradient_norm", stage.gradient_norm()},
                              {"l2re", Sorted(stage.l2re())},
                              {"seconds", stage.seconds()},
                              {"stop_reason", stage.stop_reason()}});
  }
}

void AddSpectrum(const v1::Spectrum& spectrum, Json& json) {
  json["stage"] = spectrum.stage();
  for (const v1::Density& density : spectrum.densities()) {
    json["densities"].push_back({{"term", density.term()},
                                 {"preconditioned", density.preconditioned()},
                                 {"least", density.least()},
                                 {"greatest", density.greatest()}});
  }
}

void AppendCells(const std::set<std::string>& keys, const Numbers& numbers, std::string& row) {
  for (const std::string& key : keys) {
    absl::StrAppend(&row, ",", numbers.contains(key) ? CsvNumber(numbers.at(key)) : "");
  }
}

absl::Status SendChunk(const std::string& name, std::string data, ChunkSink send) {
  v1::Chunk chunk;
  chunk.set_name(name);
  chunk.set_data(std::move(data));
  return send(std::move(chunk));
}

absl::Status SendText(const std::string& name, const std::string& text, ChunkSink send) {
  for (size_t at = 0; at < text.size(); at += wire::kChunkBytes) {
    RETURN_IF_ERROR(SendChunk(name, text.substr(at, wire::kChunkBytes), send));
  }
  return absl::OkStatus();
}

absl::Status SendStored(store::Store& store, const std::string& id, const std::string& name,
                        ChunkSink send) {
  return store.files.Read(id, name,
                          [&](std::string data) { return SendChunk(name, std::move(data), send); });
}

absl::StatusOr<std::string> Write(store::Store& store, const v1::Job& job, std::string_view name) {
  if (name == wire::kJobFile) return JobYaml(store, job.id());
  if (name == wire::kSummaryFile) return SummaryJson(job);
  if (name == wire::kSpectrumFile) return SpectrumCsv(job.spectrum());
  ASSIGN_OR_RETURN(const std::vector<v1::Event> events,
                   store.jobs.Events(job.id(), 0, std::numeric_limits<int64_t>::max()));
  return HistoryCsv(job.plan(), events);
}

}  // namespace

std::string SummaryJson(const v1::Job& job) {
  Json json = {{"id", job.id()},
               {"name", job.name()},
               {"state", wire::Name(job.state())},
               {"message", OrNull(job.message())}};
  if (!job.has_spectrum_spec()) AddTraining(job, json);
  if (job.has_spectrum()) AddSpectrum(job.spectrum(), json);
  return json.dump(2) + "\n";
}

std::string HistoryCsv(const v1::Plan& plan, std::span<const v1::Event> events) {
  std::vector<const v1::Event*> kept;
  for (const v1::Event& event : events) {
    if (event.has_progress()) kept.push_back(&event);
    if (event.job().state() != v1::JOB_STATE_RUNNING) continue;
    while (!kept.empty() && kept.back()->number() > event.job().checkpoint_event()) kept.pop_back();
  }
  std::vector<const v1::Progress*> rows;
  std::set<std::string> fields;
  std::set<std::string> details;
  for (const v1::Event* event : kept) {
    rows.push_back(&event->progress());
    for (const auto& [field, error] : rows.back()->l2re()) fields.insert(field);
    for (const auto& [detail, value] : rows.back()->details()) details.insert(detail);
  }
  std::string csv = "step,stage,optimizer,phase,seconds,loss,gradient_norm";
  for (const std::string& field : fields)
    absl::StrAppend(&csv, ",", CsvText("l2re(" + field + ")"));
  for (const std::string& detail : details) absl::StrAppend(&csv, ",", CsvText(detail));
  for (const v1::TermPlan& term : plan.terms()) absl::StrAppend(&csv, ",", CsvText(term.text()));
  csv += '\n';
  for (const v1::Progress* row : rows) {
    absl::StrAppend(&csv, row->step(), ",", row->stage(), ",", CsvText(row->optimizer()), ",",
                    CsvText(row->phase()), ",", CsvNumber(row->seconds()), ",",
                    CsvNumber(row->loss()), ",", CsvNumber(row->gradient_norm()));
    AppendCells(fields, row->l2re(), csv);
    AppendCells(details, row->details(), csv);
    for (int t = 0; t < plan.terms_size(); ++t) {
      absl::StrAppend(&csv, ",", t < row->terms_size() ? CsvNumber(row->terms(t)) : "");
    }
    csv += '\n';
  }
  return csv;
}

std::string SpectrumCsv(const v1::Spectrum& spectrum) {
  std::string csv = "stage,term,preconditioned,eigenvalue,weight\n";
  for (const v1::Density& density : spectrum.densities()) {
    const std::string matrix = absl::StrCat(spectrum.stage(), ",", CsvText(density.term()), ",",
                                            density.preconditioned() ? "true" : "false");
    for (int i = 0; i < std::min(density.eigenvalues_size(), density.weights_size()); ++i) {
      absl::StrAppend(&csv, matrix, ",", CsvNumber(density.eigenvalues(i)), ",",
                      CsvNumber(density.weights(i)), "\n");
    }
  }
  return csv;
}

absl::StatusOr<v1::Job> EndedJob(store::Store& store, const Caller& caller, std::string_view id) {
  ASSIGN_OR_RETURN(v1::Job job, caller.Get(store.jobs, id));
  if (wire::Ended(job)) return job;
  return absl::FailedPreconditionError(absl::StrCat(
      "job ", id, " is still ", wire::Name(job.state()), ": it has results once it has ended"));
}

absl::StatusOr<std::string> JobYaml(store::Store& store, std::string_view id) {
  ASSIGN_OR_RETURN(const v1::JobSpec spec, store.jobs.Spec(id));
  return spec::ToYaml(spec);
}

absl::Status SendInputs(store::Store& store, const std::string& id, ChunkSink send) {
  ASSIGN_OR_RETURN(const std::string text, JobYaml(store, id));
  RETURN_IF_ERROR(SendText(wire::kJobFile, text, send));
  ASSIGN_OR_RETURN(const auto names, store.files.Names(id, store::Kind::kInput));
  for (const std::string& name : names) RETURN_IF_ERROR(SendStored(store, id, name, send));
  return absl::OkStatus();
}

absl::Status SendResults(store::Store& store, const v1::Job& job, std::vector<std::string> names,
                         ChunkSink send) {
  std::set<std::string> written = {wire::kJobFile, wire::kSummaryFile};
  if (!job.has_spectrum_spec()) written.insert(wire::kHistoryFile);
  if (job.has_spectrum()) written.insert(wire::kSpectrumFile);
  if (names.empty()) {
    names.assign(written.begin(), written.end());
    for (const store::Kind kind : {store::Kind::kInput, store::Kind::kOutput}) {
      ASSIGN_OR_RETURN(const std::vector<std::string> stored, store.files.Names(job.id(), kind));
      names.insert(names.end(), stored.begin(), stored.end());
    }
  }
  for (const std::string& name : names) {
    if (!written.contains(name)) {
      RETURN_IF_ERROR(SendStored(store, job.id(), name, send));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string text, Write(store, job, name));
    RETURN_IF_ERROR(SendText(name, text, send));
  }
  return absl::OkStatus();
}

}  // namespace pinnion::service
