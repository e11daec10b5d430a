// The handlers of JobService.
#include <algorithm>

#include "absl/strings/numbers.h"
#include "pinnion/v1/job_service.grpc.pb.h"
#include "server/service/feed.h"
#include "server/service/intake.h"
#include "server/service/prediction.h"
#include "server/service/present.h"
#include "server/service/results.h"
#include "server/service/upload.h"
#include "server/wire/protocol.h"

namespace pinnion::service {
namespace {

using grpc::ServerContext;

// Reads a stream to its end: the first message into `first`, and the files that all carry.
template <typename Stream, typename Request>
absl::StatusOr<Files> Receive(const ServerContext& context, Stream& stream, Request& first,
                              Upload& upload) {
  Request later;
  for (Request* request = &first; stream.Read(request); request = &later) {
    if (request->has_chunk()) RETURN_IF_ERROR(upload.Add(request->chunk()));
  }
  // A stream that was cut also ends, and half a table must not pass for the whole.
  if (context.IsCancelled()) return absl::CancelledError("the caller has gone");
  return upload.Take();
}

class JobService final
    : public v1::JobService::WithCallbackMethod_WatchJob<v1::JobService::Service> {
 public:
  explicit JobService(Parts& parts) : parts_(parts) {}

  grpc::Status ListInputs(ServerContext* context, const v1::ListInputsRequest* request,
                          v1::ListInputsResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) {
      return parts_.pool.Run([&]() -> absl::Status {
        ASSIGN_OR_RETURN(const auto inputs,
                         service::ListInputs(parts_.store, pass.caller, request->source()));
        response->mutable_inputs()->Assign(inputs.begin(), inputs.end());
        return absl::OkStatus();
      });
    });
  }

  grpc::Status CheckJob(ServerContext* context, grpc::ServerReader<v1::CheckJobRequest>* reader,
                        v1::CheckJobResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      v1::CheckJobRequest request;
      Upload upload(budget_, pass.caller.name);
      ASSIGN_OR_RETURN(Files files, Receive(*context, *reader, request, upload));
      v1::SubmitJobRequest as_submitted;
      *as_submitted.mutable_source() = request.source();
      ASSIGN_OR_RETURN(const Accepted accepted,
                       AcceptInPool(pass.caller, as_submitted, files, Purpose::kCheck));
      *response->mutable_plan() = accepted.job.plan();
      *response->mutable_spec() = accepted.spec;
      return absl::OkStatus();
    });
  }

  grpc::Status SubmitJob(ServerContext* context, grpc::ServerReader<v1::SubmitJobRequest>* reader,
                         v1::SubmitJobResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      v1::SubmitJobRequest request;
      Upload upload(budget_, pass.caller.name);
      ASSIGN_OR_RETURN(Files files, Receive(*context, *reader, request, upload));
      return Answer(Submit(*context, pass.caller, request, std::move(files)),
                    *response->mutable_job());
    });
  }

  using v1::JobService::WithCallbackMethod_WatchJob<v1::JobService::Service>::WatchJob;
  grpc::ServerWriteReactor<v1::WatchJobResponse>* WatchJob(
      grpc::CallbackServerContext* context, const v1::WatchJobRequest* request) override {
    using Events = Feed<v1::WatchJobResponse>;
    const auto open = [&](const Caller& caller) -> absl::StatusOr<Events::Source> {
      RETURN_IF_ERROR(caller.Get(parts_.store.jobs, request->id()).status());
      return [this, cursor = parts_.tails.Open(request->id(), request->after())]() mutable {
        return NextEvent(cursor);
      };
    };
    return Events::Start(parts_, *context, __func__, request->id(), open);
  }

  grpc::Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                      v1::GetJobResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) {
      return Answer(pass.caller.Get(parts_.store.jobs, request->id()), *response->mutable_job());
    });
  }

  grpc::Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      int64_t start = 0;
      if (!request->page_token().empty() && !absl::SimpleAtoi(request->page_token(), &start)) {
        return absl::InvalidArgumentError("`page_token` is not one that this server gave");
      }
      if (request->page_size() < 0) return absl::InvalidArgumentError("`page_size` is negative");
      const int count = request->page_size() == 0 ? 100 : std::min(request->page_size(), 1000);
      store::Filter filter = {request->owner(), request->label(), request->state()};
      if (pass.caller.role != v1::ROLE_ADMIN) {
        if (!filter.owner.empty() && filter.owner != pass.caller.name) return absl::OkStatus();
        filter.owner = pass.caller.name;
      }
      ASSIGN_OR_RETURN(store::Page page, parts_.store.jobs.List(filter, start, count));
      Present present(parts_.store);
      for (v1::Job& job : page.jobs) {
        present.Describe(job);
        job.clear_plan();
        *response->add_jobs() = std::move(job);
      }
      if (page.next != 0) response->set_next_page_token(absl::StrCat(page.next));
      return absl::OkStatus();
    });
  }

  grpc::Status CancelJob(ServerContext* context, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      RETURN_IF_ERROR(pass.caller.Get(parts_.store.jobs, request->id()).status());
      return Answer(parts_.queue.Cancel(request->id()), *response->mutable_job());
    });
  }

  grpc::Status DeleteJob(ServerContext* context, const v1::DeleteJobRequest* request,
                         v1::DeleteJobResponse*) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      RETURN_IF_ERROR(pass.caller.Get(parts_.store.jobs, request->id()).status());
      return parts_.queue.Delete(request->id());
    });
  }

  grpc::Status FetchJob(ServerContext* context, const v1::FetchJobRequest* request,
                        grpc::ServerWriter<v1::FetchJobResponse>* writer) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      ASSIGN_OR_RETURN(const v1::Job job, EndedJob(parts_.store, pass.caller, request->id()));
      return SendResults(parts_.store, job, {request->names().begin(), request->names().end()},
                         ChunksTo(*writer));
    });
  }

  grpc::Status Predict(
      ServerContext* context,
      grpc::ServerReaderWriter<v1::PredictResponse, v1::PredictRequest>* stream) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      v1::PredictRequest request;
      Upload upload(budget_, pass.caller.name);
      ASSIGN_OR_RETURN(Files files, Receive(*context, *stream, request, upload));
      absl::StatusOr<solve::Predictor> predictor;
      RETURN_IF_ERROR(predictions_.Run([&]() -> absl::Status {
        if (context->IsCancelled()) return absl::CancelledError("the caller has gone");
        predictor = OpenPrediction(parts_.store, pass.caller, request, std::move(files));
        return predictor.status();
      }));
      // At most this much is held, for as long as the caller takes to read.
      RETURN_IF_ERROR(upload.Hold(sizeof(double) * predictor->rows() * predictor->names().size()));
      // The caller works on one block while the next is made, and has no slot while it reads.
      v1::PredictResponse response = Heading(*predictor);
      int64_t first = 0;
      do {
        absl::StatusOr<problem::Points> table;
        RETURN_IF_ERROR(predictions_.Run(
            [&] { return (table = predictor->Rows(first, predictor->block_rows())).status(); }));
        RETURN_IF_ERROR(SendRows(*table, request.packed(), response,
                                 [&](const auto& piece) { return Send(*stream, piece); }));
        first += table->count;
      } while (first < predictor->rows());
      return absl::OkStatus();
    });
  }

  grpc::Status InspectJob(ServerContext* context, grpc::ServerReader<v1::InspectJobRequest>* reader,
                          v1::InspectJobResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      v1::InspectJobRequest request;
      Upload upload(budget_, pass.caller.name);
      ASSIGN_OR_RETURN(Files files, Receive(*context, *reader, request, upload));
      return predictions_.Run([&]() -> absl::Status {
        ASSIGN_OR_RETURN(*response->mutable_inspection(),
                         Inspect(parts_.store, pass.caller, request.source(), std::move(files)));
        return absl::OkStatus();
      });
    });
  }

  grpc::Status ListWorkers(ServerContext* context, const v1::ListWorkersRequest*,
                           v1::ListWorkersResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      ASSIGN_OR_RETURN(std::vector<v1::Worker> workers, parts_.roster.Workers());
      for (v1::Worker& worker : workers) {
        if (worker.busy() && pass.caller.role != v1::ROLE_ADMIN &&
            !pass.caller.Get(parts_.store.jobs, worker.job_id()).ok()) {
          worker.clear_job_id();
        }
        *response->add_workers() = std::move(worker);
      }
      return absl::OkStatus();
    });
  }

 private:
  absl::StatusOr<Accepted> AcceptInPool(const Caller& caller, const v1::SubmitJobRequest& request,
                                        Files& files, Purpose purpose) {
    absl::StatusOr<Accepted> accepted;
    RETURN_IF_ERROR(parts_.pool.Run([&] {
      accepted = Accept(parts_.store, caller, request, std::move(files), purpose);
      return accepted.status();
    }));
    return accepted;
  }

  absl::StatusOr<v1::Job> Submit(const ServerContext& context, const Caller& caller,
                                 const v1::SubmitJobRequest& request, Files files) {
    const store::Request identity = Identify(request, files);
    const absl::StatusOr<Accepted> accepted =
        AcceptInPool(caller, request, files, Purpose::kSubmit);
    // A repeat must not fail where the first did not.
    if (!accepted.ok() && !identity.id.empty()) {
      ASSIGN_OR_RETURN(auto earlier, parts_.store.jobs.Find(caller.name, identity));
      if (earlier) return *std::move(earlier);
    }
    RETURN_IF_ERROR(accepted.status());
    if (context.IsCancelled()) return absl::CancelledError("the caller has gone");
    return parts_.queue.Submit(accepted->job, accepted->spec, accepted->inputs, identity);
  }

  absl::Status Answer(absl::StatusOr<v1::Job> stored, v1::Job& job) {
    ASSIGN_OR_RETURN(job, std::move(stored));
    Present(parts_.store).Describe(job);
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<v1::WatchJobResponse>> NextEvent(Tails::Cursor& cursor) {
    ASSIGN_OR_RETURN(std::optional<v1::Event> event, cursor.Next());
    if (!event) return std::nullopt;
    if (cursor.caught_up() && event->job().state() == v1::JOB_STATE_QUEUED) {
      Present(parts_.store).Describe(*event->mutable_job());
    }
    v1::WatchJobResponse response;
    *response.mutable_event() = *std::move(event);
    return response;
  }

  Parts& parts_;
  const Handler handle_{parts_, Door::kUser};
  // Apart from parts_.pool, so that slow predictions hold up no submit.
  Pool predictions_{/*running=*/2, /*waiting=*/256};
  Budget budget_;
};

}  // namespace

std::shared_ptr<grpc::Service> NewJobService(Parts& parts) {
  return std::make_shared<JobService>(parts);
}

}  // namespace pinnion::service
