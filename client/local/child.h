// One of Pinnion's other programs, running as a child process.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pinnion::client {

// The child stays in this process group, ignores Ctrl-C, gets SIGTERM only if it waits for it, and
// is killed when the thread that started it ends, however that happens. Kill is safe on any thread.
class Child {
 public:
  using Environment = std::map<std::string, std::string>;

  // `words[0]` names a program in this program's folder. Secrets go in `changes`, which other
  // users cannot read, and never in `words`. An empty value removes a variable.
  static absl::StatusOr<std::unique_ptr<Child>> Start(std::vector<std::string> words,
                                                      const Environment& changes = {});
  ~Child();

  pid_t pid() const { return pid_; }
  // The next line of its standard output, or none if it has ended.
  std::optional<std::string> ReadLine();
  void Kill(int signal);
  // Waits for its end. Empty if it exited with 0; otherwise such as "exited with status 1".
  std::string Wait();
  // After Wait: its exit status, or -1 if a signal ended it.
  int exit_status() const { return exit_status_; }

 private:
  Child(pid_t pid, std::FILE* output) : pid_(pid), output_(output) {}

  const pid_t pid_;
  std::FILE* const output_;
  int exit_status_ = -1;
};

}  // namespace pinnion::client
