#include "tests/end_to_end/harness.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace pinnion {
namespace {

// Only so that a test that hangs says where.
constexpr std::chrono::minutes kPatience(3);

}  // namespace

const char kDecay[] = R"(name: decay
problem:
  domain: [0 <= t <= 1]
  unknowns: [y]
  define: [k = 1]
  equations: [y' = -k*y]
  conditions: [y(0) = 1]
  reference: [y = exp(-k*t)]
model:
  mlp: {width: 6, depth: 1}
points: {interior: 32}
schedule:
  - adam: {steps: 3}
  - lbfgs: {steps: 3}
  - gauss_newton: {steps: 20}
)";

Process::Process(const Words& words, const std::string& folder, bool terminal) {
  int out[2];
  int err[2];
  if ((terminal ? openpty(&out[0], &out[1], nullptr, nullptr, nullptr) : pipe2(out, O_CLOEXEC)) ||
      pipe2(err, O_CLOEXEC)) {
    throw std::runtime_error("cannot make a pipe");
  }
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1], STDERR_FILENO);
    if (chdir(folder.c_str()) == 0) execvp(argv[0], argv.data());
    _exit(127);
  }
  setpgid(pid_, pid_);
  close(out[1]);
  close(err[1]);
  pipes_[0] = out[0];
  pipes_[1] = err[0];
}

Process::~Process() {
  for (const int pipe : pipes_) close(pipe);
  if (pid_ == 0) return;
  SignalGroup(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::ReadSome() {
  if (pipes_[0] < 0 && pipes_[1] < 0) return false;
  pollfd ready[2] = {{pipes_[0], POLLIN, 0}, {pipes_[1], POLLIN, 0}};
  if (std::chrono::steady_clock::now() - start_ > kPatience ||
      poll(ready, 2, std::chrono::milliseconds(kPatience).count()) <= 0) {
    throw std::runtime_error("gave up waiting, after:\n" + outcome_.out + outcome_.err);
  }
  for (const int p : {0, 1}) {
    if (ready[p].revents == 0) continue;
    char buffer[1 << 16];
    const ssize_t size = read(pipes_[p], buffer, sizeof(buffer));
    if (size <= 0) close(std::exchange(pipes_[p], -1));
    if (size > 0) (p == 0 ? outcome_.out : outcome_.err).append(buffer, size);
  }
  return true;
}

std::string Process::Await(const std::string& text) {
  do {
    const size_t start = outcome_.out.find(text);
    const size_t end = outcome_.out.find('\n', start);
    if (end != std::string::npos) return outcome_.out.substr(0, end).substr(start + text.size());
  } while (ReadSome());
  throw std::runtime_error("no `" + text + "` in:\n" + outcome_.out + outcome_.err);
}

std::string Process::CommandLines() const {
  std::ostringstream lines;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &pid) || getpgid(pid) != pid_) continue;
    lines << std::ifstream(entry.path() / "cmdline").rdbuf();
    lines.clear();
  }
  return lines.str();
}

void Process::Signal(int signal) const { kill(pid_, signal); }

void Process::SignalGroup(int signal) const { kill(-pid_, signal); }

Outcome Process::Finish() {
  while (ReadSome()) continue;
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  return outcome_;
}

EndToEnd::EndToEnd() {
  home_.Write("job.yaml", kDecay);
  for (const char* name : {"HOME", "TMPDIR", "XDG_STATE_HOME"}) environment_[name] = home_ / "";
  environment_["OMP_NUM_THREADS"] = "1";
  environment_["TERM"] = "xterm";
}

std::unique_ptr<Process> EndToEnd::Spawn(const Words& words, bool terminal) const {
  Words all = {"env", "--default-signal=HUP"};  // The tests may run under nohup.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (name.starts_with("PINNION_")) all.push_back("--unset=" + name);
  }
  for (const auto& [name, value] : environment_) all.push_back(absl::StrCat(name, "=", value));
  all.insert(all.end(), words.begin(), words.end());
  return std::make_unique<Process>(all, home_ / "", terminal);
}

std::unique_ptr<Process> EndToEnd::Start(Words arguments, bool terminal) const {
  arguments.insert(arguments.begin(), PINNION_BIN "/pinnion");
  return Spawn(arguments, terminal);
}

std::string EndToEnd::Ok(const Words& arguments) const {
  const Outcome outcome = Pinnion(arguments);
  if (outcome.status == 0) return outcome.out;
  throw std::runtime_error(
      absl::StrCat(arguments[0], " gave ", outcome.status, ":\n", outcome.out, outcome.err));
}

void EndToEnd::ExpectExit(int status, const Words& arguments, const std::string& cause) const {
  const Outcome outcome = Pinnion(arguments);
  EXPECT_EQ(outcome.status, status) << cause;
  EXPECT_THAT(outcome.err, HasSubstr(cause));
}

Json EndToEnd::Summary(const std::string& folder) const {
  return Json::parse(home_.Read(folder + "/summary.json"));
}

void EndToEnd::Serve(Words arguments) {
  arguments.insert(arguments.begin(), {"serve", "--listen", "127.0.0.1:0"});
  server_ = Start(arguments);
  environment_["PINNION_SERVER"] = server_->Await("listening on ");
}

std::string EndToEnd::Submit(Words arguments) const {
  arguments.insert(arguments.begin(), {"submit", "job.yaml"});
  return Lines(Ok(arguments)).at(0);
}

Json EndToEnd::Show(const std::string& id) const { return Json::parse(Ok({"show", id, "--json"})); }

Json EndToEnd::Await(const std::string& id, const std::function<bool(const Json&)>& wanted) const {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (std::chrono::steady_clock::now() < deadline) {
    if (Json job = Show(id); wanted(job)) return job;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw std::runtime_error("gave up waiting for " + Show(id).dump());
}

pid_t EndToEnd::AwaitTraining(const std::string& id, int attempt) const {
  const std::string worker = Await(id, [&](const Json& job) {
    return job["attempt"] == attempt && job.contains("progress");
  })["worker"];
  return std::stoi(worker.substr(worker.rfind(':') + 1));
}

Words Lines(const std::string& text) { return absl::StrSplit(text, '\n', absl::SkipEmpty()); }

std::vector<Json> JsonLines(const std::string& text) {
  std::vector<Json> values;
  for (const std::string& line : Lines(text)) values.push_back(Json::parse(line));
  return values;
}

std::vector<std::vector<double>> Numbers(const std::string& csv) {
  std::vector<std::vector<double>> rows;
  for (char* at = const_cast<char*>(csv.c_str()) + csv.find('\n'); at[1] != '\0';) {
    if (*at == '\n') rows.emplace_back();
    rows.back().push_back(std::strtod(at + 1, &at));
  }
  return rows;
}

}  // namespace pinnion
