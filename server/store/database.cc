#include "server/store/database.h"

#include <sqlite3.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "server/wire/macros.h"

namespace pinnion::store {
namespace {

int Bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  const auto* blob = std::get_if<Blob>(&value);
  const std::string_view bytes = blob != nullptr ? blob->bytes : std::get<std::string_view>(value);
  const char* data = bytes.empty() ? "" : bytes.data();  // A null pointer would bind NULL.
  return blob != nullptr ? sqlite3_bind_blob64(statement, index, data, bytes.size(), SQLITE_STATIC)
                         : sqlite3_bind_text64(statement, index, data, bytes.size(), SQLITE_STATIC,
                                               SQLITE_UTF8);
}

Cell Read(sqlite3_stmt* statement, int column) {
  if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
    return {.number = sqlite3_column_int64(statement, column)};
  }
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {.bytes = std::string(data, data + sqlite3_column_bytes(statement, column))};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path) {
  std::unique_ptr<Database> database(new Database);
  if (sqlite3_open(path.c_str(), &database->connection_) != SQLITE_OK) return database->LastError();
  for (const char* setting : {"locking_mode = EXCLUSIVE", "auto_vacuum = FULL", "foreign_keys = ON",
                              "journal_mode = WAL", "journal_size_limit = 67108864",
                              path.empty() ? "synchronous = OFF" : "synchronous = FULL"}) {
    RETURN_IF_ERROR(database->Execute(absl::StrCat("PRAGMA ", setting)));
  }
  return database;
}

Database::~Database() { sqlite3_close(connection_); }

absl::StatusOr<Rows> Database::Query(std::string_view sql, std::initializer_list<Value> values) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_, sql.data(), sql.size(), &statement, nullptr) != SQLITE_OK) {
    return LastError();
  }
  const absl::Cleanup finalize = [statement] { sqlite3_finalize(statement); };
  int index = 0;
  for (const Value& value : values) {
    if (Bind(statement, ++index, value) != SQLITE_OK) return LastError();
  }
  Rows rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    std::vector<Cell>& row = rows.emplace_back();
    for (int c = 0; c < sqlite3_column_count(statement); ++c) row.push_back(Read(statement, c));
  }
  if (code != SQLITE_DONE) return LastError();
  return rows;
}

absl::Status Database::Execute(std::string_view sql, std::initializer_list<Value> values) {
  return Query(sql, values).status();
}

absl::Status Database::Transaction(absl::FunctionRef<absl::Status()> body) {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(Execute("BEGIN IMMEDIATE"));
  absl::Cleanup roll_back = [this] { Execute("ROLLBACK").IgnoreError(); };
  RETURN_IF_ERROR(body());
  RETURN_IF_ERROR(Execute("COMMIT"));
  std::move(roll_back).Cancel();
  return absl::OkStatus();
}

absl::Status Database::LastError() const {
  const std::string cause = absl::StrCat("the server's database: ", sqlite3_errmsg(connection_));
  switch (sqlite3_errcode(connection_)) {
    case SQLITE_BUSY:
      return absl::FailedPreconditionError(
          "another server is using this database. Give each its own XDG_STATE_HOME");
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(cause);
    default:
      return absl::InternalError(cause);
  }
}

}  // namespace pinnion::store
