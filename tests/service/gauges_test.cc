#include "server/service/gauges.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "tests/databases.h"

namespace pinnion::service {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Pair;
using ::testing::SizeIs;

// Values, by the values of their labels in the order of the labels' names.
using Series = std::map<std::string, double>;

class Gauges : public OnEachDatabase {
 protected:
  std::map<std::string, Series> Read(absl::Time now = absl::Now()) {
    std::map<std::string, Series> page;
    for (const prometheus::MetricFamily& family : ReadGauges(*store_, now)) {
      for (const prometheus::ClientMetric& metric : family.metric) {
        std::string labels;
        for (const auto& label : metric.label) {
          absl::StrAppend(&labels, labels.empty() ? "" : ",", label.value);
        }
        page[family.name][labels] = metric.gauge.value;
      }
    }
    return page;
  }

  // Adds jobs with the ids OWNER/0, OWNER/1 and so on. With `progress` they are running.
  void Add(const std::string& owner, int count, const v1::Progress* progress = nullptr) {
    ASSERT_OK(store_->database.Transaction([&] {
      absl::Status status;
      for (int j = 0; j < count; ++j) {
        v1::Job job;
        job.set_id(absl::StrCat(owner, "/", j));
        job.set_owner(owner);
        status.Update(store_->jobs.Insert(job, {}, {}).status());
        if (progress == nullptr) continue;
        job.set_state(v1::JOB_STATE_RUNNING);
        status.Update(store_->jobs.Move(job, v1::JOB_STATE_QUEUED).status());
        v1::Event event;
        *event.mutable_progress() = *progress;
        status.Update(store_->jobs.Append(job.id(), event));
      }
      return status;
    }));
  }

  std::unique_ptr<store::Store> store_ = Open();
};

ON_DATABASES(Gauges, "sqlite");

TEST_P(Gauges, AnEmptyQueueShowsZerosAndAFullOneItsLongestWait) {
  EXPECT_THAT(Read()["pinnion_queue_jobs"],
              ElementsAre(Pair("any", 0), Pair("cpu", 0), Pair("cuda", 0)));
  const absl::Time before = absl::Now();
  Add("bo", 1);
  const absl::Time after = absl::Now();
  Add("ada", 2);
  auto page = Read(after + absl::Hours(1));
  EXPECT_EQ(page["pinnion_queue_jobs"]["any"], 3);
  const double wait = page["pinnion_queue_oldest_wait_seconds"]["any"];
  EXPECT_GE(wait, 3600);
  EXPECT_LE(wait, 3600.001 + absl::ToDoubleSeconds(after - before));
  EXPECT_EQ(page["pinnion_queue_oldest_wait_seconds"]["cuda"], 0);
}

TEST_P(Gauges, OwnersPastTheLimitAreSummed) {
  for (const char* owner : {"ada", "bo", "cy"}) Add(owner, 1);
  for (int o = 0; o < kMaxShownOwners; ++o) Add(absl::StrCat("user", o), 2);
  EXPECT_THAT(Read()["pinnion_owner_queued_jobs"],
              AllOf(SizeIs(kMaxShownOwners + 1), Contains(Pair("(others)", 3))));
}

TEST_P(Gauges, JobsAndTermsPastTheirLimitsAddNoSeries) {
  v1::Progress progress;
  for (int t = 1; t <= kMaxShownTerms + 2; ++t) progress.add_terms(t);
  Add("ada", kMaxShownJobs, &progress);
  Add("late", 5, &progress);
  auto page = Read();
  EXPECT_EQ(page["pinnion_jobs"]["running"], kMaxShownJobs + 5);
  EXPECT_THAT(page["pinnion_job_loss"], SizeIs(kMaxShownJobs));
  EXPECT_FALSE(page["pinnion_job_loss"].contains("late/0"));
  Series& terms = page["pinnion_job_term_loss"];
  EXPECT_THAT(terms, SizeIs(kMaxShownJobs * (kMaxShownTerms + 1)));
  EXPECT_EQ(terms["ada/0,1"], 1);
  EXPECT_EQ(terms["ada/0,other"], 2 * kMaxShownTerms + 3);
}

TEST_P(Gauges, AWorkersTextIsNoOptimizer) {
  v1::Progress progress;
  progress.set_optimizer("u_tt = u_xx");
  Add("ada", 1, &progress);
  progress.set_optimizer("lbfgs");
  Add("bo", 1, &progress);
  EXPECT_THAT(Read()["pinnion_job_info"],
              ElementsAre(Pair("ada/0,,ada,", 1), Pair("bo/0,lbfgs,bo,", 1)));
}

using GaugesOfPostgres = Gauges;
ON_DATABASES(GaugesOfPostgres, "postgres");

TEST_P(GaugesOfPostgres, ADatabaseThatIsDownShowsNoQueue) {
  Add("ada", 1);
  Cluster().Stop();
  EXPECT_THAT(Read(), ElementsAre(Pair("pinnion_database_up", ElementsAre(Pair("", 0)))));
  Cluster().Start();
  EXPECT_EQ(Read()["pinnion_queue_jobs"]["any"], 1);
}

}  // namespace
}  // namespace pinnion::service
