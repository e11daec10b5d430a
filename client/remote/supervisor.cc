#include "client/remote/supervisor.h"

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/local/child.h"
#include "client/remote/api.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

constexpr char kProgram[] = "pinnion-worker";
constexpr int kMaxFailedStarts = 3;

}  // namespace

absl::StatusOr<std::vector<std::string>> Devices() {
  ASSIGN_OR_RETURN(const auto child, Child::Start({kProgram, "--list-devices"}));
  if (const std::optional<std::string> line = child->ReadLine()) return absl::StrSplit(*line, ' ');
  return absl::UnavailableError(absl::StrCat(kProgram, " ", child->Wait()));
}

Supervisor::Supervisor(Options options)
    : options_(std::move(options)), left_(options_.devices.size()) {
  for (const std::string& device : options_.devices) {
    threads_.emplace_back([this, device](const std::stop_token& stop) {
      Keep(stop, device);
      if (!stop.stop_requested() && --left_ == 0) options_.on_none_left();
    });
  }
}

void Supervisor::Keep(const std::stop_token& stop, const std::string& device) {
  std::vector<std::string> words = {kProgram};
  if (!device.empty()) words.push_back("--device=" + device);
  words.insert(words.end(), options_.arguments.begin(), options_.arguments.end());
  // The user's own settings are for some other server.
  const Child::Environment environment = {{"PINNION_SERVER", options_.address},
                                          {"PINNION_TOKEN", options_.token},
                                          {"PINNION_TOKEN_FILE", ""},
                                          {"PINNION_TLS_CA", ""},
                                          {"PINNION_DATABASE", ""}};
  for (int failed_starts = 0; failed_starts < kMaxFailedStarts;) {
    const auto started = Child::Start(words, environment);
    if (!started.ok()) {
      options_.warn(started.status().message());
      break;
    }
    Child& worker = **started;
    const std::stop_callback kill(stop, [&] { worker.Kill(SIGKILL); });
    const std::stop_callback drain(draining_.get_token(), [&] { worker.Kill(SIGTERM); });
    const std::string cause = worker.Wait();
    if (stop.stop_requested()) return;
    if (!cause.empty()) {
      const std::string id = wire::WorkerId(worker.pid());
      options_.warn(absl::StrCat("worker ", id, " ", cause));
      const auto api = Api::Open({.address = options_.address, .token = options_.token},
                                 Patience::Of(absl::ZeroDuration()));
      // A worker that reached the server can start, so its job is to blame, and has its own limit.
      const bool known = api.ok() && api->ReportExit(id, cause).value_or(false);
      failed_starts = known ? 0 : failed_starts + 1;
    }
    if (draining_.stop_requested()) return;
  }
  options_.warn(absl::StrCat("no worker will start", device.empty() ? "" : " on ", device));
}

}  // namespace pinnion::client
