// Which server a client or a worker talks to, and how the two come to trust each other.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/wire/setting.h"
#include "server/wire/token.h"

namespace pinnion::wire {

struct Endpoint {
  std::string address = kDefaultAddress;
  // The token is the first that is given of: this, the file, PINNION_TOKEN and, for a server on
  // this machine alone, that server's own file.
  std::string token;
  std::string token_file;
  // The authorities that may sign the server's certificate. Without it a server on this machine is
  // reached in the clear, and any other is checked against the system's authorities.
  std::string tls_ca;
  bool plaintext = false;  // Allows the token to go to another machine in the clear.
};

// Refuses an address that is a URL, and settings that contradict each other.
absl::Status Validate(const Endpoint& endpoint);

bool UsesTls(const Endpoint& endpoint);

absl::StatusOr<std::string> TokenFor(const Endpoint& endpoint);

// The text of the file `tls_ca`; empty for the system's authorities.
absl::StatusOr<std::string> Authorities(const Endpoint& endpoint);

// Declares the flags that fill `endpoint`.
template <typename App>
void AddEndpointFlags(App& app, Endpoint& endpoint) {
  AddSetting(app, "--server", endpoint.address, "HOST:PORT", "The server")->capture_default_str();
  AddSetting(app, "--token-file", endpoint.token_file, "FILE",
             "Holds the token, in place of PINNION_TOKEN");
  AddSetting(app, "--tls-ca", endpoint.tls_ca, "FILE",
             "The authority that signed the server's certificate. Default: the system's");
  AddSwitch(app, "--plaintext", endpoint.plaintext,
            "Send the token to another machine without TLS, for anyone on the way to read");
}

}  // namespace pinnion::wire
