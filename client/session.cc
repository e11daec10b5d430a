#include "client/session.h"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::client {

absl::StatusOr<Session> Session::Open(const std::string& address, Fallback fallback) {
  Session session;
  if (!address.empty() || fallback == Fallback::kDefaultAddress) {
    const std::string named = address.empty() ? wire::kDefaultAddress : address;
    for (const std::string_view scheme : {"http://", "https://"}) {
      if (!absl::StartsWithIgnoreCase(named, scheme)) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("a server's address is HOST:PORT: drop `", scheme, "` from ", named));
    }
    ASSIGN_OR_RETURN(const std::string token, wire::ClientToken(named));
    session.api_ = std::make_unique<Api>(named, token);
    return session;
  }
  const std::string socket = "unix-abstract:pinnion-" + wire::RandomHex(16);
  const std::string token = wire::RandomHex(32);
  ASSIGN_OR_RETURN(session.server_,
                   Child::Start({"pinnion-server", "--temporary"},
                                {{"PINNION_LISTEN", socket}, {"PINNION_TOKEN", token}}));
  // Workers load while the server does.
  if (fallback != Fallback::kPrivateServer) {
    std::vector<std::string> devices = {""};
    if (fallback == Fallback::kPrivatePool) {
      ASSIGN_OR_RETURN(devices, Devices());
    }
    session.workers_ = std::make_unique<Supervisor>(
        socket, token, devices, [server = session.server_.get()] { server->Kill(SIGKILL); });
  }
  session.api_ = std::make_unique<Api>(socket, token);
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

absl::StatusOr<std::string> AwaitAddress(Child& server) {
  const std::optional<std::string> line = server.ReadLine();
  if (!line) return absl::UnavailableError("the server did not start: it " + server.Wait());
  return line->substr(std::string_view("listening on ").size());
}

absl::StatusOr<bool> IsFolder(const std::string& target) {
  std::error_code error;
  if (std::filesystem::is_directory(target, error)) return true;
  if (target.size() >= 8 && std::ranges::all_of(target, absl::ascii_isxdigit)) return false;
  return absl::InvalidArgumentError(
      absl::StrCat(target, " is neither a folder that --out wrote nor a job's id"));
}

}  // namespace pinnion::client
