#include "server/service/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <openssl/ssl.h>

#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "server/service/parts.h"
#include "server/wire/channel.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::service {
namespace {

// Above the gate's limits, which say what they refuse. Watchers hold no thread.
constexpr int kMaxThreads = 4096;
// gRPC reads a request before the gate sees its token.
constexpr size_t kMaxBufferBytes = size_t{2} << 30;
// The port of probes takes no token, and a probe is a few bytes.
constexpr size_t kMaxProbeBytes = 64 << 20;
constexpr int kMaxProbeMessageBytes = 4096;

// gRPC would only say that it cannot listen.
absl::Status CheckCertificate(const Addresses& addresses) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls(SSL_CTX_new(TLS_server_method()),
                                                              SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(tls.get(), addresses.tls_cert.c_str()) != 1) {
    return absl::InvalidArgumentError("--tls-cert: cannot read a PEM certificate in " +
                                      addresses.tls_cert);
  }
  if (SSL_CTX_use_PrivateKey_file(tls.get(), addresses.tls_key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1) {
    return absl::InvalidArgumentError(
        "--tls-key: cannot read that certificate's key, as PEM with no password, in " +
        addresses.tls_key);
  }
  return absl::OkStatus();
}

std::string Text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::shared_ptr<grpc::ServerCredentials> Credentials(const Addresses& addresses) {
  if (addresses.tls_cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({Text(addresses.tls_key), Text(addresses.tls_cert)});
  return grpc::SslServerCredentials(tls);
}

absl::Status CannotListen(const std::string& address) {
  return absl::UnavailableError(absl::StrCat("cannot listen on ", address,
                                             ": it is in use, or is no HOST:PORT of this machine"));
}

}  // namespace

absl::Status Check(const Addresses& addresses) {
  if (!addresses.local.empty() && !wire::IsLocal(addresses.local)) {
    return absl::InvalidArgumentError("--local must be a loopback address or a Unix socket");
  }
  if (addresses.tls_cert.empty() != addresses.tls_key.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key go together");
  }
  if (!addresses.tls_cert.empty()) return CheckCertificate(addresses);
  if (addresses.behind_proxy || wire::IsLocal(addresses.listen)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      addresses.listen,
      " is not a loopback HOST:PORT, so tokens could cross a network in the clear. Give --tls-cert "
      "and --tls-key, or --behind-proxy if a proxy provides TLS"));
}

std::string WithPort(const std::string& address, int port) {
  if (address.starts_with("unix:") || address.starts_with("unix-abstract:")) return address;
  return absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
}

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Parts& parts,
                                                          const Addresses& addresses) {
  RETURN_IF_ERROR(Check(addresses));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<Listener> listener(new Listener);
  listener->services_ = {NewJobService(parts), NewAdminService(parts), NewWorkerService(parts)};
  grpc::ServerBuilder builder;
  wire::Configure(builder);
  builder.SetResourceQuota(
      grpc::ResourceQuota().SetMaxThreads(kMaxThreads).Resize(kMaxBufferBytes));
  // Threads past this many end after one call, and making them again is costly.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 32);
  int port = 0;
  builder.AddListeningPort(addresses.listen, Credentials(addresses), &port);
  if (!addresses.local.empty()) {
    builder.AddListeningPort(addresses.local, grpc::InsecureServerCredentials());
  }
  for (const auto& service : listener->services_) builder.RegisterService(service.get());
  listener->server_ = builder.BuildAndStart();
  if (listener->server_ == nullptr) return CannotListen(addresses.listen);
  if (!addresses.probes.empty()) {
    grpc::ServerBuilder probes;
    wire::Configure(probes);
    probes.SetResourceQuota(grpc::ResourceQuota().Resize(kMaxProbeBytes));
    probes.SetMaxReceiveMessageSize(kMaxProbeMessageBytes);
    probes.AddListeningPort(addresses.probes, grpc::InsecureServerCredentials());
    listener->probes_ = probes.BuildAndStart();
    if (listener->probes_ == nullptr) return CannotListen(addresses.probes);
  }
  listener->address_ = WithPort(addresses.listen, port);
  listener->SetReady(true);
  return listener;
}

Listener::Listener() = default;

// Watchers and workers never hang up, so there is no point in waiting for them.
Listener::~Listener() {
  for (grpc::Server* server : {probes_.get(), server_.get()}) {
    if (server != nullptr) server->Shutdown(std::chrono::system_clock::now());
  }
}

void Listener::SetReady(bool ready) {
  for (const grpc::Server* server : {probes_.get(), server_.get()}) {
    if (server == nullptr) continue;
    server->GetHealthCheckService()->SetServingStatus("pinnion.v1.JobService", ready);
  }
}

}  // namespace pinnion::service
