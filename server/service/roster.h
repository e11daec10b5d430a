// The workers that are connected, and the attempt that each holds.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pinnion/v1/worker_service.pb.h"
#include "server/service/queue.h"

namespace pinnion::service {

// When a worker's connection ends, whoever started the worker has this long to say why.
inline constexpr absl::Duration kGrace = absl::Seconds(3);

// Safe on any thread. Its lock is taken before the store's.
class Roster {
 public:
  // One connection of one worker. Only the roster reads or writes it.
  struct Seat {
    v1::Worker worker;
    std::optional<v1::Attempt> attempt;
    bool told_to_cancel = false;
    std::optional<absl::Time> gone;
  };

  explicit Roster(Queue& queue) : queue_(queue) {}

  absl::StatusOr<std::shared_ptr<Seat>> Join(const v1::Worker& worker);
  // What the worker must be told now, if anything. Ask again when the queue changes.
  absl::StatusOr<std::optional<v1::AttendResponse>> NextOrder(Seat& seat);
  void Disconnect(Seat& seat, absl::Time now);
  // Takes back the worker's job, and returns whether there was such a worker.
  absl::StatusOr<bool> Leave(const std::string& worker_id, std::string_view cause);
  // Takes back the jobs of workers that have been gone for kGrace. Call it now and then.
  absl::Status Expire(absl::Time now);

  std::vector<v1::Worker> Workers();
  // Why no worker can take a job that asks for `device`; empty if one can.
  std::string WhyWaiting(v1::Device device);

 private:
  // Needs the lock.
  absl::StatusOr<bool> Remove(const std::string& worker_id, std::string_view cause);

  Queue& queue_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Seat>> seats_;
};

}  // namespace pinnion::service
