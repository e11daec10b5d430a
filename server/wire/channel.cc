#include "server/wire/channel.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/server_builder.h>
#include <openssl/crypto.h>

#include "absl/strings/match.h"
#include "server/wire/macros.h"
#include "server/wire/text.h"

namespace pinnion::wire {
namespace {

// A peer that is frozen or cut off is noticed within the sum of these.
constexpr int kPingEveryMs = 10'000;
constexpr int kPingTimeoutMs = 20'000;
// Files go in chunks, but a spectrum of many terms is one message.
constexpr int kMaxMessageBytes = 32 << 20;
// What a server may send ahead of a reader: 80 MB a second across an ocean's 50 ms.
constexpr int kWindowBytes = 4 << 20;

// gRPC's threads may outlive main, so OpenSSL must not be torn down at exit. Only its first call
// can say so.
const int kOpenSslKept = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

template <typename Set>
void SetShared(Set set) {
  set(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMs);
  set(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  set("grpc.http2.ping_timeout_ms", kPingTimeoutMs);
  set(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  set(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, kMaxMessageBytes);
}

}  // namespace

absl::StatusOr<Connection> Connection::Open(const Endpoint& endpoint) {
  ASSIGN_OR_RETURN(Connection connection, OpenWithoutToken(endpoint));
  ASSIGN_OR_RETURN(const std::string token, TokenFor(endpoint));
  connection.authorization_ = kBearer + token;
  return connection;
}

absl::StatusOr<Connection> Connection::OpenWithoutToken(const Endpoint& endpoint) {
  RETURN_IF_ERROR(Validate(endpoint));
  grpc::SslCredentialsOptions tls;
  ASSIGN_OR_RETURN(tls.pem_root_certs, Authorities(endpoint));
  grpc::ChannelArguments arguments;
  SetShared([&](const char* key, int value) { arguments.SetInt(key, value); });
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // gRPC would size the window by answering data with pings, which double the cost of an event.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  // A new connection tries at once, and does not inherit an old one's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Otherwise http_proxy would carry the local token off the machine.
  if (IsLocal(endpoint.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  Connection connection;
  connection.channel_ = grpc::CreateCustomChannel(
      endpoint.address,
      UsesTls(endpoint) ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials(),
      arguments);
  return connection;
}

std::unique_ptr<grpc::ClientContext> Connection::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!authorization_.empty()) context->AddMetadata(kAuthorization, authorization_);
  return context;
}

void Configure(grpc::ServerBuilder& builder) {
  SetShared([&](const char* key, int value) { builder.AddChannelArgument(key, value); });
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kPingEveryMs / 2);
  // Otherwise two servers share a port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), Brief(status.message())};
}

absl::Status FromGrpc(const grpc::Status& status) {
  // A proxy resets a stream that is quiet for too long, or whose server has gone. gRPC calls that
  // INTERNAL, though the server has said nothing.
  if (status.error_code() == grpc::StatusCode::INTERNAL &&
      absl::StrContains(status.error_message(), "Received RST_STREAM")) {
    return absl::UnavailableError(status.error_message());
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace pinnion::wire
