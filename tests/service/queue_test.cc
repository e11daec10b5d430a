#include "server/service/queue.h"

#include <future>
#include <random>

#include "gmock/gmock.h"
#include "server/service/pool.h"
#include "server/service/roster.h"
#include "server/wire/protocol.h"

namespace pinnion::service {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class QueueTest : public ::testing::Test {
 protected:
  using Seat = std::shared_ptr<Roster::Seat>;

  std::string Submit(v1::Device device = v1::DEVICE_UNSPECIFIED) {
    v1::Job job;
    job.set_device(device);
    return queue_.Submit(job, {{"job.yaml", "text"}})->id();
  }

  Seat Join(const std::string& id, const std::string& device = "cpu") {
    v1::Worker worker;
    worker.set_id(id);
    worker.set_device(device);
    return roster_.Join(worker).value();
  }

  // The attempt that the worker is told to run; empty if it is told none.
  v1::Attempt Take(const Seat& seat) {
    const v1::Job job = roster_.NextOrder(*seat).value().value_or(v1::AttendResponse()).run();
    v1::Attempt attempt;
    attempt.set_job_id(job.id());
    attempt.set_number(job.attempt());
    return attempt;
  }

  absl::Status Succeed(const v1::Attempt& attempt) {
    v1::Ending ending;
    ending.set_state(v1::JOB_STATE_SUCCEEDED);
    return queue_.End(attempt, ending);
  }

  v1::Job Get(const std::string& id) { return store_->Get(id).value(); }

  std::unique_ptr<store::Store> store_ =
      store::Store::Open(store::Database::Open("").value()).value();
  Notifier notifier_;
  Queue queue_{*store_, notifier_};
  Roster roster_{queue_};
};

TEST_F(QueueTest, AWorkerGetsOneJobAtATimeOldestFirst) {
  const std::string first = Submit();
  const std::string second = Submit();
  const Seat seat = Join("w");
  const v1::Attempt attempt = Take(seat);
  EXPECT_EQ(attempt.job_id(), first);
  EXPECT_EQ(Take(seat).job_id(), "");
  EXPECT_TRUE(absl::IsFailedPrecondition(queue_.Delete(first)));
  ASSERT_TRUE(Succeed(attempt).ok());
  EXPECT_TRUE(queue_.Delete(first).ok());
  EXPECT_EQ(Take(seat).job_id(), second);
}

TEST_F(QueueTest, AJobForAGpuWaitsForOneAndBlocksNoOther) {
  const std::string gpu = Submit(v1::DEVICE_CUDA);
  const std::string any = Submit();
  EXPECT_EQ(roster_.WhyWaiting(v1::DEVICE_UNSPECIFIED), "no worker is connected");
  EXPECT_EQ(Take(Join("c")).job_id(), any);
  EXPECT_THAT(roster_.WhyWaiting(v1::DEVICE_CUDA), HasSubstr("no worker with a GPU"));
  EXPECT_EQ(Take(Join("g", "cuda:1")).job_id(), gpu);
  EXPECT_EQ(roster_.WhyWaiting(v1::DEVICE_CUDA), "");
}

TEST_F(QueueTest, ALostWorkerIsFencedOffAndItsFilesAreDropped) {
  const std::string id = Submit();
  const v1::Attempt old = Take(Join("a"));
  v1::Chunk chunk;
  chunk.set_name(wire::kModelFile);
  ASSERT_TRUE(queue_.Keep(old, chunk).ok());
  EXPECT_TRUE(roster_.Leave("a", "crashed").value());
  EXPECT_EQ(Get(id).message(), "its worker crashed");
  EXPECT_EQ(Take(Join("b")).number(), 2);
  EXPECT_TRUE(absl::IsAborted(queue_.Record(old, {})));
  EXPECT_TRUE(absl::IsAborted(queue_.Keep(old, chunk)));
  EXPECT_TRUE(absl::IsAborted(Succeed(old)));
  EXPECT_THAT(store_->FileNames(id, store::Role::kOutput).value(), IsEmpty());
  EXPECT_EQ(store_->ReadFile(id, "job.yaml").value(), "text");
}

TEST_F(QueueTest, ASilentWorkerLosesItsJobAfterTheGrace) {
  const std::string id = Submit();
  const Seat seat = Join("a");
  Take(seat);
  const absl::Time now = absl::UnixEpoch();
  roster_.Disconnect(*seat, now);
  EXPECT_THAT(roster_.Workers(), IsEmpty());
  ASSERT_TRUE(roster_.Expire(now + kGrace / 2).ok());
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_RUNNING);
  ASSERT_TRUE(roster_.Expire(now + kGrace).ok());
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_QUEUED);
  EXPECT_FALSE(roster_.Leave("a", "crashed").value());
}

TEST_F(QueueTest, CancelIsToldOnceAndBeatsRetry) {
  const std::string id = Submit();
  const Seat seat = Join("a");
  Take(seat);
  EXPECT_EQ(queue_.Cancel(id)->state(), v1::JOB_STATE_RUNNING);
  EXPECT_EQ(roster_.NextOrder(*seat).value()->cancel().job_id(), id);
  EXPECT_FALSE(roster_.NextOrder(*seat).value().has_value());
  ASSERT_TRUE(roster_.Leave("a", "crashed").ok());
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_CANCELLED);
}

TEST_F(QueueTest, RestartsOfTheServerAreNotTheJobsFault) {
  const std::string id = Submit();
  for (int restart = 0; restart <= kMaxLostWorkers; ++restart) {
    ASSERT_TRUE(queue_.Claim({}).value().has_value());
    ASSERT_TRUE(queue_.Recover().ok());
  }
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_QUEUED);
}

TEST_F(QueueTest, WhateverHappensEachJobEndsOnceAndLast) {
  std::mt19937 random(1);
  std::vector<std::string> ids = {Submit()};
  std::vector<Seat> seats = {Join("0"), Join("1"), Join("2")};
  std::vector<v1::Attempt> attempts(1);
  for (int step = 0; step < 1500; ++step) {
    const int worker = random() % seats.size();
    const v1::Attempt any =
        attempts[attempts.size() - 1 - random() % std::min(5UL, attempts.size())];
    const int action = random() % 12;
    if (action == 0) ids.push_back(Submit());
    if (action == 1) queue_.Cancel(any.job_id()).IgnoreError();
    if (action == 2) Succeed(any).IgnoreError();
    if (action == 3 || action == 4) seats[worker] = Join(std::to_string(worker));
    if (action == 5) queue_.Record(any, {}).IgnoreError();
    if (action < 6) continue;
    if (v1::Attempt taken = Take(seats[worker]); taken.number() > 0) attempts.push_back(taken);
  }
  const Seat last = Join("last");
  for (const char* id : {"0", "1", "2"}) ASSERT_TRUE(roster_.Leave(id, "left").ok());
  while (Succeed(Take(last)).ok()) continue;

  for (const std::string& id : ids) {
    const std::vector<v1::Event> events = store_->Events(id, 0, 9999).value();
    for (size_t e = 0; e < events.size(); ++e) {
      ASSERT_EQ(events[e].number(), e + 1);
      ASSERT_EQ(wire::Ended(events[e].job()), e + 1 == events.size());
    }
    ASSERT_LE(Get(id).attempt(), kMaxLostWorkers);
  }
  EXPECT_EQ(store_->CountByState()->size(), 3) << "some succeeded, some failed, some cancelled";
}

TEST_F(QueueTest, AListenerSeesTheChangeThatWokeIt) {
  const std::string id = Submit();
  const auto seen = std::make_shared<std::promise<void>>();
  const auto once = std::make_shared<std::once_flag>();
  const auto subscription = notifier_.Subscribe(id, [this, id, seen, once] {
    if (wire::Ended(Get(id))) std::call_once(*once, [&] { seen->set_value(); });
  });
  ASSERT_TRUE(queue_.Cancel(id).ok());
  EXPECT_EQ(seen->get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
}

TEST(Pool, RefusesWorkPastItsBoundAndRecovers) {
  Pool pool(/*running=*/1, /*waiting=*/0);
  const auto nothing = [] { return absl::OkStatus(); };
  EXPECT_TRUE(absl::IsResourceExhausted(pool.Run([&] { return pool.Run(nothing); })));
  EXPECT_THROW(pool.Run([]() -> absl::Status { throw std::bad_alloc(); }).IgnoreError(),
               std::bad_alloc);
  EXPECT_TRUE(pool.Run(nothing).ok());
}

}  // namespace
}  // namespace pinnion::service
