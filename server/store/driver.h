// What differs between SQLite and PostgreSQL. All other SQL is written once, for both.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace pinnion::store {

struct Blob {
  std::string_view bytes;
};
using Value = std::variant<int64_t, std::string_view, Blob>;

struct Cell {
  int64_t number = 0;
  std::string bytes;  // Of text or a blob.
};
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;

struct Disk {
  int64_t free_bytes = 0;
  int64_t total_bytes = 0;
};

// Hears the topic of a committed change. An empty topic means that some may have been missed.
using Listener = std::function<void(const std::string& topic)>;

// Begins a statement that is to be planned for its values, which takes longer than most reads.
inline constexpr std::string_view kPlanAfresh = "/* afresh */ ";

// For one thread at a time. It gives Unavailable once it is broken, and ResourceExhausted when the
// disk is full.
class Connection {
 public:
  virtual ~Connection() = default;
  // One statement, with `values` for $1, $2 and so on. Its plan is kept for the next time.
  virtual absl::StatusOr<Rows> Query(const std::string& sql,
                                     std::span<const Value> values = {}) = 0;
};

// Safe on any thread.
class Driver {
 public:
  struct Traits {
    const char* serial;  // The type of a key that counts up.
    const char* blob;
    // Begins a transaction once no other has one, in any process.
    const char* begin;
    const char* size;  // Selects the database's bytes.
    int readers;       // Connections beside the one that writes.
  };

  virtual ~Driver() = default;
  virtual Traits traits() const = 0;
  virtual absl::StatusOr<std::unique_ptr<Connection>> Connect(bool writer) = 0;
  // Commits, and then has the listeners hear `topics`.
  virtual absl::Status Commit(Connection& connection, const std::set<std::string>& topics) = 0;
  // Replaces the listener, which may be empty. Not while a transaction is under way.
  virtual void Listen(Listener listener) = 0;
  // Outside any transaction: a little of the work of giving free space back to the disk.
  virtual absl::Status Shrink(Connection& writer) = 0;
  // None unless the database is a file of this machine.
  virtual std::optional<Disk> MeasureDisk() const = 0;
};

// With an empty path, a database without a name, which vanishes with this process however that
// ends. Its listener hears of this process's changes only.
std::unique_ptr<Driver> Sqlite(std::string path);

// No error holds `url`, which may have a password in it.
absl::StatusOr<std::unique_ptr<Driver>> Postgres(const std::string& url);

inline absl::Status DiskFull() {
  return absl::ResourceExhaustedError(
      "the disk of the server's database is full, and nothing was changed. Delete old jobs, or "
      "make room there");
}

}  // namespace pinnion::store
