#include "client/local/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>

#include "client/local/terminal.h"

namespace pinnion::client {
namespace {

sem_t wake_up;  // Posting to it is one of the few things that a handler may do.
std::atomic<int64_t> first_signal_ms = 0;

void Note(int /*signal*/) {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  // `timeout` and some shells send one interrupt twice.
  int64_t first = 0;
  if (!first_signal_ms.compare_exchange_strong(first, now_ms) && now_ms - first > 1000) {
    EraseStatus();
    _exit(1);
  }
  sem_post(&wake_up);
}

}  // namespace

void DeferInterrupts() {
  static std::once_flag once;
  std::call_once(once, [] {
    sem_init(&wake_up, 0, 0);
    struct sigaction action = {};
    action.sa_handler = Note;
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    // Under nohup it stays ignored.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
  });
}

bool Interrupted() { return first_signal_ms != 0; }

OnInterrupt::OnInterrupt(std::function<void()> react) {
  DeferInterrupts();
  thread_ = std::jthread([react = std::move(react)](const std::stop_token& stop) {
    const std::stop_callback wake(stop, [] { sem_post(&wake_up); });
    while (!Interrupted() && !stop.stop_requested()) sem_wait(&wake_up);
    if (Interrupted()) react();
  });
}

}  // namespace pinnion::client
