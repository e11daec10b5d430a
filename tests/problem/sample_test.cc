#include "server/problem/sample.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace pinnion::problem {
namespace {

constexpr Method kMethods[] = {Method::kSobol, Method::kRandom, Method::kGrid, Method::kChebyshev};

Region Box(std::vector<double> lower, std::vector<double> upper) {
  const int columns = lower.size();
  return {.patches = {{std::move(lower), std::move(upper)}}, .columns = columns};
}

Region Cube(int dimension) { return Box(std::vector(dimension, 0.0), std::vector(dimension, 1.0)); }

// How many of `across` by `down` equal cells hold a point, in the plane of two columns.
size_t CellsHit(const Points& points, int a, int b, int across, int down) {
  std::set<std::pair<int, int>> cells;
  for (int n = 0; n < points.count; ++n) {
    cells.emplace(points.column(a)[n] * across, points.column(b)[n] * down);
  }
  return cells.size();
}

TEST(Sample, SobolPointsAreANet) {
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const Points points = Sample(Cube(kMaxVariables), Method::kSobol, 1024, seed);
    for (int across = 1; across <= 1024; across *= 2) {
      EXPECT_EQ(CellsHit(points, 0, 1, across, 1024 / across), 1024);
    }
    for (int a = 0; a < kMaxVariables; ++a) {
      EXPECT_EQ(CellsHit(points, a, a, 1024, 1), 1024);
      for (int b = 0; b < a; ++b) EXPECT_EQ(CellsHit(points, a, b, 8, 8), 64);
    }
  }
}

TEST(Sample, IntegratesASmoothFunction) {
  for (const auto& [method, tolerance] :
       {std::pair(Method::kSobol, 2e-4), {Method::kRandom, 2e-2}}) {
    const Points points = Sample(Box({-1, 5, 0, 0}, {2, 5, 1, 2}), method, 1 << 14, 7);
    double mean = 0;
    for (int n = 0; n < points.count; ++n) {
      mean += std::exp(points.column(2)[n]) * (points.column(0)[n] + points.column(3)[n]);
    }
    EXPECT_NEAR(mean / points.count / (1.5 * (std::numbers::e - 1)), 1, tolerance);
  }
}

TEST(Sample, DependsOnTheSeedAloneAndExtendsItsPrefix) {
  for (Method method : {Method::kSobol, Method::kRandom}) {
    const Points few = Sample(Cube(3), method, 100, 1);
    EXPECT_EQ(few.values, Sample(Cube(3), method, 100, 1).values);
    EXPECT_TRUE(
        std::equal(few.column(2), few.column(3), Sample(Cube(3), method, 900, 1).column(2)));
    std::set<double> seen;
    for (uint64_t seed = 0; seed < 20; ++seed) {
      for (double value : Sample(Cube(3), method, 100, seed).values) seen.insert(value);
    }
    EXPECT_EQ(seen.size(), 20 * 300);
  }
}

TEST(Sample, PointsLieExactlyOnTheirPatch) {
  const Region region{.patches = {{{0.1, -0.7}, {0.1, 0.3}, {-1, 0}},
                                  {{0.1, 0.3}, {0.7, 0.3}, {0, 1}},
                                  {{0.7, 0}, {0.7, 0}, {1, 0}}},
                      .columns = 4};
  for (Method method : kMethods) {
    const Points points = Sample(region, method, 50, 0);
    ASSERT_EQ(points.count, 101);
    for (int n = 0; n < points.count; ++n) {
      const Patch& patch = region.patches[n / 50];
      for (int v = 0; v < 2; ++v) {
        EXPECT_GE(points.column(v)[n], patch.lower[v]);
        EXPECT_LE(points.column(v)[n], patch.upper[v]);
        EXPECT_EQ(points.column(2 + v)[n], patch.normal[v]);
      }
    }
  }
}

TEST(Sample, GridsHaveTheirNodes) {
  EXPECT_EQ(Sample(Box({0, 7, -1}, {1, 7, 3}), Method::kGrid, 10, 0).values,
            (std::vector<double>{0,  0, 0, 0.5, 0.5, 0.5, 1,  1, 1,  //
                                 7,  7, 7, 7,   7,   7,   7,  7, 7,  //
                                 -1, 1, 3, -1,  1,   3,   -1, 1, 3}));
  EXPECT_EQ(Sample(Box({-0.7}, {0.1}), Method::kGrid, 2, 0).values, (std::vector{-0.7, 0.1}));
  EXPECT_EQ(Sample(Cube(3), Method::kGrid, 1000, 0).count, 1000);

  const Points roots = Sample(Box({-1}, {1}), Method::kChebyshev, 7, 0);
  EXPECT_EQ(std::set(roots.values.begin(), roots.values.end()).size(), 7);
  for (double x : roots.values) EXPECT_NEAR(std::cos(7 * std::acos(x)), 0, 1e-13);
}

TEST(Clip, KeepsThePartInRange) {
  Region region = Box({0, 0}, {0, 1});
  region.patches.push_back({{0, 0}, {1, 0}});
  region.patches.push_back({{1, 0}, {1, 0.5}});
  EXPECT_EQ(Clip(region, 1, 0.5, 2).patches, (std::vector<Patch>{{{0, 0.5}, {0, 1}}}));
  EXPECT_EQ(Clip(region, 1, 0, 0.25).patches.size(), 3);
  EXPECT_EQ(Sample(Clip(region, 1, 2, 3), Method::kSobol, 10, 0).count, 0);
  EXPECT_EQ(Dimension(Clip(Cube(2), 1, 0.5, 0.5).patches.at(0)), 1);

  Points rows(3, 2);
  rows.values = {1, 2, 3, 10, 20, 30};
  const Region table{.table = std::make_shared<Points>(rows), .columns = 2};
  EXPECT_EQ(Sample(Clip(table, 0, 2, 3), Method::kGrid, 99, 0).values,
            (std::vector<double>{2, 3, 20, 30}));
}

}  // namespace
}  // namespace pinnion::problem
