#include "server/store/store.h"

#include <future>
#include <random>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "server/store/schema.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "tests/databases.h"

namespace pinnion::store {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using namespace std::string_literals;

v1::Job Job(const std::string& id, const std::string& label = "", const std::string& owner = "") {
  v1::Job job;
  job.set_id(id);
  job.set_label(label);
  job.set_owner(owner);
  job.set_state(v1::JOB_STATE_QUEUED);
  return job;
}

class StoreTest : public OnEachDatabase {
 protected:
  absl::Status Write(absl::FunctionRef<absl::Status()> body) {
    return store_->database.Transaction(body);
  }
  absl::Status Insert(const v1::Job& job) { return store_->jobs.Insert(job, {}, {}).status(); }
  absl::Status Add(const v1::Job& job) {
    return Write([&] { return Insert(job); });
  }
  absl::Status Append(const std::string& job, Kind kind, const std::string& name,
                      const std::string& bytes) {
    return Write([&] { return store_->files.Append(job, kind, name, bytes); });
  }

  std::vector<std::string> List(const Filter& filter = {}, int size = 100) {
    std::vector<std::string> ids;
    Page page;
    do {
      page = store_->jobs.List(filter, page.next, size).value();
      EXPECT_LE(page.jobs.size(), size);
      for (const v1::Job& job : page.jobs) ids.push_back(job.id());
    } while (page.next != 0);
    return ids;
  }

  std::unique_ptr<Store> store_ = Open();
};
ON_DATABASES(StoreTest, "sqlite", "postgres");

TEST_P(StoreTest, ListsNewestFirstWhateverThePageSize) {
  const std::string label = "'; DROP TABLE jobs; -- $1 \0 é"s;
  ASSERT_OK(Add(Job("a", label, "ann")));
  ASSERT_OK(Add(Job("b", label.substr(0, label.find('\0')), "ann")));
  ASSERT_OK(Add(Job("c", label, "bob")));
  for (const int size : {1, 2, 3, 4}) {
    EXPECT_THAT(List({}, size), ElementsAre("c", "b", "a"));
    EXPECT_THAT(List({.label = label}, size), ElementsAre("c", "a"));
    EXPECT_THAT(List({"ann", label, v1::JOB_STATE_QUEUED}, size), ElementsAre("a"));
    EXPECT_THAT(List({.label = "%"}, size), IsEmpty());
    EXPECT_THAT(List({.state = v1::JOB_STATE_FAILED}, size), IsEmpty());
  }
  EXPECT_TRUE(absl::IsNotFound(store_->jobs.Get("a\0b"s).status()));
  EXPECT_EQ(store_->jobs.Backlogs()->size(), 2);
  EXPECT_GT(store_->Bytes().value(), 0);
}

TEST_P(StoreTest, FilesOfAnySizeSurviveReopening) {
  ASSERT_OK(Add(Job("a")));
  std::mt19937 random(1);
  std::map<std::string, std::string> files;
  for (const int64_t size : {0L, 1L, wire::kChunkBytes, 2 * wire::kChunkBytes + 1}) {
    std::string& bytes = files[std::to_string(size)];
    for (int64_t i = 0; i < size; ++i) bytes += static_cast<char>(random());
    ASSERT_OK(Append("a", Kind::kInput, std::to_string(size), bytes));
  }
  ASSERT_OK(Append("a", Kind::kInput, "1", "more"));
  files["1"] += "more";
  store_ = Open();
  for (const auto& [name, bytes] : files)
    EXPECT_TRUE(store_->files.Read("a", name).value() == bytes);
  EXPECT_TRUE(absl::IsNotFound(store_->files.Read("a", "other").status()));
}

TEST_P(StoreTest, DeletingAJobTakesItsEventsAndFilesOnly) {
  for (const char* id : {"a", "b"}) {
    ASSERT_OK(Add(Job(id)));
    for (int e = 0; e < 2; ++e) ASSERT_OK(Write([&] { return store_->jobs.Append(id, {}); }));
    ASSERT_OK(Append(id, Kind::kOutput, "f", "x"));
  }
  ASSERT_OK(Write([&] { return store_->jobs.Delete(Job("a")); }));
  EXPECT_THAT(store_->jobs.Events("a", 0, 9).value(), IsEmpty());
  EXPECT_EQ(store_->database.Query("SELECT part FROM chunks")->size(), 1);
  EXPECT_EQ(store_->jobs.LastEvent("b")->number(), 2);
  EXPECT_EQ(store_->files.Read("b", "f").value(), "x");
  EXPECT_EQ(store_->jobs.CountByState()->at(v1::JOB_STATE_QUEUED), 1);
}

TEST_P(StoreTest, TransactionsThatShareACommitFailOneByOne) {
  constexpr int kThreads = 12;
  constexpr int kRounds = 10;
  std::atomic<int> actions = 0;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] {
      for (int round = 0; round < kRounds; ++round) {
        const int fate = (t + round) % 4;
        const absl::Status status = Write([&]() -> absl::Status {
          RETURN_IF_ERROR(Insert(Job(absl::StrCat(t, ".", round), absl::StrCat(fate))));
          store_->database.AfterCommit([&] { ++actions; });
          if (fate == 1) return absl::AbortedError("refused");
          if (fate == 2) store_->jobs.Append("no such job", {}).IgnoreError();
          if (fate == 3) throw std::bad_alloc();
          return absl::OkStatus();
        });
        EXPECT_EQ(status.ok(), fate == 0) << status;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(actions, kThreads * kRounds / 4);
  EXPECT_EQ(List().size(), actions);
  EXPECT_EQ(List({.label = "0"}), List());
}

TEST_P(StoreTest, TransactionsOfSeveralProcessesTakeTurns) {
  ASSERT_OK(Add(Job("a")));
  const auto count = [](Store& store) {
    for (int round = 0; round < 20; ++round) {
      ASSERT_OK(store.database.Transaction([&]() -> absl::Status {
        ASSIGN_OR_RETURN(v1::Job job, store.jobs.Get("a"));
        job.set_attempt(job.attempt() + 1);
        return store.jobs.Update(job);
      }));
    }
  };
  std::thread other([&] { count(*Open()); });
  count(*store_);
  other.join();
  EXPECT_EQ(store_->jobs.Get("a")->attempt(), 40);
}

TEST_P(StoreTest, AFullDiskIsNamedAndSpoilsNothing) {
  ASSERT_OK(Add(Job("a")));
  ASSERT_OK(Append("a", Kind::kInput, "old", "kept"));
  const auto run = [&](const char* sql) {
    return Write([&] { return store_->database.Execute(sql); });
  };
  // Each makes the database give the error that it gives on a full disk.
  ASSERT_OK(run(postgres() ? R"(CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                                AS 'BEGIN RAISE disk_full; END';
                                CREATE TRIGGER refuse BEFORE INSERT ON chunks EXECUTE FUNCTION refuse())"
                           : "PRAGMA max_page_count = 100"));
  const std::string large(wire::kChunkBytes, 'x');
  EXPECT_EQ(Append("a", Kind::kInput, "new", large), DiskFull());
  EXPECT_THAT(store_->files.Names("a", Kind::kInput).value(), ElementsAre("old"));
  ASSERT_OK(run(postgres() ? "DROP TRIGGER refuse ON chunks" : "PRAGMA max_page_count = 100000"));
  ASSERT_OK(Append("a", Kind::kInput, "new", large));
  EXPECT_EQ(Open()->files.Read("a", "old").value(), "kept");
  if (!postgres()) {
    EXPECT_EQ(store_->database.Query("PRAGMA integrity_check").value()[0][0].bytes, "ok");
    EXPECT_EQ(store_->database.CheckRoom(store_->database.driver().MeasureDisk()->total_bytes),
              DiskFull());
  }
}

TEST_P(StoreTest, MigratesWhollyOrNotAtAllAndRefusesANewerFormat) {
  ASSERT_OK(Add(Job("a")));
  Database& database = store_->database;
  Schema next = CurrentSchema();
  next.steps.push_back({"ALTER TABLE jobs ADD COLUMN note {blob}"});
  next.steps.push_back({"UPDATE jobs SET note = brief", "UPDATE missing SET note = 1"});
  EXPECT_FALSE(Migrate(database, next).ok());
  ASSERT_OK(Store::Open(Driver()).status());
  EXPECT_FALSE(database.Query("SELECT note FROM jobs").ok());

  next.steps.back().pop_back();
  for (int twice = 0; twice < 2; ++twice) ASSERT_OK(Migrate(database, next));
  EXPECT_EQ(database.Query("SELECT id FROM jobs WHERE note = brief").value().at(0)[0].bytes, "a");
  for (const absl::Status& refusal :
       {Store::Open(Driver()).status(), CheckFormat(database, CurrentSchema())}) {
    EXPECT_THAT(refusal.message(),
                AllOf(HasSubstr(absl::StrCat("has format ", next.format())), HasSubstr("upgrade")));
  }
}

TEST_P(StoreTest, TokensAreNamedHashedAndRevokedForGood) {
  Tokens& tokens = store_->tokens;
  const std::string first(32, '1');
  const std::string second(32, '2');
  ASSERT_OK(tokens.Create("ann", v1::ROLE_USER, first).status());
  EXPECT_TRUE(absl::IsAlreadyExists(tokens.Create("ann", v1::ROLE_ADMIN, second).status()));
  EXPECT_TRUE(absl::IsAlreadyExists(tokens.Register("ann", v1::ROLE_ADMIN, first)));
  for (const char* name : {"", "a b", "local"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(tokens.Register(name, v1::ROLE_USER, second)));
  }
  EXPECT_TRUE(absl::IsInvalidArgument(tokens.Register("bob", v1::ROLE_USER, "short")));
  EXPECT_EQ(tokens.Find(Hash(first)).value()->role(), v1::ROLE_USER);
  const Rows rows = store_->database.Query("SELECT * FROM tokens").value();
  for (const Cell& cell : rows.at(0)) EXPECT_THAT(cell.bytes, Not(HasSubstr(first)));

  for (int twice = 0; twice < 2; ++twice) ASSERT_OK(tokens.Register("ann", v1::ROLE_USER, second));
  EXPECT_TRUE(absl::IsUnauthenticated(tokens.Find(Hash(first)).status()));
  EXPECT_TRUE(absl::IsUnauthenticated(tokens.Register("ann", v1::ROLE_USER, first)));
  EXPECT_EQ(tokens.List()->size(), 1);
  ASSERT_OK(tokens.Revoke("ann"));
  EXPECT_TRUE(absl::IsNotFound(tokens.Revoke("ann")));
  EXPECT_THAT(tokens.List().value(), IsEmpty());
}

using FileTest = StoreTest;
ON_DATABASES(FileTest, "sqlite");

TEST_P(FileTest, DeletingNeedsLittleRoomAndGivesTheSpaceBack) {
  const auto size = [&](const char* name) { return std::filesystem::file_size(folder_ / name); };
  for (const char* id : {"a", "b"}) {
    ASSERT_OK(Add(Job(id)));
    ASSERT_OK(Append(id, Kind::kInput, "f", std::string(4 * wire::kChunkBytes, *id)));
  }
  store_.reset();  // That empties the log.
  store_ = Open();
  ASSERT_OK(Write([&] { return store_->jobs.Delete(Job("a")); }));
  EXPECT_LT(size("jobs.db-wal"), wire::kChunkBytes / 4);
  ASSERT_OK(store_->database.Shrink());
  EXPECT_LT(size("jobs.db"), 5 * wire::kChunkBytes);
  EXPECT_TRUE(store_->files.Read("b", "f").value() == std::string(4 * wire::kChunkBytes, 'b'));
}

using RestartTest = StoreTest;
ON_DATABASES(RestartTest, "postgres");

TEST_P(RestartTest, ReadsWritesAndNoticesComeBack) {
  std::counting_semaphore<> connected(0);
  std::promise<std::string> heard;
  const std::unique_ptr<Store> other = Open();
  other->database.driver().Listen([&](const std::string& topic) {
    topic.empty() ? connected.release() : heard.set_value(topic);
  });
  connected.acquire();
  ASSERT_OK(Add(Job("a")));
  EXPECT_THAT(List(), ElementsAre("a"));

  Cluster().Stop();
  EXPECT_TRUE(absl::IsUnavailable(Add(Job("b"))));
  EXPECT_TRUE(absl::IsUnavailable(store_->jobs.Get("a").status()));
  EXPECT_EQ(store_->database.outages(), 1);
  Cluster().Start();
  connected.acquire();
  for (const bool commit : {false, true}) {
    other->database
        .Transaction([&] {  // Its connection is from before the restart.
          other->database.Notify(commit ? "committed" : "refused");
          return commit ? absl::OkStatus() : absl::AbortedError("");
        })
        .IgnoreError();
  }
  EXPECT_EQ(heard.get_future().get(), "committed");
  ASSERT_OK(Add(Job("c")));
  EXPECT_THAT(List(), ElementsAre("c", "a"));
}

TEST_P(RestartTest, AConnectionThatHasBecomeReadOnlyIsReplaced) {
  ASSERT_OK(
      Write([&] { return store_->database.Execute("SET default_transaction_read_only = on"); }));
  EXPECT_TRUE(absl::IsUnavailable(Add(Job("a"))));
  ASSERT_OK(Add(Job("b")));
  EXPECT_THAT(List(), ElementsAre("b"));
}

TEST(Postgres, NoErrorShowsThePassword) {
  const Scratch nowhere;
  for (const char* password : {"secret", "sec%zzret", "x@secret", "x/secret", "secret/"}) {
    auto driver = store::Postgres(
        absl::StrCat("postgresql://ann:", password, "@/jobs?host=", (nowhere / "").string()));
    const absl::Status status =
        driver.ok() ? Store::Open(*std::move(driver)).status() : driver.status();
    EXPECT_FALSE(status.ok());
    EXPECT_THAT(status.message(), Not(HasSubstr("sec")));
  }
}

}  // namespace
}  // namespace pinnion::store
