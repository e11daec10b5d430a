#include <sys/stat.h>

#include <iostream>

#include "CLI/CLI.hpp"
#include "server/service/commands.h"
#include "server/service/server.h"
#include "server/wire/log.h"
#include "server/wire/setting.h"
#include "server/wire/text.h"
#include "server/wire/token.h"

namespace pinnion::service {
namespace {

using Command = std::function<absl::Status()>;

void AddSettings(CLI::App& app, Options& options, std::string& log_format) {
  Addresses& addresses = options.addresses;
  Policy& policy = options.policy;
  wire::AddSetting(app, "--listen", addresses.listen, "HOST:PORT", "Where to serve gRPC")
      ->capture_default_str();
  wire::AddSetting(app, "--metrics", options.metrics, "HOST:PORT",
                   "Where to serve /metrics, or `off`. Default: the next port, on loopback");
  wire::AddSetting(
      app, "--database", options.database, "URL",
      "postgresql://... Use the variable if it has a password. Default: SQLite in the state "
      "folder");
  wire::AddSetting(app, "--tls-cert", addresses.tls_cert, "FILE",
                   "The certificate and its chain, as PEM");
  wire::AddSetting(app, "--tls-key", addresses.tls_key, "FILE", "The certificate's key, as PEM");
  wire::AddSwitch(app, "--behind-proxy", addresses.behind_proxy,
                  "Serve other machines without TLS, because a proxy provides it");
  wire::AddSetting(app, "--local", addresses.local, "ADDRESS",
                   "Also listen on this loopback address or Unix socket, without TLS");
  wire::AddSetting(app, "--probes", addresses.probes, "HOST:PORT",
                   "Also serve gRPC health here, and no jobs, without TLS");
  wire::AddSetting(app, "--retention-days", policy.retention_days, "DAYS",
                   "Delete a job this long after its end. Default: 0, which is never");
  wire::AddSetting(app, "--lease-seconds", policy.lease_seconds, "SECONDS",
                   "Take a job from a worker that is silent for this long")
      ->capture_default_str();
  wire::AddSetting(app, "--max-attempts", policy.max_attempts, "N",
                   "Fail a job once it has lost this many workers")
      ->capture_default_str();
  wire::AddSetting(app, "--max-queued", policy.max_queued, "N",
                   "The jobs that one user may have in the queue")
      ->capture_default_str();
  wire::AddSetting(app, "--log-format", log_format, "text|json", "How to write the log")
      ->capture_default_str();
  app.add_flag("--temporary", options.temporary, "Keep no jobs, and serve no metrics");
}

// Not CLI11's validators, which pass over a bad value of a variable in silence.
absl::Status CheckSettings(const Policy& policy, const std::string& log_format) {
  for (const auto& [valid, rule] :
       {std::pair(policy.retention_days >= 0 && policy.retention_days <= 1e6,
                  "--retention-days is from 0 to 1000000"),
        std::pair(policy.lease_seconds >= 0.5 && policy.lease_seconds <= 3600,
                  "--lease-seconds is from 0.5 to 3600"),
        std::pair(policy.max_attempts >= 1, "--max-attempts is at least 1"),
        std::pair(policy.max_queued >= 1, "--max-queued is at least 1"),
        std::pair(log_format == "text" || log_format == "json", "--log-format is text or json")}) {
    if (!valid) return absl::InvalidArgumentError(rule);
  }
  return absl::OkStatus();
}

struct Words {
  std::string name;
  std::string role;
  std::string file;
};

void AddCommands(CLI::App& app, const std::string& url, Words& words, Command& command) {
  const auto add = [&](CLI::App& parent, const char* name, const char* help, const Command& run) {
    return parent.add_subcommand(name, help)->callback([&command, run] { command = run; });
  };
  app.fallthrough()->require_subcommand(0, 1);
  CLI::App& token =
      *app.add_subcommand("token", "Make, list and revoke tokens")->require_subcommand(1);
  CLI::App* create = add(token, "create", "Make a token, and print it",
                         [&] { return CreateToken(url, words.name, words.role, words.file); });
  create->add_option("NAME", words.name, "Its name, which owns its jobs")->required();
  create->add_option("--role", words.role, "What it allows")
      ->required()
      ->check(CLI::IsMember({"user", "worker", "admin"}));
  create->add_option("--file", words.file,
                     "Take the secret from this file, after writing one if it is missing or empty");
  add(token, "list", "List the tokens", [&] { return ListTokens(url); });
  add(token, "revoke", "Refuse a token from now on", [&] { return RevokeToken(url, words.name); })
      ->add_option("NAME", words.name, "Its name")
      ->required();
  add(app, "backup", "Copy the SQLite database, also while a server runs",
      [&] { return Backup(url, words.file); })
      ->add_option("FILE", words.file, "A file that does not exist")
      ->required();
}

int Main(int argc, char** argv) {
  Options options = {.addresses = {.listen = wire::kDefaultAddress}};
  std::string log_format = "text";
  Words words;
  Command command = [&] { return Serve(options); };
  CLI::App app("Keeps Pinnion's jobs and hands them to workers. `pinnion serve` starts both.");
  AddSettings(app, options, log_format);
  AddCommands(app, options.database, words, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (options.temporary) {  // The variables are meant for the user's lasting server.
    options = {.addresses = {.listen = options.addresses.listen}, .temporary = true};
  }
  umask(S_IRWXG | S_IRWXO);
  wire::StartLog(log_format == "json" ? wire::LogFormat::kJson : wire::LogFormat::kText,
                 options.temporary ? absl::LogSeverity::kError : absl::LogSeverity::kInfo);
  absl::Status status = CheckSettings(options.policy, log_format);
  if (status.ok()) status = command();
  if (status.ok()) return 0;
  std::cerr << "pinnion-server: " << wire::Printable(status.message()) << "\n";
  return absl::IsInvalidArgument(status) ? 2 : 1;
}

}  // namespace
}  // namespace pinnion::service

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a flag declared wrongly.
int main(int argc, char** argv) { return pinnion::service::Main(argc, argv); }
