#include "client/live/course.h"

#include <algorithm>
#include <cmath>

#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

struct Limits {
  double seconds = INFINITY;
  double steps = INFINITY;
};

// Of a Stop, or of any optimizer's options: they share these two names.
Limits LimitsOf(const google::protobuf::Message& options) {
  const auto& reflection = *options.GetReflection();
  const auto* seconds = options.GetDescriptor()->FindFieldByName("seconds");
  const auto* steps = options.GetDescriptor()->FindFieldByName("steps");
  Limits limits;
  if (reflection.HasField(options, seconds))
    limits.seconds = reflection.GetDouble(options, seconds);
  if (reflection.HasField(options, steps)) limits.steps = reflection.GetInt64(options, steps);
  return limits;
}

Limits LimitsOfStage(const v1::Stage& stage) {
  const auto* optimizer = v1::Stage::GetDescriptor()->FindFieldByNumber(stage.optimizer_case());
  if (optimizer == nullptr) return {};
  return LimitsOf(v1::Stage::GetReflection()->GetMessage(stage, optimizer));
}

}  // namespace

void Course::Add(const v1::Event& event) {
  if (event.has_job()) job_ = event.job();
  if (!event.has_progress()) return;
  latest_ = event.progress();
  while (!samples_.empty() && samples_.back().seconds > latest_.seconds()) samples_.pop_back();
  samples_.push_back({latest_.seconds(), latest_.step(), latest_.stage(), latest_.loss(),
                      wire::Worst(latest_.l2re()).value_or(NAN)});
  const std::string& phase = latest_.phase();
  stage_names_.try_emplace(latest_.stage(), job_.schedule().empty() && !phase.empty()
                                                ? phase.substr(0, phase.find_first_of(": "))
                                                : latest_.optimizer());
}

std::string Course::StageName(int stage) const {
  return stage_names_.contains(stage) ? stage_names_.at(stage) : "";
}

std::optional<double> Course::SecondsLeft() const {
  if (samples_.empty()) return std::nullopt;
  const Sample& now = samples_.back();
  const auto first = std::ranges::find(samples_, now.stage, &Sample::stage);
  const Sample before = first == samples_.begin() ? Sample() : first[-1];
  const double pace =
      now.step > first->step ? (now.seconds - first->seconds) / (now.step - first->step) : INFINITY;
  const auto left = [&](const Limits& limits, const Sample& start) {
    const double steps = limits.steps - (now.step - start.step);
    const double seconds = limits.seconds - (now.seconds - start.seconds);
    return steps <= 0 ? 0 : std::clamp(steps * pace, 0.0, std::max(seconds, 0.0));
  };
  // Nothing is known of a later stage's pace, so it is taken to be this one's.
  double scheduled = job_.schedule().empty() ? INFINITY : 0;
  for (int s = std::max(now.stage, 0); s < job_.schedule_size(); ++s) {
    scheduled += left(LimitsOfStage(job_.schedule(s)), s == now.stage ? before : now);
  }
  const double seconds = std::min(scheduled, left(LimitsOf(job_.stop()), {}));
  return std::isfinite(seconds) ? std::optional(seconds) : std::nullopt;
}

}  // namespace pinnion::client
