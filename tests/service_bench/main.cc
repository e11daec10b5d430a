// Times a real server on loopback, with each database, and then the commands. It runs at the top of
// the checkout.
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <future>
#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/service_bench/measure.h"

namespace pinnion::bench {
namespace {

using rig::Must;

std::string PeakMemory(pid_t pid) {
  std::ifstream status(absl::StrCat("/proc/", pid, "/status"));
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return absl::StrFormat("%.0f MB", kibibytes * 1024 / 1e6);
}

void MeasureAll(rig::Database database) {
  std::printf("\nThe service on %s, with 100,000 stored jobs\n", rig::Name(database));
  Service service(database);
  StoreJobs(service, 100'000);
  MeasureReads(service);
  MeasureStart(service);
  // PostgreSQL's work is in other processes, and as a rule on another machine.
  if (database == rig::Database::kSqlite) MeasureCostToAJob(service);
  MeasureSubmits(service);
  MeasureReports(service);
  MeasureWatchers(service, 1000, 1);
  MeasureWatchers(service, 1000, 50);
  PrintRow("the server's peak memory", PeakMemory(service.server.process->pid()));
}

}  // namespace

Service::Service(rig::Database database) : site(database) {
  const client::Api admin = rig::Site::Connect(server.address, site.admin_token());
  user_token = Must(admin.CreateToken("user0", v1::ROLE_USER)).secret();
  worker_token = Must(admin.CreateToken("workers", v1::ROLE_WORKER)).secret();
}

v1::SubmitJobRequest Wave(const std::vector<std::string>& sets) {
  const std::ifstream file("examples/wave.yaml");
  v1::SubmitJobRequest request;
  request.mutable_source()->set_text((std::ostringstream() << file.rdbuf()).str());
  request.mutable_source()->mutable_sets()->Assign(sets.begin(), sets.end());
  return request;
}

v1::SubmitJobRequest ShortJob() {
  return Wave({"model.mlp.width=8", "points.interior=100", "schedule=[{adam: {steps: 1}}]",
               "stop.seconds=0.2"});
}

void PrintRow(const std::string& what, const std::string& figure) {
  std::printf("  %-52s %s\n", what.c_str(), figure.c_str());
}

std::string Spread(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const auto at = [&](double share) {
    return 1e3 * seconds.at(std::lround(share * (seconds.size() - 1)));
  };
  return absl::StrFormat("median %.1f ms, 99%% %.1f ms, greatest %.1f ms, of %d", at(0.5), at(0.99),
                         at(1), seconds.size());
}

double Rate(int threads, double seconds, const std::function<void(int)>& call) {
  const double start = rig::Now();
  std::vector<std::future<int>> counts;
  counts.reserve(threads);
  for (int t = 0; t < threads; ++t) {
    counts.push_back(std::async(std::launch::async, [&, t] {
      int count = 0;
      for (; rig::Now() < start + seconds; ++count) call(t);
      return count;
    }));
  }
  int total = 0;
  for (std::future<int>& count : counts) total += count.get();
  return total / (rig::Now() - start);
}

}  // namespace pinnion::bench

// NOLINTNEXTLINE(bugprone-exception-escape): only if there is no temporary folder.
int main(int argc, char** argv) {
  using pinnion::rig::Database;
  std::set<std::string> chosen(argv + 1, argv + argc);
  const bool all = chosen.empty();
  const bool sqlite = all || chosen.erase("sqlite") > 0;
  const bool postgres = all || chosen.erase("postgresql") > 0;
  const bool commands = all || chosen.erase("commands") > 0;
  if (!chosen.empty()) {
    std::fputs("usage: ./dev bench service [sqlite] [postgresql] [commands]\n", stderr);
    return 2;
  }
  rlimit files = {};  // Each watcher has a connection.
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return pinnion::rig::RunQuietly([&] {
    if (sqlite) pinnion::bench::MeasureAll(Database::kSqlite);
    if (postgres) pinnion::bench::MeasureAll(Database::kPostgres);
    if (commands) pinnion::bench::MeasureCommands();
  });
}
