// The commands against `pinnion serve`.
#include <csignal>

#include "tests/end_to_end/harness.h"

namespace pinnion {
namespace {

class Shared : public EndToEnd {
 protected:
  Shared() { Serve(); }

  Outcome Grpcurl(const std::string& method, const std::string& request) {
    return Spawn({"grpcurl", "-plaintext", "-d", request, environment_["PINNION_SERVER"], method})
        ->Finish();
  }
};

TEST_F(Shared, AJobsWholeLife) {
  const std::string id = Submit({"--label", "\x1b[2J\"mine\""});
  const std::vector<Json> events = JsonLines(Ok({"watch", id, "--json"}));
  for (size_t e = 0; e < events.size(); ++e) EXPECT_EQ(events[e]["number"], e + 1);
  EXPECT_EQ(events.at(2)["progress"]["terms"].size(), 2);
  EXPECT_EQ(events.back()["job"]["state"], "JOB_STATE_SUCCEEDED");
  std::vector<Json> late = JsonLines(Ok({"watch", id, "--json"}));
  // The worker may have come since.
  for (const char* key : {"waiting", "wait_reason"}) late.at(0)["job"][key] = events[0]["job"][key];
  EXPECT_EQ(late, events);
  EXPECT_THAT(Start({"watch", id}, /*terminal=*/true)->Finish().out, HasSubstr("\r\x1b[K"));
  EXPECT_THAT(Ok({"watch", id}), Not(HasSubstr("\r")));
  EXPECT_THAT(Ok({"show", id}), AllOf(HasSubstr("Verdict: "), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(Ok({"list"}), AllOf(HasSubstr(id), HasSubstr("mine"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(JsonLines(Ok({"workers", "--json"})).at(0)["job_id"], "");

  Ok({"fetch", id, "--out", "out"});
  EXPECT_EQ(Summary("out")["loss"], events.back()["job"]["summary"]["loss"]);
  EXPECT_EQ(Ok({"predict", id, "--grid=9"}), Ok({"predict", "out", "--grid=9"}));
  Ok({"spectrum", id, "--steps=4", "--probes=1"});
  EXPECT_THAT(home_.Read("spectrum-" + id + "/spectrum.csv"), HasSubstr("2,loss,false,"));

  Ok({"delete", id});
  ExpectExit(2, {"show", id}, "there is no job " + id);
  ExpectExit(2, {"watch", id}, "there is no job " + id);
}

TEST_F(Shared, BadInputIsRefusedBeforeAnythingIsQueued) {
  std::string job = kDecay;
  home_.Write("bad.yaml", job.replace(job.find("-k*y"), 4, "-k*z"));
  ExpectExit(2, {"run", "bad.yaml", "--out=out"}, "bad.yaml:6:");
  ExpectExit(2, {"sweep", "job.yaml", "--vary=model.mlp.width=4,-4"}, "with model.mlp.width=-4");
  ExpectExit(2, {"submit", "job.yaml", "--set=problem.data=[none.csv]"}, "cannot read ./none.csv");
  home_.Write("mine/summary.json", "{}");
  ExpectExit(2, {"run", "job.yaml", "--out=mine"}, "would be lost");
  ExpectExit(2, {"run", "job.yaml", "--out=job.yaml"}, "Not a directory");
  home_.Write("mine/model.safetensors", "not a model");
  ExpectExit(2, {"predict", "mine", "--grid=2"}, "model");
  EXPECT_THAT(Ok({"check", "job.yaml"}), AllOf(HasSubstr("y(0) = 1"), HasSubstr("memory")));
  EXPECT_EQ(Ok({"list", "--json"}), "");
  EXPECT_FALSE(std::filesystem::exists(home_ / "out"));
}

TEST_F(Shared, JobsAreCancelledByIdOrLabel) {
  const std::string running = Submit({kEndless});
  AwaitTraining(running);
  ExpectExit(2, {"delete", running}, "cancel it first");
  ExpectExit(2, {"fetch", running, "--out=out"}, "still running");

  const auto sweep = Start({"sweep", "job.yaml", "--vary=seed=1,2,3", "--label=mine"});
  while (JsonLines(Ok({"list", "--label=mine", "--json"})).size() < 3) continue;
  Ok({"cancel", "--label=mine"});
  EXPECT_THAT(sweep->Finish().err, HasSubstr("3 of 3 runs"));
  EXPECT_EQ(Show(running)["state"], "JOB_STATE_RUNNING");
  Ok({"fetch", JsonLines(Ok({"list", "--limit=1", "--json"})).at(0)["id"], "--out=never"});
  EXPECT_EQ(Summary("never")["state"], "cancelled");

  Ok({"cancel", running});
  ExpectExit(1, {"watch", running}, "was cancelled");
  EXPECT_EQ(Numbers(Ok({"predict", running, "--grid=2"})).size(), 2);
}

TEST_F(Shared, AJobThatKeepsLosingItsWorkerFailsWithTheCause) {
  const std::string id = Submit({kEndless});
  kill(AwaitTraining(id, 1), SIGKILL);
  kill(AwaitTraining(id, 2), SIGKILL);
  kill(AwaitTraining(id, 3), SIGUSR1);
  const Outcome outcome = Pinnion({"watch", id});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("queued again: its worker died of signal 9"));
  EXPECT_THAT(outcome.err, HasSubstr("failed: its worker died of signal 10"));
  Ok({"run", "job.yaml"});
}

TEST_F(Shared, AKilledServerKeepsItsJobs) {
  const std::string done = Submit();
  Ok({"watch", done});
  const Json before = Show(done);
  server_->Signal(SIGKILL);
  server_->Finish();
  Serve();
  EXPECT_EQ(Show(done), before);
  ExpectExit(3, {"list", "--server", "unix:" + (home_ / "no-socket").string()}, "no answer");
}

TEST_F(Shared, RunGoesOnFromAJobsId) {
  const std::string id = Submit();
  Ok({"watch", id});
  home_.Write("more.csv", "t,y\n0,1\n");
  Ok({"run", "--from", id, kOneSmallStep, "--set=problem.data=[more.csv]", "--out=out"});
  EXPECT_LT(Summary("out")["l2re"]["y"].get<double>(), 1e-3);
  EXPECT_EQ(home_.Read("out/more.csv"), home_.Read("more.csv"));
  const std::string next = Summary("out")["id"];
  EXPECT_THAT(Ok({"show", next}), HasSubstr("the weights of " + id));
  std::filesystem::remove(home_ / "more.csv");
  Ok({"sweep", "--from", next, "--vary=k=1.1,1.2"});
}

TEST_F(Shared, AJobForAGpuSaysWhyItWaits) {
  if (Spawn({PINNION_BIN "/pinnion-worker", "--list-devices"})->Finish().out != "cpu\n") {
    GTEST_SKIP() << "this machine has a GPU";
  }
  const Outcome submitted = Pinnion({"submit", "job.yaml", "--set=device=cuda"});
  EXPECT_THAT(submitted.err, HasSubstr("no worker with a GPU"));
  EXPECT_THAT(Ok({"list"}), HasSubstr("no worker with a GPU"));
  EXPECT_THAT(Start({"watch", Lines(submitted.out).at(0)})->Await("It will wait"),
              HasSubstr("GPU"));
}

TEST_F(Shared, ASecondServerTakesNeitherItsPortNorItsState) {
  ExpectExit(3, {"serve", "--listen=127.0.0.1:0"}, "another server");
  environment_["XDG_STATE_HOME"] = home_ / "other";
  ExpectExit(3, {"serve", "--listen", environment_["PINNION_SERVER"]}, "cannot listen");
}

TEST_F(Shared, EveryCallButHealthNeedsTheToken) {
  const std::string& address = environment_["PINNION_SERVER"];
  int methods = 0;
  for (const char* service :
       {"pinnion.v1.JobService", "pinnion.v1.AdminService", "pinnion.v1.WorkerService"}) {
    for (const std::string& method :
         Lines(Spawn({"grpcurl", "-plaintext", address, "list", service})->Finish().out)) {
      EXPECT_THAT(Grpcurl(method, "{}").err, HasSubstr("Unauthenticated")) << method;
      ++methods;
    }
  }
  EXPECT_GE(methods, 19);
  EXPECT_THAT(Grpcurl("grpc.health.v1.Health/Check", "{}").out, HasSubstr("SERVING"));
  environment_["PINNION_TOKEN"] = std::string(64, '0');
  Ok({"health"});
  ExpectExit(3, {"list"}, "refused the token");
  ExpectExit(3, {"watch", "0123456789"}, "refused the token");
  EXPECT_EQ(Spawn({PINNION_BIN "/pinnion-worker"})->Finish().status, 3);
}

TEST_F(Shared, MetricsCountJobsAndHoldNoUsersText) {
  const std::string id = Submit({kEndless, "--set=name=secret", "--label=secret"});
  AwaitTraining(id);
  const std::string port = std::to_string(std::stoi(server_->Await("metrics: http://127.0.0.1:")));
  const std::string get = "exec 3<>/dev/tcp/127.0.0.1/" + port +
                          R"(; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3)";
  EXPECT_THAT(Spawn({"bash", "-c", get})->Finish().out,
              AllOf(HasSubstr("pinnion_jobs{state=\"running\"} 1\n"),
                    HasSubstr("pinnion_job_loss{id=\"" + id + "\"}"),
                    HasSubstr("pinnion_calls_total{code=\"OK\",method=\"SubmitJob\"} 1\n"),
                    Not(HasSubstr("secret"))));
}

}  // namespace
}  // namespace pinnion
