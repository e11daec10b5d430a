#include "client/remote/caller.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace pinnion::client {
namespace {

// gRPC's words for a failed handshake do not say what to do about it.
std::string_view Advice(const wire::Endpoint& endpoint, std::string_view failure) {
  const auto says = [&](std::string_view words) { return absl::StrContains(failure, words); };
  if (says("certificate verify failed")) {
    return ". Its certificate is not trusted: --tls-ca names the authority that signed it";
  }
  if (says("Hostname Verification") || says("is not in peer certificate")) {
    return ". Its certificate is for another name: give --server a name that it lists";
  }
  if (says("wrong version number")) return ". It does not speak TLS";
  if (!wire::UsesTls(endpoint) && !says("refused") && !says("No such file") &&
      says("failed to connect")) {
    return ". If it speaks TLS, give --tls-ca";
  }
  return "";
}

}  // namespace

absl::Status Caller::Explain(const grpc::Status& answer) const {
  absl::Status status = wire::FromGrpc(answer);
  // A connection that breaks leaves the channel idle. One that cannot be made leaves it failed.
  const bool connected = connection_.channel()->GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE;
  if (connected && !absl::IsDeadlineExceeded(status)) reached_ = true;
  const std::string server = endpoint_.address.starts_with("unix-abstract:pinnion-")
                                 ? "the private server"
                                 : "a server at " + endpoint_.address;
  if (absl::IsUnauthenticated(status)) {
    return absl::UnauthenticatedError(absl::StrCat(
        server,
        " refused the token, which is not that server's or has been revoked. Give another "
        "in PINNION_TOKEN or --token-file"));
  }
  if (absl::IsUnimplemented(status)) {
    return absl::UnimplementedError(absl::StrCat(
        server, " does not know this call: it is older than this program, or is not Pinnion"));
  }
  // This end cancels a call only when it has an error of its own.
  if (absl::IsUnavailable(status) || absl::IsCancelled(status) ||
      absl::IsDeadlineExceeded(status)) {
    return absl::UnavailableError(
        absl::StrCat("no answer from ", server, " (", status.message(), ")",
                     reached_ ? "" : Advice(endpoint_, status.message())));
  }
  return status;
}

}  // namespace pinnion::client
