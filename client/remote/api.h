// A server's calls, without gRPC's headers.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/local/files.h"
#include "client/remote/retry.h"
#include "pinnion/v1/job_service.pb.h"
#include "server/wire/endpoint.h"

namespace pinnion::client {

class Caller;

// Safe on any thread. A call that loses the server is repeated, as long as its patience lasts and
// that can do no harm. A stream ends at the first error that its `take` returns.
class Api {
 public:
  template <typename Item>
  using Take = absl::FunctionRef<absl::Status(const Item&)>;
  using Attachments = std::span<const Attachment>;

  static absl::StatusOr<Api> Open(const wire::Endpoint& endpoint, const Patience& patience = {});
  // Whether the server says that it is serving. It needs no token.
  static absl::Status Health(const wire::Endpoint& endpoint, const Patience& patience);

  absl::StatusOr<v1::ListInputsResponse> ListInputs(const v1::JobSource& source) const;
  absl::StatusOr<v1::CheckJobResponse> Check(const v1::JobSource& source, Attachments files) const;
  // A request without an id gets a random one.
  absl::StatusOr<v1::Job> Submit(v1::SubmitJobRequest request, Attachments files) const;
  // Gives each event once, in order, and returns the job as it ended.
  absl::StatusOr<v1::Job> Watch(const std::string& id, Take<v1::Event> take) const;
  absl::StatusOr<v1::Job> Get(const std::string& id) const;
  // Newest first. A limit of 0 is none.
  absl::StatusOr<std::vector<v1::Job>> List(v1::ListJobsRequest request, int64_t limit) const;
  absl::StatusOr<v1::Job> Cancel(const std::string& id) const;
  absl::Status Delete(const std::string& id) const;
  // The file `name`, or all if that is empty. `begin` is called whenever the chunks start afresh.
  absl::Status Fetch(const std::string& id, const std::string& name,
                     absl::FunctionRef<void()> begin, Take<v1::Chunk> take) const;
  absl::Status Predict(const v1::PredictRequest& request, Attachments files,
                       Take<v1::PredictResponse> take) const;
  absl::StatusOr<v1::Inspection> Inspect(const v1::JobSource& source, Attachments files) const;
  absl::StatusOr<v1::ListWorkersResponse> Workers() const;
  absl::StatusOr<v1::DrainWorkersResponse> Drain(const std::string& worker, bool undo) const;
  absl::StatusOr<v1::CreateTokenResponse> CreateToken(const std::string& name, v1::Role role) const;
  absl::StatusOr<v1::ListTokensResponse> Tokens() const;
  absl::Status RevokeToken(const std::string& name) const;
  // Says why a worker has gone, and returns whether the server knew it.
  absl::StatusOr<bool> ReportExit(const std::string& worker_id, const std::string& cause) const;

 private:
  explicit Api(std::shared_ptr<const Caller> caller) : caller_(std::move(caller)) {}

  std::shared_ptr<const Caller> caller_;
};

}  // namespace pinnion::client
