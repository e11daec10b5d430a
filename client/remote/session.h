// The server that a command talks to.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/local/child.h"
#include "client/local/flags.h"
#include "client/remote/api.h"
#include "client/remote/supervisor.h"

namespace pinnion::client {

// What a command uses when no server is named.
enum class Fallback {
  kDefaultAddress,
  kPrivateServer,
  kPrivateWorker,  // A private server with one worker,
  kPrivatePool,    // or with one for each device.
};

// A private server has an unnamed database and an abstract socket, so it leaves no file behind, and
// a token of its own. It lasts as long as the session. Open it on the main thread.
class Session {
 public:
  static absl::StatusOr<Session> Open(const Flags& flags,
                                      Fallback fallback = Fallback::kDefaultAddress);

  const Api& api() const { return *api_; }
  bool is_private() const { return server_ != nullptr; }
  const wire::Endpoint& private_endpoint() const { return private_endpoint_; }

  // Refuses a job that a private server's workers could never take.
  absl::Status CheckDevice(v1::Device device) const;

 private:
  wire::Endpoint private_endpoint_;
  std::unique_ptr<Child> server_;
  std::unique_ptr<Supervisor> workers_;
  std::unique_ptr<Api> api_;
};

// The server that is named, or else the default one.
wire::Endpoint NamedServer(const Flags& flags);

// The changes that remove every PINNION_ variable.
Child::Environment WithoutSettings();

// A new address on this machine, which is no file.
std::string PrivateSocket();

// Waits for a pinnion-server's first line, and returns the address in it.
absl::StatusOr<std::string> AwaitAddress(Child& server);

}  // namespace pinnion::client
