#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "server/service/intake.h"
#include "server/service/results.h"
#include "server/service/upload.h"

namespace pinnion::service {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <typename Message>
Message Parse(const char* text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

TEST(Results, SummaryHasNumbersOrNullAndLowerCaseNames) {
  std::string json = SummaryJson(Parse<v1::Job>(R"(
    state: JOB_STATE_FAILED message: "the loss is \"NaN\""
    summary {
      model: "polynomial" loss: nan verdict: VERDICT_SUSPECT
      l2re { key: "u" value: 0.25 }
      coefficients { field: "u" monomial: "x^2" value: -1.5 }
      stages { steps: 5000000000 loss: inf }
    })"));
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  for (const char* part :
       {R"("state":"failed")", R"("message":"thelossis\"NaN\"")",
        R"("loss":null,"l2re":{"u":0.25})", R"("estimated_error":null)", R"("verdict":"suspect")",
        R"("fitted":{})", R"("coefficients":{"u":{"x^2":-1.5}})", R"("steps":5000000000)"}) {
    EXPECT_THAT(json, HasSubstr(part));
  }
}

TEST(Results, HistoryHasTheLastAttemptAndAColumnForEachTerm) {
  const std::vector<v1::Event> events = {
      Parse<v1::Event>("number: 3 progress { step: 7 }"),
      Parse<v1::Event>("job { state: JOB_STATE_RUNNING }"),
      Parse<v1::Event>(R"(progress { step: 1 optimizer: "adam" loss: 3 terms: [1, 2]
                                     l2re { key: "u" value: 0.5 } })"),
      Parse<v1::Event>(R"(progress { step: 2 phase: "a, b" loss: inf
                                     details { key: "damping" value: 1e-9 } })")};
  EXPECT_EQ(
      HistoryCsv(Parse<v1::Plan>(R"p(terms { text: "-u_xx = 1" } terms { text: "u(0, t) = 0" })p"),
                 events),
      "step,stage,optimizer,phase,seconds,loss,gradient_norm,l2re(u),damping,'-u_xx = 1,"
      "\"u(0, t) = 0\"\n"
      "1,0,adam,,0,3,0,0.5,,1,2\n"
      "2,0,,\"a, b\",0,inf,0,,1e-09,,\n");
}

TEST(Intake, StoredNamesAreFlatAndDistinct) {
  std::vector<std::string> stored;
  for (const v1::InputFile& input :
       StoredNames({"a.csv", "../b/A.csv", "/c/a.csv", "history.csv", "..", ".d.csv"})) {
    stored.push_back(input.stored_name());
  }
  EXPECT_THAT(stored,
              ElementsAre("a.csv", "A-2.csv", "a-3.csv", "history-2.csv", "data..", "data.d.csv"));
}

TEST(Intake, AnUploadJoinsChunksAndRefusesTooManyFiles) {
  Budget budget;
  Upload upload(budget, "ann");
  v1::Chunk chunk;
  absl::Status status;
  int files = 0;
  for (; status.ok() && files < 1000; ++files) {
    chunk.set_name(std::to_string(files));
    for (const char* data : {"ab", "c"}) {
      chunk.set_data(data);
      status = upload.Add(chunk);
    }
  }
  EXPECT_THAT(status.message(), AllOf(HasSubstr("256 files"), HasSubstr("2 GiB")));
  EXPECT_EQ(upload.Take()["255"], "abc");
}

TEST(Intake, StalledUploadsLeaveRoomForUsualWork) {
  constexpr int64_t kGiB = int64_t{1} << 30;
  Budget budget;
  const auto fits = [&](const char* token, int64_t bytes) {
    return Upload(budget, token).Hold(bytes).ok();
  };
  {
    Upload ann(budget, "ann");
    ASSERT_TRUE(ann.Hold(2 * kGiB).ok());
    EXPECT_FALSE(fits("ann", 2 * kGiB));
    Upload bob(budget, "bob");
    ASSERT_TRUE(bob.Hold(2 * kGiB).ok());
    EXPECT_FALSE(fits("eve", kGiB));
    EXPECT_TRUE(fits("eve", 50 << 20));
  }
  EXPECT_TRUE(fits("eve", 3 * kGiB));
}

}  // namespace
}  // namespace pinnion::service
