// A server that a team shares: TLS, tokens, draining, and a network that fails.
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/end_to_end/harness.h"
#include "tests/rig/proxy.h"

namespace pinnion {
namespace {

using ::testing::Contains;

class Team : public EndToEnd {
 protected:
  // NAME.pem and NAME.key. The certificate is its own authority.
  void MakeCertificate(const std::string& name) const {
    const Outcome made =
        Spawn({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-days", "2", "-subj", "/CN=" + name, "-addext",
               "subjectAltName=IP:127.0.0.1", "-keyout", name + ".key", "-out", name + ".pem"})
            ->Finish();
    ASSERT_EQ(made.status, 0) << made.err;
  }

  // Writes it to NAME.token too, as an editor on Windows would.
  std::string NewToken(const std::string& name, const std::string& role = "user") const {
    const std::string token = Lines(Ok({"token", "create", name, "--role", role})).at(0);
    home_.Write(name + ".token", "\uFEFF" + token + "\r\n");
    return token;
  }

  // The steps in a history.csv.
  std::vector<int> Steps(const std::string& folder) const {
    const Words lines = Lines(home_.Read(folder + "/history.csv"));
    std::vector<int> steps;
    for (size_t l = 1; l < lines.size(); ++l) steps.push_back(std::stoi(lines[l]));
    return steps;
  }

  void ExpectOneHistory(const std::string& id) const {
    Ok({"cancel", id});
    ExpectExit(1, {"watch", id}, "was cancelled");
    Ok({"fetch", id, "--out=out"});
    const std::vector<int> steps = Steps("out");
    ASSERT_GT(steps.size(), 1);
    EXPECT_LE(steps[0], 1);
    EXPECT_EQ(std::ranges::adjacent_find(steps, std::greater_equal()), steps.end())
        << home_.Read("out/history.csv");
  }

  // Aims later commands at the server through the proxy.
  void UseProxy() {
    proxy_.Add(environment_["PINNION_SERVER"]);
    environment_["PINNION_SERVER"] = proxy_.address();
  }

  rig::Proxy proxy_;
};

TEST_F(Team, TlsIsCheckedByClientsAndWorkers) {
  MakeCertificate("lab");
  MakeCertificate("other");
  Serve({"--tls-cert=lab.pem", "--tls-key=lab.key"});
  ExpectExit(3, {"list"}, "give --tls-ca");
  ExpectExit(3, {"list", "--tls-ca=other.pem"}, "is not trusted");
  const std::string& address = environment_["PINNION_SERVER"];
  ExpectExit(
      3, {"health", "--tls-ca=lab.pem", "--server=localhost" + address.substr(address.find(':'))},
      "for another name");
  ExpectExit(2, {"list", "--tls-ca=lab.key"}, "holds no certificate");
  ExpectExit(2, {"list", "--tls-ca=lab.pem", "--plaintext"}, "give one of them");

  environment_["PINNION_TLS_CA"] = "lab.pem";
  EXPECT_EQ(Ok({"health"}), "SERVING\n");
  Ok({"run", "job.yaml"});  // On the server's own worker.
  Ok({"workers", "drain", JsonLines(Ok({"workers", "--json"})).at(0)["id"]});
  NewToken("lab", "worker");
  const auto remote = Spawn({PINNION_BIN "/pinnion-worker", "--token-file=lab.token"});
  Ok({"run", "job.yaml"});
  remote->Signal(SIGTERM);
  EXPECT_EQ(remote->Finish().status, 0);
}

TEST_F(Team, EachSeesTheirOwnJobsUntilTheirTokenIsRevoked) {
  Serve();
  NewToken("ann");
  NewToken("bob");
  const std::string anns = Submit({"--token-file=ann.token", "--label=mine"});
  const std::string bobs = Submit({"--token-file=bob.token", "--label=mine"});
  EXPECT_THAT(Ok({"list", "--token-file=ann.token"}), AllOf(HasSubstr(anns), Not(HasSubstr(bobs))));
  EXPECT_THAT(Ok({"list", "--owner=bob"}),
              AllOf(HasSubstr(bobs), HasSubstr(" bob "), Not(HasSubstr(anns))));
  ExpectExit(2, {"run", "--from", bobs, "--token-file=ann.token"}, "there is no job");
  ExpectExit(2, {"cancel", "--label=mine"}, "say whose with --owner");
  ExpectExit(3, {"token", "create", "eve", "--token-file=ann.token"}, "admin");
  ExpectExit(2, {"token", "create", "ann"}, "ann");
  Ok({"token", "revoke", "ann"});
  ExpectExit(3, {"list", "--token-file=ann.token"}, "refused the token");
  EXPECT_THAT(Ok({"token", "list"}), AllOf(HasSubstr("bob"), Not(HasSubstr("ann"))));
}

TEST_F(Team, NoTokenIsInAnyOutputFileOrCommandLine) {
  const std::string admin = environment_["PINNION_TOKEN"] =
      "the-admins-own-secret-" + std::string(42, 'a');
  Serve({"--log-format=json"});
  const Words secrets = {admin, NewToken("ann"), NewToken("lab", "worker")};
  std::string seen = Ok({"token", "list", "--json"}) + Ok({"--help"}) + Ok({"serve", "--help"});
  const auto remote = Spawn({PINNION_BIN "/pinnion-worker", "--token-file=lab.token"});
  const auto run = Start({"run", "job.yaml", kEndless, "--token-file=ann.token"});
  run->Await("  step ");
  for (const Process* process : {server_.get(), remote.get(), run.get()})
    seen += process->CommandLines();
  EXPECT_THAT(seen, HasSubstr("pinnion-server"));

  Ok({"token", "revoke", "ann"});
  Ok({"token", "revoke", "lab"});
  seen += Pinnion({"list", "--token-file=ann.token"}).err;
  for (Process* process : {run.get(), remote.get(), server_.get()}) {
    process->Signal(SIGTERM);
    const Outcome outcome = process->Finish();
    seen += outcome.out + outcome.err;
    if (process == server_.get()) {
      EXPECT_THAT(JsonLines(outcome.err), Not(IsEmpty()));
    }
  }
  for (const std::string& name : home_.List("pinnion")) seen += home_.Read("pinnion/" + name);
  for (const std::string& secret : secrets) EXPECT_EQ(seen.find(secret), std::string::npos);
}

TEST_F(Team, ADrainedWorkersJobWaitsAndSaysWhy) {
  Serve({"--name=bench"});
  const std::string id = Submit({kEndless});
  AwaitTraining(id);
  Ok({"workers", "drain", "bench"});
  EXPECT_EQ(
      Await(id, [](const Json& job) { return job["state"] == "JOB_STATE_QUEUED"; })["wait_reason"],
      "WAIT_REASON_DRAINING");
  EXPECT_THAT(Ok({"workers"}), AllOf(HasSubstr("bench"), HasSubstr("drained")));
  EXPECT_THAT(Ok({"show", id}), HasSubstr("It will wait"));
  ExpectExit(2, {"workers", "drain", "nobody"}, "nobody");

  const std::string low = Submit({"--priority=-1"});
  const std::string high = Submit({"--priority=1"});
  Ok({"workers", "undrain", "bench"});
  AwaitTraining(id, 2);
  EXPECT_EQ(Show(high)["state"], "JOB_STATE_SUCCEEDED");
  EXPECT_EQ(Show(low)["state"], "JOB_STATE_QUEUED");
  EXPECT_THAT(Ok({"show", id}), HasSubstr("Attempts: 2. Workers lost: 0."));
  ExpectOneHistory(id);
}

TEST_F(Team, StoppingServeDrainsItsWorkers) {
  Serve({"--max-attempts=1"});
  const std::string id = Submit({kEndless});
  int attempt = 1;
  for (const int signal : {SIGTERM, SIGINT}) {
    AwaitTraining(id, attempt++);
    server_->SignalGroup(signal);
    EXPECT_EQ(server_->Finish().status, 0);
    Serve({"--max-attempts=1"});
  }
  AwaitTraining(id, attempt);
  EXPECT_EQ(Show(id)["lost_workers"], 0);
  EXPECT_GT(Show(id)["checkpoint_event"], 0);
  ExpectOneHistory(id);
}

TEST_F(Team, AServerThatCrashesUnderServeCostsAJobNothing) {
  Serve({"--max-attempts=1"});
  const std::string id = Submit({kEndless});
  const pid_t worker = AwaitTraining(id);
  // The worker's parent is `serve`, whose first thread has no child but the server.
  const std::string status = home_.Read(absl::StrCat("/proc/", worker, "/status"));
  const int serve = std::stoi(status.substr(status.find("PPid:") + 5));
  kill(std::stoi(home_.Read(absl::StrCat("/proc/", serve, "/task/", serve, "/children"))), SIGKILL);
  environment_["PINNION_RETRY_SECONDS"] = "200";
  const Json before = Show(id);
  Await(id, [&](const Json& job) { return job["progress"]["step"] > before["progress"]["step"]; });
  EXPECT_THAT(Show(id)["attempt"], 1);
  server_->SignalGroup(SIGTERM);
  const Outcome outcome = server_->Finish();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("is started again"), HasSubstr("was drained")));
}

TEST_F(Team, AWatcherThatIsAheadOfARestoredDatabaseStillEnds) {
  const Words no_room = {"--memory=1MB"};
  Serve(no_room);
  const std::string id = Submit({kEndless});
  ASSERT_EQ(Spawn({PINNION_BIN "/pinnion-server", "backup", "backup.db"})->Finish().status, 0);
  const std::string first_server = environment_["PINNION_SERVER"];
  const auto worker = Spawn({PINNION_BIN "/pinnion-worker"});
  UseProxy();
  const auto watcher = Start({"watch", id});
  watcher->Await("  step ");
  proxy_.Remove(first_server);
  worker->Signal(SIGKILL);
  server_->SignalGroup(SIGKILL);
  server_->Finish();

  std::filesystem::remove(home_ / "pinnion/jobs.db-wal");
  std::filesystem::rename(home_ / "backup.db", home_ / "pinnion/jobs.db");
  Serve(no_room);
  Ok({"cancel", id});
  UseProxy();
  const Outcome outcome = watcher->Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("was cancelled"));
}

TEST_F(Team, AKilledWorkersJobGoesOnFromItsCheckpoint) {
  Serve({"--checkpoint-seconds=1"});
  const std::string id = Submit({kEndless});
  const pid_t worker = AwaitTraining(id);
  // With progress since the checkpoint, which the next attempt will make again.
  const Json saved = Await(id, [](const Json& job) { return job["checkpoint_event"] > 0; });
  Await(id, [&](const Json& job) { return job["progress"]["step"] > saved["progress"]["step"]; });
  kill(worker, SIGKILL);
  AwaitTraining(id, 2);
  EXPECT_THAT(Ok({"show", id}), HasSubstr("Attempts: 2. Workers lost: 1."));
  ExpectOneHistory(id);
}

TEST_F(Team, ASubmitWhoseAnswerIsLostMakesOneJob) {
  Serve();
  UseProxy();
  proxy_.LoseAnswerWith("first-label");
  const std::string first = Submit({"--label=first-label"});

  proxy_.LoseAnswerWith("second-label");
  const Outcome lost = Pinnion({"submit", "job.yaml", "--label=second-label", "--retry-seconds=0"});
  EXPECT_EQ(lost.status, 3);
  const Words words = absl::StrSplit(lost.err.substr(lost.err.find("--request-id")), ' ');
  const std::string second = Submit({"--label=second-label", words.at(0), words.at(1)});
  ExpectExit(2, {"submit", "job.yaml", "--set=k=2", words.at(0), words.at(1)}, second);

  EXPECT_EQ(proxy_.lost_answers(), 2);
  Words ids;
  for (const Json& job : JsonLines(Ok({"list", "--json"}))) ids.push_back(job["id"]);
  EXPECT_THAT(ids, ElementsAre(second, first));
}

TEST_F(Team, RunGoesOnAcrossLostConnectionsAndServers) {
  Serve({"--checkpoint-seconds=0.1", "--lease-seconds=2"});
  const std::string first_server = environment_["PINNION_SERVER"];
  UseProxy();
  const auto run = Start({"run", "job.yaml", kEndless, "--json", "--out=out"});
  const std::string id = Json::parse("{" + run->Await("{"))["job"]["id"];
  proxy_.LoseAnswerWith("adam");
  run->Await(R"({"number":8,)");
  proxy_.Remove(first_server);
  server_->SignalGroup(SIGKILL);
  server_->Finish();
  Serve();
  UseProxy();
  AwaitTraining(id, 2);
  proxy_.LoseAnswerWith("state.safetensors");  // In the middle of fetching the results.
  run->Signal(SIGINT);
  const Outcome outcome = run->Finish();
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_EQ(proxy_.lost_answers(), 2);

  const std::vector<Json> events = JsonLines(outcome.out);
  for (size_t e = 0; e < events.size(); ++e) EXPECT_EQ(events[e]["number"], e + 1);
  EXPECT_EQ(events.back()["job"]["state"], "JOB_STATE_CANCELLED");
  Ok({"fetch", id, "--out=again"});
  EXPECT_THAT(home_.List("again"), Contains("state.safetensors"));
  for (const std::string& name : home_.List("again")) {
    if (name == ".pinnion" || name == "report.html") continue;  // A report names its folder.
    EXPECT_TRUE(home_.Read("out/" + name) == home_.Read("again/" + name)) << name;
  }
}

TEST_F(Team, AClientGivesUpWhenToldTo) {
  ExpectExit(3, {"health", "--server", proxy_.address()}, "no answer");
  Serve();
  MakeCertificate("lab");
  ExpectExit(3, {"list", "--tls-ca=lab.pem"}, "does not speak TLS");
  const std::string server = environment_["PINNION_SERVER"];
  UseProxy();
  const std::string id = Submit({kEndless});
  const auto watcher = Start({"watch", id, "--retry-seconds=1.5"});
  watcher->Await("  step ");
  proxy_.Remove(server);
  proxy_.Cut();
  const Outcome outcome = watcher->Finish();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("pinnion watch " + id));
}

}  // namespace
}  // namespace pinnion
