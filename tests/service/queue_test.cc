#include "server/service/queue.h"

#include <random>

#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "server/service/present.h"
#include "server/service/results.h"
#include "server/service/roster.h"
#include "server/wire/protocol.h"
#include "tests/databases.h"

namespace pinnion::service {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Ask {
  std::string owner = "ann";
  int priority = 0;
  v1::Device device = v1::DEVICE_UNSPECIFIED;
  int64_t memory = 1;
};

class QueueTest : public OnEachDatabase {
 protected:
  absl::StatusOr<v1::Job> TrySubmit(const Ask& ask = {}, const store::Request& request = {}) {
    v1::Job job;
    job.set_owner(ask.owner);
    job.set_priority(ask.priority);
    job.set_device(ask.device);
    job.mutable_plan()->set_memory_bytes(ask.memory);
    return queue_.Submit(job, {}, {{"data.csv", "text"}}, request);
  }
  std::string Submit(const Ask& ask = {}) { return TrySubmit(ask).value().id(); }

  // The attempt that the worker is given; empty if none.
  v1::Attempt Claim(const std::string& name, int64_t memory = 100, int64_t gpu_memory = 0) {
    v1::Worker worker;
    worker.set_id(name);
    worker.set_device(gpu_memory > 0 ? "cuda:0" : "cpu");
    worker.set_memory_bytes(memory);
    worker.mutable_gpu()->set_memory_bytes(gpu_memory);
    const v1::Job job = roster_.Claim({"pool", name}, worker).value().job.value_or(v1::Job());
    v1::Attempt attempt;
    attempt.set_job_id(job.id());
    attempt.set_number(job.attempt());
    attempt.set_session(name);
    return attempt;
  }
  v1::Attempt Begin(const std::string& name) {
    v1::Attempt attempt = Claim(name);
    EXPECT_EQ(roster_.Begin("pool", attempt).ok(), attempt.number() > 0);
    return attempt;
  }

  // Sends the attempt's next report.
  absl::Status Report(const v1::Attempt& attempt, v1::ReportRequest report) {
    *report.mutable_attempt() = attempt;
    report.set_sequence(++sequences_[attempt.SerializeAsString()]);
    return roster_.Report("pool", report).status();
  }
  absl::StatusOr<v1::ReportResponse> Heartbeat(const v1::Attempt& attempt) {
    v1::ReportRequest report;
    *report.mutable_attempt() = attempt;
    return roster_.Report("pool", report);
  }
  absl::Status Step(const v1::Attempt& attempt, int step, const std::string& checkpoint = "",
                    bool whole = true) {
    v1::ReportRequest report;
    report.add_progress()->set_step(step);
    report.set_checkpoint(checkpoint);
    report.set_checkpoint_ends(whole && !checkpoint.empty());
    return Report(attempt, report);
  }
  absl::Status End(const v1::Attempt& attempt, v1::JobState state = v1::JOB_STATE_SUCCEEDED) {
    v1::ReportRequest report;
    report.mutable_ending()->set_state(state);
    return Report(attempt, report);
  }
  bool Crash(const std::string& name) {
    v1::LeaveRequest request;
    request.set_worker_id(name);
    request.set_cause("crashed");
    return roster_.Leave("pool", request).value();
  }

  v1::Job Get(const std::string& id) {
    v1::Job job = store_->jobs.Get(id).value();
    Present(*store_).Describe(job);
    return job;
  }
  std::string Checkpoint(const std::string& id) {
    std::string bytes;
    const auto take = [&](const std::string& chunk) { return bytes += chunk, absl::OkStatus(); };
    EXPECT_TRUE(store_->files.ReadCheckpoint(id, take).ok());
    return bytes;
  }

  const Policy policy_ = {
      .lease_seconds = 1, .max_attempts = 2, .max_queued = 50, .retention_days = 2};
  std::unique_ptr<store::Store> store_ = Open();
  Queue queue_{*store_, policy_};
  Roster roster_{*store_, queue_, policy_};
  std::map<std::string, int> sequences_;
};
ON_DATABASES(QueueTest, "sqlite", "postgres");

TEST_P(QueueTest, AWorkerHoldsOneJobUntilItEnds) {
  const std::string first = Submit();
  const std::string second = Submit();
  const v1::Attempt attempt = Claim("w");
  EXPECT_EQ(attempt.job_id(), first);
  EXPECT_EQ(Claim("w").SerializeAsString(), attempt.SerializeAsString());
  EXPECT_TRUE(absl::IsFailedPrecondition(queue_.Delete(first)));
  ASSERT_OK(End(attempt));
  ASSERT_OK(queue_.Delete(first));
  EXPECT_EQ(Claim("w").job_id(), second);
}

TEST_P(QueueTest, ARepeatedRequestMakesOneJobEvenWhenTheQueueIsFull) {
  const std::string id = TrySubmit({}, {"r", "same"})->id();
  for (int j = 1; j < policy_.max_queued; ++j) Submit();
  EXPECT_TRUE(absl::IsResourceExhausted(TrySubmit().status()));
  EXPECT_EQ(TrySubmit({}, {"r", "same"})->id(), id);
  EXPECT_TRUE(absl::IsAlreadyExists(TrySubmit({}, {"r", "other"}).status()));
  EXPECT_NE(TrySubmit({"bob"}, {"r", "same"})->id(), id);
  EXPECT_EQ(store_->jobs.CountByState()->at(v1::JOB_STATE_QUEUED), policy_.max_queued + 1);
}

TEST_P(QueueTest, UsersTakeTurnsAndPrioritiesOrderTheirOwnJobs) {
  const std::vector ann = {Submit({"ann", 5}), Submit({"ann", 100}), Submit({"ann", 5}), Submit()};
  const std::vector bob = {Submit({"bob", -1}), Submit({"bob", -1}), Submit({"bob", -1})};
  std::vector<std::string> order;
  const auto run = [&] {
    const v1::Attempt attempt = Claim("w");
    order.push_back(attempt.job_id());
    ASSERT_OK(End(attempt));
  };
  run();
  run();
  EXPECT_EQ(Claim("slow").job_id(), ann[0]);
  for (int j = 0; j < 4; ++j) run();  // While Ann has a worker, the other is Bob's.
  EXPECT_THAT(order, ElementsAre(ann[1], bob[0], bob[1], bob[2], ann[2], ann[3]));
}

TEST_P(QueueTest, AJobGoesWhereItFitsAndSaysWhyItWaits) {
  const std::string gpu = Submit({.device = v1::DEVICE_CUDA, .memory = 50});
  const std::string large = Submit({.memory = 200});
  const std::string cpu = Submit({.device = v1::DEVICE_CPU, .memory = 150});
  EXPECT_EQ(Get(large).wait_reason(), v1::WAIT_REASON_NO_WORKER);
  EXPECT_EQ(Claim("small", 100).job_id(), "");
  EXPECT_EQ(Get(gpu).wait_reason(), v1::WAIT_REASON_NO_GPU);
  EXPECT_EQ(Get(large).wait_reason(), v1::WAIT_REASON_TOO_LARGE);
  EXPECT_EQ(Claim("small card", 1000, 49).job_id(), cpu);
  EXPECT_EQ(Get(gpu).wait_reason(), v1::WAIT_REASON_TOO_LARGE);
  EXPECT_EQ(Claim("large card", 10, 200).job_id(), gpu);
  EXPECT_EQ(Get(large).waiting(), "the one worker that can run it is busy");
  ASSERT_OK(roster_.Drain("large card", true).status());
  EXPECT_EQ(Get(large).wait_reason(), v1::WAIT_REASON_DRAINING);
  EXPECT_EQ(Get(Submit()).waiting(), "");
}

TEST_P(QueueTest, ALostWorkerIsFencedOffAndItsFilesAreDropped) {
  const std::string id = Submit();
  const v1::Attempt old = Begin("a");
  v1::ReportRequest file;
  file.add_chunks()->set_name(wire::kModelFile);
  ASSERT_OK(Report(old, file));
  EXPECT_TRUE(Crash("a"));
  EXPECT_EQ(Get(id).message(), "its worker crashed");
  EXPECT_EQ(Begin("a").number(), 2);
  for (const absl::Status& late :
       {Step(old, 1, "x"), Report(old, file), End(old), roster_.Begin("pool", old)}) {
    EXPECT_TRUE(absl::IsAborted(late));
  }
  EXPECT_THAT(store_->files.Names(id, store::Kind::kOutput).value(), IsEmpty());
  Crash("a");
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_FAILED);
  EXPECT_EQ(Get(id).message(), "its worker crashed, and it has now lost 2 workers");
}

TEST_P(QueueTest, SavingAFailedJobsModelGetsOneTry) {
  for (const bool saved : {true, false}) {
    const std::string id = Submit();
    for (int lost = 0; lost < policy_.max_attempts; ++lost) {
      ASSERT_OK(Step(Begin("a"), 1, "checkpoint"));
      Crash("a");
    }
    EXPECT_THAT(Get(id).message(), HasSubstr("will only save the model"));
    const v1::Attempt last = Begin("a");
    EXPECT_TRUE(saved ? End(last, v1::JOB_STATE_CANCELLED).ok() : Crash("a"));
    EXPECT_EQ(Get(id).state(), v1::JOB_STATE_FAILED);
    EXPECT_EQ(Get(id).message(), "its worker crashed, and it has now lost 2 workers");
  }
}

TEST_P(QueueTest, ARepeatedReportCountsOnceAndAGapIsRefused) {
  const std::string id = Submit();
  const v1::Attempt attempt = Begin("a");
  ASSERT_OK(Step(attempt, 1, "ab", false));
  sequences_.clear();
  ASSERT_OK(Step(attempt, 1, "ab", false));
  ASSERT_OK(Step(attempt, 2, "c"));
  ++sequences_[attempt.SerializeAsString()];
  EXPECT_TRUE(absl::IsInvalidArgument(Step(attempt, 4)));
  EXPECT_EQ(Checkpoint(id), "abc");
  EXPECT_EQ(store_->jobs.LastEvent(id)->number(), 4);
  EXPECT_EQ(Get(id).progress().step(), 2);
}

// A restored database gives a worker an attempt that it has since finished.
TEST_P(QueueTest, AnAttemptThatHasReportsCannotBeginAgain) {
  Submit();
  const v1::Attempt attempt = Begin("a");
  ASSERT_OK(Heartbeat(attempt).status());
  ASSERT_OK(roster_.Begin("pool", attempt));
  ASSERT_OK(Step(attempt, 1));
  EXPECT_TRUE(absl::IsFailedPrecondition(roster_.Begin("pool", Claim("a"))));
  ASSERT_OK(End(attempt));
}

TEST_P(QueueTest, AJobGoesOnFromItsLastWholeCheckpointWithAPlainHistory) {
  const std::string id = Submit();
  const v1::Attempt first = Begin("a");
  ASSERT_OK(Step(first, 1, "one"));
  ASSERT_OK(Step(first, 2, "two"));
  ASSERT_OK(Step(first, 3, "thr", false));
  Crash("a");
  const v1::Attempt second = Begin("b");
  EXPECT_EQ(Checkpoint(id), "two");
  ASSERT_OK(Step(second, 3, "three"));
  ASSERT_OK(End(second, v1::JOB_STATE_QUEUED));
  const v1::Attempt third = Begin("b");
  EXPECT_EQ(Checkpoint(id), "three");
  ASSERT_OK(Step(third, 4));
  ASSERT_OK(End(third));
  EXPECT_EQ(Checkpoint(id), "");

  std::vector<v1::Event> undisturbed(4);
  for (int e = 0; e < 4; ++e) undisturbed[e].mutable_progress()->set_step(e + 1);
  EXPECT_EQ(HistoryCsv({}, store_->jobs.Events(id, 0, 99).value()), HistoryCsv({}, undisturbed));
}

TEST_P(QueueTest, ALeaseRunsOutOnlyInSilenceAndWhileTheDatabaseWorks) {
  const std::string id = Submit();
  const v1::Attempt attempt = Begin("a");
  const auto pass = [&](double leases) {
    for (int t = 0; t < leases * (roster_.lease() / roster_.tick()); ++t) ASSERT_OK(roster_.Tick());
  };
  pass(0.9);
  ASSERT_OK(Heartbeat(attempt).status());
  pass(0.9);
  if (postgres()) {
    Cluster().Stop();
    EXPECT_TRUE(absl::IsUnavailable(roster_.Tick()));
    Cluster().Start();
    pass(0.9);
  }
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_RUNNING);
  pass(0.2);
  EXPECT_THAT(Get(id).message(), HasSubstr("silent for 1s"));
  EXPECT_THAT(roster_.Workers().value(), IsEmpty());
  EXPECT_TRUE(absl::IsAborted(Heartbeat(attempt).status()));
}

TEST_P(QueueTest, DrainingAndJobsThatNeverBeganCostNoAttempt) {
  const std::string id = Submit();
  for (int round = 0; round <= policy_.max_attempts; ++round) {
    Claim("a");
    Crash("a");
    const v1::Attempt attempt = Begin("b");
    ASSERT_OK(roster_.Drain("b", true).status());
    EXPECT_TRUE(Heartbeat(attempt)->draining());
    ASSERT_OK(End(attempt, v1::JOB_STATE_QUEUED));
    EXPECT_EQ(Claim("b").job_id(), "");
    ASSERT_OK(roster_.Drain("b", false).status());
  }
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(Get(id).lost_workers(), 0);
  EXPECT_TRUE(absl::IsNotFound(roster_.Drain("c", true).status()));
}

TEST_P(QueueTest, CancelBeatsRetry) {
  const std::string id = Submit();
  const v1::Attempt attempt = Begin("a");
  EXPECT_FALSE(Heartbeat(attempt)->cancel());
  EXPECT_EQ(queue_.Cancel(id)->state(), v1::JOB_STATE_RUNNING);
  EXPECT_TRUE(Heartbeat(attempt)->cancel());
  Crash("a");
  EXPECT_EQ(Get(id).state(), v1::JOB_STATE_CANCELLED);
}

TEST_P(QueueTest, RetentionTakesOnlyJobsThatEndedLongAgo) {
  const std::string ended = queue_.Cancel(Submit())->id();
  const std::string queued = Submit();
  const absl::Time late = absl::Now() + absl::Hours(49);
  ASSERT_OK(queue_.Retire(absl::Now() + absl::Hours(47)).status());
  ASSERT_OK(Queue(*store_, {}).Retire(late).status());
  ASSERT_OK(store_->jobs.Get(ended).status());
  ASSERT_OK(queue_.Retire(late).status());
  EXPECT_TRUE(absl::IsNotFound(store_->jobs.Get(ended).status()));
  ASSERT_OK(store_->jobs.Get(queued).status());
}

TEST_P(QueueTest, WhateverHappensEachJobEndsOnceAndLast) {
  std::map<v1::JobState, int64_t> observed;
  queue_.Observe([&](const Transition& transition) {
    if (transition.before != v1::JOB_STATE_UNSPECIFIED) --observed[transition.before];
    ++observed[transition.job.state()];
  });
  std::mt19937 random(1);
  std::vector<std::string> ids;
  std::vector<v1::Attempt> attempts(1);
  for (int step = 0; step < 400; ++step) {
    const std::string worker = std::to_string(random() % 3);
    const v1::Attempt any =
        attempts[attempts.size() - 1 - random() % std::min(5UL, attempts.size())];
    const int action = random() % 12;
    if (action == 0) ids.push_back(Submit({worker}));
    if (action == 1) queue_.Cancel(any.job_id()).IgnoreError();
    if (action == 2)
      End(any, step % 2 ? v1::JOB_STATE_SUCCEEDED : v1::JOB_STATE_QUEUED).IgnoreError();
    if (action == 3 || action == 4) Crash(worker);
    if (action == 5) Step(any, step, "checkpoint").IgnoreError();
    if (action == 6) roster_.Tick().IgnoreError();
    if (action < 7) continue;
    const v1::Attempt taken = Claim(worker);
    if (roster_.Begin("pool", taken).ok()) attempts.push_back(taken);
  }
  for (const char* worker : {"0", "1", "2"}) Crash(worker);
  while (End(Claim("last")).ok()) continue;

  for (const std::string& id : ids) {
    const std::vector<v1::Event> events = store_->jobs.Events(id, 0, 9999).value();
    for (size_t e = 0; e < events.size(); ++e) {
      ASSERT_EQ(events[e].number(), e + 1);
      ASSERT_EQ(wire::Ended(events[e].job()), e + 1 == events.size());
    }
    ASSERT_LE(Get(id).lost_workers(), policy_.max_attempts + 1);
  }
  EXPECT_EQ(store_->jobs.CountByState().value(), observed) << "every state was seen, and counted";
}

}  // namespace
}  // namespace pinnion::service
