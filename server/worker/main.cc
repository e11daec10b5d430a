#include <semaphore.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <thread>

#include "CLI/CLI.hpp"
#include "absl/log/log.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "server/solve/solve.h"
#include "server/wire/log.h"
#include "server/wire/setting.h"
#include "server/wire/text.h"
#include "server/worker/machine.h"
#include "server/worker/worker.h"

namespace pinnion::worker {
namespace {

sem_t signalled;

// SIGTERM asks for a stop, and so does SIGINT unless the parent has it ignored. A handler, since a
// library may have started threads already.
std::stop_token StopOnSignal() {
  sem_init(&signalled, 0, 0);
  const auto handler = [](int) { sem_post(&signalled); };
  if (std::signal(SIGINT, handler) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, handler);
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &term, nullptr);
  std::stop_source stop;
  std::thread([stop]() mutable {
    while (sem_wait(&signalled) != 0) continue;
    LOG(INFO) << "stopping, once any job is handed back";
    stop.request_stop();
  }).detach();
  return stop.get_token();
}

bool ParseSize(std::string text, int64_t& bytes) try {
  return CLI::AsSizeValue(/*kb_is_1000=*/true)(text).empty() && absl::SimpleAtoi(text, &bytes);
} catch (const CLI::ValidationError&) {
  return false;
}

// Not CLI11's validators, which pass over a bad value of a variable in silence.
absl::Status Settle(Share& share, const std::string& memory, const Options& options,
                    const std::string& log_format) {
  const std::vector<std::string> devices = solve::Devices();
  if (share.device.empty()) share.device = devices.front();
  if (share.device == "cuda") share.device = "cuda:0";
  if (share.device != "cpu" && std::ranges::count(devices, share.device) == 0) {
    return absl::InvalidArgumentError(absl::StrCat("this machine has no device ", share.device,
                                                   ", only ", absl::StrJoin(devices, ", ")));
  }
  for (const auto& [valid, rule] :
       {std::pair(memory.empty() || ParseSize(memory, share.memory_bytes),
                  "--memory is a whole size, such as 8GiB or 1500MB"),
        std::pair(share.threads >= 0 && share.threads <= 1024, "--threads is from 1 to 1024"),
        std::pair(share.name.size() <= 200 && wire::IsUtf8(share.name),
                  "--name is at most 200 bytes of text"),
        std::pair(options.checkpoint_seconds >= 0, "--checkpoint-seconds is at least 0"),
        std::pair(log_format == "text" || log_format == "json", "--log-format is text or json")}) {
    if (!valid) return absl::InvalidArgumentError(rule);
  }
  return wire::Validate(options.endpoint);
}

int Fail(const absl::Status& status, int code) {
  std::cerr << "pinnion-worker: " << wire::Printable(status.message()) << "\n";
  return code;
}

int Main(int argc, char** argv) {
  Options options;
  Share share;
  std::string memory;
  std::string log_format = "text";
  bool list = false;
  CLI::App app("Runs a Pinnion server's jobs on one device. `pinnion serve` starts both.");
  wire::AddEndpointFlags(app, options.endpoint);
  wire::AddSetting(app, "--device", share.device, "cpu|cuda:N",
                   "Default: the first GPU, or else the CPU");
  wire::AddSetting(app, "--name", share.name, "TEXT",
                   "For lists and for draining. Default: the host's");
  wire::AddSetting(app, "--threads", share.threads, "N",
                   "To train with. Default: the cores, or the cgroup's quota");
  wire::AddSetting(app, "--memory", memory, "SIZE",
                   "Main memory, such as 8GiB. Default: the machine's, or the cgroup's quota");
  wire::AddSetting(app, "--checkpoint-seconds", options.checkpoint_seconds, "SECONDS",
                   "Between checkpoints")
      ->capture_default_str();
  wire::AddSetting(app, "--log-format", log_format, "text|json", "How to write the log")
      ->capture_default_str();
  app.add_flag("--list-devices", list, "Print the devices to start workers for, and exit");
  app.add_flag(
      "--private", share.alone,
      "For a private server: take any job, log only faults, and leave signals to the parent");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  wire::StartLog(log_format == "json" ? wire::LogFormat::kJson : wire::LogFormat::kText,
                 share.alone ? absl::LogSeverity::kWarning : absl::LogSeverity::kInfo);
  if (list) {
    std::cout << absl::StrJoin(solve::Devices(), " ") << "\n";
    return 0;
  }
  const std::stop_token stop = share.alone ? std::stop_token() : StopOnSignal();
  if (const absl::Status status = Settle(share, memory, options, log_format); !status.ok()) {
    return Fail(status, 2);
  }
  options.self = TakeShare(share);
  LOG(INFO) << absl::StrFormat("worker %s, on %s (threads: %d, memory: %.2f GB), works for %s",
                               options.self.id(), share.device, options.self.threads(),
                               options.self.memory_bytes() / 1e9, options.endpoint.address);
  const absl::Status status = Work(options, stop);
  return status.ok() ? 0 : Fail(status, 3);
}

}  // namespace
}  // namespace pinnion::worker

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a flag declared wrongly.
int main(int argc, char** argv) { return pinnion::worker::Main(argc, argv); }
