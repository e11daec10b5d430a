// Makes gRPC calls of each shape, and makes them again when the server was lost.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "absl/functional/function_ref.h"
#include "client/remote/retry.h"
#include "pinnion/v1/job_service.grpc.pb.h"
#include "server/wire/channel.h"
#include "server/wire/macros.h"

namespace pinnion::client {

// Safe on any thread.
class Caller {
 public:
  template <typename Stub, typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

  Caller(wire::Endpoint endpoint, wire::Connection connection, Patience patience)
      : endpoint_(std::move(endpoint)),
        connection_(std::move(connection)),
        patience_(std::move(patience)) {}

  const Patience& patience() const { return patience_; }
  absl::Duration Limit(absl::Duration once_reached) const {
    return reached_ ? once_reached : patience_.at_first;
  }

  // Calls `once` until it has an answer, patience ends, or `safe` says no.
  absl::Status Repeat(
      absl::FunctionRef<absl::Status()> once,
      absl::FunctionRef<bool()> safe = [] { return true; }) const {
    for (Retry retry(patience_);;) {
      absl::Status status = once();
      if (!retry.Again(status, safe() ? Limit(patience_.call) : absl::ZeroDuration()))
        return status;
    }
  }

  template <typename Stub, typename Request, typename Response>
  absl::Status Once(Method<Stub, Request, Response> method, const Request& request,
                    Response& response, std::optional<std::chrono::seconds> timeout = {}) const {
    Stub stub(connection_.channel());
    const auto context = connection_.NewContext();
    if (timeout) context->set_deadline(std::chrono::system_clock::now() + *timeout);
    return Explain((stub.*method)(context.get(), request, &response));
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Unary(Method<Stub, Request, Response> method,
                                 const Request& request) const {
    Response response;
    RETURN_IF_ERROR(Repeat([&] { return Once(method, request, response); }));
    return response;
  }

  // What is gone at a second try may have been removed by the first.
  template <typename Stub, typename Request, typename Response>
  absl::Status Remove(Method<Stub, Request, Response> method, const Request& request) const {
    Response response;
    int tries = 0;
    const absl::Status status = Repeat([&] {
      ++tries;
      return Once(method, request, response);
    });
    return tries > 1 && absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

  // Runs `talk` on the stream that `open` gives. If `talk` fails, the call is cancelled.
  template <typename Open, typename Talk>
  absl::Status Stream(Open open, Talk talk) const {
    v1::JobService::Stub stub(connection_.channel());
    const auto context = connection_.NewContext();
    const auto stream = open(stub, context.get());
    absl::Status status = talk(*stream);
    if (!status.ok()) context->TryCancel();
    status.Update(Explain(stream->Finish()));
    return status;
  }

 private:
  // In a user's words. Whatever another try may mend becomes Unavailable.
  absl::Status Explain(const grpc::Status& answer) const;

  const wire::Endpoint endpoint_;
  const wire::Connection connection_;
  const Patience patience_;
  mutable std::atomic<bool> reached_ = false;
};

}  // namespace pinnion::client
