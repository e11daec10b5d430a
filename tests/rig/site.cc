#include "tests/rig/site.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>

#include "absl/log/initialize.h"
#include "absl/time/clock.h"
#include "client/remote/session.h"

namespace pinnion::rig {
namespace {

// Only so that a run that hangs says where.
constexpr double kPatienceSeconds = 240;

}  // namespace

const char* Name(Database database) {
  return database == Database::kSqlite ? "SQLite" : "PostgreSQL";
}

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Await(const std::string& what, const std::function<bool()>& holds) {
  for (const double start = Now(); !holds(); absl::SleepFor(absl::Milliseconds(20))) {
    if (Now() - start > kPatienceSeconds) throw std::runtime_error("gave up waiting for " + what);
  }
}

int RunQuietly(const std::function<void()>& main) {
  constexpr size_t kShownBytes = 8000;
  absl::InitializeLog();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Scratch folder;
  const int terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
       STDERR_FILENO);
  std::string failure;
  try {
    main();
  } catch (const std::exception& error) {
    const std::string log = folder.Read("log");
    failure = "The log ends:\n" + log.substr(log.size() - std::min(log.size(), kShownBytes)) +
              "\nFAILED: " + error.what() + "\n";
  }
  dup2(terminal, STDERR_FILENO);
  std::fputs(failure.c_str(), stderr);
  return failure.empty() ? 0 : 1;
}

Site::Site(Database database) {
  if (database == Database::kPostgres) url_ = postgres_.emplace().NewDatabase();
}

Server Site::StartServer(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"pinnion-server", "--listen=127.0.0.1:0"});
  client::Child::Environment environment = client::WithoutSettings();
  environment["XDG_STATE_HOME"] = state_ / "";
  environment["PINNION_TOKEN"] = admin_token_;
  environment["PINNION_DATABASE"] = url_;
  Server server;
  server.process = Must(client::Child::Start(arguments, environment));
  server.address = Must(client::AwaitAddress(*server.process));
  return server;
}

std::unique_ptr<client::Child> Site::StartWorker(const std::string& address,
                                                 const std::string& token,
                                                 std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(),
                   {"pinnion-worker", "--server=" + address, "--device=cpu", "--threads=1"});
  client::Child::Environment environment = client::WithoutSettings();
  environment["XDG_STATE_HOME"] = state_ / "";
  environment["PINNION_TOKEN"] = token;
  return Must(client::Child::Start(arguments, environment));
}

client::Api Site::Connect(const std::string& address, const std::string& token) {
  return Must(client::Api::Open({.address = address, .token = token},
                                client::Patience::Of(absl::Seconds(kPatienceSeconds))));
}

}  // namespace pinnion::rig
