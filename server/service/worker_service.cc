// The handlers of WorkerService.
#include "pinnion/v1/worker_service.grpc.pb.h"
#include "server/service/calls.h"
#include "server/service/results.h"

namespace pinnion::service {
namespace {

using grpc::ServerContext;

// Well within the deadline of a worker that has not yet been told the lease.
constexpr absl::Duration kLongestWait = absl::Seconds(10);

class WorkerService final : public v1::WorkerService::Service {
 public:
  explicit WorkerService(Parts& parts) : parts_(parts) {}

  grpc::Status Claim(ServerContext* context, const v1::ClaimRequest* request,
                     v1::ClaimResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      ASSIGN_OR_RETURN(Offer offer, AwaitOffer(*context, pass, *request));
      if (offer.job) *response->mutable_job() = *std::move(offer.job);
      response->set_lease_seconds(absl::ToDoubleSeconds(parts_.roster.lease()));
      response->set_draining(offer.draining);
      return absl::OkStatus();
    });
  }

  grpc::Status FetchInputs(ServerContext* context, const v1::FetchInputsRequest* request,
                           grpc::ServerWriter<v1::FetchInputsResponse>* writer) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      RETURN_IF_ERROR(parts_.roster.Begin(pass.caller.name, request->attempt()));
      const std::string& id = request->attempt().job_id();
      RETURN_IF_ERROR(SendInputs(parts_.store, id, ChunksTo(*writer)));
      return parts_.store.files.ReadCheckpoint(id, [&](std::string bytes) {
        v1::FetchInputsResponse response;
        response.set_checkpoint(std::move(bytes));
        return Send(*writer, response);
      });
    });
  }

  grpc::Status Report(ServerContext* context, const v1::ReportRequest* request,
                      v1::ReportResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      ASSIGN_OR_RETURN(*response, parts_.roster.Report(pass.caller.name, *request));
      return absl::OkStatus();
    });
  }

  grpc::Status Leave(ServerContext* context, const v1::LeaveRequest* request,
                     v1::LeaveResponse* response) override {
    return handle_(*context, __func__, [&](const Gate::Pass& pass) -> absl::Status {
      // Workers may share a token, and anyone can list their ids. Only its own knows a session.
      if (request->session().empty() && pass.caller.role != v1::ROLE_ADMIN) {
        return absl::PermissionDeniedError("only an admin may say that another worker has gone");
      }
      ASSIGN_OR_RETURN(const bool known, parts_.roster.Leave(pass.caller.name, *request));
      response->set_known(known);
      return absl::OkStatus();
    });
  }

 private:
  absl::StatusOr<Offer> AwaitOffer(const ServerContext& context, const Gate::Pass& pass,
                                   const v1::ClaimRequest& request) {
    Roster& roster = parts_.roster;
    const store::SeatKey key = {pass.caller.name, request.session()};
    absl::StatusOr<Offer> offer = roster.Claim(key, request.worker());
    if (!offer.ok() || offer->job) return offer;
    const int64_t beat = offer->beat;
    const bool draining = offer->draining;
    // One that drains stands in a line for no job, and soon asks whether it still must.
    const absl::Time until =
        absl::Now() + (draining ? roster.tick() : std::min(roster.lease() / 3, kLongestWait));
    parts_.lobby.Wait(
        draining ? store::Capacity() : store::CapacityOf(request.worker()),
        [&] {
          if (draining) return false;
          offer = roster.ClaimAgain(key, beat);
          return !offer.ok() || offer->job || offer->draining || offer->beat != beat;
        },
        [&] { return context.IsCancelled() || pass.revoked || absl::Now() >= until; });
    if (context.IsCancelled() || pass.revoked) RETURN_IF_ERROR(roster.HangUp(key, beat));
    return offer;
  }

  Parts& parts_;
  const Handler handle_{parts_, Door::kWorker};
};

}  // namespace

std::shared_ptr<grpc::Service> NewWorkerService(Parts& parts) {
  return std::make_shared<WorkerService>(parts);
}

}  // namespace pinnion::service
