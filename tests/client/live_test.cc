#include <cmath>
#include <random>

#include "absl/strings/str_join.h"
#include "client/live/frame.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "server/wire/advice.h"

namespace pinnion::client {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

v1::Job ParseJob(const std::string& text) {
  v1::Job job;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &job));
  return job;
}

Course Begun(const std::string& job) {
  v1::Event event;
  *event.mutable_job() = ParseJob("state: JOB_STATE_RUNNING " + job);
  Course course;
  course.Add(event);
  return course;
}

v1::Event At(double seconds, int step, int stage = 0, double loss = 1) {
  v1::Event event;
  event.mutable_progress()->set_seconds(seconds);
  event.mutable_progress()->set_step(step);
  event.mutable_progress()->set_stage(stage);
  event.mutable_progress()->set_loss(loss);
  event.mutable_progress()->set_optimizer(stage == 0 ? "adam" : "lbfgs");
  return event;
}

// Without its styles.
std::string Plain(std::string line) {
  for (size_t at; (at = line.find("\x1b[")) != std::string::npos;) {
    line.erase(at, line.find_first_not_of("0123456789;", at + 2) + 1 - at);
  }
  return line;
}

TEST(Course, TimeLeftIsTheNearestLimit) {
  Course course =
      Begun("schedule { adam { steps: 100 } } schedule { lbfgs { steps: 1000 seconds: 30 } }");
  course.Add(At(1, 0));
  EXPECT_EQ(course.SecondsLeft(), std::nullopt);
  course.Add(At(6, 10));
  EXPECT_EQ(course.SecondsLeft(), 45 + 30);
  course.Add(At(51, 100));
  course.Add(At(52, 108, 1));
  EXPECT_EQ(course.SecondsLeft(), 29);
  course.Add(At(53, 620, 1));
  EXPECT_EQ(course.SecondsLeft(), 480.0 / 512);

  Course recipe = Begun("stop { seconds: 600 }");
  recipe.Add(At(20, 5));
  EXPECT_EQ(recipe.SecondsLeft(), 580);
}

TEST(Course, WhatAResumedJobRepeatsStandsOnce) {
  Course course;
  for (const int seconds : {1, 3, 5, 2}) course.Add(At(seconds, seconds));
  EXPECT_EQ(course.samples().size(), 2);
}

TEST(Frame, ShowsStagesAndSharesAndKeepsTextHarmless) {
  Course course = Begun(R"(name: "a\033]0;b\007" schedule {} schedule {}
                           plan { terms { text: "u\n= 0" } terms { text: "v = 0" } })");
  course.Add(At(5, 1, 0, 1e3));
  v1::Event event = At(10, 2, 1, 4e-6);
  for (const double share : {1e-6, 3e-6}) event.mutable_progress()->add_terms(share);
  course.Add(event);
  const std::string frame = Plain(absl::StrJoin(DrawFrame(course, {}), "\n"));
  for (const char* part : {"1e3 ┤", "adam", "lbfgs", "┴", "u = 0", " 25%\n", " 75%"}) {
    EXPECT_THAT(frame, HasSubstr(part));
  }
  EXPECT_THAT(frame, Not(HasSubstr("\x1b")));
}

TEST(Frame, FitsAnyWindowWithAnyNumbers) {
  std::mt19937 random(1);
  const double numbers[] = {0, 1e-300, 1e-9, 1, 1e300, INFINITY, NAN};
  const auto any = [&] { return numbers[random() % std::size(numbers)]; };
  for (int trial = 0; trial < 200; ++trial) {
    std::string terms;
    const int count = random() % 30;
    for (int t = 0; t < count; ++t)
      terms += "terms { text: '" + std::string(random() % 200, 'u') + "' }";
    Course course = Begun("plan {" + terms + "}");
    for (int s = 0, samples = 1 + random() % 9; s < samples; ++s) {
      v1::Event event = At(s, s, s / 2, any());
      (*event.mutable_progress()->mutable_l2re())["u"] = any();
      for (int t = 0; t < count; ++t) event.mutable_progress()->add_terms(any());
      course.Add(event);
    }
    const Window window = {static_cast<int>(2 + random() % 150),
                           static_cast<int>(3 + random() % 40)};
    const std::vector<std::string> lines = DrawFrame(course, {.window = window});
    EXPECT_LE(lines.size(), window.rows - 2);
    for (const std::string& line : lines) {
      EXPECT_LT(std::ranges::count_if(Plain(line), [](char c) { return (c & 0xC0) != 0x80; }),
                window.columns);
    }
  }
}

TEST(Advice, FollowsWhatEndedTheJob) {
  const auto advice = [](const std::string& verdict, const std::string& ending,
                         const std::string& rest = "") {
    return wire::Advice(ParseJob("summary { verdict: VERDICT_" + verdict +
                                 " stages { stop_reason: '" + ending + "' } " + rest + " }"));
  };
  EXPECT_EQ(advice("CONVERGED", "reached stop.seconds"), "");
  EXPECT_THAT(advice("SUSPECT", "reached stop.seconds"), HasSubstr("Do not use"));
  EXPECT_THAT(advice("UNCONVERGED", "reached stop.steps"), HasSubstr("Raise `stop.steps`"));
  EXPECT_THAT(advice("UNCONVERGED", "solved", "model: 'polynomial'"), HasSubstr("degree"));
  EXPECT_THAT(advice("UNCONVERGED", "stalled", "estimated_error: 0.5"), HasSubstr("pinnion check"));
  EXPECT_THAT(advice("UNCONVERGED", "stalled", "estimated_error: 1e-5"),
              HasSubstr("stop.tolerance"));
}

}  // namespace
}  // namespace pinnion::client
