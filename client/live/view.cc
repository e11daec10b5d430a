#include "client/live/view.h"

#include <condition_variable>
#include <cstdlib>

#include "client/live/frame.h"
#include "client/local/terminal.h"

namespace pinnion::client {
namespace {

constexpr std::chrono::milliseconds kPeriod(200);  // That of a job's progress.
constexpr size_t kLeastKeptSamples = 5;

bool WantsColor() {
  const char* refusal = std::getenv("NO_COLOR");
  return refusal == nullptr || *refusal == '\0';
}

}  // namespace

LiveView::LiveView(std::string title) : title_(std::move(title)) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) Draw();
  });
}

LiveView::~LiveView() {
  Stop();
  PrintStatus({});
}

void LiveView::Show(const v1::Event& event) {
  const std::scoped_lock lock(mutex_);
  course_.Add(event);
  if (event.has_progress()) heard_ = std::chrono::steady_clock::now();
}

void LiveView::Keep() {
  Stop();
  if (course_.samples().size() < kLeastKeptSamples || course_.job().has_spectrum_spec()) return;
  Draw();
  KeepStatus();
}

void LiveView::Draw() {
  if (!IsTerminal()) return;
  std::unique_lock lock(mutex_);
  const std::chrono::duration<double> silence = std::chrono::steady_clock::now() - heard_;
  const std::vector<std::string> lines =
      DrawFrame(course_, {title_, TerminalWindow(), WantsColor(), silence.count()});
  lock.unlock();
  PrintStatus(lines);
}

void LiveView::Stop() { thread_ = {}; }

}  // namespace pinnion::client
