// The handlers of WorkerService.
#include "pinnion/v1/worker_service.grpc.pb.h"
#include "server/service/calls.h"
#include "server/service/results.h"

namespace pinnion::service {
namespace {

using grpc::ServerContext;
using Base = v1::WorkerService::WithCallbackMethod_Attend<v1::WorkerService::Service>;

class WorkerService final : public Base {
 public:
  explicit WorkerService(Parts& parts) : parts_(parts) {}

  using Base::Attend;
  grpc::ServerWriteReactor<v1::AttendResponse>* Attend(grpc::CallbackServerContext* context,
                                                       const v1::AttendRequest* request) override {
    using Orders = Feed<v1::AttendResponse>;
    Roster& roster = parts_.roster;
    return Orders::Start(
        parts_, *context, __func__, kQueueTopic, [&]() -> absl::StatusOr<Orders::Source> {
          ASSIGN_OR_RETURN(const auto seat, roster.Join(request->worker()));
          // The source, and so this, is destroyed when the call ends.
          const std::shared_ptr<Roster::Seat> taken(
              seat.get(), [&roster, seat](auto*) { roster.Disconnect(*seat, absl::Now()); });
          return [&roster, taken] { return roster.NextOrder(*taken); };
        });
  }

  grpc::Status FetchInputs(ServerContext* context, const v1::FetchInputsRequest* request,
                           grpc::ServerWriter<v1::FetchInputsResponse>* writer) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const v1::Job job, parts_.queue.Held(request->attempt()));
      ASSIGN_OR_RETURN(const auto names, parts_.store.FileNames(job.id(), store::Role::kInput));
      for (const std::string& name : names) {
        RETURN_IF_ERROR(SendFile(parts_.store, job.id(), name, ChunksTo(*writer)));
      }
      return absl::OkStatus();
    });
  }

  grpc::Status Report(ServerContext* context, grpc::ServerReader<v1::ReportRequest>* reader,
                      v1::ReportResponse*) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      v1::ReportRequest report;
      while (reader->Read(&report)) {
        if (report.has_ending()) return parts_.queue.End(report.attempt(), report.ending());
        RETURN_IF_ERROR(report.has_chunk()
                            ? parts_.queue.Keep(report.attempt(), report.chunk())
                            : parts_.queue.Record(report.attempt(), report.progress()));
      }
      return absl::CancelledError("the report stopped before its ending");
    });
  }

  grpc::Status Leave(ServerContext* context, const v1::LeaveRequest* request,
                     v1::LeaveResponse* response) override {
    return Handle(parts_, *context, __func__, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const bool known,
                       parts_.roster.Leave(request->worker_id(), request->cause()));
      response->set_known(known);
      return absl::OkStatus();
    });
  }

 private:
  Parts& parts_;
};

}  // namespace

std::shared_ptr<grpc::Service> NewWorkerService(Parts& parts) {
  return std::make_shared<WorkerService>(parts);
}

}  // namespace pinnion::service
