#include "server/wire/advice.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace pinnion::wire {
namespace {

// An error above this is too large to be the last digits' fault.
constexpr double kPoorError = 1e-3;

std::string ForUnconverged(const v1::Job& job) {
  const v1::Summary& summary = job.summary();
  if (!job.plan().notes().empty()) return "Mend what the notes on the conditions name.";
  if (absl::StrContains(summary.verdict_reason(), "noise of the data")) {
    return "Add data, or more precise data. More training will not help.";
  }
  if (std::string_view limit = summary.stages().rbegin()->stop_reason();
      absl::ConsumePrefix(&limit, "reached stop.") && limit != "tolerance") {
    return absl::StrCat("Raise `stop.", limit, "`, and go on from this result with `--from`.");
  }
  if (!job.schedule().empty()) {
    return "Give the schedule more steps, or leave it out: the default recipe usually does better.";
  }
  if (summary.model() == "polynomial") {
    return "Raise `model.polynomial.degree`, or leave `model` out to train a network.";
  }
  if (summary.estimated_error() > kPoorError) {
    return "See with `pinnion check` that the problem is the one meant. Then try another `seed`, "
           "or solve an easier case and go on from it with `--from`.";
  }
  return "If this error is small enough, raise `stop.tolerance`. If not, try another `seed`.";
}

}  // namespace

std::string Advice(const v1::Job& job) {
  if (job.summary().stages().empty()) return "";
  if (job.state() == v1::JOB_STATE_CANCELLED) return "Go on from this result with `--from`.";
  switch (job.summary().verdict()) {
    case v1::VERDICT_UNCONVERGED:
      return ForUnconverged(job);
    case v1::VERDICT_SUSPECT:
      return "Do not use this answer. Mend that cause; `pinnion check` shows the problem as it "
             "was read.";
    default:
      return "";
  }
}

}  // namespace pinnion::wire
