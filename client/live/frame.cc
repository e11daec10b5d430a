#include "client/live/frame.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/live/chart.h"
#include "client/local/format.h"
#include "client/text/describe.h"
#include "ftxui/screen/screen.hpp"
#include "server/wire/protocol.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

using absl::StrCat;
using ftxui::Element;

constexpr Window kLeast = {.columns = 50, .rows = 12};
constexpr Window kMost = {.columns = 132, .rows = 28};

Element Text(std::string_view text) { return ftxui::text(wire::OneLine(text)); }

// The part that gives way when a row is too long.
Element Loose(Element element) { return std::move(element) | ftxui::xflex; }

std::string Clock(const Course& course, double silence) {
  const v1::Job& job = course.job();
  if (wire::Ended(job)) return "";
  if (job.state() == v1::JOB_STATE_QUEUED) return "waiting for a worker";
  std::string spent = Duration(course.latest().seconds() + silence);
  const std::optional<double> left = course.SecondsLeft();
  if (!left) return spent;
  if (*left - silence < 1) return spent + ", ending";
  // The default recipe ends as soon as it has converged.
  return StrCat(spent, job.schedule().empty() ? ", at most " : ", about ",
                Duration(*left - silence), " left");
}

Element Figures(const v1::Progress& progress) {
  ftxui::Elements parts = {Text("loss " + Scientific(progress.loss()) + "  ") |
                           ftxui::color(kLossColor)};
  if (const std::optional<double> error = wire::Worst(progress.l2re())) {
    parts.push_back(Text("error " + Scientific(error) + "  ") | ftxui::color(kErrorColor));
  }
  parts.push_back(
      Loose(Text(StrCat("step ", progress.step(), "  ",
                        progress.phase().empty() ? progress.optimizer() : progress.phase()))));
  return ftxui::hbox(std::move(parts));
}

// In the job's order. If there are more than `rows`, the greatest.
ftxui::Elements Shares(const Course& course, int columns, int rows) {
  const auto& shares = course.latest().terms();
  const auto& terms = course.job().plan().terms();
  std::vector<int> shown(std::min(shares.size(), terms.size()));
  std::iota(shown.begin(), shown.end(), 0);
  const int count = std::ssize(shown);
  if (count > rows) {
    std::ranges::stable_sort(shown, {},
                             [&](int t) { return std::isnan(shares[t]) ? -HUGE_VAL : -shares[t]; });
    shown.resize(rows - 1);
    std::ranges::sort(shown);
  }
  const double total = std::reduce(shares.begin(), shares.end());
  ftxui::Elements lines;
  for (const int t : shown) {
    const double share = std::isnormal(total) ? shares[t] / total : 0;
    lines.push_back(ftxui::hbox({Loose(Text(terms[t].text())), Text("  "),
                                 ftxui::gauge(share) | ftxui::notflex |
                                     ftxui::size(ftxui::WIDTH, ftxui::EQUAL, columns / 5) |
                                     ftxui::color(kLossColor),
                                 Text(absl::StrFormat("%4.0f%%", 100 * share))}));
  }
  if (count > rows)
    lines.push_back(Text(StrCat("and ", count - shown.size(), " smaller terms")) | ftxui::dim);
  return lines;
}

Element Layout(const Course& course, const FrameOptions& options, int columns, int rows) {
  const std::string& title = options.title.empty() ? course.job().name() : options.title;
  ftxui::Elements lines = {
      ftxui::hbox({Loose(Text(title) | ftxui::bold), Text("  " + Clock(course, options.silence))}),
      Figures(course.latest())};
  const ftxui::Elements shares = Shares(course, columns, rows / 3);
  lines.push_back(Chart(course, columns, rows - lines.size() - shares.size()));
  lines.insert(lines.end(), shares.begin(), shares.end());
  return ftxui::vbox(std::move(lines));
}

}  // namespace

std::vector<std::string> DrawFrame(const Course& course, const FrameOptions& options) {
  if (course.samples().empty()) return {};
  const Window& window = options.window;
  const bool brief = window.columns < kLeast.columns || window.rows < kLeast.rows ||
                     course.job().has_spectrum_spec();
  const int columns = std::clamp(window.columns - 1, 1, kMost.columns);
  const int rows = brief ? 1 : std::min(window.rows - 2, kMost.rows);
  ftxui::Screen screen(columns, rows);
  ftxui::Render(screen, brief ? Text(DescribeProgress(course.job(), course.latest()))
                              : Layout(course, options, columns, rows));
  for (int y = 0; y < rows && !options.color; ++y) {
    for (int x = 0; x < columns; ++x) screen.PixelAt(x, y).foreground_color = ftxui::Color::Default;
  }
  std::vector<std::string> lines = absl::StrSplit(screen.ToString(), "\r\n");
  for (std::string& line : lines) absl::StripTrailingAsciiWhitespace(&line);
  return lines;
}

}  // namespace pinnion::client
