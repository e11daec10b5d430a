#include <algorithm>
#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/str_join.h"
#include "server/solve/solve.h"
#include "server/wire/text.h"
#include "server/wire/token.h"
#include "server/worker/worker.h"

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a flag declared wrongly.
int main(int argc, char** argv) {
  std::string address = pinnion::wire::kDefaultAddress;
  std::string device;
  bool list = false;
  CLI::App app("Runs a Pinnion server's jobs on one device. `pinnion serve` starts both.");
  app.add_option("--server", address, "The server")
      ->type_name("HOST:PORT")
      ->envname("PINNION_SERVER")
      ->capture_default_str();
  app.add_option("--device", device, "cpu or cuda:N. Default: the first GPU, or else the CPU");
  app.add_flag("--list-devices", list, "Print the devices to start workers for, and exit");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverity::kWarning);
  const std::vector<std::string> devices = pinnion::solve::Devices();
  if (list) {
    std::cout << absl::StrJoin(devices, " ") << "\n";
    return 0;
  }
  if (device.empty()) device = devices.front();
  if (device != "cpu" && std::ranges::count(devices, device) == 0) {
    std::cerr << "pinnion-worker: this machine has no device " << pinnion::wire::OneLine(device)
              << ", only " << absl::StrJoin(devices, ", ") << "\n";
    return 2;
  }
  const absl::Status status = pinnion::worker::Work(address, device);
  std::cerr << "pinnion-worker: " << pinnion::wire::Printable(status.message()) << "\n";
  return 3;
}
