// The handlers of JobService.
#include <algorithm>

#include "absl/strings/numbers.h"
#include "pinnion/v1/job_service.grpc.pb.h"
#include "server/service/calls.h"
#include "server/service/intake.h"
#include "server/service/results.h"
#include "server/solve/predict.h"
#include "server/wire/protocol.h"

namespace pinnion::service {
namespace {

using grpc::ServerContext;

// Reads a stream to its end: the first message into `first`, and the files that all carry.
template <typename Stream, typename Request>
absl::StatusOr<Files> Receive(const ServerContext& context, Stream& stream, Request& first) {
  Upload upload;
  Request later;
  for (Request* request = &first; stream.Read(request); request = &later) {
    if (request->has_chunk()) RETURN_IF_ERROR(upload.Add(request->chunk()));
  }
  // A stream that was cut also ends, and half a table must not pass for the whole.
  if (context.IsCancelled()) return absl::CancelledError("the caller has gone");
  return std::move(upload).Take();
}

class JobService final
    : public v1::JobService::WithCallbackMethod_WatchJob<v1::JobService::Service> {
 public:
  explicit JobService(Parts& parts) : parts_(parts) {}

  grpc::Status ListInputs(ServerContext* context, const v1::ListInputsRequest* request,
                          v1::ListInputsResponse* response) override {
    return Handle(parts_, *context, __func__, [&] {
      return parts_.pool.Run([&]() -> absl::Status {
        ASSIGN_OR_RETURN(const auto inputs, service::ListInputs(parts_.store, request->source()));
        response->mutable_inputs()->Assign(inputs.begin(), inputs.end());
        return absl::OkStatus();
      });
    });
  }

  grpc::Status CheckJob(ServerContext* context, grpc::ServerReader<v1::CheckJobRequest>* reader,
                        v1::CheckJobResponse* response) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      v1::CheckJobRequest request;
      ASSIGN_OR_RETURN(Files files, Receive(*context, *reader, request));
      v1::SubmitJobRequest as_submitted;
      *as_submitted.mutable_source() = request.source();
      ASSIGN_OR_RETURN(const Accepted accepted, AcceptInPool(as_submitted, files));
      *response->mutable_plan() = accepted.job.plan();
      *response->mutable_spec() = accepted.spec;
      return absl::OkStatus();
    });
  }

  grpc::Status SubmitJob(ServerContext* context, grpc::ServerReader<v1::SubmitJobRequest>* reader,
                         v1::SubmitJobResponse* response) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      v1::SubmitJobRequest request;
      ASSIGN_OR_RETURN(Files files, Receive(*context, *reader, request));
      ASSIGN_OR_RETURN(const Accepted accepted, AcceptInPool(request, files));
      if (context->IsCancelled()) return absl::CancelledError("the caller has gone");
      return Describe(parts_.queue.Submit(accepted.job, accepted.inputs), *response->mutable_job());
    });
  }

  using v1::JobService::WithCallbackMethod_WatchJob<v1::JobService::Service>::WatchJob;
  grpc::ServerWriteReactor<v1::WatchJobResponse>* WatchJob(
      grpc::CallbackServerContext* context, const v1::WatchJobRequest* request) override {
    using Events = Feed<v1::WatchJobResponse>;
    return Events::Start(parts_, *context, __func__, request->id(), [&]() -> Events::Source {
      return [this, id = request->id(), after = request->after()]() mutable {
        return NextEvent(id, after);
      };
    });
  }

  grpc::Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                      v1::GetJobResponse* response) override {
    return Handle(parts_, *context, __func__, [&] {
      return Describe(parts_.store.Get(request->id()), *response->mutable_job());
    });
  }

  grpc::Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      int64_t start = 0;
      if (!request->page_token().empty() && !absl::SimpleAtoi(request->page_token(), &start)) {
        return absl::InvalidArgumentError("`page_token` is not one that this server gave");
      }
      if (request->page_size() < 0) return absl::InvalidArgumentError("`page_size` is negative");
      const int count = request->page_size() == 0 ? 100 : std::min(request->page_size(), 1000);
      ASSIGN_OR_RETURN(store::Page page, parts_.store.List(request->label(), start, count));
      for (v1::Job& job : page.jobs) {
        job.clear_plan();
        job.clear_spectrum();
        if (job.has_summary()) {
          job.mutable_summary()->clear_stages();
          job.mutable_summary()->clear_coefficients();
        }
        RETURN_IF_ERROR(Describe(std::move(job), *response->add_jobs()));
      }
      if (page.next != 0) response->set_next_page_token(absl::StrCat(page.next));
      return absl::OkStatus();
    });
  }

  grpc::Status CancelJob(ServerContext* context, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override {
    return Handle(parts_, *context, __func__, [&] {
      return Describe(parts_.queue.Cancel(request->id()), *response->mutable_job());
    });
  }

  grpc::Status DeleteJob(ServerContext* context, const v1::DeleteJobRequest* request,
                         v1::DeleteJobResponse*) override {
    return Handle(parts_, *context, __func__, [&] { return parts_.queue.Delete(request->id()); });
  }

  grpc::Status FetchJob(ServerContext* context, const v1::FetchJobRequest* request,
                        grpc::ServerWriter<v1::FetchJobResponse>* writer) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const v1::Job job, EndedJob(parts_.store, request->id()));
      return SendResults(parts_.store, job, {request->names().begin(), request->names().end()},
                         ChunksTo(*writer));
    });
  }

  grpc::Status Predict(
      ServerContext* context,
      grpc::ServerReaderWriter<v1::PredictResponse, v1::PredictRequest>* stream) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      v1::PredictRequest request;
      ASSIGN_OR_RETURN(Files files, Receive(*context, *stream, request));
      solve::Prediction prediction;
      RETURN_IF_ERROR(parts_.pool.Run([&]() -> absl::Status {
        ASSIGN_OR_RETURN(prediction, Evaluate(request, std::move(files)));
        return absl::OkStatus();
      }));
      v1::PredictResponse response;
      response.mutable_names()->Assign(prediction.names.begin(), prediction.names.end());
      const problem::Points& table = prediction.table;
      for (int64_t row = 0; row < table.count; ++row) {
        if (response.values_size() * sizeof(double) >= wire::kChunkBytes) {
          RETURN_IF_ERROR(Send(*stream, response));
          response.Clear();
        }
        for (int c = 0; c < table.columns; ++c) response.add_values(table.column(c)[row]);
      }
      return Send(*stream, response);
    });
  }

  grpc::Status ListWorkers(ServerContext* context, const v1::ListWorkersRequest*,
                           v1::ListWorkersResponse* response) override {
    return Handle(parts_, *context, __func__, [&] {
      for (const v1::Worker& worker : parts_.roster.Workers()) *response->add_workers() = worker;
      return absl::OkStatus();
    });
  }

 private:
  absl::StatusOr<Accepted> AcceptInPool(const v1::SubmitJobRequest& request, Files& files) {
    absl::StatusOr<Accepted> accepted;
    RETURN_IF_ERROR(parts_.pool.Run([&] {
      accepted = Accept(parts_.store, request, std::move(files));
      return accepted.status();
    }));
    return accepted;
  }

  // The stored job, with what is true of it only now.
  absl::Status Describe(absl::StatusOr<v1::Job> stored, v1::Job& job) {
    ASSIGN_OR_RETURN(job, std::move(stored));
    if (job.state() == v1::JOB_STATE_QUEUED)
      job.set_waiting(parts_.roster.WhyWaiting(job.device()));
    if (job.state() == v1::JOB_STATE_RUNNING) {
      const absl::StatusOr<v1::Event> last = parts_.store.LastEvent(job.id());
      if (last.ok() && last->has_progress()) *job.mutable_progress() = last->progress();
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<v1::WatchJobResponse>> NextEvent(const std::string& id,
                                                                int64_t& after) {
    ASSIGN_OR_RETURN(const v1::Event last, parts_.store.LastEvent(id));
    if (last.number() <= after) {
      if (wire::Ended(last.job())) return absl::OutOfRangeError("the job has ended");
      return std::nullopt;
    }
    ASSIGN_OR_RETURN(const std::vector<v1::Event> events, parts_.store.Events(id, after, 1));
    if (events.empty()) return absl::NotFoundError(absl::StrCat("job ", id, " was deleted"));
    v1::WatchJobResponse response;
    v1::Event& event = *response.mutable_event() = events[0];
    after = event.number();
    if (after == last.number() && event.job().state() == v1::JOB_STATE_QUEUED) {
      event.mutable_job()->set_waiting(parts_.roster.WhyWaiting(event.job().device()));
    }
    return response;
  }

  absl::StatusOr<solve::Prediction> Evaluate(const v1::PredictRequest& request, Files files) {
    std::vector<std::string> needed = {wire::kModelFile};
    if (request.has_stage()) needed.emplace_back(wire::kStateFile);
    if (!request.job_id().empty()) {
      RETURN_IF_ERROR(EndedJob(parts_.store, request.job_id()).status());
      for (const std::string& name : needed) {
        ASSIGN_OR_RETURN(files[name], parts_.store.ReadFile(request.job_id(), name));
      }
    }
    if (request.has_points_file()) {
      needed.push_back(request.points_file());
    } else if (!request.has_grid()) {
      return absl::InvalidArgumentError("the request needs `points_file` or `grid`");
    }
    for (const std::string& name : needed) {
      if (!files.contains(name)) return absl::InvalidArgumentError(name + " was not sent");
    }
    const std::vector<std::string> expressions(request.expressions().begin(),
                                               request.expressions().end());
    solve::Query query = {.model = files[wire::kModelFile],
                          .state = files[wire::kStateFile],
                          .expressions = expressions,
                          .csv_name = request.points_file(),
                          .grid = request.grid()};
    if (request.has_stage()) query.stage = request.stage();
    if (request.has_points_file()) query.csv = files[request.points_file()];
    return solve::Predict(query);
  }

  Parts& parts_;
};

}  // namespace

std::shared_ptr<grpc::Service> NewJobService(Parts& parts) {
  return std::make_shared<JobService>(parts);
}

}  // namespace pinnion::service
