#include "server/service/prediction.h"

#include <algorithm>

#include "server/service/results.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::service {

absl::StatusOr<solve::Predictor> OpenPrediction(store::Store& store, const Caller& caller,
                                                const v1::PredictRequest& request, Files files) {
  std::vector<std::string> needed = {request.has_stage() ? wire::kStateFile : wire::kModelFile};
  if (!request.job_id().empty()) {
    RETURN_IF_ERROR(EndedJob(store, caller, request.job_id()).status());
    ASSIGN_OR_RETURN(files[needed[0]], store.files.Read(request.job_id(), needed[0]));
  }
  if (request.has_points_file()) {
    needed.push_back(request.points_file());
  } else if (!request.has_grid() && !request.packed_points()) {
    return absl::InvalidArgumentError("the request needs `points_file`, `packed_points` or `grid`");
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
                        .columns = {files.begin(), files.end()},
                        .packed = request.packed_points(),
                        .grid = request.grid()};
  if (request.has_stage()) query.stage = request.stage();
  if (request.has_points_file()) query.csv = files[request.points_file()];
  return solve::Predictor::Open(query);
}

v1::PredictResponse Heading(const solve::Predictor& predictor) {
  v1::PredictResponse response;
  response.mutable_names()->Assign(predictor.names().begin(), predictor.names().end());
  response.mutable_variables()->Assign(predictor.variables().begin(), predictor.variables().end());
  response.mutable_warnings()->Assign(predictor.warnings().begin(), predictor.warnings().end());
  response.set_rows(predictor.rows());
  return response;
}

absl::Status SendRows(const problem::Points& table, bool packed, v1::PredictResponse& response,
                      absl::FunctionRef<absl::Status(const v1::PredictResponse&)> send) {
  const int64_t most = wire::kChunkBytes / int64_t{sizeof(double)} / table.columns;
  int64_t first = 0;
  do {
    const int64_t end = std::min(first + most, table.count);
    for (int c = 0; packed && c < table.columns; ++c) {
      response.add_columns(table.column(c) + first, sizeof(double) * (end - first));
    }
    for (int64_t row = first; !packed && row < end; ++row) {
      for (int c = 0; c < table.columns; ++c) response.add_values(table.column(c)[row]);
    }
    RETURN_IF_ERROR(send(response));
    response.Clear();
    first = end;
  } while (first < table.count);
  return absl::OkStatus();
}

}  // namespace pinnion::service
