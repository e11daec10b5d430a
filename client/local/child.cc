#include "client/local/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_cat.h"

namespace pinnion::client {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> Changed(const Child::Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(std::vector<std::string> words,
                                                    const Environment& changes) {
  words[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename(words[0]);
  const auto failure = [&] {
    return absl::UnavailableError(absl::StrCat("cannot start ", words[0], ": ", strerror(errno)));
  };
  std::vector<std::string> environment = Changed(changes);
  const std::vector<char*> argv = Pointers(words);
  const std::vector<char*> envp = Pointers(environment);
  int ends[2];
  if (access(argv[0], X_OK) != 0 || pipe2(ends, O_CLOEXEC) != 0) return failure();

  const pid_t parent = getpid();
  const pid_t pid = _Fork();  // fork would run gRPC's handlers, which stop its threads.
  if (pid == 0) {
    // These may come to the whole group, and the parent needs its children to stop in good order.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
    // Blocked, it is kept for a worker that is still loading.
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && dup2(ends[1], STDOUT_FILENO) >= 0 &&
        write(STDOUT_FILENO, "\n", 1) == 1) {
      execve(argv[0], argv.data(), envp.data());
    }
    _exit(127);
  }
  close(ends[1]);
  if (pid < 0) {
    close(ends[0]);
    return failure();
  }
  std::unique_ptr<Child> child(new Child(pid, fdopen(ends[0], "r")));
  child->ReadLine();  // The empty one from above: a signal before it would be lost.
  return child;
}

// The child is reaped only here, so until now its pid was no other process's.
Child::~Child() {
  Kill(SIGKILL);
  waitpid(pid_, nullptr, 0);
  std::fclose(output_);
}

std::optional<std::string> Child::ReadLine() {
  std::string line;
  for (int c = 0; (c = std::fgetc(output_)) != '\n'; line += static_cast<char>(c)) {
    if (c == EOF) return std::nullopt;
  }
  return line;
}

void Child::Kill(int signal) { kill(pid_, signal); }

std::string Child::Wait() {
  // A child that wrote to a full pipe would never end.
  while (const auto line = ReadLine()) std::fprintf(stderr, "%s\n", line->c_str());
  siginfo_t end = {};
  waitid(P_PID, pid_, &end, WEXITED | WNOWAIT);
  if (end.si_code == CLD_EXITED) {
    exit_status_ = end.si_status;
    return end.si_status == 0 ? "" : absl::StrCat("exited with status ", end.si_status);
  }
  return absl::StrCat("died of signal ", end.si_status, " (", strsignal(end.si_status),
                      end.si_status == SIGKILL ? ", as when memory runs out)" : ")");
}

}  // namespace pinnion::client
