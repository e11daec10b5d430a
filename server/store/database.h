// An SQL database: statements with bound values, and transactions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;

namespace pinnion::store {

struct Blob {
  std::string_view bytes;
};
using Value = std::variant<int64_t, std::string_view, Blob>;

struct Cell {
  int64_t number = 0;
  std::string bytes;  // Of text or a blob.
};
using Rows = std::vector<std::vector<Cell>>;

// Safe on any thread.
class Database {
 public:
  // An SQLite file, locked against other processes while it is open. With an empty path, a
  // database without a name, which vanishes with this process however that ends.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path);
  ~Database();

  // One statement, with `values` for $1, $2 and so on, which must first appear in that order.
  absl::StatusOr<Rows> Query(std::string_view sql, std::initializer_list<Value> values = {});
  absl::Status Execute(std::string_view sql, std::initializer_list<Value> values = {});

  // Keeps all that `body` writes if it returns Ok, and none otherwise. Other threads wait.
  absl::Status Transaction(absl::FunctionRef<absl::Status()> body);

 private:
  Database() = default;
  absl::Status LastError() const;

  std::recursive_mutex mutex_;
  sqlite3* connection_ = nullptr;
};

}  // namespace pinnion::store
