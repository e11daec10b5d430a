// Spectral densities, drawn in text.
#pragma once

#include <string>
#include <vector>

#include "pinnion/v1/spectrum.pb.h"

namespace pinnion::client {

// Decades of negative values, then zero, then decades of positive ones.
class SignedLogAxis {
 public:
  // It spans every density, and shows at least eight decades of each.
  SignedLogAxis(const v1::Spectrum& spectrum, int columns);

  int columns() const { return columns_; }
  int Column(double value) const;
  // Two lines: the axis with its ticks, and their labels.
  std::vector<std::string> Draw() const;

 private:
  // Signed decades above 10^floor_, below which all is zero.
  double Decades(double value) const;

  int columns_;
  int floor_ = 0;
  int left_ = 0;   // Decades to the left of zero,
  int right_ = 1;  // and to its right.
};

// The extreme eigenvalues, and a histogram of each density.
std::string DescribeSpectrum(const v1::Spectrum& spectrum);

}  // namespace pinnion::client
