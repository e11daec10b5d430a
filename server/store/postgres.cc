#include <libpq-fe.h>

#include <map>
#include <pqxx/connection>
#include <pqxx/nontransaction>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/store/driver.h"
#include "server/wire/macros.h"

namespace pinnion::store {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr pqxx::oid kBytea = 17;
constexpr pqxx::oid kText = 25;
constexpr size_t kMaxPayloadBytes = 7000;  // PostgreSQL takes 8000.

// Every statement is written for an index, and is planned once, perhaps while the tables are empty.
// A server that freezes in a transaction must not stop the others. An answer means "on disk".
constexpr char kSession[] = R"(
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off;
    SET plan_cache_mode = force_generic_plan;
    SET idle_in_transaction_session_timeout = '10s'; SET client_min_messages = error;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off')";

absl::Status Explain(const pqxx::failure& error, bool connected) {
  if (error.sqlstate() == "53100") return DiskFull();
  const std::string cause =
      absl::StrCat("the server's database: ", absl::StripAsciiWhitespace(error.what()));
  // The classes: connection, read only, rolled back, out of resources, shut down, and I/O.
  for (const char* passing : {"08", "25", "40", "53", "57", "58"}) {
    if (!connected || error.sqlstate().starts_with(passing)) return absl::UnavailableError(cause);
  }
  const bool bad_text = error.sqlstate() == "22021";
  return bad_text ? absl::InvalidArgumentError(cause) : absl::InternalError(cause);
}

class PostgresConnection final : public Connection {
 public:
  explicit PostgresConnection(const Settings& settings) : connection_(settings) {
    connection_.set_notice_handler([](pqxx::zview) {});
    pqxx::nontransaction(connection_).exec(kSession);
  }

  absl::StatusOr<Rows> Query(const std::string& sql, std::span<const Value> values) override try {
    const pqxx::result result = Execute(sql, values);
    Rows rows(result.size(), Row(result.columns()));
    for (int c = 0; c < result.columns(); ++c) {
      const pqxx::oid type = result.column_type(c);
      for (int r = 0; r < result.size(); ++r) {
        const std::string_view text = result[r][c].view();
        if (type == kBytea) {
          const pqxx::bytes bytes = connection_.unesc_bin(text);
          rows[r][c].bytes.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        } else if (type == kText) {
          rows[r][c].bytes = text;
        } else if (!text.empty()) {
          rows[r][c].number = pqxx::from_string<int64_t>(text);
        }
      }
    }
    return rows;
  } catch (const pqxx::broken_connection& error) {
    return Explain(error, false);
  } catch (const pqxx::failure& error) {
    // Read only, as after a failover. A new connection may find the primary.
    if (error.sqlstate() == "25006") connection_.close();
    return Explain(error, connection_.is_open());
  }

  std::string Quote(const std::string& text) const { return connection_.quote(text); }

 private:
  pqxx::result Execute(const std::string& sql, std::span<const Value> values) {
    // Transactions are begun and ended in SQL, as on SQLite.
    if (values.empty()) return pqxx::nontransaction(connection_).exec(sql);
    pqxx::params params;
    for (const Value& value : values) {
      if (const auto* number = std::get_if<int64_t>(&value)) {
        params.append(std::to_string(*number));
        continue;
      }
      // Text goes as bytes too: as a C string it would end at a zero, in silence.
      const auto* blob = std::get_if<Blob>(&value);
      std::string_view bytes = blob != nullptr ? blob->bytes : std::get<std::string_view>(value);
      if (bytes.empty()) bytes = "";  // A null pointer would bind NULL.
      params.append(pqxx::bytes_view(std::as_bytes(std::span(bytes))));
    }
    if (const bool afresh = sql.starts_with(kPlanAfresh); afresh != afresh_) {
      pqxx::nontransaction(connection_)
          .exec(
              absl::StrCat("SET plan_cache_mode = force_", afresh ? "custom" : "generic", "_plan"));
      afresh_ = afresh;
    }
    if (!statements_.contains(sql)) {
      const std::string name = absl::StrCat("s", statements_.size());
      connection_.prepare(name, sql);
      statements_[sql] = name;
    }
    return pqxx::nontransaction(connection_).exec(pqxx::prepped(statements_[sql]), params);
  }

  pqxx::connection connection_;
  std::map<std::string, std::string> statements_;
  bool afresh_ = false;
};

class PostgresDriver final : public Driver {
 public:
  explicit PostgresDriver(Settings settings) : settings_(std::move(settings)) {}

  Traits traits() const override {
    return {.serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
            .blob = "BYTEA",
            .begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(7466)",
            .size = "SELECT pg_database_size(current_database())",
            .readers = 8};
  }

  absl::StatusOr<std::unique_ptr<Connection>> Connect(bool /*writer*/) override try {
    return std::make_unique<PostgresConnection>(settings_);
  } catch (const pqxx::failure& error) {
    return Explain(error, false);
  }

  absl::Status Commit(Connection& connection, const std::set<std::string>& topics) override {
    std::vector<std::string> payloads;
    for (const std::string& topic : topics) {
      if (payloads.empty() || payloads.back().size() > kMaxPayloadBytes) payloads.emplace_back();
      absl::StrAppend(&payloads.back(), topic, " ");
    }
    std::string sql;  // All in one round trip.
    for (const std::string& payload : payloads) {
      absl::StrAppend(&sql, "NOTIFY pinnion, ",
                      static_cast<PostgresConnection&>(connection).Quote(payload), "; ");
    }
    return connection.Query(sql + "COMMIT").status();
  }

  void Listen(Listener listener) override {
    thread_ = {};
    if (!listener) return;
    thread_ = std::jthread([this, listener = std::move(listener)](const std::stop_token& stop) {
      while (!stop.stop_requested()) Relay(stop, listener);
    });
  }

  // PostgreSQL vacuums by itself.
  absl::Status Shrink(Connection&) override { return absl::OkStatus(); }

  std::optional<Disk> MeasureDisk() const override { return std::nullopt; }

 private:
  // Until the connection breaks.
  void Relay(const std::stop_token& stop, const Listener& listener) const try {
    pqxx::connection connection(settings_);
    connection.set_notice_handler([](pqxx::zview) {});
    connection.listen("pinnion", [&](const pqxx::notification& notice) {
      for (const std::string_view topic :
           absl::StrSplit(std::string_view(notice.payload), ' ', absl::SkipEmpty())) {
        listener(std::string(topic));
      }
    });
    listener("");
    while (!stop.stop_requested()) connection.await_notification(0, 100'000);
  } catch (const pqxx::failure&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }

  const Settings settings_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Driver>> Postgres(const std::string& url) {
  // Without these, a connection that the network has dropped would hang for hours.
  Settings settings = {{"connect_timeout", "5"},
                       {"keepalives_idle", "5"},
                       {"keepalives_interval", "2"},
                       {"tcp_user_timeout", "15000"},
                       {"fallback_application_name", "pinnion"}};
  settings["target_session_attrs"] = "read-write";  // A standby takes no write, and reads lag.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  bool valid = options && (url.starts_with("postgresql://") || url.starts_with("postgres://"));
  for (const auto* option = options.get(); valid && option->keyword != nullptr; ++option) {
    if (option->val != nullptr) settings[option->keyword] = option->val;
  }
  // An @ or a / in the password puts the rest of it where an error would show it.
  for (const auto& [key, value] : settings) {
    if (key == "host") valid &= value.find('@', 1) == std::string::npos;  // @NAME is a socket.
    if (key == "port") valid &= value.find_first_not_of("0123456789,") == std::string::npos;
    if (key == "dbname") valid &= value.find('@') == std::string::npos;
  }
  if (valid) return std::make_unique<PostgresDriver>(std::move(settings));
  return absl::InvalidArgumentError(
      "the database must be given as postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @, / or % "
      "in the password written as %40, %2F or %25");
}

}  // namespace pinnion::store
