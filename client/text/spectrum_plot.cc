#include "client/text/spectrum_plot.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/local/format.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

constexpr int kColumns = 68;
constexpr int kLabelWidth = 7;  // "-1e-10" and a space.
constexpr int kShownDecades = 8;
// A bar's height is the logarithm of its share: outliers are a few among many thousands.
constexpr const char* kRowLabels[] = {"   1 ", "1e-2 ", "1e-4 "};
constexpr int kRows = std::size(kRowLabels);
constexpr int kDecadesInRow = 2;
constexpr const char* kEighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr char kMargin[] = "     ";

std::string Title(const v1::Density& density) {
  return wire::OneLine(density.term()) + (density.preconditioned() ? ", preconditioned" : "");
}

std::string Histogram(const v1::Density& density, const SignedLogAxis& axis) {
  std::vector<double> shares(axis.columns());
  for (int i = 0; i < std::min(density.eigenvalues_size(), density.weights_size()); ++i) {
    if (std::isfinite(density.eigenvalues(i))) {
      shares[axis.Column(density.eigenvalues(i))] += density.weights(i);
    }
  }
  std::string text;
  for (int row = 0; row < kRows; ++row) {
    std::string line = kRowLabels[row];
    for (const double share : shares) {
      const double eighths = 8 * (1 + row + std::log10(share) / kDecadesInRow);
      const double least = row == kRows - 1 ? 1 : 0;  // No eigenvalue is too rare to be seen.
      line += kEighths[share > 0 ? std::lround(std::clamp(eighths, least, 8.0)) : 0];
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  for (const std::string& line : axis.Draw()) absl::StrAppend(&text, kMargin, line, "\n");
  return text;
}

}  // namespace

SignedLogAxis::SignedLogAxis(const v1::Spectrum& spectrum, int columns) : columns_(columns) {
  std::optional<int> floor;
  for (const v1::Density& density : spectrum.densities()) {
    const double radius = std::max(-density.least(), density.greatest());
    if (!std::isnormal(radius)) continue;
    const int own = std::ceil(std::log10(std::abs(radius))) - kShownDecades;
    floor = std::min(floor.value_or(own), own);
  }
  floor_ = floor.value_or(0);
  for (const v1::Density& density : spectrum.densities()) {
    for (const double end : {density.least(), density.greatest()}) {
      if (!std::isfinite(end)) continue;
      left_ = std::max<int>(left_, std::ceil(-Decades(end)));
      right_ = std::max<int>(right_, std::ceil(Decades(end)));
    }
  }
}

double SignedLogAxis::Decades(double value) const {
  return std::copysign(std::max(0.0, std::log10(std::abs(value)) - floor_), value);
}

int SignedLogAxis::Column(double value) const {
  const double place = std::clamp((Decades(value) + left_) / (left_ + right_), 0.0, 1.0);
  return std::lround(place * (columns_ - 1));
}

std::vector<std::string> SignedLogAxis::Draw() const {
  std::vector<std::string> rule(columns_, "─");
  std::string labels(columns_ + kLabelWidth, ' ');
  const int stride = std::ceil(kLabelWidth * (left_ + right_) / (columns_ - 1.0));
  for (int decade = -left_ / stride * stride; decade <= right_; decade += stride) {
    const int exponent = floor_ + std::abs(decade);
    const int column = Column(decade == 0 ? 0 : std::copysign(std::pow(10.0, exponent), decade));
    const std::string label = decade == 0 ? "0" : absl::StrCat(decade < 0 ? "-1e" : "1e", exponent);
    rule[column] = "┬";
    labels.replace(column, label.size(), label);
  }
  absl::StripTrailingAsciiWhitespace(&labels);
  return {absl::StrJoin(rule, ""), labels};
}

std::string DescribeSpectrum(const v1::Spectrum& spectrum) {
  const SignedLogAxis axis(spectrum, kColumns);
  std::string text = absl::StrCat("The Hessian at the end of stage ", spectrum.stage(),
                                  ": the share of its eigenvalues at each size.\n");
  Table extremes = {{"term", "least eigenvalue", "greatest eigenvalue"}};
  for (const v1::Density& density : spectrum.densities()) {
    absl::StrAppend(&text, "\n", Title(density), "\n", Histogram(density, axis));
    extremes.push_back(
        {Title(density), Scientific(density.least()), Scientific(density.greatest())});
  }
  return absl::StrCat(text, "\n", Aligned(extremes));
}

}  // namespace pinnion::client
