// From a request of Predict to its responses.
#pragma once

#include "absl/functional/function_ref.h"
#include "pinnion/v1/job_service.pb.h"
#include "server/service/caller.h"
#include "server/service/upload.h"
#include "server/solve/predict.h"
#include "server/store/store.h"

namespace pinnion::service {

// This is work for a pool.
absl::StatusOr<solve::Predictor> OpenPrediction(store::Store& store, const Caller& caller,
                                                const v1::PredictRequest& request, Files files);

// What only the first response says.
v1::PredictResponse Heading(const solve::Predictor& predictor);

// Sends the table in pieces, the first of them added to `response`, which is then cleared.
absl::Status SendRows(const problem::Points& table, bool packed, v1::PredictResponse& response,
                      absl::FunctionRef<absl::Status(const v1::PredictResponse&)> send);

}  // namespace pinnion::service
