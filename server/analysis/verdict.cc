#include "server/analysis/verdict.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "pinnion/v1/result.pb.h"
#include "server/analysis/error_basis.h"

namespace pinnion::analysis {
namespace {

// Well-posed problems measure 1e0 to 1e4, and those with a condition missing 1e6 to 1e17.
constexpr double kFreeAmplification = 3e5;
// Fresh points that show this many times the loss mean that the model fits only its own.
constexpr double kHiddenLoss = 100;
constexpr double kPoorError = 1e-3;

}  // namespace

void Judge(const problem::Problem& problem, const Estimate& estimate, double tolerance,
           v1::Summary& summary) {
  const auto conclude = [&](v1::Verdict verdict, double error, const std::string& reason) {
    summary.set_verdict(verdict);
    summary.set_estimated_error(error);
    summary.set_verdict_reason(reason);
  };
  const double error = estimate.error;
  const bool data = HasData(problem);
  if (!std::isfinite(error)) {
    conclude(v1::VERDICT_SUSPECT, 1,
             "the terms are not finite everywhere between the training points");
  } else if (estimate.amplification > kFreeAmplification) {
    conclude(v1::VERDICT_SUSPECT, std::max(error, 1.0),
             absl::StrFormat(
                 "%s can change without changing any term, so this is one solution of many: %s",
                 problem.fields[estimate.freest_field].name,
                 data ? "the data are too few for this model, which passes through their noise; "
                        "try `model.polynomial` with a low degree"
                      : "a condition may be missing"));
  } else if (error <= tolerance) {
    conclude(v1::VERDICT_CONVERGED, error,
             absl::StrFormat("the estimated error is within the tolerance of %g", tolerance));
  } else if (data && summary.stages().rbegin()->stop_reason() == "solved") {
    conclude(v1::VERDICT_UNCONVERGED, error,
             "this is the exact least-squares fit; the estimate is how far a higher degree would "
             "move it");
  } else if (error > kPoorError && estimate.stuck) {
    conclude(v1::VERDICT_UNCONVERGED, error,
             "no small change of the model lowers the loss: the terms may contradict each other, "
             "or the model be far too coarse");
  } else if (error > kPoorError && estimate.fresh_loss > kHiddenLoss * summary.loss()) {
    conclude(v1::VERDICT_SUSPECT, error,
             absl::StrFormat("the loss is %.1e between the training points, against %.1e at them: "
                             "use more points, or draw them afresh",
                             estimate.fresh_loss, summary.loss()));
  } else {
    conclude(
        v1::VERDICT_UNCONVERGED, error,
        absl::StrFormat("training ended (%s) with the estimated error above the tolerance of %g",
                        summary.stages().rbegin()->stop_reason(), tolerance));
  }
}

}  // namespace pinnion::analysis
