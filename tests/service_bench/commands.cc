// The whole time of each command, as a user waits for it, on a small and a large input.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/remote/session.h"
#include "tests/service_bench/measure.h"

namespace pinnion::bench {
namespace {

using Words = std::vector<std::string>;

constexpr int kRows = 1'000'000;

// The wave of examples/wave.yaml, roughly, at random points.
std::string Table() {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform;
  std::string csv = "x,t,u\n";
  for (int row = 0; row < kRows; ++row) {
    const double x = uniform(random);
    const double t = uniform(random);
    absl::StrAppendFormat(&csv, "%.17g,%.17g,%.4f\n", x, t,
                          std::sin(M_PI * x) * std::cos(2 * M_PI * t));
  }
  return csv;
}

class Shell {
 public:
  Shell() {
    for (const auto& [name, empty] : client::WithoutSettings()) unsetenv(name.c_str());
  }

  std::string Path(const std::string& name) const { return folder_ / name; }
  void Write(const std::string& name, const std::string& text) const { folder_.Write(name, text); }
  // The first line that the last command printed.
  std::string Answer() const {
    const std::string text = folder_.Read("output");
    return text.substr(0, text.find('\n'));
  }

  // Returns the seconds. Standard output goes to a file.
  double Run(Words words) const {
    words.insert(words.begin(),
                 std::filesystem::read_symlink("/proc/self/exe").replace_filename("pinnion"));
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    std::filesystem::remove(folder_ / "output");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, Path("output").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    const double start = rig::Now();
    pid_t pid = 0;
    int status = posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ);
    if (status == 0) waitpid(pid, &status, 0);
    const double seconds = rig::Now() - start;
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0) throw std::runtime_error("failed: " + absl::StrJoin(words, " "));
    return seconds;
  }

  void Time(const std::string& what, int runs, const Words& words) const {
    std::vector<double> seconds(runs);
    for (double& taken : seconds) taken = Run(words);
    std::ranges::sort(seconds);
    PrintRow(what, absl::StrFormat("%.0f ms, the median of %d", 1e3 * seconds[runs / 2], runs));
  }

 private:
  const Scratch folder_;
};

void MeasureAlone(const Shell& shell) {
  const std::string ode = shell.Path("ode");
  const std::string wave = shell.Path("wave");
  const std::string burgers = shell.Path("burgers");
  const std::string points = "--points=" + shell.Path("table.csv");
  std::puts("\nCommands, with a private server where they need one");
  shell.Time("--help", 41, {"--help"});
  shell.Time("check the wave", 3, {"check", "examples/wave.yaml"});
  shell.Time("run a small ODE", 3, {"run", shell.Path("ode.yaml"), "--out", ode});
  shell.Time("sweep it over 10 values", 1,
             {"sweep", shell.Path("ode.yaml"), "--vary=k=1,2,3,4,5,6,7,8,9,10"});
  shell.Run({"run", "examples/wave.yaml", "--out", wave});
  shell.Run({"run", "examples/burgers.yaml", "--out", burgers});
  shell.Time("predict the ODE at 100 points", 3, {"predict", ode, "--grid=100"});
  shell.Time("predict the wave at a CSV of a million points", 3, {"predict", wave, points});
  shell.Time("predict Burgers at the same", 3, {"predict", burgers, points});
  shell.Time("predict Burgers on a grid of a million", 3, {"predict", burgers, "--grid=1000"});
  shell.Time("spectrum of the wave", 1, {"spectrum", wave});
}

void MeasureWithServer(const Shell& shell) {
  Service service(rig::Database::kSqlite);
  StoreJobs(service, 100'000);
  setenv("PINNION_SERVER", service.server.address.c_str(), 1);
  setenv("PINNION_TOKEN", service.user_token.c_str(), 1);
  const auto worker = service.site.StartWorker(service.server.address, service.worker_token);
  shell.Run({"submit", shell.Path("ode.yaml")});
  const std::string id = shell.Answer();
  shell.Run({"watch", id});
  worker->Kill(SIGTERM);
  worker->Wait();

  const std::string data = absl::StrCat("--set=problem.data=[", shell.Path("table.csv"), "]");
  std::puts("\nCommands, against a server with 100,000 stored jobs");
  shell.Time("check the wave", 21, {"check", "examples/wave.yaml"});
  shell.Time("check a flow past a cylinder", 5, {"check", "examples/cylinder_flow.yaml"});
  shell.Time("check the wave with a million rows of data", 1,
             {"check", "examples/wave.yaml", data});
  shell.Time("submit the wave", 11, {"submit", "examples/wave.yaml"});
  shell.Time("submit it with a million rows of data", 1, {"submit", "examples/wave.yaml", data});
  const std::string large = shell.Answer();
  shell.Time("cancel that", 1, {"cancel", large});
  shell.Time("fetch that", 1, {"fetch", large, "--out", shell.Path("large")});
  shell.Time("delete that", 1, {"delete", large});
  shell.Time("show the ODE", 11, {"show", id});
  shell.Time("watch it, once it has ended", 11, {"watch", id});
  shell.Time("fetch it", 5, {"fetch", id, "--out", shell.Path("small")});
  shell.Time("list", 11, {"list"});
  shell.Time("list all of a user's 10,000", 3, {"list", "--limit=0"});
  shell.Time("workers", 11, {"workers"});
}

}  // namespace

void MeasureCommands() {
  const Shell shell;
  shell.Write("table.csv", Table());
  shell.Write("ode.yaml", R"(problem:
  domain: [0 <= t <= 10]
  unknowns: [y]
  define: [k = 1]
  equations: [y'' + y'/5 + k*sin(y) = 0]
  conditions: [y(0) = 2, y'(0) = 0]
)");
  MeasureAlone(shell);
  MeasureWithServer(shell);
}

}  // namespace pinnion::bench
