#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/commands.h"
#include "client/interrupt.h"
#include "client/session.h"
#include "client/terminal.h"
#include "google/protobuf/struct.pb.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::client {
namespace {

// Where this machine's workers find a server that listens on `address`.
std::string Reachable(const std::string& address) {
  const bool everywhere = address.starts_with("0.0.0.0:") || address.starts_with("[::]:");
  return everywhere ? "127.0.0.1" + address.substr(address.rfind(':')) : address;
}

}  // namespace

absl::Status Serve(const Flags& flags) {
  std::vector<std::string> words = {"pinnion-server", "--listen=" + flags.listen};
  if (!flags.metrics.empty()) words.push_back("--metrics=" + flags.metrics);
  ASSIGN_OR_RETURN(const auto server, Child::Start(words));
  ASSIGN_OR_RETURN(const std::vector<std::string> devices, Devices());
  ASSIGN_OR_RETURN(const std::string address, AwaitAddress(*server));
  const std::string metrics = server->ReadLine().value_or("");
  ASSIGN_OR_RETURN(const std::string token, wire::ServerToken());

  // The server stops first, so that it does not blame running jobs for their workers' end.
  const auto stop = [&] { server->Kill(SIGTERM); };
  const OnInterrupt on_interrupt(stop);
  const Supervisor workers(Reachable(address), token, devices, stop);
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

}  // namespace pinnion::client
