#include "server/store/schema.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/wire/macros.h"

namespace pinnion::store {
namespace {

absl::Status Check(int64_t format, const Schema& schema) {
  if (format >= schema.first_format && format <= schema.format()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the database has format ", format,
                   ", and this version of Pinnion writes format ", schema.format(), ": ",
                   format > schema.format() ? "upgrade Pinnion"
                                            : "that is too old to migrate, so move it away"));
}

}  // namespace

const Schema& CurrentSchema() {
  // A record is a serialized message, and most columns beside it are copies to search by. A state
  // is a JobState, and a time is in microseconds since 1970.
  static const Schema schema = {
      .first_format = 3,
      .steps = {{
          R"(CREATE TABLE jobs (
               place {serial}, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
               request {blob} NOT NULL UNIQUE, digest {blob} NOT NULL, label {blob} NOT NULL,
               priority BIGINT NOT NULL, device BIGINT NOT NULL, memory BIGINT NOT NULL,
               state BIGINT NOT NULL, since BIGINT NOT NULL,
               brief {blob} NOT NULL, record {blob} NOT NULL, spec {blob} NOT NULL))",
          "CREATE INDEX jobs_by_owner ON jobs (owner, place)",
          "CREATE INDEX jobs_by_label ON jobs (label, place)",
          "CREATE INDEX jobs_by_state ON jobs (state, place)",
          "CREATE INDEX jobs_by_owner_and_label ON jobs (label, owner, place)",
          "CREATE INDEX jobs_by_owner_and_state ON jobs (state, owner, place)",
          R"(CREATE INDEX jobs_queued ON jobs (owner, state, priority DESC, place, device, memory, since)
             WHERE state = 1)",
          "CREATE INDEX jobs_ended ON jobs (since) WHERE state > 2",
          R"(CREATE TABLE owners (
               name TEXT PRIMARY KEY, last_start BIGINT NOT NULL DEFAULT 0,
               queued BIGINT NOT NULL DEFAULT 0, running BIGINT NOT NULL DEFAULT 0,
               succeeded BIGINT NOT NULL DEFAULT 0, failed BIGINT NOT NULL DEFAULT 0,
               cancelled BIGINT NOT NULL DEFAULT 0))",
          R"(CREATE TABLE events (
               job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, number BIGINT NOT NULL,
               record {blob} NOT NULL, PRIMARY KEY (job, number)))",
          R"(CREATE TABLE files (
               id {serial}, job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
               name {blob} NOT NULL, kind BIGINT NOT NULL, parts BIGINT NOT NULL,
               UNIQUE (job, name, kind)))",
          R"(CREATE TABLE chunks (
               file BIGINT NOT NULL REFERENCES files (id) ON DELETE CASCADE, part BIGINT NOT NULL,
               bytes {blob} NOT NULL, PRIMARY KEY (file, part)))",
          R"(CREATE TABLE seats (
               token TEXT NOT NULL, session {blob} NOT NULL, beat BIGINT NOT NULL,
               present BIGINT NOT NULL, attempt BIGINT NOT NULL, begun BIGINT NOT NULL,
               reports BIGINT NOT NULL, memory BIGINT NOT NULL, gpu_memory BIGINT NOT NULL,
               draining BIGINT NOT NULL, busy BIGINT NOT NULL, record {blob} NOT NULL,
               PRIMARY KEY (token, session)))",
          R"(CREATE TABLE tokens (
               hash {blob} PRIMARY KEY, name TEXT NOT NULL, revoked BIGINT NOT NULL,
               record {blob} NOT NULL))",
          "CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked = 0",
      }}};
  return schema;
}

absl::Status Migrate(Database& database, const Schema& schema) {
  const Driver::Traits traits = database.driver().traits();
  return database.Transaction([&]() -> absl::Status {
    RETURN_IF_ERROR(
        database.Execute("CREATE TABLE IF NOT EXISTS format (version BIGINT NOT NULL)"));
    ASSIGN_OR_RETURN(const Rows rows, database.Query("SELECT version FROM format"));
    if (!rows.empty()) RETURN_IF_ERROR(Check(rows[0][0].number, schema));
    const int done = rows.empty() ? 0 : rows[0][0].number - schema.first_format + 1;
    if (done == schema.steps.size()) return absl::OkStatus();
    for (const auto& step : std::span(schema.steps).subspan(done)) {
      for (const std::string& statement : step) {
        RETURN_IF_ERROR(database.Execute(absl::StrReplaceAll(
            statement, {{"{serial}", traits.serial}, {"{blob}", traits.blob}})));
      }
    }
    RETURN_IF_ERROR(database.Execute("DELETE FROM format"));
    return database.Execute("INSERT INTO format VALUES ($1)", {schema.format()});
  });
}

absl::Status CheckFormat(Database& database, const Schema& schema) {
  ASSIGN_OR_RETURN(const Rows rows, database.Query("SELECT MAX(version) FROM format"));
  return Check(rows[0][0].number, schema);
}

}  // namespace pinnion::store
