#include "client/live/chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/local/format.h"
#include "ftxui/dom/canvas.hpp"
#include "ftxui/screen/string.hpp"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

using Sample = Course::Sample;

// A character is a braille cell of so many dots.
constexpr int kDotsAcross = 2;
constexpr int kDotsDown = 4;
constexpr int kLeftMargin = 8;   // "1e-100 ┤"
constexpr int kRightMargin = 6;  // " error"
constexpr int kBottomMargin = 2;

bool HasLogarithm(double value) { return std::isfinite(value) && value > 0; }

class Plot {
 public:
  Plot(const Course& course, int columns, int rows)
      : course_(course),
        columns_(columns - kLeftMargin - kRightMargin),
        rows_(rows - kBottomMargin),
        canvas_(columns * kDotsAcross, rows * kDotsDown) {
    double least = INFINITY;
    double greatest = -INFINITY;
    for (const Sample& sample : course.samples()) {
      for (const double value : {sample.loss, sample.error}) {
        if (!HasLogarithm(value)) continue;
        least = std::min(least, std::log10(value));
        greatest = std::max(greatest, std::log10(value));
      }
    }
    if (least > greatest) least = greatest = 0;
    bottom_ = std::floor(least);
    top_ = std::max<int>(std::ceil(greatest), bottom_ + 1);
  }

  void DrawAxes() {
    for (int row = 0; row < rows_; ++row) Text(kLeftMargin - 1, row, "│");
    // No closer than every other row.
    const int stride = std::ceil(2.0 * (top_ - bottom_) / (rows_ - 1));
    for (int decade = top_; decade >= bottom_; decade -= stride) {
      Text(0, Y(decade) / kDotsDown, absl::StrFormat("%6s ┤", absl::StrCat("1e", decade)));
    }
    Text(kLeftMargin - 1, rows_, "└");
    for (int column = 0; column < columns_; ++column) Text(kLeftMargin + column, rows_, "─");
    Text(kLeftMargin + columns_ + 1, rows_, Duration(course_.samples().back().seconds));
  }

  // A name stands where it has room before the next stage begins.
  void DrawStages() {
    const std::vector<Sample>& samples = course_.samples();
    int next = kLeftMargin + columns_ + kRightMargin;
    for (int i = std::ssize(samples) - 1; i >= 0; --i) {
      if (i > 0 && samples[i - 1].stage == samples[i].stage) continue;
      const int column = X(i > 0 ? samples[i - 1].seconds : 0) / kDotsAcross;
      const std::string name = wire::OneLine(course_.StageName(samples[i].stage));
      if (column + ftxui::string_width(name) < next) Text(column, rows_ + 1, name);
      next = column;
      if (i == 0) continue;
      for (int row = 0; row < rows_; ++row) Text(column, row, "┊");
      Text(column, rows_, "┴");
    }
  }

  // Its name stands at its end, so that it can be told apart without colour.
  void DrawCurve(double Sample::* measure, const std::string& name, ftxui::Color color) {
    const auto paint = [color](ftxui::Pixel& pixel) {
      pixel.foreground_color = color;
      pixel.dim = false;
    };
    std::optional<std::array<int, 2>> last;
    for (const Sample& sample : course_.samples()) {
      if (!HasLogarithm(sample.*measure)) continue;
      const std::array dot = {X(sample.seconds), Y(std::log10(sample.*measure))};
      const auto [x, y] = last.value_or(dot);
      canvas_.DrawPointLine(x, y, dot[0], dot[1], paint);
      last = dot;
    }
    if (!last) return;
    int row = (*last)[1] / kDotsDown;
    if (row == named_row_) row += row > 0 ? -1 : 1;
    named_row_ = row;
    canvas_.DrawText((kLeftMargin + columns_ + 1) * kDotsAcross, row * kDotsDown, name, paint);
  }

  ftxui::Element Finish() { return ftxui::canvas(std::move(canvas_)); }

 private:
  // Both are in dots.
  int X(double seconds) const {
    const double end = course_.samples().back().seconds;
    return kLeftMargin * kDotsAcross +
           (end > 0 ? std::lround(seconds / end * (columns_ * kDotsAcross - 1)) : 0);
  }
  int Y(double decade) const {
    return std::lround((top_ - decade) / (top_ - bottom_) * (rows_ - 1) * kDotsDown) + 1;
  }

  void Text(int column, int row, const std::string& text) {
    canvas_.DrawText(column * kDotsAcross, row * kDotsDown, text,
                     [](ftxui::Pixel& pixel) { pixel.dim = true; });
  }

  const Course& course_;
  const int columns_;  // Of the area within the axes.
  const int rows_;
  ftxui::Canvas canvas_;
  int bottom_ = 0;  // In decades.
  int top_ = 1;
  int named_row_ = -1;
};

}  // namespace

ftxui::Element Chart(const Course& course, int columns, int rows) {
  Plot plot(course, columns, rows);
  plot.DrawAxes();
  plot.DrawStages();
  plot.DrawCurve(&Sample::loss, "loss", kLossColor);
  plot.DrawCurve(&Sample::error, "error", kErrorColor);
  return plot.Finish();
}

}  // namespace pinnion::client
