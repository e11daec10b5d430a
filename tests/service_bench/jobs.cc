// What a user waits for: submitting, starting, listing and showing.
#include <csignal>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "absl/time/clock.h"
#include "server/store/database.h"
#include "tests/service_bench/measure.h"

namespace pinnion::bench {
namespace {

using rig::Must;
using rig::Now;

std::string Time(int count, const std::function<void()>& call) {
  std::vector<double> seconds(count);
  for (double& taken : seconds) {
    const double start = Now();
    call();
    taken = Now() - start;
  }
  return Spread(seconds);
}

// Seconds from the call that submits a job until its watcher sees the first step.
double RunShortJob(const client::Api& api) {
  const v1::SubmitJobRequest request = ShortJob();
  const double start = Now();
  std::optional<double> first;
  const v1::Job job =
      Must(api.Watch(Must(api.Submit(request, {})).id(), [&](const v1::Event& event) {
        if (event.has_progress() && !first) first = Now() - start;
        return absl::OkStatus();
      }));
  if (!first) throw std::runtime_error("a job did not train: " + job.message());
  return *first;
}

void Stop(client::Child& process, int signal) {
  process.Kill(signal);
  process.Wait();
}

}  // namespace

void StoreJobs(Service& service, int count) {
  const auto worker = service.site.StartWorker(service.server.address, service.worker_token);
  RunShortJob(service.User());
  Stop(*worker, SIGTERM);
  Stop(*service.server.process, SIGUSR1);
  {
    const std::string& url = service.site.url();
    store::Database database(url.empty() ? store::Sqlite(service.site.sqlite_file())
                                         : Must(store::Postgres(url)));
    // Ten owners and a thousand labels. The factor, prime to the modulus, scatters the ids.
    Must(database.Transaction([&] {
      return database.Execute(absl::Substitute(
          R"(WITH RECURSIVE n (i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < $0)
             INSERT INTO jobs (id, owner, request, digest, label, priority, device, memory, state, since, brief, record, spec)
             SELECT CAST(1000000000 + i * 618033989 % 1000000000 AS TEXT), 'user' || (i % 10),
                    CAST('request' || i AS $1), digest, CAST('label' || (i / 100) AS $1), priority,
                    device, memory, state, since, brief, record, spec FROM n, jobs)",
          count, database.driver().traits().blob));
    }));
  }
  service.server = service.site.StartServer();
}

void MeasureReads(const Service& service) {
  const client::Api api = service.User();
  const client::Api admin = rig::Site::Connect(service.server.address, service.site.admin_token());
  std::mt19937 random(1);
  const auto list = [](const client::Api& caller, const v1::ListJobsRequest& request, size_t size) {
    if (Must(caller.List(request, 50)).size() != size) throw std::runtime_error("a list is wrong");
  };
  list(api, {}, 50);
  list(admin, {}, 50);
  PrintRow("list a user's newest 50", Time(300, [&] { list(api, {}, 50); }));
  PrintRow("list 50 with a label, as an admin", Time(300, [&] {
             v1::ListJobsRequest request;
             request.set_label(absl::StrCat("label", random() % 1000));
             list(admin, request, 50);
           }));
  PrintRow("list a state that no job is in", Time(300, [&] {
             v1::ListJobsRequest request;
             request.set_state(v1::JOB_STATE_FAILED);
             list(api, request, 0);
           }));
  PrintRow("show a job", Time(300, [&] {
             const int64_t i = 10 * (1 + random() % 10'000);
             Must(api.Get(absl::StrCat(1'000'000'000 + i * 618033989 % 1'000'000'000)));
           }));
}

void MeasureStart(const Service& service) {
  const auto worker = service.site.StartWorker(service.server.address, service.worker_token);
  const client::Api api = service.User();
  RunShortJob(api);  // The worker loads meanwhile.
  std::vector<double> seconds(20);
  for (double& taken : seconds) {
    absl::SleepFor(absl::Milliseconds(50));
    taken = RunShortJob(api);
  }
  PrintRow("from submit to an idle worker's first step", Spread(seconds));
  Stop(*worker, SIGTERM);
}

void MeasureSubmits(const Service& service) {
  constexpr int kClients = 16;
  std::vector<client::Api> apis;
  apis.reserve(kClients);
  for (int c = 0; c < kClients; ++c) apis.push_back(service.User());
  // As in a sweep, no two jobs are the same.
  std::atomic<int> count = 0;
  const auto measure = [&](const char* what, const char* key) {
    const v1::SubmitJobRequest wave = Wave({});
    const double rate = Rate(kClients, 3, [&](int c) {
      v1::SubmitJobRequest request = wave;
      request.mutable_source()->add_sets(absl::StrCat(key, ++count));
      Must(apis[c].Submit(request, {}));
    });
    PrintRow(what, absl::StrFormat("%.0f a second", rate));
  };
  measure("submits of the wave with new seeds, by 16 clients", "seed=");
  measure("submits of the wave with new speeds, by 16 clients", "c=2.");
}

}  // namespace pinnion::bench
