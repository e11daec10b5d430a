#include <future>

#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "pinnion/v1/job_service.pb.h"
#include "server/wire/protocol.h"
#include "tests/service/site.h"

namespace pinnion::service {
namespace {

using absl::StatusCode;
using google::protobuf::MethodDescriptor;
using ::testing::HasSubstr;
using ::testing::Not;

// A call that Ann, or the worker that holds her running job, may make.
struct Trial {
  std::string method;
  std::string request;
  // What another with the same role gets. Either way, the answer shows nothing of Ann's.
  StatusCode for_another = StatusCode::kOk;
};

constexpr StatusCode kHidden = StatusCode::kNotFound;
const Trial kTrials[] = {
    {"ListInputs", "source { job_id: 'ENDED' }", kHidden},
    {"CheckJob", "source { job_id: 'ENDED' }", kHidden},
    {"SubmitJob", "source { job_id: 'ENDED' sets: 'device=cuda' }", kHidden},
    {"SubmitJob", "source { SOURCE sets: 'device=cuda' } from_job_id: 'ENDED'", kHidden},
    {"SubmitJob", "source { SOURCE sets: 'device=cuda' } request_id: 'same'"},
    {"WatchJob", "id: 'ENDED'", kHidden},
    {"GetJob", "id: 'RUNNING'", kHidden},
    {"ListJobs", ""},
    {"ListJobs", "owner: 'ann' label: 'private'"},
    {"CancelJob", "id: 'RUNNING'", kHidden},
    {"FetchJob", "id: 'ENDED'", kHidden},
    {"Predict", "job_id: 'ENDED' grid: 2", kHidden},
    {"InspectJob", "source { job_id: 'ENDED' }", kHidden},
    {"DeleteJob", "id: 'ENDED'", kHidden},
    {"ListWorkers", ""},
    {"DrainWorkers", "worker: 'w' undo: true"},
    {"CreateToken", "name: 'new' role: ROLE_ADMIN"},
    {"ListTokens", ""},
    {"RevokeToken", "name: 'new'"},
    {"Claim", "session: 's' worker { id: 'w' device: 'cpu' memory_bytes: 1 draining: true }"},
    {"FetchInputs", "ATTEMPT", StatusCode::kAborted},
    {"Report", "ATTEMPT sequence: 1 progress {}", StatusCode::kAborted},
    {"Leave", "session: 's'"},
};

// For each service, whose calls they are; then another with that role; then those without it.
const std::map<std::string_view, std::vector<std::string>> kCast = {
    {"JobService", {"ann", "bob", "pool"}},
    {"AdminService", {"root", "", "ann", "pool"}},
    {"WorkerService", {"pool", "other-pool", "ann"}},
};

std::vector<const MethodDescriptor*> EveryMethod() {
  std::vector<const MethodDescriptor*> methods;
  for (const auto* file :
       {v1::JobSource::descriptor()->file(), v1::Attempt::descriptor()->file()}) {
    for (int s = 0; s < file->service_count(); ++s) {
      for (int m = 0; m < file->service(s)->method_count(); ++m) {
        methods.push_back(file->service(s)->method(m));
      }
    }
  }
  return methods;
}

class AccessTest : public OnEachDatabase {
 protected:
  void SetUp() override {
    for (const auto& [name, role] : std::map<std::string, v1::Role>{{"ann", v1::ROLE_USER},
                                                                    {"bob", v1::ROLE_USER},
                                                                    {"pool", v1::ROLE_WORKER},
                                                                    {"other-pool", v1::ROLE_WORKER},
                                                                    {"root", v1::ROLE_ADMIN},
                                                                    {"gone", v1::ROLE_ADMIN}}) {
      ASSERT_OK(server_.store().tokens.Register(name, role, Secret(name)));
    }
    ASSERT_OK(server_.store().tokens.Revoke("gone"));
  }

  std::string Submit() {
    return server_.Submit("ann", absl::Substitute("source { $0 } label: 'private'", kSource));
  }

  // All that is stored of Ann's jobs and her worker, and of tokens.
  std::string State() {
    std::string state;
    for (const char* sql :
         {"SELECT record FROM jobs WHERE owner = 'ann'", "SELECT * FROM seats WHERE token = 'pool'",
          "SELECT COUNT(*) FROM events JOIN jobs ON job = id WHERE owner = 'ann'",
          "SELECT * FROM tokens"}) {
      const store::Rows rows = server_.store().database.Query(sql).value();
      for (const store::Row& row : rows) {
        for (const store::Cell& cell : row) absl::StrAppend(&state, cell.number, cell.bytes);
      }
    }
    return state;
  }

  Server server_{Open()};
};
ON_DATABASES(AccessTest, "sqlite", "postgres");

TEST_P(AccessTest, EveryCallNeedsItsRoleAndTouchesOnlyWhatIsTheCallers) {
  const std::string ended = Submit();
  {
    const std::jthread worker = server_.Work();
    Await([&] { return wire::Ended(server_.Get(ended)); });
  }
  const std::string running = Submit();
  v1::Worker worker;
  worker.set_id("w");
  worker.set_device("cpu");
  worker.set_memory_bytes(int64_t{1} << 40);
  ASSERT_TRUE(server_.parts().roster.Claim({"pool", "s"}, worker)->job);

  const std::vector<const MethodDescriptor*> methods = EveryMethod();
  for (const MethodDescriptor* method : methods) {
    EXPECT_GT(std::ranges::count(kTrials, method->name(), &Trial::method), 0) << method->name();
  }
  for (const Trial& trial : kTrials) {
    SCOPED_TRACE(trial.method + " " + trial.request);
    const MethodDescriptor& method =
        **std::ranges::find(methods, trial.method, &MethodDescriptor::name);
    const std::string request = absl::StrReplaceAll(
        trial.request,
        {{"ENDED", ended},
         {"RUNNING", running},
         {"SOURCE", kSource},
         {"ATTEMPT", "attempt { job_id: '" + running + "' number: 1 session: 's' }"}});
    const std::vector<std::string>& cast = kCast.at(method.service()->name());
    std::map<std::string, StatusCode> refusals = {{"", StatusCode::kUnauthenticated},
                                                  {"wrong", StatusCode::kUnauthenticated},
                                                  {"gone", StatusCode::kUnauthenticated}};
    refusals.emplace(cast[1], trial.for_another);
    for (size_t c = 2; c < cast.size(); ++c)
      refusals.emplace(cast[c], StatusCode::kPermissionDenied);

    const std::string before = State();
    for (const auto& [name, code] : refusals) {
      const Reply reply = server_.Call(method, Secret(name), request);
      EXPECT_EQ(reply.status.code(), code) << name << ": " << reply.status;
      EXPECT_TRUE(name.empty() || reply.status.message().find(Secret(name)) == std::string::npos);
      for (const std::string& response : reply.responses) {
        for (const std::string& mine : {ended, running, std::string("private")}) {
          EXPECT_THAT(response, Not(HasSubstr(mine))) << name;
        }
      }
    }
    EXPECT_TRUE(State() == before);
    EXPECT_EQ(server_.Call(method, Secret(cast[0]), request).status, absl::OkStatus());
  }
  EXPECT_THAT(server_.Call("ListJobs", "root", "").responses.at(0), HasSubstr(running));
}

TEST_P(AccessTest, RevokingATokenEndsItsWatchers) {
  const std::string id = Submit();
  auto watcher = std::async(std::launch::async,
                            [&] { return server_.Call("WatchJob", "ann", "id: '" + id + "'"); });
  const auto pass = server_.parts().gate.Admit(Secret("ann"), Door::kUser).value();
  Await([&] { return server_.parts().gate.Inside(Door::kWatcher) == 1; });
  ASSERT_OK(Open()->tokens.Revoke("ann"));
  ASSERT_OK(server_.parts().Tick());
  EXPECT_TRUE(pass->revoked);
  ASSERT_OK(server_.parts().queue.Cancel(id).status());
  EXPECT_TRUE(absl::IsUnauthenticated(watcher.get().status));
  Await([&] { return server_.parts().gate.Inside(Door::kWatcher) == 0; });
}

TEST_P(AccessTest, OneUsersCrowdKeepsOutNoOther) {
  std::vector<std::shared_ptr<const Gate::Pass>> crowd;
  for (const Door door : {Door::kUser, Door::kWatcher}) {
    for (int c = 0; c < kDoors[static_cast<int>(door)].for_each_token; ++c) {
      crowd.push_back(server_.parts().gate.Admit(Secret("ann"), door).value());
    }
  }
  EXPECT_TRUE(absl::IsResourceExhausted(server_.Call("ListJobs", "ann", "").status));
  EXPECT_TRUE(absl::IsResourceExhausted(server_.Call("WatchJob", "ann", "").status));
  ASSERT_OK(server_.Call("ListJobs", "bob", "").status);
  crowd.clear();
  ASSERT_OK(server_.Call("ListJobs", "ann", "").status);
}

TEST(Addresses, OnlyLoopbackIsServedInTheClear) {
  for (const char* local : {"127.0.0.1:1", "localhost:1", "[::1]:1", "unix:socket"}) {
    ASSERT_OK(Check({.listen = local}));
  }
  for (const char* open : {"0.0.0.0:1", "[::]:1", ":1", "localhost.example:1"}) {
    EXPECT_THAT(Check({.listen = open}).message(), HasSubstr("--tls-cert"));
    ASSERT_OK(Check({.listen = open, .behind_proxy = true}));
    EXPECT_THAT(Check({.listen = "127.0.0.1:1", .local = open}).message(), HasSubstr("--local"));
  }
  EXPECT_THAT(
      Check({.listen = "0.0.0.0:1", .tls_cert = "README.md", .tls_key = "README.md"}).message(),
      HasSubstr("PEM certificate"));
}

}  // namespace
}  // namespace pinnion::service
