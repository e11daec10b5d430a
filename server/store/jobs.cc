#include "server/store/jobs.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "absl/time/clock.h"
#include "server/store/records.h"
#include "server/wire/protocol.h"
#include "server/wire/token.h"

namespace pinnion::store {
namespace {

// A partial index serves only a statement that has these numbers written out.
static_assert(v1::JOB_STATE_QUEUED == 1 && v1::JOB_STATE_RUNNING == 2);

int64_t Now() { return absl::ToUnixMicros(absl::Now()); }

// No owner's name has a space.
std::string Key(std::string_view owner, const Request& request) {
  return absl::StrCat(owner, " ", request.id.empty() ? wire::RandomHex(16) : request.id);
}

std::string Brief(v1::Job job) {
  const int64_t memory = job.plan().memory_bytes();
  job.clear_plan();
  job.mutable_plan()->set_memory_bytes(memory);
  job.clear_spectrum();
  if (job.has_summary()) {
    job.mutable_summary()->clear_stages();
    job.mutable_summary()->clear_coefficients();
  }
  return job.SerializeAsString();
}

absl::StatusOr<std::vector<v1::Event>> Numbered(const absl::StatusOr<Rows>& rows) {
  ASSIGN_OR_RETURN(std::vector<v1::Event> events, ParseAll<v1::Event>(rows));
  for (size_t e = 0; e < events.size(); ++e) events[e].set_number((*rows)[e][1].number);
  return events;
}

template <typename Message>
absl::StatusOr<Message> OfJob(Database& database, const std::string& sql, std::string_view id) {
  if (id.find('\0') != std::string_view::npos) return NoSuchJob(id);  // PostgreSQL would object.
  ASSIGN_OR_RETURN(auto message, ParseFirst<Message>(database.Query(sql, {id})));
  if (!message) return NoSuchJob(id);
  return *std::move(message);
}

}  // namespace

int64_t Capacity::For(v1::Device device) const {
  if (gpu_memory > 0 && device != v1::DEVICE_CPU) return gpu_memory;
  return device == v1::DEVICE_CUDA ? -1 : memory;
}

absl::Status NoSuchJob(std::string_view id) {
  return absl::NotFoundError(absl::StrCat("there is no job ", id));
}

absl::StatusOr<std::optional<int64_t>> Jobs::Insert(const v1::Job& job, const v1::JobSpec& spec,
                                                    const Request& request) {
  ASSIGN_OR_RETURN(
      const Rows added,
      database_.Query(
          R"(INSERT INTO jobs (id, owner, request, digest, label, priority, device, memory, state,
                               since, brief, record, spec)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 1, $9, $10, $11, $12)
             ON CONFLICT DO NOTHING RETURNING place)",
          {job.id(), job.owner(), Blob{Key(job.owner(), request)}, Blob{request.digest},
           Blob{job.label()}, job.priority(), job.device(), job.plan().memory_bytes(), Now(),
           Blob{Brief(job)}, Blob{job.SerializeAsString()}, Blob{spec.SerializeAsString()}}));
  if (added.empty()) return std::nullopt;
  ASSIGN_OR_RETURN(const Rows owner,
                   database_.Query(R"(INSERT INTO owners (name, queued) VALUES ($1, 1)
                                      ON CONFLICT (name) DO UPDATE SET queued = owners.queued + 1
                                      RETURNING queued)",
                                   {job.owner()}));
  return owner[0][0].number;
}

absl::StatusOr<absl::Duration> Jobs::Move(const v1::Job& job, v1::JobState before) {
  ASSIGN_OR_RETURN(const Rows rows,
                   database_.Query("SELECT since FROM jobs WHERE id = $1", {job.id()}));
  if (rows.empty()) return NoSuchJob(job.id());
  const int64_t now = Now();
  RETURN_IF_ERROR(database_.Execute(
      "UPDATE jobs SET state = $2, since = $3, brief = $4, record = $5 WHERE id = $1",
      {job.id(), job.state(), now, Blob{Brief(job)}, Blob{job.SerializeAsString()}}));
  RETURN_IF_ERROR(database_.Execute(
      absl::Substitute("UPDATE owners SET $0 = $0 - 1, $1 = $1 + 1, last_start = "
                       "CASE WHEN $$2 > last_start THEN $$2 ELSE last_start END WHERE name = $$1",
                       wire::Name(before), wire::Name(job.state())),
      {job.owner(), job.state() == v1::JOB_STATE_RUNNING ? now : 0}));
  return absl::Microseconds(now - rows[0][0].number);
}

absl::Status Jobs::Update(const v1::Job& job) {
  return database_.Execute("UPDATE jobs SET brief = $2, record = $3 WHERE id = $1",
                           {job.id(), Blob{Brief(job)}, Blob{job.SerializeAsString()}});
}

absl::Status Jobs::Delete(const v1::Job& job) {
  RETURN_IF_ERROR(database_.Execute("DELETE FROM jobs WHERE id = $1", {job.id()}));
  return database_.Execute(
      absl::Substitute("UPDATE owners SET $0 = $0 - 1 WHERE name = $$1", wire::Name(job.state())),
      {job.owner()});
}

absl::StatusOr<v1::Job> Jobs::Get(std::string_view id) {
  return OfJob<v1::Job>(database_, "SELECT record FROM jobs WHERE id = $1", id);
}

absl::StatusOr<v1::JobSpec> Jobs::Spec(std::string_view id) {
  return OfJob<v1::JobSpec>(database_, "SELECT spec FROM jobs WHERE id = $1", id);
}

absl::StatusOr<std::optional<v1::Job>> Jobs::Find(std::string_view owner, const Request& request) {
  const absl::StatusOr<Rows> rows = database_.Query(
      "SELECT record, digest FROM jobs WHERE request = $1", {Blob{Key(owner, request)}});
  ASSIGN_OR_RETURN(std::optional<v1::Job> job, ParseFirst<v1::Job>(rows));
  if (!job || rows->front()[1].bytes == request.digest) return job;
  return absl::AlreadyExistsError(
      absl::StrCat("a different request with this `request_id` made job ", job->id()));
}

absl::StatusOr<Page> Jobs::List(const Filter& filter, int64_t start, int64_t count) {
  // The best index depends on the owner, label or state that is asked for.
  std::string sql = absl::StrCat(kPlanAfresh, "SELECT brief, place FROM jobs WHERE place <= $2");
  std::vector<Value> values = {count + 1, start == 0 ? std::numeric_limits<int64_t>::max() : start};
  const auto match = [&](const char* column, Value value) {
    values.push_back(value);
    absl::StrAppend(&sql, " AND ", column, " = $", values.size());
  };
  if (!filter.owner.empty()) match("owner", filter.owner);
  if (!filter.label.empty()) match("label", Blob{filter.label});
  if (filter.state != v1::JOB_STATE_UNSPECIFIED) {
    // Far fewer jobs share a label than a state, and the sum keeps the state's index from use.
    match(filter.label.empty() ? "state" : "state + 0", filter.state);
  }
  const absl::StatusOr<Rows> rows = database_.Query(sql + " ORDER BY place DESC LIMIT $1", values);
  Page page;
  ASSIGN_OR_RETURN(page.jobs, ParseAll<v1::Job>(rows));
  if (std::ssize(page.jobs) > count) {
    page.jobs.pop_back();
    page.next = rows->back()[1].number;
  }
  return page;
}

absl::StatusOr<std::vector<v1::Job>> Jobs::EndedBefore(absl::Time time, int64_t count) {
  return ParseAll<v1::Job>(database_.Query(
      "SELECT brief FROM jobs WHERE state > 2 AND since < $1 ORDER BY since LIMIT $2",
      {absl::ToUnixMicros(time), count}));
}

absl::StatusOr<std::vector<Owner>> Jobs::WaitingOwners() {
  ASSIGN_OR_RETURN(
      const Rows rows,
      database_.Query("SELECT name, running, last_start FROM owners WHERE queued > 0"));
  std::vector<Owner> owners;
  for (const Row& row : rows) owners.push_back({row[0].bytes, row[1].number, row[2].number});
  return owners;
}

absl::StatusOr<std::optional<v1::Job>> Jobs::FirstQueued(std::string_view owner,
                                                         Capacity capacity) {
  return ParseFirst<v1::Job>(database_.Query(
      R"(SELECT record FROM jobs WHERE owner = $1 AND state = 1 AND memory <=
           CASE device WHEN $2 THEN CAST($3 AS BIGINT) WHEN $4 THEN $5 ELSE $6 END
         ORDER BY priority DESC, place LIMIT 1)",
      {owner, v1::DEVICE_CPU, capacity.For(v1::DEVICE_CPU), v1::DEVICE_CUDA,
       capacity.For(v1::DEVICE_CUDA), capacity.For(v1::DEVICE_UNSPECIFIED)}));
}

absl::StatusOr<std::map<v1::JobState, int64_t>> Jobs::CountByState() {
  ASSIGN_OR_RETURN(
      const Rows rows,
      database_.Query("SELECT queued, running, succeeded, failed, cancelled FROM owners"));
  std::map<v1::JobState, int64_t> counts;
  for (const Row& row : rows) {
    for (int c = 0; c < row.size(); ++c) counts[static_cast<v1::JobState>(c + 1)] += row[c].number;
  }
  return counts;
}

absl::StatusOr<std::vector<Backlog>> Jobs::Backlogs() {
  ASSIGN_OR_RETURN(const Rows rows, database_.Query(R"(
      SELECT owner, device, COUNT(*), MIN(since) FROM jobs WHERE state = 1 GROUP BY owner, device)"));
  std::vector<Backlog> backlogs;
  for (const Row& row : rows) {
    backlogs.push_back({row[0].bytes, static_cast<v1::Device>(row[1].number), row[2].number,
                        absl::FromUnixMicros(row[3].number)});
  }
  return backlogs;
}

absl::Status Jobs::Append(std::string_view id, const v1::Event& event) {
  return database_.Execute(
      R"(INSERT INTO events
         VALUES ($1, (SELECT COALESCE(MAX(number), 0) + 1 FROM events WHERE job = $1), $2))",
      {id, Blob{event.SerializeAsString()}});
}

absl::StatusOr<std::vector<v1::Event>> Jobs::Events(std::string_view id, int64_t after,
                                                    int64_t count) {
  return Numbered(database_.Query(
      "SELECT record, number FROM events WHERE job = $1 AND number > $2 ORDER BY number LIMIT $3",
      {id, after, count}));
}

absl::StatusOr<v1::Event> Jobs::LastEvent(std::string_view id) {
  ASSIGN_OR_RETURN(
      std::vector<v1::Event> events,
      Numbered(database_.Query(
          "SELECT record, number FROM events WHERE job = $1 ORDER BY number DESC LIMIT 1", {id})));
  if (events.empty()) return NoSuchJob(id);
  return std::move(events[0]);
}

}  // namespace pinnion::store
