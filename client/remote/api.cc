#include "client/remote/api.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/remote/caller.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "pinnion/v1/job_service.grpc.pb.h"
#include "pinnion/v1/worker_service.grpc.pb.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

using Jobs = v1::JobService::Stub;
using Admin = v1::AdminService::Stub;

// A pipe would be empty the second time.
bool CanBeSentAgain(Api::Attachments files) {
  return std::ranges::all_of(files, [](const Attachment& file) {
    std::error_code error;
    return file.path != "-" && std::filesystem::is_regular_file(file.path, error);
  });
}

// Sends `request` and then the files. If the server has already answered, Finish says how.
template <typename Stream, typename Request>
absl::Status SendAll(Stream& stream, const Request& request, Api::Attachments files) {
  int64_t bytes = 0;
  for (const Attachment& file : files) {
    std::error_code unknown;
    const int64_t size = std::filesystem::file_size(file.path, unknown);
    bytes += unknown ? 0 : size;  // A pipe has no size, and is left to the server.
    if (bytes > wire::kMaxUploadBytes) {
      return absl::InvalidArgumentError(absl::StrCat(file.path.string(), ": one request may carry ",
                                                     wire::kMaxUploadBytes >> 30, " GiB"));
    }
  }
  stream.Write(request);
  for (const Attachment& file : files) {
    Request piece;
    piece.mutable_chunk()->set_name(file.name);
    const absl::Status status = ReadChunks(file.path, [&](std::string_view data) {
      piece.mutable_chunk()->set_data(data);
      return stream.Write(piece) ? absl::OkStatus() : absl::CancelledError();
    });
    if (absl::IsCancelled(status)) break;
    RETURN_IF_ERROR(status);
  }
  stream.WritesDone();
  return absl::OkStatus();
}

template <typename Stream, typename Response>
absl::Status ReceiveAll(Stream& stream, Api::Take<Response> take) {
  for (Response response; stream.Read(&response);) RETURN_IF_ERROR(take(response));
  return absl::OkStatus();
}

template <typename Request, typename Response>
absl::StatusOr<Response> Upload(
    const Caller& caller,
    std::unique_ptr<grpc::ClientWriter<Request>> (Jobs::*method)(grpc::ClientContext*, Response*),
    const Request& request, Api::Attachments files) {
  Response response;
  const auto open = [&](Jobs& jobs, auto* context) { return (jobs.*method)(context, &response); };
  const auto talk = [&](auto& stream) { return SendAll(stream, request, files); };
  RETURN_IF_ERROR(caller.Repeat([&] { return caller.Stream(open, talk); },
                                [&] { return CanBeSentAgain(files); }));
  return response;
}

template <typename Request>
Request About(const std::string& id) {
  Request request;
  request.set_id(id);
  return request;
}

}  // namespace

absl::StatusOr<Api> Api::Open(const wire::Endpoint& endpoint, const Patience& patience) {
  ASSIGN_OR_RETURN(wire::Connection connection, wire::Connection::Open(endpoint));
  return Api(std::make_shared<Caller>(endpoint, std::move(connection), patience));
}

absl::Status Api::Health(const wire::Endpoint& endpoint, const Patience& patience) {
  namespace health = grpc::health::v1;
  ASSIGN_OR_RETURN(wire::Connection connection, wire::Connection::OpenWithoutToken(endpoint));
  const Caller caller(endpoint, std::move(connection), patience);
  return caller.Repeat([&]() -> absl::Status {
    health::HealthCheckResponse response;
    RETURN_IF_ERROR(
        caller.Once(&health::Health::Stub::Check, {}, response, std::chrono::seconds(10)));
    if (response.status() == health::HealthCheckResponse::SERVING) return absl::OkStatus();
    return absl::UnavailableError(
        absl::StrCat("the server at ", endpoint.address, " is not serving"));
  });
}

absl::StatusOr<v1::ListInputsResponse> Api::ListInputs(const v1::JobSource& source) const {
  v1::ListInputsRequest request;
  *request.mutable_source() = source;
  return caller_->Unary(&Jobs::ListInputs, request);
}

absl::StatusOr<v1::CheckJobResponse> Api::Check(const v1::JobSource& source,
                                                Attachments files) const {
  v1::CheckJobRequest request;
  *request.mutable_source() = source;
  return Upload(*caller_, &Jobs::CheckJob, request, files);
}

absl::StatusOr<v1::Job> Api::Submit(v1::SubmitJobRequest request, Attachments files) const {
  if (request.request_id().empty()) request.set_request_id(wire::RandomHex(12));
  ASSIGN_OR_RETURN(const auto response, Upload(*caller_, &Jobs::SubmitJob, request, files));
  return response.job();
}

absl::StatusOr<v1::Job> Api::Watch(const std::string& id, Take<v1::Event> take) const {
  auto request = About<v1::WatchJobRequest>(id);
  Retry retry(caller_->patience());
  v1::Job job;
  const auto note = [&](const v1::WatchJobResponse& response) -> absl::Status {
    retry.Answered();
    RETURN_IF_ERROR(take(response.event()));
    request.set_after(response.event().number());
    if (response.event().has_job()) job = response.event().job();
    return absl::OkStatus();
  };
  for (;;) {
    const auto start = std::chrono::steady_clock::now();
    absl::Status status = caller_->Stream(
        [&](Jobs& jobs, auto* context) { return jobs.WatchJob(context, request); },
        [&](auto& stream) { return ReceiveAll(stream, Take<v1::WatchJobResponse>(note)); });
    if (wire::Ended(job)) return job;
    if (status.ok()) {
      // In a database that was restored, the job's last event may have a number already seen.
      if (auto stored = Get(id); stored.ok() && wire::Ended(*stored)) return stored;
      status = absl::UnavailableError("the server hung up before the job's end");
    }
    // A queued job has no events, but a call that lasted was no part of an earlier outage.
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds(5)) retry.Answered();
    if (!retry.Again(status, caller_->Limit(caller_->patience().watch))) return status;
  }
}

absl::StatusOr<v1::Job> Api::Get(const std::string& id) const {
  ASSIGN_OR_RETURN(const auto response,
                   caller_->Unary(&Jobs::GetJob, About<v1::GetJobRequest>(id)));
  return response.job();
}

absl::StatusOr<std::vector<v1::Job>> Api::List(v1::ListJobsRequest request, int64_t limit) const {
  constexpr int64_t kPage = 500;
  std::vector<v1::Job> jobs;
  do {
    request.set_page_size(limit == 0 ? kPage : std::min(kPage, limit - std::ssize(jobs)));
    ASSIGN_OR_RETURN(const auto page, caller_->Unary(&Jobs::ListJobs, request));
    jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty() && (limit == 0 || std::ssize(jobs) < limit));
  return jobs;
}

absl::StatusOr<v1::Job> Api::Cancel(const std::string& id) const {
  ASSIGN_OR_RETURN(const auto response,
                   caller_->Unary(&Jobs::CancelJob, About<v1::CancelJobRequest>(id)));
  return response.job();
}

absl::Status Api::Delete(const std::string& id) const {
  return caller_->Remove(&Jobs::DeleteJob, About<v1::DeleteJobRequest>(id));
}

absl::Status Api::Fetch(const std::string& id, const std::string& name,
                        absl::FunctionRef<void()> begin, Take<v1::Chunk> take) const {
  auto request = About<v1::FetchJobRequest>(id);
  if (!name.empty()) request.add_names(name);
  const auto unwrap = [&](const v1::FetchJobResponse& response) { return take(response.chunk()); };
  return caller_->Repeat([&] {
    begin();
    return caller_->Stream(
        [&](Jobs& jobs, auto* context) { return jobs.FetchJob(context, request); },
        [&](auto& stream) { return ReceiveAll(stream, Take<v1::FetchJobResponse>(unwrap)); });
  });
}

absl::Status Api::Predict(const v1::PredictRequest& request, Attachments files,
                          Take<v1::PredictResponse> take) const {
  bool begun = false;  // Rows cannot be taken back.
  const auto note = [&](const v1::PredictResponse& response) {
    begun = true;
    return take(response);
  };
  const auto open = [](Jobs& jobs, auto* context) { return jobs.Predict(context); };
  const auto talk = [&](auto& stream) -> absl::Status {
    RETURN_IF_ERROR(SendAll(stream, request, files));
    return ReceiveAll(stream, Take<v1::PredictResponse>(note));
  };
  return caller_->Repeat([&] { return caller_->Stream(open, talk); },
                         [&] { return !begun && CanBeSentAgain(files); });
}

absl::StatusOr<v1::Inspection> Api::Inspect(const v1::JobSource& source, Attachments files) const {
  v1::InspectJobRequest request;
  *request.mutable_source() = source;
  ASSIGN_OR_RETURN(const auto response, Upload(*caller_, &Jobs::InspectJob, request, files));
  return response.inspection();
}

absl::StatusOr<v1::ListWorkersResponse> Api::Workers() const {
  return caller_->Unary(&Jobs::ListWorkers, {});
}

absl::StatusOr<v1::DrainWorkersResponse> Api::Drain(const std::string& worker, bool undo) const {
  v1::DrainWorkersRequest request;
  request.set_worker(worker);
  request.set_undo(undo);
  return caller_->Unary(&Admin::DrainWorkers, request);
}

absl::StatusOr<v1::CreateTokenResponse> Api::CreateToken(const std::string& name,
                                                         v1::Role role) const {
  v1::CreateTokenRequest request;
  request.set_name(name);
  request.set_role(role);
  // A secret is given only once, so wait for the server with a call that can be repeated.
  RETURN_IF_ERROR(Tokens().status());
  v1::CreateTokenResponse response;
  RETURN_IF_ERROR(caller_->Once(&Admin::CreateToken, request, response));
  return response;
}

absl::StatusOr<v1::ListTokensResponse> Api::Tokens() const {
  return caller_->Unary(&Admin::ListTokens, {});
}

absl::Status Api::RevokeToken(const std::string& name) const {
  v1::RevokeTokenRequest request;
  request.set_name(name);
  return caller_->Remove(&Admin::RevokeToken, request);
}

absl::StatusOr<bool> Api::ReportExit(const std::string& worker_id, const std::string& cause) const {
  v1::LeaveRequest request;
  request.set_worker_id(worker_id);
  request.set_cause(cause);
  ASSIGN_OR_RETURN(const auto response, caller_->Unary(&v1::WorkerService::Stub::Leave, request));
  return response.known();
}

}  // namespace pinnion::client
