#include "client/remote/retry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/local/interrupt.h"

namespace pinnion::client {

bool Retry::Again(const absl::Status& status, absl::Duration limit) {
  if (!absl::IsUnavailable(status)) {
    Answered();
    return false;
  }
  const auto now = std::chrono::steady_clock::now();
  if (!since_) since_ = now;
  const absl::Duration outage = absl::FromChrono(now - *since_);
  // After Ctrl-C, or SIGTERM from `timeout`, somebody is waiting for the program to end.
  if (Interrupted()) limit = std::min(limit, absl::Seconds(10));
  if (outage >= limit) return false;
  if (outage > absl::Seconds(1) && !std::exchange(said_, true)) {
    say_(absl::StrCat(status.message(), ". Trying again"));
  }
  absl::SleepFor(std::min(backoff_.Next(), limit - outage));
  return true;
}

void Retry::Answered() {
  if (std::exchange(said_, false)) say_("the server answers again");
  since_.reset();
  backoff_.Reset();
}

}  // namespace pinnion::client
