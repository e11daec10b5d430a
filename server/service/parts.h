// What a server's handlers share.
#pragma once

#include <memory>
#include <string>

#include "server/service/metrics.h"
#include "server/service/notifier.h"
#include "server/service/pool.h"
#include "server/service/queue.h"
#include "server/service/roster.h"
#include "server/store/store.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace pinnion::service {

struct Parts {
  const std::string token;
  store::Store& store;
  Notifier notifier;
  Queue queue{store, notifier};
  Roster roster{queue};
  Metrics metrics{store, roster};
  // For checks and predictions. Each may use every core, so more at once would be no faster.
  Pool pool{/*running=*/2, /*waiting=*/64};
};

// The handlers. `parts` must outlive them.
std::shared_ptr<grpc::Service> NewJobService(Parts& parts);
std::shared_ptr<grpc::Service> NewWorkerService(Parts& parts);

}  // namespace pinnion::service
