#include "server/store/store.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::store {
namespace {

// A record is a serialized message. The columns beside it are copies to search by.
constexpr const char* kSchema[] = {
    R"(CREATE TABLE jobs (
         position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, label TEXT NOT NULL,
         device INTEGER NOT NULL, state INTEGER NOT NULL, record BLOB NOT NULL))",
    "CREATE INDEX jobs_by_state ON jobs (state, position)",
    "CREATE INDEX jobs_by_label ON jobs (label, position)",
    R"(CREATE TABLE events (
         job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, number INTEGER NOT NULL,
         record BLOB NOT NULL, PRIMARY KEY (job, number)))",
    R"(CREATE TABLE chunks (
         job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, name TEXT NOT NULL,
         part INTEGER NOT NULL, role INTEGER NOT NULL, bytes BLOB NOT NULL,
         PRIMARY KEY (job, name, part)))",
};

absl::Status MakeOrCheckTables(Database& database) {
  RETURN_IF_ERROR(database.Execute("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)"));
  ASSIGN_OR_RETURN(const Rows rows, database.Query("SELECT version FROM format"));
  if (rows.empty()) {
    for (const char* statement : kSchema) RETURN_IF_ERROR(database.Execute(statement));
    return database.Execute("INSERT INTO format VALUES ($1)", {kFormatVersion});
  }
  if (rows[0][0].number == kFormatVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("the database has format ", rows[0][0].number,
                                                    ", and this version of Pinnion reads format ",
                                                    kFormatVersion));
}

// The records in the first column.
template <typename Message>
absl::StatusOr<std::vector<Message>> Parse(const absl::StatusOr<Rows>& rows) {
  RETURN_IF_ERROR(rows.status());
  std::vector<Message> messages;
  for (const std::vector<Cell>& row : *rows) {
    if (!messages.emplace_back().ParseFromString(row[0].bytes)) {
      return absl::DataLossError("the server's database holds a damaged record");
    }
  }
  return messages;
}

template <typename Message>
absl::StatusOr<Message> ParseOne(const absl::StatusOr<Rows>& rows, std::string_view id) {
  ASSIGN_OR_RETURN(std::vector<Message> messages, Parse<Message>(rows));
  if (messages.empty()) return absl::NotFoundError(absl::StrCat("there is no job ", id));
  return std::move(messages[0]);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(std::unique_ptr<Database> database) {
  RETURN_IF_ERROR(database->Transaction([&] { return MakeOrCheckTables(*database); }));
  return std::unique_ptr<Store>(new Store(std::move(database)));
}

absl::Status Store::Put(const v1::Job& job) {
  return database_->Execute(
      R"(INSERT INTO jobs (id, label, device, state, record) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (id) DO UPDATE SET state = $4, record = $5)",
      {job.id(), job.label(), job.device(), job.state(), Blob{job.SerializeAsString()}});
}

absl::StatusOr<v1::Job> Store::Get(std::string_view id) {
  return ParseOne<v1::Job>(database_->Query("SELECT record FROM jobs WHERE id = $1", {id}), id);
}

absl::Status Store::Delete(std::string_view id) {
  return database_->Execute("DELETE FROM jobs WHERE id = $1", {id});
}

absl::StatusOr<Page> Store::List(std::string_view label, int64_t start, int64_t count) {
  const absl::StatusOr<Rows> rows = database_->Query(
      absl::StrCat("SELECT record, position FROM jobs WHERE ", label.empty() ? "''" : "label",
                   " = $1 AND position <= $2 ORDER BY position DESC LIMIT $3"),
      {label, start == 0 ? std::numeric_limits<int64_t>::max() : start, count + 1});
  Page page;
  ASSIGN_OR_RETURN(page.jobs, Parse<v1::Job>(rows));
  if (std::ssize(page.jobs) > count) {
    page.jobs.pop_back();
    page.next = rows->back()[1].number;
  }
  return page;
}

absl::StatusOr<std::vector<v1::Job>> Store::Running() {
  return Parse<v1::Job>(
      database_->Query("SELECT record FROM jobs WHERE state = $1", {v1::JOB_STATE_RUNNING}));
}

absl::StatusOr<std::optional<v1::Job>> Store::OldestQueued(bool with_cuda) {
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs,
                   Parse<v1::Job>(database_->Query(
                       R"(SELECT record FROM jobs WHERE state = $1 AND (device <> $2 OR $3 = 1)
                          ORDER BY position LIMIT 1)",
                       {v1::JOB_STATE_QUEUED, v1::DEVICE_CUDA, int64_t{with_cuda}})));
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs[0]);
}

absl::StatusOr<std::map<v1::JobState, int64_t>> Store::CountByState() {
  ASSIGN_OR_RETURN(const Rows rows,
                   database_->Query("SELECT state, COUNT(*) FROM jobs GROUP BY state"));
  std::map<v1::JobState, int64_t> counts;
  for (const auto& row : rows) counts[static_cast<v1::JobState>(row[0].number)] = row[1].number;
  return counts;
}

absl::Status Store::Append(std::string_view id, v1::Event event) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      database_->Query("SELECT COALESCE(MAX(number), 0) FROM events WHERE job = $1", {id}));
  event.set_number(rows[0][0].number + 1);
  return database_->Execute("INSERT INTO events VALUES ($1, $2, $3)",
                            {id, event.number(), Blob{event.SerializeAsString()}});
}

absl::StatusOr<std::vector<v1::Event>> Store::Events(std::string_view id, int64_t after,
                                                     int64_t count) {
  return Parse<v1::Event>(database_->Query(
      "SELECT record FROM events WHERE job = $1 AND number > $2 ORDER BY number LIMIT $3",
      {id, after, count}));
}

absl::StatusOr<v1::Event> Store::LastEvent(std::string_view id) {
  return ParseOne<v1::Event>(
      database_->Query("SELECT record FROM events WHERE job = $1 ORDER BY number DESC LIMIT 1",
                       {id}),
      id);
}

absl::StatusOr<int64_t> Store::Parts(std::string_view id, std::string_view name) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      database_->Query("SELECT COALESCE(MAX(part), -1) FROM chunks WHERE job = $1 AND name = $2",
                       {id, name}));
  return rows[0][0].number + 1;
}

absl::Status Store::AppendToFile(std::string_view id, Role role, std::string_view name,
                                 std::string_view bytes) {
  ASSIGN_OR_RETURN(int64_t part, Parts(id, name));
  do {  // An empty file has one chunk.
    const std::string_view chunk = bytes.substr(0, wire::kChunkBytes);
    RETURN_IF_ERROR(
        database_->Execute("INSERT INTO chunks VALUES ($1, $2, $3, $4, $5)",
                           {id, name, part++, static_cast<int64_t>(role), Blob{chunk}}));
    bytes.remove_prefix(chunk.size());
  } while (!bytes.empty());
  return absl::OkStatus();
}

absl::Status Store::DeleteFiles(std::string_view id, Role role) {
  return database_->Execute("DELETE FROM chunks WHERE job = $1 AND role = $2",
                            {id, static_cast<int64_t>(role)});
}

absl::StatusOr<std::vector<std::string>> Store::FileNames(std::string_view id, Role role) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      database_->Query(
          "SELECT name FROM chunks WHERE job = $1 AND part = 0 AND role = $2 ORDER BY name",
          {id, static_cast<int64_t>(role)}));
  std::vector<std::string> names;
  for (const auto& row : rows) names.push_back(row[0].bytes);
  return names;
}

absl::Status Store::ReadFile(std::string_view id, std::string_view name,
                             absl::FunctionRef<absl::Status(std::string)> take) {
  ASSIGN_OR_RETURN(const int64_t parts, Parts(id, name));
  int64_t part = 0;
  do {
    ASSIGN_OR_RETURN(
        Rows rows,
        database_->Query("SELECT bytes FROM chunks WHERE job = $1 AND name = $2 AND part = $3",
                         {id, name, part}));
    if (rows.empty()) return absl::NotFoundError(absl::StrCat("job ", id, " has no ", name));
    RETURN_IF_ERROR(take(std::move(rows[0][0].bytes)));
  } while (++part < parts);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Store::ReadFile(std::string_view id, std::string_view name) {
  std::string bytes;
  RETURN_IF_ERROR(ReadFile(id, name, [&](const std::string& chunk) {
    bytes += chunk;
    return absl::OkStatus();
  }));
  return bytes;
}

}  // namespace pinnion::store
