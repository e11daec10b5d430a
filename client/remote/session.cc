#include "client/remote/session.h"

#include <unistd.h>

#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "client/local/terminal.h"
#include "server/wire/macros.h"

namespace pinnion::client {

Child::Environment WithoutSettings() {
  Child::Environment changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (name.starts_with("PINNION_")) changes[name] = "";
  }
  return changes;
}

absl::StatusOr<Session> Session::Open(const Flags& flags, Fallback fallback) {
  Session session;
  if (!flags.server.address.empty() || fallback == Fallback::kDefaultAddress) {
    Patience patience =
        flags.retry_seconds ? Patience::Of(absl::Seconds(*flags.retry_seconds)) : Patience();
    patience.say = Warn;
    ASSIGN_OR_RETURN(Api api, Api::Open(NamedServer(flags), patience));
    session.api_ = std::make_unique<Api>(std::move(api));
    return session;
  }
  const wire::Endpoint endpoint = {.address = PrivateSocket(), .token = wire::RandomHex(32)};
  session.private_endpoint_ = endpoint;
  // No setting that is meant for a shared server, such as its database, may reach this one.
  Child::Environment environment = WithoutSettings();
  environment["PINNION_LISTEN"] = endpoint.address;
  environment["PINNION_TOKEN"] = endpoint.token;
  ASSIGN_OR_RETURN(session.server_, Child::Start({"pinnion-server", "--temporary"}, environment));
  // Workers load while the server does.
  if (fallback != Fallback::kPrivateServer) {
    std::vector<std::string> devices = {""};
    if (fallback == Fallback::kPrivatePool) {
      ASSIGN_OR_RETURN(devices, Devices());
    }
    session.workers_ = std::make_unique<Supervisor>(Supervisor::Options{
        .address = endpoint.address,
        .token = endpoint.token,
        .devices = devices,
        .arguments = {"--private"},
        .warn = Warn,
        .on_none_left = [server = session.server_.get()] { server->Kill(SIGKILL); }});
  }
  // A private server that has gone does not come back.
  ASSIGN_OR_RETURN(Api api, Api::Open(endpoint, Patience::Of(absl::ZeroDuration())));
  session.api_ = std::make_unique<Api>(std::move(api));
  RETURN_IF_ERROR(AwaitAddress(*session.server_).status());
  return session;
}

absl::Status Session::CheckDevice(v1::Device device) const {
  if (!is_private() || device != v1::DEVICE_CUDA) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> devices, Devices());
  if (devices.front() != "cpu") return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the job asks for `device: cuda`, but there is no GPU here that this build can use. Give "
      "--set device=cpu, or a --server that has one");
}

wire::Endpoint NamedServer(const Flags& flags) {
  wire::Endpoint endpoint = flags.server;
  if (endpoint.address.empty()) endpoint.address = wire::kDefaultAddress;
  return endpoint;
}

std::string PrivateSocket() { return "unix-abstract:pinnion-" + wire::RandomHex(16); }

absl::StatusOr<std::string> AwaitAddress(Child& server) {
  const std::optional<std::string> line = server.ReadLine();
  if (line) return line->substr(std::string_view("listening on ").size());
  const std::string message = "the server did not start: it " + server.Wait();
  return server.exit_status() == 2 ? absl::InvalidArgumentError(message)
                                   : absl::UnavailableError(message);
}

}  // namespace pinnion::client
