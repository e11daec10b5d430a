#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <future>
#include <iostream>
#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "pinnion/v1/job_service.pb.h"
#include "server/service/server.h"
#include "server/wire/protocol.h"
#include "server/wire/quota.h"
#include "server/worker/outbox.h"
#include "server/worker/reporter.h"
#include "tests/service/site.h"

namespace pinnion::service {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;

class PoolTest : public OnEachDatabase {
 protected:
  std::string Submit(const std::string& sets = "", const std::string& fields = "") {
    return server_.Submit("local", absl::Substitute("source { $0 $1 } $2", kSource, sets, fields));
  }
  v1::Job AwaitEnd(const std::string& id) {
    Await([&] { return wire::Ended(server_.Get(id)); });
    return server_.Get(id);
  }
  void AwaitProgress(const std::string& id) {
    Await([&] { return server_.store().jobs.LastEvent(id)->has_progress(); });
  }

  Server server_{Open()};
};
ON_DATABASES(PoolTest, "sqlite", "postgres");

TEST_P(PoolTest, WatchersMissAndRepeatNothingWhereverTheyStart) {
  const std::string id = Submit();
  store::Store& store = server_.store();
  std::mt19937 random(1);
  std::vector<std::pair<int, std::future<Reply>>> watchers;
  for (int round = 0; round < 12; ++round) {
    const int after = random() % (1 + store.jobs.LastEvent(id)->number());
    watchers.emplace_back(after, std::async(std::launch::async, [&, after] {
                            return server_.Call("WatchJob", "local",
                                                absl::Substitute("id: '$0' after: $1", id, after));
                          }));
    ASSERT_OK(store.database.Transaction([&] {
      absl::Status status;
      for (int e = random() % 50; e >= 0; --e) status.Update(store.jobs.Append(id, {}));
      store.database.Notify(id);
      return status;
    }));
  }
  ASSERT_OK(server_.parts().queue.Cancel(id).status());
  for (auto& [after, watcher] : watchers) {
    const Reply reply = watcher.get();
    ASSERT_OK(reply.status);
    v1::WatchJobResponse response;
    for (const std::string& bytes : reply.responses) {
      ASSERT_TRUE(response.ParseFromString(bytes));
      ASSERT_EQ(response.event().number(), ++after);
    }
    EXPECT_EQ(response.event().job().state(), v1::JOB_STATE_CANCELLED);
  }
}

// These are about workers, to which the database makes no difference.
using WorkerTest = PoolTest;
ON_DATABASES(WorkerTest, "sqlite");

TEST_P(WorkerTest, ADrainedJobEndsWithTheModelOfAnUndisturbedOne) {
  const std::string sets = R"(sets: "schedule=[{adam: {steps: 4000}}]")";
  const std::string drained = Submit(sets);
  const std::string plain = Submit(sets);
  {
    const std::jthread worker = server_.Work();
    AwaitProgress(drained);
  }
  ASSERT_EQ(server_.Get(drained).message(), "its worker was drained");
  const std::jthread worker = server_.Work();
  EXPECT_EQ(AwaitEnd(plain).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(AwaitEnd(drained).lost_workers(), 0);
  EXPECT_GT(server_.Get(drained).checkpoint_event(), 0);
  store::Files& files = server_.store().files;
  EXPECT_TRUE(files.Read(drained, wire::kModelFile).value() ==
              files.Read(plain, wire::kModelFile).value());
}

TEST_P(WorkerTest, AJobWithADamagedCheckpointBeginsAgain) {
  const std::string id = Submit();
  store::Store& store = server_.store();
  ASSERT_OK(store.database.Transaction(
      [&] { return store.files.Append(id, store::Kind::kCheckpoint, "", "damaged"); }));
  const std::jthread worker = server_.Work();
  const v1::Job job = AwaitEnd(id);
  EXPECT_EQ(job.state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(job.attempt(), 2);
  EXPECT_THAT(store.jobs.Events(id, 2, 1)->at(0).job().message(), HasSubstr("begin again"));
}

TEST_P(WorkerTest, AJobThatPassesItsWorkersMemoryFailsAlone) {
  const std::string greedy = Submit(kEndless);
  // Its plan is made to promise too little, since to use too much would burden the machine.
  ASSERT_OK(server_.store().database.Transaction(
      [&] { return server_.store().database.Execute("UPDATE jobs SET memory = 1"); }));
  const std::jthread worker = server_.Work(/*memory_bytes=*/1000);
  const v1::Job job = AwaitEnd(greedy);
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job.message(), HasSubstr("out of memory"));
  EXPECT_EQ(job.attempt(), 1);
  EXPECT_FALSE(server_.parts().roster.Workers()->at(0).busy());
}

TEST_P(WorkerTest, AJobBeginsWithAnEarlierOnesWeightsIfTheyFit) {
  const std::jthread worker = server_.Work();
  const v1::Job first = AwaitEnd(Submit(R"(sets: "schedule=[{gauss_newton: {steps: 30}}]")"));
  const std::string still = R"(sets: "schedule=[{gd: {steps: 1, learning_rate: 1e-12}}]")";
  const v1::Job next = AwaitEnd(Submit(still, "from_job_id: '" + first.id() + "'"));
  EXPECT_EQ(next.origin(), first.id());
  EXPECT_LT(next.summary().loss(), 1e-3 * AwaitEnd(Submit(still)).summary().loss());
  const Reply refused = server_.Call(
      "SubmitJob", "local",
      absl::Substitute("source { $0 } from_file: 'm' chunk { name: 'm' data: 'no model' }",
                       kSource));
  EXPECT_TRUE(absl::IsInvalidArgument(refused.status));
}

TEST_P(WorkerTest, APredictionTakesNoSlotOfChecksAndSubmits) {
  const std::jthread worker = server_.Work();
  const std::string request = "grid: 2 job_id: '" + AwaitEnd(Submit()).id() + "'";
  Pool& pool = server_.parts().pool;
  ASSERT_OK(pool.Run(
      [&] { return pool.Run([&] { return server_.Call("Predict", "local", request).status; }); }));
}

TEST_P(WorkerTest, PackedPointsGiveWhatAFileGivesAndThoseOutsideAWarning) {
  const std::jthread worker = server_.Work();
  const std::string job = "job_id: '" + AwaitEnd(Submit()).id() + "' ";
  const auto predict = [&](const std::string& request) {
    const Reply reply = server_.Call("Predict", "local", job + request);
    v1::PredictResponse all;
    for (const std::string& bytes : reply.responses) EXPECT_TRUE(all.MergeFromString(bytes));
    if (!reply.status.ok()) all.add_warnings(reply.status.message());
    return all;
  };
  const auto packed = [](const std::vector<double>& x) {
    const std::string_view bytes(reinterpret_cast<const char*>(x.data()),
                                 sizeof(double) * x.size());
    return "packed_points: true chunk { name: 'x' data: '" + absl::CEscape(bytes) + "' }";
  };
  const auto rows = predict(R"(points_file: 'p' chunk { name: 'p' data: 'x\n0\n1.5\n1\n' })");
  ASSERT_EQ(rows.values_size(), 6);
  EXPECT_THAT(rows.warnings(), ElementsAre(MatchesRegex("1 of 3 points .* domain.* x = 1.5")));
  const auto columns = predict("packed: true " + packed({0, 1.5, 1}));
  ASSERT_EQ(columns.columns_size(), 2);
  for (int k = 0; k < 6; ++k) {
    double value = 0;
    std::memcpy(&value, &columns.columns(k % 2).at(sizeof(double) * (k / 2)), sizeof(double));
    EXPECT_EQ(value, rows.values(k));
  }
  EXPECT_THAT(predict(packed({0, 1})).warnings(), IsEmpty());
  EXPECT_THAT(predict(packed({})).names(), ElementsAre("x", "y"));
  EXPECT_THAT(predict(packed({0, NAN})).warnings(), ElementsAre(HasSubstr("finite at index 1")));
  EXPECT_THAT(predict("packed_points: true").warnings(), ElementsAre(HasSubstr("x was not sent")));
  EXPECT_THAT(predict("packed_points: true chunk { name: 'x' data: 'abc' }").warnings(),
              ElementsAre(HasSubstr("whole number")));

  const auto slice = predict("grid: 9" + packed({1}).substr(std::strlen("packed_points: true")));
  EXPECT_THAT(slice.values(), ElementsAre(1, ::testing::DoubleNear(rows.values(5), 1e-14)));

  const auto fine = predict("grid: 150001");  // Several blocks.
  ASSERT_EQ(fine.rows(), 150001);
  ASSERT_EQ(fine.values_size(), 2 * 150001);
  for (int i = 0; i < 150001; i += 997) ASSERT_DOUBLE_EQ(fine.values(2 * i), i / 150000.0);
  EXPECT_NEAR(fine.values(2 * 150000 + 1), rows.values(5), 1e-14);
}

TEST_P(WorkerTest, AJobThatHasLostItsLastWorkerKeepsTheModelOfItsCheckpoint) {
  const std::string id = Submit(kEndless);
  {
    const std::jthread worker = server_.Work();
    AwaitProgress(id);
  }
  const int64_t checkpoint = server_.Get(id).checkpoint_event();
  ASSERT_GT(checkpoint, 0);
  const int64_t steps = server_.store().jobs.Events(id, checkpoint - 1, 1)->at(0).progress().step();
  Roster& roster = server_.parts().roster;
  v1::Worker self;
  self.set_id("w");
  self.set_device("cpu");
  self.set_memory_bytes(int64_t{1} << 40);
  for (int lost = 0; lost < Policy().max_attempts; ++lost) {
    v1::Attempt attempt;
    attempt.set_job_id(id);
    attempt.set_number(roster.Claim({"pool", "s"}, self)->job->attempt());
    attempt.set_session("s");
    ASSERT_OK(roster.Begin("pool", attempt));
    v1::LeaveRequest leave;
    leave.set_session("s");
    leave.set_cause("crashed");
    ASSERT_OK(roster.Leave("pool", leave).status());
  }
  const std::jthread worker = server_.Work();
  const v1::Job job = AwaitEnd(id);
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_EQ(job.message(), "its worker crashed, and it has now lost 3 workers");
  EXPECT_GE(job.summary().stages().at(0).steps(), steps);
  ASSERT_OK(server_.Call("Predict", "local", "grid: 2 job_id: '" + id + "'").status);
}

TEST_P(WorkerTest, NoneCanEvictAnotherThatSharesItsToken) {
  ASSERT_OK(server_.store().tokens.Register("pool", v1::ROLE_WORKER, Secret("pool")));
  const auto* workers = v1::Attempt::descriptor()->file()->service(0);
  const auto call = [&](const char* method, const char* request) {
    return server_.Call(*workers->FindMethodByName(method), Secret("pool"), request).status;
  };
  const std::string id = Submit();
  ASSERT_OK(
      call("Claim", "session: 's' worker { id: 'w' device: 'cpu' memory_bytes: 99999999999 }"));
  EXPECT_TRUE(absl::IsPermissionDenied(call("Leave", "worker_id: 'w'")));
  ASSERT_OK(call("Leave", "worker_id: 'w' session: 'another'"));
  EXPECT_EQ(server_.Get(id).state(), v1::JOB_STATE_RUNNING);
}

// Holds a cancelled job, and never ends it.
void Hang() {
  Server server(store::Store::Open(store::Sqlite("")).value());
  const auto listener = Listener::Start(server.parts(), {.listen = "127.0.0.1:0"}).value();
  v1::Attempt attempt;
  attempt.set_job_id(server.Submit("local", absl::Substitute("source { $0 }", kSource)));
  attempt.set_number(1);
  attempt.set_session("s");
  v1::Worker self;
  self.set_id("w");
  self.set_device("cpu");
  self.set_memory_bytes(int64_t{1} << 40);
  ASSERT_TRUE(server.parts().roster.Claim({"local", "s"}, self)->job);
  ASSERT_OK(server.parts().queue.Cancel(attempt.job_id()).status());
  worker::Link link({listener->address(), Secret("local")});
  const worker::Reporter reporter(link, self, attempt, /*lease=*/absl::Milliseconds(1), {});
  Await([&] { return reporter.over().stop_requested(); });
}

TEST(WorkerDeathTest, ExitsIfACancelledJobHangs) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(Hang(), ::testing::ExitedWithCode(3), "does not stop");
}

TEST(ServerDeathTest, RefusesAShortTokenOfItsOwn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto serve = [] {
    setenv("PINNION_TOKEN", "fifteen-letters", 1);
    std::cerr << Serve({.addresses = {.listen = "unix:no/such/folder"}, .temporary = true});
    std::_Exit(0);
  };
  EXPECT_EXIT(serve(), ::testing::ExitedWithCode(0), "at least 16");
}

TEST(Link, OutlivesItsTokenFileButCannotBeginWithoutIt) {
  const Scratch folder;
  worker::Link link(
      {.address = "unix:" + (folder / "socket").string(), .token_file = folder / "token"});
  const auto call = [&] { return link.Report({}, absl::Minutes(1)).status(); };
  EXPECT_TRUE(absl::IsUnauthenticated(call()));
  folder.Write("token", Secret("pool"));
  EXPECT_TRUE(absl::IsUnavailable(call()));
  std::filesystem::remove(folder / "token");
  for (int c = 0; c < 2; ++c) EXPECT_TRUE(absl::IsUnavailable(call()));
}

// As a proxy does whose server has gone. Only gRPC's own words tell this from a server's fault.
TEST(Link, AStreamThatIsResetMayBeTriedAgain) {
  const std::string name = "reset-" + wire::RandomHex(8);
  sockaddr_un address = {.sun_family = AF_UNIX};
  name.copy(address.sun_path + 1, name.size());
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&address),
                 offsetof(sockaddr_un, sun_path) + 1 + name.size()),
            0);
  ASSERT_EQ(listen(listener, 1), 0);
  auto answer = std::async(std::launch::async, [&] {
    worker::Link link({.address = "unix-abstract:" + name, .token = Secret("pool")});
    return link.Report({}, absl::Minutes(3)).status();
  });
  const int peer = accept(listener, nullptr, nullptr);
  using namespace std::string_view_literals;
  constexpr std::string_view kSettings = "\0\0\0\4\0\0\0\0\0"sv;
  constexpr std::string_view kResetFirstStream = "\0\0\4\3\0\0\0\0\1\0\0\0\2"sv;
  ASSERT_GT(write(peer, kSettings.data(), kSettings.size()), 0);
  std::string heard;
  for (char c = 0; !heard.ends_with("Report") && read(peer, &c, 1) == 1;) heard += c;
  ASSERT_GT(write(peer, kResetFirstStream.data(), kResetFirstStream.size()), 0);
  const absl::Status status = answer.get();
  EXPECT_TRUE(absl::IsUnavailable(status)) << status;
  EXPECT_THAT(status.message(), HasSubstr("RST_STREAM"));
  close(peer);
  close(listener);
}

using SharedTest = PoolTest;
ON_DATABASES(SharedTest, "postgres");

TEST_P(SharedTest, AJobGivenToOneServerIsRunAtAnotherAndWatchedAtAThird) {
  Server second(Open());
  const Server third(Open());
  const std::jthread worker = second.Work();
  Await([&] { return server_.parts().roster.Workers()->size() == 1; });
  const std::string id = Submit(kEndless);
  auto watcher = std::async(std::launch::async,
                            [&] { return third.Call("WatchJob", "local", "id: '" + id + "'"); });
  AwaitProgress(id);
  ASSERT_OK(server_.Call("CancelJob", "local", "id: '" + id + "'").status);
  const Reply reply = watcher.get();
  EXPECT_EQ(reply.responses.size(), server_.store().jobs.LastEvent(id)->number());
  EXPECT_EQ(server_.Get(id).state(), v1::JOB_STATE_CANCELLED);
  ASSERT_OK(server_.store().files.Read(id, wire::kModelFile).status());
}

TEST_P(SharedTest, AWorkerKeepsItsJobWhileTheDatabaseRestarts) {
  const std::jthread worker = server_.Work();
  const std::string id = Submit(kEndless);
  AwaitProgress(id);
  Cluster().Stop();
  EXPECT_TRUE(absl::IsUnavailable(server_.Call("ListJobs", "local", "").status));
  Cluster().Start();
  ASSERT_OK(server_.Call("CancelJob", "local", "id: '" + id + "'").status);
  const v1::Job job = AwaitEnd(id);
  EXPECT_EQ(job.attempt(), 1);
  EXPECT_GT(job.summary().stages(0).steps(), 0);
}

TEST(Outbox, FilesArriveWholeAndACheckpointAfterItsProgress) {
  std::mt19937 random(1);
  worker::Outbox outbox;
  int step = 0;
  int received = 0;
  int checkpoints = 0;
  std::map<std::string, std::string> files;
  const auto take = [&] {
    const v1::ReportRequest report = outbox.Take();
    ASSERT_LT(report.ByteSizeLong(), 1.01 * wire::kChunkBytes);
    for (const v1::Progress& progress : report.progress()) ASSERT_EQ(progress.step(), ++received);
    for (const v1::Chunk& chunk : report.chunks()) files[chunk.name()] += chunk.data();
    files["draft"] += report.checkpoint();
    if (!report.checkpoint_ends()) return;
    ++checkpoints;
    ASSERT_EQ(files["draft"].back(), '.');
    ASSERT_EQ(std::stoi(std::exchange(files["draft"], "")), received);
  };
  for (int round = 0; round < 200; ++round) {
    v1::Progress progress;
    progress.set_step(++step);
    outbox.Add(progress);
    const std::string padding(random() % (2 * wire::kChunkBytes), ' ');
    if (random() % 3 == 0) outbox.AddCheckpoint(std::to_string(step) + padding + ".");
    if (random() % 2 == 0) take();
  }
  const std::string model(3 * wire::kChunkBytes, 'm');
  outbox.AddEnding({{"model", model}, {"state", "s"}}, {});
  while (!outbox.empty()) take();
  EXPECT_EQ(received, step);
  EXPECT_GT(checkpoints, 10);
  EXPECT_TRUE(files["model"] == model);
  EXPECT_EQ(files["state"], "s");
}

TEST(Quota, IsTheLeastOfTheCgroupsAbove) {
  const Scratch second;
  second.Write("proc/self/cgroup", "0::/pod/box\n");
  second.Write("sys/fs/cgroup/pod/memory.max", "5000\n");
  second.Write("sys/fs/cgroup/pod/cpu.max", "max 100000\n");
  second.Write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  second.Write("sys/fs/cgroup/pod/box/cpu.max", "150000 100000\n");
  const Scratch first;
  first.Write("proc/self/cgroup", "4:cpu,cpuacct:/docker/id\n3:memory:/docker/id\n");
  first.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  first.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  first.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  for (const Scratch* root : {&first, &second}) {
    EXPECT_EQ(wire::ReadQuota(*root / "").cores, 1);
    EXPECT_EQ(wire::ReadQuota(*root / "").memory_bytes, 5000);
  }
  EXPECT_GT(wire::ReadQuota(Scratch() / "").memory_bytes, 1 << 28);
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
