#include "server/store/store.h"

#include <random>

#include "gmock/gmock.h"
#include "server/wire/protocol.h"
#include "tests/scratch.h"

namespace pinnion::store {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class StoreTest : public ::testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Store>> Open() {
    auto database = Database::Open(folder_ / "jobs.db");
    return database.ok() ? Store::Open(*std::move(database)) : database.status();
  }

  void Put(const std::string& id, const std::string& label = "") {
    v1::Job job;
    job.set_id(id);
    job.set_label(label);
    ASSERT_TRUE(store_->Put(job).ok());
  }

  std::vector<std::string> ListInPages(const std::string& label, int size) {
    std::vector<std::string> ids;
    Page page;
    do {
      page = store_->List(label, page.next, size).value();
      EXPECT_LE(page.jobs.size(), size);
      for (const v1::Job& job : page.jobs) ids.push_back(job.id());
    } while (page.next != 0);
    return ids;
  }

  Scratch folder_;
  std::unique_ptr<Store> store_ = Open().value();
};

TEST_F(StoreTest, ListsNewestFirstWhateverThePageSize) {
  const std::string label = "'; DROP TABLE jobs; --";
  Put("a", label);
  Put("b");
  Put("c", label);
  Put("a", label);
  for (const int size : {1, 2, 3, 4}) {
    EXPECT_THAT(ListInPages("", size), ElementsAre("c", "b", "a"));
    EXPECT_THAT(ListInPages(label, size), ElementsAre("c", "a"));
    EXPECT_THAT(ListInPages("%", size), IsEmpty());
  }
}

TEST_F(StoreTest, FilesOfAnySizeSurviveReopening) {
  Put("a");
  std::mt19937 random(1);
  std::map<std::string, std::string> files;
  for (const int64_t size : {0L, 1L, wire::kChunkBytes, 2 * wire::kChunkBytes + 1}) {
    std::string& bytes = files[std::to_string(size)];
    for (int64_t i = 0; i < size; ++i) bytes += static_cast<char>(random());
    ASSERT_TRUE(store_->AppendToFile("a", Role::kInput, std::to_string(size), bytes).ok());
  }
  ASSERT_TRUE(store_->AppendToFile("a", Role::kInput, "1", "more").ok());
  files["1"] += "more";
  store_.reset();
  store_ = Open().value();
  for (const auto& [name, bytes] : files) EXPECT_TRUE(store_->ReadFile("a", name).value() == bytes);
  EXPECT_TRUE(absl::IsNotFound(store_->ReadFile("a", "other").status()));
}

TEST_F(StoreTest, DeletingAJobTakesItsEventsAndFilesOnly) {
  for (const char* id : {"a", "b"}) {
    Put(id);
    ASSERT_TRUE(store_->Append(id, {}).ok());
    ASSERT_TRUE(store_->Append(id, {}).ok());
    ASSERT_TRUE(store_->AppendToFile(id, Role::kOutput, "f", "x").ok());
  }
  ASSERT_TRUE(store_->Delete("a").ok());
  EXPECT_THAT(store_->Events("a", 0, 9).value(), IsEmpty());
  EXPECT_THAT(store_->FileNames("a", Role::kOutput).value(), IsEmpty());
  EXPECT_EQ(store_->LastEvent("b")->number(), 2);
  EXPECT_EQ(store_->ReadFile("b", "f").value(), "x");
}

TEST_F(StoreTest, AFailedTransactionLeavesNothing) {
  const absl::Status status = store_->Transaction([&] {
    Put("a");
    return store_->Append("no such job", {});
  });
  EXPECT_FALSE(status.ok());
  EXPECT_THAT(ListInPages("", 9), IsEmpty());
}

TEST_F(StoreTest, RefusesASecondServer) {
  EXPECT_THAT(Open().status().message(), HasSubstr("another server"));
}

TEST_F(StoreTest, RefusesAnotherFormatByNumber) {
  store_.reset();
  ASSERT_TRUE(
      Database::Open(folder_ / "jobs.db").value()->Execute("UPDATE format SET version = 99").ok());
  EXPECT_THAT(Open().status().message(), HasSubstr("format 99"));
}

}  // namespace
}  // namespace pinnion::store
