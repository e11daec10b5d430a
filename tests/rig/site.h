// One database, with the real servers and workers that use it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/local/child.h"
#include "client/remote/api.h"
#include "tests/postgres.h"
#include "tests/scratch.h"

namespace pinnion::rig {

enum class Database { kSqlite, kPostgres };

const char* Name(Database database);

// These throw the status's message if it is an error.
void Must(const absl::Status& status);
template <typename Value>
Value Must(absl::StatusOr<Value> value) {
  Must(value.status());
  return *std::move(value);
}

// Looks until `holds` is true. After some minutes it throws, and says `what` did not happen.
void Await(const std::string& what, const std::function<bool()>& holds);

// Seconds on a steady clock.
double Now();

// Runs `main` with the standard error of this program and its children in a file, whose end is
// shown only if `main` throws. Returns the exit status.
int RunQuietly(const std::function<void()>& main);

struct Server {
  std::unique_ptr<client::Child> process;
  std::string address;
};

// For a program in build/bin that runs at the top of the checkout. Start processes on its main
// thread.
class Site {
 public:
  explicit Site(Database database);

  Server StartServer(std::vector<std::string> arguments = {}) const;
  // With one thread.
  std::unique_ptr<client::Child> StartWorker(const std::string& address, const std::string& token,
                                             std::vector<std::string> arguments = {}) const;

  // It keeps trying for some minutes.
  static client::Api Connect(const std::string& address, const std::string& token);

  const std::string& admin_token() const { return admin_token_; }
  std::optional<Postgres>& postgres() { return postgres_; }
  // Empty for SQLite.
  const std::string& url() const { return url_; }
  std::string sqlite_file() const { return state_ / "pinnion/jobs.db"; }

 private:
  const Scratch state_;
  const std::string admin_token_ = wire::RandomHex(32);
  std::optional<Postgres> postgres_;
  std::string url_;
};

}  // namespace pinnion::rig
