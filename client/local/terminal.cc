#include "client/local/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "client/local/format.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

// The cursor waits above the status, on the empty line. So the status is all that follows the
// cursor, however a resize has wrapped it, and the terminal has no mode to be restored.
// It is erased from the line below, since tmux takes an erasure of the whole screen for a scroll.
constexpr std::string_view kErase = "\r\x1b[K\x1b[B\x1b[J\x1b[A";

std::mutex mutex;   // For the streams and `drawn`.
std::string drawn;  // What drew the status.
std::atomic<int> status_rows = 0;
std::atomic<int> output_error = 0;

void Emit(std::FILE* stream, std::string_view bytes) {
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() &&
                       std::fflush(stream) == 0;
  if (!written && stream == stdout && output_error == 0) output_error = errno;
}

void EmitText(std::FILE* stream, std::string_view text) {
  const std::scoped_lock lock(mutex);
  EraseStatus();
  Emit(stream, wire::Printable(text));
}

// Otherwise the shell's prompt would be written over the status.
void EraseBeforeSignals() {
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGTSTP}) {
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = [](int caught) {
      EraseStatus();
      raise(caught);
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

bool IsTerminal() {
  const char* kind = std::getenv("TERM");
  if (isatty(STDOUT_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb"))
    return false;
  const pid_t foreground = tcgetpgrp(STDOUT_FILENO);
  return foreground <= 0 || foreground == getpgrp();
}

Window TerminalWindow() {
  winsize size = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 && size.ws_row > 0 ? Window{size.ws_col, size.ws_row} : Window();
}

void Print(std::string_view text) { EmitText(stdout, text); }

void PrintJson(const google::protobuf::Message& message) { Print(Json(message) + "\n"); }

void Warn(std::string_view line) { EmitText(stderr, absl::StrCat("pinnion: ", line, "\n")); }

void PrintStatus(std::span<const std::string> lines) {
  const std::scoped_lock lock(mutex);
  if (lines.empty()) return EraseStatus();
  // Each line is overwritten, since erasing first would flicker. None may wrap, even if the
  // terminal takes a character to be wider than it is thought to be.
  std::string bytes = "\x1b[?7l\r\x1b[K";
  for (const std::string& line : lines) absl::StrAppend(&bytes, "\r\n", line, "\x1b[K");
  absl::StrAppend(&bytes, "\x1b[J\r\x1b[", lines.size(), "A\x1b[?7h");
  if (status_rows > 0 && bytes == drawn) return;
  EraseBeforeSignals();
  Emit(stdout, drawn = bytes);
  status_rows = std::ssize(lines);
}

void KeepStatus() {
  const std::scoped_lock lock(mutex);
  if (const int rows = status_rows.exchange(0); rows > 0) Emit(stdout, std::string(rows + 2, '\n'));
}

void EraseStatus() {
  if (status_rows.exchange(0) > 0) std::ignore = write(STDOUT_FILENO, kErase.data(), kErase.size());
}

int OutputError() { return output_error; }

}  // namespace pinnion::client
