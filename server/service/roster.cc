#include "server/service/roster.h"

#include <algorithm>

#include "absl/log/log.h"
#include "server/wire/macros.h"
#include "server/wire/text.h"

namespace pinnion::service {
namespace {

constexpr char kLostConnection[] = "died or lost its connection";

}  // namespace

absl::StatusOr<std::shared_ptr<Roster::Seat>> Roster::Join(const v1::Worker& worker) {
  if (worker.id().empty() || worker.id().size() + worker.device().size() > 300 ||
      (worker.device() != "cpu" && !HasGpu(worker))) {
    return absl::InvalidArgumentError("a worker needs a short id, and the device cpu or cuda:N");
  }
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(Remove(worker.id(), kLostConnection).status());
  LOG(INFO) << wire::OneLine("worker " + worker.id() + " joined, on " + worker.device());
  return seats_[worker.id()] = std::make_shared<Seat>(Seat{.worker = worker});
}

absl::StatusOr<std::optional<v1::AttendResponse>> Roster::NextOrder(Seat& seat) {
  const std::scoped_lock lock(mutex_);
  if (seat.gone) return absl::AbortedError("this worker has left");
  v1::AttendResponse order;
  if (seat.attempt) {
    const absl::StatusOr<v1::Job> held = queue_.Held(*seat.attempt);
    if (!absl::IsAborted(held.status())) {
      RETURN_IF_ERROR(held.status());
      if (!held->cancel_requested() || std::exchange(seat.told_to_cancel, true))
        return std::nullopt;
      *order.mutable_cancel() = *seat.attempt;
      return order;
    }
    seat.attempt.reset();
  }
  ASSIGN_OR_RETURN(std::optional<v1::Job> job, queue_.Claim(seat.worker));
  if (!job) return std::nullopt;
  seat.attempt.emplace().set_job_id(job->id());
  seat.attempt->set_number(job->attempt());
  seat.told_to_cancel = false;
  *order.mutable_run() = *std::move(job);
  return order;
}

void Roster::Disconnect(Seat& seat, absl::Time now) {
  const std::scoped_lock lock(mutex_);
  seat.gone = now;
}

absl::StatusOr<bool> Roster::Leave(const std::string& worker_id, std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  return Remove(worker_id, cause);
}

absl::Status Roster::Expire(absl::Time now) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> expired;
  for (const auto& [id, seat] : seats_) {
    if (seat->gone && now - *seat->gone >= kGrace) expired.push_back(id);
  }
  for (const std::string& id : expired) RETURN_IF_ERROR(Remove(id, kLostConnection).status());
  return absl::OkStatus();
}

std::vector<v1::Worker> Roster::Workers() {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::Worker> workers;
  for (const auto& [id, seat] : seats_) {
    if (seat->gone) continue;
    workers.emplace_back(seat->worker).set_job_id(seat->attempt ? seat->attempt->job_id() : "");
  }
  return workers;
}

std::string Roster::WhyWaiting(v1::Device device) {
  const std::vector<v1::Worker> workers = Workers();
  if (device == v1::DEVICE_CUDA && std::ranges::none_of(workers, HasGpu)) {
    return "it asks for `device: cuda`, and no worker with a GPU is connected";
  }
  return workers.empty() ? "no worker is connected" : "";
}

absl::StatusOr<bool> Roster::Remove(const std::string& worker_id, std::string_view cause) {
  const auto entry = seats_.find(worker_id);
  if (entry == seats_.end()) return false;
  Seat& seat = *entry->second;
  if (!seat.gone) seat.gone = absl::InfinitePast();  // If the store fails, Expire tries again.
  if (seat.attempt) {
    const absl::Status lost = queue_.Lose(*seat.attempt, cause);
    if (!absl::IsAborted(lost)) RETURN_IF_ERROR(lost);
  }
  LOG(INFO) << wire::OneLine(wire::Brief("worker " + worker_id + " " + std::string(cause)));
  seats_.erase(entry);
  return true;
}

}  // namespace pinnion::service
