// A server's calls, without gRPC's headers.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/files.h"
#include "pinnion/v1/job_service.pb.h"

namespace pinnion::client {

// Safe on any thread. A stream ends at the first error that its `take` returns.
class Api {
 public:
  template <typename Item>
  using Take = absl::FunctionRef<absl::Status(const Item&)>;
  using Attachments = std::span<const Attachment>;

  Api(const std::string& address, const std::string& token);
  ~Api();

  absl::StatusOr<v1::ListInputsResponse> ListInputs(const v1::JobSource& source) const;
  absl::StatusOr<v1::CheckJobResponse> Check(const v1::JobSource& source, Attachments files) const;
  absl::StatusOr<v1::Job> Submit(const v1::SubmitJobRequest& request, Attachments files) const;
  // Returns the job as it ended.
  absl::StatusOr<v1::Job> Watch(const std::string& id, Take<v1::Event> take) const;
  absl::StatusOr<v1::Job> Get(const std::string& id) const;
  // Newest first. A limit of 0 is none.
  absl::StatusOr<std::vector<v1::Job>> List(const std::string& label, int64_t limit) const;
  absl::StatusOr<v1::Job> Cancel(const std::string& id) const;
  absl::Status Delete(const std::string& id) const;
  // The file `name`, or all if that is empty.
  absl::Status Fetch(const std::string& id, const std::string& name, Take<v1::Chunk> take) const;
  absl::Status Predict(const v1::PredictRequest& request, Attachments files,
                       Take<v1::PredictResponse> take) const;
  absl::StatusOr<v1::ListWorkersResponse> Workers() const;
  // Says why a worker has gone, and returns whether the server knew it.
  absl::StatusOr<bool> ReportExit(const std::string& worker_id, const std::string& cause) const;

 private:
  class Stubs;
  std::unique_ptr<const Stubs> stubs_;
};

}  // namespace pinnion::client
