#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "server/service/server.h"
#include "server/wire/token.h"

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a flag declared wrongly.
int main(int argc, char** argv) {
  pinnion::service::Options options = {.listen = pinnion::wire::kDefaultAddress};
  CLI::App app("Keeps Pinnion's jobs and hands them to workers. `pinnion serve` starts both.");
  app.add_option("--listen", options.listen, "Where to serve gRPC")
      ->type_name("HOST:PORT")
      ->envname("PINNION_LISTEN")
      ->capture_default_str();
  auto* metrics = app.add_option("--metrics", options.metrics,
                                 "Where to serve /metrics, or `off`. Default: the next port");
  metrics->type_name("HOST:PORT");
  app.add_flag("--temporary", options.temporary, "Keep no jobs, and serve no metrics")
      ->excludes(metrics);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  absl::InitializeLog();
  absl::SetStderrThreshold(options.temporary ? absl::LogSeverity::kError
                                             : absl::LogSeverity::kInfo);
  const absl::Status status = pinnion::service::Serve(options);
  if (!status.ok()) std::cerr << "pinnion-server: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
