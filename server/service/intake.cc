#include "server/service/intake.h"

#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/problem/build.h"
#include "server/service/results.h"
#include "server/service/upload.h"
#include "server/solve/earlier.h"
#include "server/solve/inspect.h"
#include "server/solve/job.h"
#include "server/solve/spectrum.h"
#include "server/spec/load.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::service {
namespace {

constexpr size_t kMaxLabelBytes = 200;
constexpr int kMaxPriority = 100;

absl::Status CheckFields(const v1::SubmitJobRequest& request) {
  if (request.label().size() > kMaxLabelBytes || request.request_id().size() > kMaxLabelBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a label or a request id may have ", kMaxLabelBytes, " bytes"));
  }
  if (request.priority() < -kMaxPriority || request.priority() > kMaxPriority) {
    return absl::InvalidArgumentError(
        absl::StrCat("a priority is from ", -kMaxPriority, " to ", kMaxPriority));
  }
  if (request.has_spectrum() && request.origin_case() != v1::SubmitJobRequest::ORIGIN_NOT_SET) {
    return absl::InvalidArgumentError("a spectrum trains nothing, so it has no first weights");
  }
  return absl::OkStatus();
}

// The model that the request's `origin` names.
absl::StatusOr<std::string> FirstModel(store::Store& store, const Caller& caller,
                                       const v1::SubmitJobRequest& request, const Files& files) {
  if (request.has_from_job_id()) {
    RETURN_IF_ERROR(EndedJob(store, caller, request.from_job_id()).status());
    return store.files.Read(request.from_job_id(), wire::kModelFile);
  }
  if (files.contains(request.from_file())) return files.at(request.from_file());
  return absl::InvalidArgumentError(request.from_file() + " was not sent");
}

absl::StatusOr<spec::Loaded> Load(store::Store& store, const Caller& caller,
                                  const v1::JobSource& source) {
  const std::vector<std::string> sets(source.sets().begin(), source.sets().end());
  switch (source.kind_case()) {
    case v1::JobSource::kText:
      return spec::Load(source.text(), source.file_name().empty() ? "job" : source.file_name(),
                        sets);
    case v1::JobSource::kSpec:
      return spec::Load(source.spec(), sets);
    case v1::JobSource::kJobId: {
      RETURN_IF_ERROR(EndedJob(store, caller, source.job_id()).status());
      ASSIGN_OR_RETURN(const std::string text, JobYaml(store, source.job_id()));
      return spec::Load(text, wire::kJobFile, sets);
    }
    default:
      return absl::InvalidArgumentError("the request's `source` needs `text`, `spec` or `job_id`");
  }
}

// Adds those that were not sent from the job that is the source, if one is.
absl::Status Gather(store::Store& store, const v1::JobSource& source,
                    const std::vector<std::string>& needed, Files& files) {
  for (const std::string& name : needed) {
    if (files.contains(name)) continue;
    if (!source.has_job_id()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the job needs ", name, ", which was not sent"));
    }
    ASSIGN_OR_RETURN(files[name], store.files.Read(source.job_id(), name));
  }
  return absl::OkStatus();
}

// Makes each line of `data` and `reference` name its file as it is stored.
void Rename(const std::vector<v1::InputFile>& inputs, v1::ProblemSpec& problem) {
  const auto rename = [&](std::string& line, const v1::ProblemSpec& alone) {
    const std::vector<std::string> named = problem::NeededFiles(alone);
    for (const v1::InputFile& input : inputs) {
      if (named != std::vector{input.name()}) continue;
      line.replace(line.find(input.name()), input.name().size(), input.stored_name());
    }
  };
  for (std::string& line : *problem.mutable_data()) {
    v1::ProblemSpec alone;
    alone.add_data(line);
    rename(line, alone);
  }
  for (std::string& line : *problem.mutable_reference()) {
    v1::ProblemSpec alone;
    alone.add_reference(line);
    rename(line, alone);
  }
}

}  // namespace

std::vector<v1::InputFile> StoredNames(const std::vector<std::string>& names) {
  // In lower case, because some file systems ignore it.
  std::set<std::string> taken(wire::kResultFiles.begin(), wire::kResultFiles.end());
  std::vector<v1::InputFile> inputs;
  for (const std::string& name : names) {
    std::filesystem::path base = std::filesystem::path(name).filename();
    if (base.empty() || base.string().starts_with('.')) base = "data" + base.string();
    std::string stored = base;
    for (int n = 2; !taken.insert(absl::AsciiStrToLower(stored)).second; ++n) {
      stored = absl::StrCat(base.stem().string(), "-", n, base.extension().string());
    }
    inputs.emplace_back().set_name(name);
    inputs.back().set_stored_name(stored);
  }
  return inputs;
}

absl::StatusOr<std::vector<v1::InputFile>> ListInputs(store::Store& store, const Caller& caller,
                                                      const v1::JobSource& source) {
  ASSIGN_OR_RETURN(const spec::Loaded loaded, Load(store, caller, source));
  const std::vector<std::string> names = problem::NeededFiles(loaded.spec.problem());
  if (names.size() > kMaxFiles) {
    return loaded.source.Error("problem", absl::StrCat("a job may read ", kMaxFiles, " files"));
  }
  return StoredNames(names);
}

store::Request Identify(v1::SubmitJobRequest request, const Files& files) {
  if (request.request_id().empty()) return {};
  request.clear_chunk();
  std::string hashes = store::Hash(request.SerializeAsString());
  for (const auto& [name, bytes] : files)
    absl::StrAppend(&hashes, store::Hash(name), store::Hash(bytes));
  return {request.request_id(), store::Hash(hashes)};
}

absl::StatusOr<Accepted> Accept(store::Store& store, const Caller& caller,
                                const v1::SubmitJobRequest& request, Files files, Purpose purpose) {
  RETURN_IF_ERROR(CheckFields(request));
  const v1::JobSource& source = request.source();
  ASSIGN_OR_RETURN(spec::Loaded loaded, Load(store, caller, source));
  if (request.origin_case() != v1::SubmitJobRequest::ORIGIN_NOT_SET) solve::TakeOver(loaded.spec);
  std::vector<std::string> needed = problem::NeededFiles(loaded.spec.problem());
  const std::vector<std::string> tables = needed;
  if (request.has_spectrum()) needed.emplace_back(wire::kStateFile);
  RETURN_IF_ERROR(Gather(store, source, needed, files));

  const bool scaled = purpose == Purpose::kCheck || request.has_spectrum();
  ASSIGN_OR_RETURN(solve::Job job, (scaled ? solve::Prepare : solve::Outline)(loaded, files));
  Accepted accepted;
  if (request.has_spectrum()) {
    RETURN_IF_ERROR(solve::CheckSpectrum(job, files[wire::kStateFile], request.spectrum()));
    *accepted.job.mutable_spectrum_spec() = request.spectrum();
    accepted.inputs[wire::kStateFile] = std::move(files[wire::kStateFile]);
  }
  if (request.origin_case() != v1::SubmitJobRequest::ORIGIN_NOT_SET) {
    std::string& model = accepted.inputs[wire::kStartFile];
    ASSIGN_OR_RETURN(model, FirstModel(store, caller, request, files));
    RETURN_IF_ERROR(solve::EarlierModel(job, model).status());
    accepted.job.set_origin(request.has_from_job_id() ? request.from_job_id() : wire::kModelFile);
  }
  accepted.job.set_name(job.spec.name());
  accepted.job.set_owner(caller.name);
  accepted.job.set_priority(request.priority());
  accepted.job.set_label(request.label());
  // A model that was trained on a GPU needs none for its spectrum.
  if (!request.has_spectrum() || job.spec.device() != v1::DEVICE_CUDA) {
    accepted.job.set_device(job.spec.device());
  }
  *accepted.job.mutable_plan() = std::move(job.plan);
  *accepted.job.mutable_stop() = job.spec.stop();
  *accepted.job.mutable_schedule() = job.spec.schedule();

  const std::vector<v1::InputFile> inputs = StoredNames(tables);
  for (const v1::InputFile& input : inputs) {
    accepted.inputs[input.stored_name()] = std::move(files[input.name()]);
  }
  if (purpose == Purpose::kSubmit) Rename(inputs, *job.spec.mutable_problem());
  accepted.spec = std::move(job.spec);
  // A record that cannot be read back would break every list of jobs.
  if (!v1::Job().ParseFromString(accepted.job.SerializeAsString()) ||
      !v1::JobSpec().ParseFromString(accepted.spec.SerializeAsString())) {
    return absl::InvalidArgumentError("the job holds text that is not UTF-8");
  }
  return accepted;
}

absl::StatusOr<v1::Inspection> Inspect(store::Store& store, const Caller& caller,
                                       const v1::JobSource& source, Files files) {
  ASSIGN_OR_RETURN(const spec::Loaded loaded, Load(store, caller, source));
  RETURN_IF_ERROR(Gather(store, source, problem::NeededFiles(loaded.spec.problem()), files));
  if (source.has_job_id()) {
    ASSIGN_OR_RETURN(const auto outputs, store.files.Names(source.job_id(), store::Kind::kOutput));
    RETURN_IF_ERROR(Gather(store, source, outputs, files));
  }
  ASSIGN_OR_RETURN(const solve::Job job, solve::Outline(loaded, files));
  return solve::Inspect(job, files[wire::kModelFile], files[wire::kStateFile]);
}

}  // namespace pinnion::service
