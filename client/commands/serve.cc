#include <csignal>
#include <cstdio>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

}  // namespace

absl::Status Serve(const Flags& flags) {
  DeferInterrupts();  // As a container's first process, it loses a signal that has no handler yet.
  wire::StartLog(flags.log_format == "json" ? wire::LogFormat::kJson : wire::LogFormat::kText,
                 absl::LogSeverity::kWarning);
  // The workers have a socket of their own, so they need no certificate and no name from it.
  const std::string socket = PrivateSocket();
  std::vector<std::string> words = Arguments(flags.server_settings, flags);
  words.insert(words.begin(), "pinnion-server");
  ASSIGN_OR_RETURN(const auto server, Child::Start(words, {{"PINNION_LOCAL", socket},
                                                           {"PINNION_DATABASE", flags.database}}));
  ASSIGN_OR_RETURN(const std::vector<std::string> devices, Devices());
  ASSIGN_OR_RETURN(const std::string address, AwaitAddress(*server));
  const std::string metrics = server->ReadLine().value_or("");
  ASSIGN_OR_RETURN(const std::string token, wire::ServerToken());

  // The server stops last, so that it can take the workers' checkpoints.
  Supervisor workers({.address = socket,
                      .token = token,
                      .devices = devices,
                      .arguments = Arguments(flags.worker_settings, flags),
                      .warn = [](std::string_view line) { LOG(WARNING) << line; },
                      .on_none_left = [&] { server->Kill(SIGUSR1); }});
  const OnInterrupt drain([&] { workers.Drain(); });
  if (flags.json) {
    google::protobuf::Struct ready;
    (*ready.mutable_fields())["address"].set_string_value(address);
    PrintJson(ready);
  } else {
    Print(absl::StrCat("listening on ", address, "\n", metrics,
                       "\nworkers: ", absl::StrJoin(devices, ", "), "\n"));
  }
  const std::string cause = server->Wait();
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
