#include "client/local/folder.h"

#include "client/remote/job_file.h"
#include "gmock/gmock.h"
#include "tests/scratch.h"

namespace pinnion::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class FolderTest : public ::testing::Test {
 protected:
  absl::StatusOr<std::string> Save(const std::map<std::string, std::string>& files,
                                   Folder::Earlier earlier = Folder::Earlier::kRetire) {
    Folder folder(home_ / "out");
    for (const auto& [name, text] : files) EXPECT_TRUE(folder.Write(name, text).ok());
    return folder.Commit(earlier);
  }

  absl::Status Check(std::string_view name, const std::string& folder = "out") {
    return Folder(home_ / folder).Check({&name, 1});
  }

  Scratch home_;
};

TEST_F(FolderTest, CheckingLeavesNoTrace) {
  EXPECT_TRUE(Check("summary.json", "a/b/c").ok());
  EXPECT_THAT(home_.List(), IsEmpty());
  home_.Write("file", "");
  EXPECT_THAT(Check("summary.json", "file").message(), HasSubstr("Not a directory"));
  EXPECT_THAT(Check("summary.json", "file/out").message(), HasSubstr("Not a directory"));
}

TEST_F(FolderTest, NewResultsRetireAllTheOldOnes) {
  home_.Write("out/notes.txt", "mine");
  ASSERT_TRUE(Save({{"summary.json", "1"}, {"model.safetensors", "model"}}).ok());
  ASSERT_TRUE(Save({{"spectrum.csv", "s"}}, Folder::Earlier::kKeep).ok());
  EXPECT_EQ(home_.List("out").size(), 5);
  EXPECT_THAT(Save({{"summary.json", "2"}}).value(), HasSubstr("earlier-1"));
  EXPECT_THAT(home_.List("out"), ElementsAre(".pinnion", "notes.txt", "summary.json"));
  EXPECT_THAT(home_.List("out/.pinnion"), ElementsAre("earlier-1", "manifest"));
  EXPECT_EQ(home_.Read("out/summary.json"), "2");
  EXPECT_EQ(home_.Read("out/.pinnion/earlier-1/model.safetensors"), "model");
}

TEST_F(FolderTest, NoEarlierResultIsEverRemoved) {
  for (int run = 1; run <= 12; ++run) {
    ASSERT_TRUE(Save({{"summary.json", std::to_string(run)}}).ok());
  }
  for (int run = 1; run < 12; ++run) {
    const std::string number = std::to_string(run);
    EXPECT_EQ(home_.Read("out/.pinnion/earlier-" + number + "/summary.json"), number);
  }
}

TEST_F(FolderTest, SupersededFoldersLeaveOnlyTheUsersFiles) {
  for (const char* run : {"out/run-1", "out/run-2"}) {
    Folder folder(home_ / run);
    ASSERT_TRUE(folder.Write("summary.json", run).ok());
    ASSERT_TRUE(folder.Commit(Folder::Earlier::kRetire).ok());
  }
  home_.Write("out/run-2/notes.txt", "mine");
  home_.Write("out/run-3/summary.json", "mine");
  Folder folder(home_ / "out");
  ASSERT_TRUE(folder.Write("sweep.csv", "").ok());
  for (const char* run : {"run-1", "run-2", "run-3"}) folder.Supersede(run);
  ASSERT_TRUE(folder.Commit(Folder::Earlier::kKeep).ok());
  EXPECT_THAT(home_.List("out"), ElementsAre(".pinnion", "run-2", "run-3", "sweep.csv"));
  EXPECT_THAT(home_.List("out/run-2"), ElementsAre("notes.txt"));
  EXPECT_EQ(home_.Read("out/run-3/summary.json"), "mine");
  EXPECT_EQ(home_.Read("out/.pinnion/earlier-1/run-1/summary.json"), "out/run-1");
  EXPECT_EQ(home_.Read("out/.pinnion/earlier-1/run-2/summary.json"), "out/run-2");
}

TEST_F(FolderTest, AFileThatWasChangedIsTheUsers) {
  ASSERT_TRUE(Save({{"history.csv", "1"}}).ok());
  EXPECT_TRUE(Check("history.csv").ok());
  home_.Write("out/history.csv", "2");
  EXPECT_THAT(Check("history.csv").message(), HasSubstr("would be lost"));

  // Changed during training, when it is too late to refuse: neither side is lost.
  const std::string message(Save({{"history.csv", "3"}}).status().message());
  EXPECT_EQ(home_.Read("out/history.csv"), "2");
  EXPECT_EQ(home_.Read(message.substr(message.rfind(' ') + 1) + "/history.csv"), "3");
}

TEST_F(FolderTest, TheUsersJobAndDataStayWhereTheyAre) {
  home_.Write("out/job.yaml", "# mine");
  home_.Write("out/my data.csv", "x,u");
  home_.Write("other.csv", "x,v");
  const auto check_copy = [&](const char* source) {
    return Folder(home_ / "out")
        .Check({}, std::vector<Attachment>{{"my data.csv", home_ / source}});
  };
  EXPECT_TRUE(check_copy("out/my data.csv").ok());
  EXPECT_FALSE(check_copy("other.csv").ok());
  ASSERT_TRUE(Save({{"job.yaml", "first"}, {"my data.csv", "x,u"}}).ok());
  ASSERT_TRUE(Save({{"job.yaml", "second"}}).ok());
  EXPECT_EQ(home_.Read("out/job.yaml"), "# mine");
  EXPECT_EQ(home_.Read("out/job.filled.yaml"), "second");
  EXPECT_EQ(home_.Read("out/my data.csv"), "x,u");
}

TEST_F(FolderTest, NothingIsWrittenOutside) {
  for (const char* name : {"../a", "a/b", "..", ".pinnion", ""}) {
    EXPECT_FALSE(Folder(home_ / "out").Write(name, "").ok()) << name;
  }
  std::filesystem::create_directory(home_ / "out");
  std::filesystem::create_symlink(home_ / "elsewhere", home_ / "out/summary.json");
  EXPECT_FALSE(Check("summary.json").ok());
}

TEST(Mentions, OnlyWholeValuesCount) {
  for (const char* text : {"data: [a.csv]", "- a.csv weight 2\r\n", "{\"data\":[\"a.csv\"]}",
                           "problem.data.0=a.csv", "[data.csv,a.csv]"}) {
    EXPECT_TRUE(Mentions(text, "a.csv")) << text;
  }
  for (const char* text : {"data.csv", "sub/a.csv", "a.csv.old", ""}) {
    EXPECT_FALSE(Mentions(text, "a.csv")) << text;
  }
}

}  // namespace
}  // namespace pinnion::client
