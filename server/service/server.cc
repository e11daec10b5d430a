#include "server/service/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "absl/log/log.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/service/parts.h"
#include "server/wire/channel.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::service {
namespace {

// Calls in progress, apart from watchers and idle workers, which hold no thread.
constexpr int kMaxThreads = 512;

absl::StatusOr<std::unique_ptr<store::Store>> OpenStore(bool temporary) {
  std::string path;
  if (!temporary) {
    ASSIGN_OR_RETURN(const std::filesystem::path folder, wire::StateFolder());
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot make " + folder.string());
    path = folder / "jobs.db";
  }
  auto database = store::Database::Open(path);
  auto store = database.ok() ? store::Store::Open(*std::move(database)) : database.status();
  if (store.ok()) return store;
  return absl::Status(store.status().code(), absl::StrCat(path, ": ", store.status().message()));
}

std::string WithPort(const std::string& address, int port) {
  if (address.starts_with("unix")) return address;
  return absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
}

std::string MetricsAddress(const Options& options) {
  if (options.temporary) return "off";
  if (!options.metrics.empty()) return options.metrics;
  int port = 0;
  if (!absl::SimpleAtoi(options.listen.substr(options.listen.rfind(':') + 1), &port)) return "off";
  return absl::StrCat("127.0.0.1:", port == 0 ? 0 : port + 1);
}

// Blocks the signals that stop the server, in this thread and those that it starts.
sigset_t BlockStopSignals(bool temporary) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction inherited = {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // Else it is the parent's.
  }
  // It is how `pinnion serve` stops its server. Linux delivers a blocked signal, ignored or not.
  if (!temporary) sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

absl::Status Serve(const Options& options) {
  const sigset_t signals = BlockStopSignals(options.temporary);
  umask(S_IRWXG | S_IRWXO);
  ASSIGN_OR_RETURN(const auto store, OpenStore(options.temporary));
  ASSIGN_OR_RETURN(std::string token, wire::ServerToken());
  Parts parts = {.token = std::move(token), .store = *store};
  RETURN_IF_ERROR(parts.queue.Recover());

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  const auto jobs = NewJobService(parts);
  const auto workers = NewWorkerService(parts);
  int port = 0;
  grpc::ServerBuilder builder;
  wire::Configure(builder);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(jobs.get()).RegisterService(workers.get());
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", options.listen, ": it is in use, or is no HOST:PORT of this machine"));
  }
  // Watchers and workers never hang up, so there is no point in waiting for them.
  const absl::Cleanup shut_down = [&] { server->Shutdown(std::chrono::system_clock::now()); };
  if (!wire::IsLocal(options.listen)) {
    LOG(WARNING) << "other machines can reach this server, and its traffic is not encrypted";
  }
  std::string metrics = "off";
  if (const std::string address = MetricsAddress(options); address != "off") {
    ASSIGN_OR_RETURN(const int metrics_port, parts.metrics.Expose(address));
    metrics = absl::StrCat("http://", WithPort(address, metrics_port), "/metrics");
  }
  std::printf("listening on %s\nmetrics: %s\n", WithPort(options.listen, port).c_str(),
              metrics.c_str());
  std::fflush(stdout);

  const timespec tick = absl::ToTimespec(kGrace / 6);
  while (sigtimedwait(&signals, nullptr, &tick) < 0) {
    if (const absl::Status status = parts.roster.Expire(absl::Now()); !status.ok()) {
      LOG_EVERY_N_SEC(ERROR, 60) << status;
    }
  }
  return absl::OkStatus();
}

}  // namespace pinnion::service
