// The way from workers to watchers. The workers here only report, so that many fit on one machine.
#include <atomic>
#include <future>
#include <list>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "pinnion/v1/job_service.grpc.pb.h"
#include "pinnion/v1/worker_service.grpc.pb.h"
#include "server/wire/channel.h"
#include "tests/service_bench/measure.h"

namespace pinnion::bench {
namespace {

using rig::Must;
using rig::Now;

wire::Connection Connect(const Service& service, const std::string& token) {
  return Must(wire::Connection::Open({.address = service.server.address, .token = token}));
}

// Holds a job from the queue, and ends it when it is destroyed.
class Reporter {
 public:
  explicit Reporter(const Service& service) : connection_(Connect(service, service.worker_token)) {
    v1::ClaimRequest claim;
    claim.set_session(wire::RandomHex(16));
    v1::Worker& self = *claim.mutable_worker();
    self.set_id(claim.session());
    self.set_device("cpu");
    self.set_memory_bytes(int64_t{1} << 40);
    v1::ClaimResponse given;
    Must(wire::FromGrpc(stub_.Claim(connection_.NewContext().get(), claim, &given)));
    if (!given.has_job()) throw std::runtime_error("the queue is empty");
    base_.mutable_attempt()->set_job_id(given.job().id());
    base_.mutable_attempt()->set_number(given.job().attempt());
    base_.mutable_attempt()->set_session(claim.session());
    *base_.mutable_worker() = self;
  }

  ~Reporter() {
    v1::ReportRequest report = Next();
    report.mutable_ending()->set_state(v1::JOB_STATE_CANCELLED);
    Send(report).IgnoreError();
  }

  const std::string& job_id() const { return base_.attempt().job_id(); }
  // Those of its submission and its start, and then its own.
  int64_t events() const { return 2 + sequence_; }

  void Beat() { Must(Send(base_)); }

  // An event that bears the time at which it left.
  void Report(int terms = 4) {
    v1::ReportRequest report = Next();
    v1::Progress& progress = *report.add_progress();
    progress.set_step(sequence_);
    progress.set_optimizer("gauss_newton");
    progress.set_loss(1e-3);
    progress.mutable_terms()->Resize(terms, 1e-3);
    (*progress.mutable_l2re())["u"] = 1e-3;
    progress.set_seconds(Now());
    Must(Send(report));
  }

 private:
  v1::ReportRequest Next() {
    v1::ReportRequest report = base_;
    report.set_sequence(++sequence_);
    return report;
  }

  absl::Status Send(const v1::ReportRequest& report) {
    v1::ReportResponse response;
    return wire::FromGrpc(stub_.Report(connection_.NewContext().get(), report, &response));
  }

  const wire::Connection connection_;
  v1::WorkerService::Stub stub_{connection_.channel()};
  v1::ReportRequest base_;
  int64_t sequence_ = 0;
};

// It has a connection of its own, and notes how late each event is.
class Watcher : public grpc::ClientReadReactor<v1::WatchJobResponse> {
 public:
  // A stalled one reads the first event and no more.
  Watcher(const Service& service, const std::string& id, int64_t after, bool stalled)
      : connection_(Connect(service, service.user_token)), stalled_(stalled) {
    request_.set_id(id);
    request_.set_after(after);
    stub_.async()->WatchJob(context_.get(), &request_, this);
    StartRead(&response_);
    StartCall();
  }

  ~Watcher() override {
    context_->TryCancel();
    done_.get_future().wait();
  }

  void OnReadDone(bool ok) override {
    if (!ok) return;
    if (count_ > 0) delays_.push_back(Now() - response_.event().progress().seconds());
    ++count_;
    if (!stalled_) StartRead(&response_);
  }
  void OnDone(const grpc::Status& /*status*/) override { done_.set_value(); }

  int count() const { return count_; }
  bool stalled() const { return stalled_; }
  // Of all but the first event, which only shows that it is connected.
  const std::vector<double>& delays() const { return delays_; }

 private:
  const wire::Connection connection_;
  const bool stalled_;
  v1::JobService::Stub stub_{connection_.channel()};
  const std::unique_ptr<grpc::ClientContext> context_ = connection_.NewContext();
  v1::WatchJobRequest request_;
  v1::WatchJobResponse response_;
  std::vector<double> delays_;
  std::atomic<int> count_ = 0;
  std::promise<void> done_;
};

std::vector<std::unique_ptr<Reporter>> Reporters(const Service& service, int count) {
  std::vector<std::unique_ptr<Reporter>> reporters(count);
  for (auto& reporter : reporters) reporter = std::make_unique<Reporter>(service);
  return reporters;
}

}  // namespace

void MeasureReports(const Service& service) {
  constexpr int kWorkers = 32;
  const auto reporters = Reporters(service, kWorkers);
  PrintRow(
      "heartbeats, by 32 workers",
      absl::StrFormat("%.0f a second", Rate(kWorkers, 2, [&](int r) { reporters[r]->Beat(); })));
  PrintRow(
      "events, one to a report, by 32 workers",
      absl::StrFormat("%.0f a second", Rate(kWorkers, 2, [&](int r) { reporters[r]->Report(); })));
}

void MeasureWatchers(const Service& service, int watchers, int jobs) {
  constexpr int kEvents = 50;
  constexpr double kPeriod = 0.2;  // The shortest at which the engine reports.
  const auto reporters = Reporters(service, jobs);
  // 16 MB for the stalled watcher, which is more than the buffers on its way can hold.
  for (int e = 0; e < 500; ++e) reporters[0]->Report(4000);
  std::list<Watcher> all;
  all.emplace_back(service, reporters[0]->job_id(), 0, /*stalled=*/true);
  for (int w = 1; w < watchers; ++w) {
    const Reporter& reporter = *reporters[w % jobs];
    all.emplace_back(service, reporter.job_id(), reporter.events(), /*stalled=*/false);
  }
  const auto await = [&](int count) {
    rig::Await("every watcher to have its events", [&] {
      return std::ranges::all_of(
          all, [&](const Watcher& w) { return w.count() == (w.stalled() ? 1 : count); });
    });
  };
  for (const auto& reporter : reporters) reporter->Report();
  await(1);

  const double start = Now();
  std::vector<double> storing(jobs * kEvents);
  std::vector<std::future<void>> running;
  running.reserve(jobs);
  for (int j = 0; j < jobs; ++j) {
    running.push_back(std::async(std::launch::async, [&, j] {
      for (int e = 0; e < kEvents; ++e) {
        absl::SleepFor(absl::Seconds(start + kPeriod * (e + 1.0 * j / jobs) - Now()));
        const double sent = Now();
        reporters[j]->Report();
        storing[j * kEvents + e] = Now() - sent;
      }
    }));
  }
  for (std::future<void>& job : running) job.get();
  await(1 + kEvents);
  std::vector<double> delays;
  for (const Watcher& w : all) delays.insert(delays.end(), w.delays().begin(), w.delays().end());
  PrintRow(absl::StrCat("an event's delay, to ", watchers, " watchers of ", jobs,
                        jobs == 1 ? " job" : " jobs"),
           Spread(delays));
  PrintRow("  of which, until the worker is told that it is stored", Spread(storing));
}

}  // namespace pinnion::bench
