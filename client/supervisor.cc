#include "client/supervisor.h"

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/api.h"
#include "client/child.h"
#include "client/terminal.h"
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

Supervisor::Supervisor(std::string address, std::string token,
                       const std::vector<std::string>& devices, std::function<void()> on_none_left)
    : address_(std::move(address)),
      token_(std::move(token)),
      on_none_left_(std::move(on_none_left)),
      left_(devices.size()) {
  for (const std::string& device : devices) {
    threads_.emplace_back([this, device](const std::stop_token& stop) { Keep(stop, device); });
  }
}

void Supervisor::Keep(const std::stop_token& stop, const std::string& device) {
  std::vector<std::string> words = {kProgram};
  if (!device.empty()) words.push_back("--device=" + device);
  for (int failed_starts = 0; failed_starts < kMaxFailedStarts;) {
    const auto started =
        Child::Start(words, {{"PINNION_SERVER", address_}, {"PINNION_TOKEN", token_}});
    if (!started.ok()) {
      Warn(started.status().message());
      break;
    }
    Child& worker = **started;
    const std::stop_callback kill(stop, [&] { worker.Kill(SIGKILL); });
    const std::string cause = worker.Wait();
    if (stop.stop_requested()) return;
    const std::string id = wire::WorkerId(worker.pid());
    Warn(absl::StrCat("worker ", id, " ", cause));
    // A worker that reached the server can start, so its job is to blame, and has its own limit.
    const bool known = Api(address_, token_).ReportExit(id, cause).value_or(false);
    failed_starts = known ? 0 : failed_starts + 1;
  }
  Warn(absl::StrCat("no worker will start", device.empty() ? "" : " on ", device));
  if (--left_ == 0) on_none_left_();
}

}  // namespace pinnion::client
