#include <csignal>
#include <cstdio>
#include <mutex>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/commands/commands.h"
#include "client/local/interrupt.h"
#include "client/local/terminal.h"
#include "client/remote/session.h"
#include "google/protobuf/struct.pb.h"
#include "server/wire/log.h"
#include "server/wire/macros.h"

namespace pinnion::client {
namespace {

std::vector<std::string> Arguments(const std::map<std::string, std::string>& settings,
                                   const Flags& flags) {
  std::vector<std::string> words = {"--log-format=" + flags.log_format};
  for (const auto& [flag, value] : settings) {
    if (!value.empty()) words.push_back(absl::StrCat(flag, "=", value));
  }
  return words;
}

// The server of `serve`. One that crashes is started again, so that the workers keep their jobs.
class Server {
 public:
  Server(const Flags& flags, std::string socket) : flags_(flags), socket_(std::move(socket)) {}

  absl::Status Start() {
    std::vector<std::string> words = Arguments(settings_, flags_);
    words.insert(words.begin(), "pinnion-server");
    ASSIGN_OR_RETURN(process_, Child::Start(words, {{"PINNION_LOCAL", socket_},
                                                    {"PINNION_DATABASE", flags_.database}}));
    return absl::OkStatus();
  }

  // The next server gets the ports that this one chose.
  absl::Status AwaitPorts() {
    ASSIGN_OR_RETURN(settings_["--listen"], AwaitAddress(*process_));
    metrics_ = process_->ReadLine().value_or("");
    std::string_view place = absl::StripPrefix(metrics_, "metrics: ");
    settings_["--metrics"] = absl::StripSuffix(absl::StripPrefix(place, "http://"), "/metrics");
    return absl::OkStatus();
  }

  const std::string& address() const { return settings_.at("--listen"); }
  const std::string& metrics() const { return metrics_; }

  // Until a server has exited or has been stopped. Returns how.
  absl::StatusOr<std::string> Keep() {
    while (true) {
      std::string cause = process_->Wait();
      const std::scoped_lock lock(mutex_);
      if (stopped_ || process_->exit_status() >= 0) return cause;
      LOG(WARNING) << "the server " << cause << ", and is started again";
      RETURN_IF_ERROR(Start());
      RETURN_IF_ERROR(AwaitPorts());
    }
  }

  // Safe on any thread.
  void Stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    process_->Kill(SIGUSR1);
  }

 private:
  const Flags& flags_;
  const std::string socket_;
  std::map<std::string, std::string> settings_ = flags_.server_settings;
  std::string metrics_;
  std::mutex mutex_;
  std::unique_ptr<Child> process_;
  bool stopped_ = false;
};

}  // namespace

absl::Status Serve(const Flags& flags) {
  DeferInterrupts();  // As a container's first process, it loses a signal that has no handler yet.
  wire::StartLog(flags.log_format == "json" ? wire::LogFormat::kJson : wire::LogFormat::kText,
                 absl::LogSeverity::kWarning);
  // The workers have a socket of their own, so they need no certificate and no name from it.
  const std::string socket = PrivateSocket();
  Server server(flags, socket);
  RETURN_IF_ERROR(server.Start());
  ASSIGN_OR_RETURN(const std::vector<std::string> devices, Devices());
  RETURN_IF_ERROR(server.AwaitPorts());
  ASSIGN_OR_RETURN(const std::string token, wire::ServerToken());

  // The server stops last, so that it can take the workers' checkpoints.
  Supervisor workers({.address = socket,
                      .token = token,
                      .devices = devices,
                      .arguments = Arguments(flags.worker_settings, flags),
                      .warn = [](std::string_view line) { LOG(WARNING) << line; },
                      .on_none_left = [&] { server.Stop(); }});
  const OnInterrupt drain([&] { workers.Drain(); });
  if (flags.json) {
    google::protobuf::Struct ready;
    (*ready.mutable_fields())["address"].set_string_value(server.address());
    PrintJson(ready);
  } else {
    Print(absl::StrCat("listening on ", server.address(), "\n", server.metrics(),
                       "\nworkers: ", absl::StrJoin(devices, ", "), "\n"));
  }
  ASSIGN_OR_RETURN(const std::string cause, server.Keep());
  if (Interrupted()) return absl::OkStatus();
  return absl::UnavailableError("the server " + (cause.empty() ? "has stopped" : cause));
}

absl::Status ServePrivately(const Flags& /*flags*/) {
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the program that started this one.
  ASSIGN_OR_RETURN(const Session session, Session::Open({}, Fallback::kPrivatePool));
  google::protobuf::Struct ready;
  (*ready.mutable_fields())["address"].set_string_value(session.private_endpoint().address);
  (*ready.mutable_fields())["token"].set_string_value(session.private_endpoint().token);
  PrintJson(ready);
  // A pipe closes however its writer ends.
  while (std::getchar() != EOF) continue;
  return absl::OkStatus();
}

}  // namespace pinnion::client
