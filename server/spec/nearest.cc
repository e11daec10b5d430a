#include "server/spec/nearest.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

namespace pinnion::spec {
namespace {

// The distance takes quadratic time, and nobody mistypes a name this long.
constexpr size_t kLongestName = 64;

// Optimal string alignment: Levenshtein's edits, and swaps of neighbours.
size_t Distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates) {
  if (word.size() > kLongestName) return std::nullopt;
  const std::string lower = absl::AsciiStrToLower(word);
  std::optional<std::string> nearest;
  std::pair<size_t, size_t> least;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestName) continue;
    const size_t edits = Distance(lower, absl::AsciiStrToLower(candidate));
    // A slip changes about a third of a word at most, and never all of it.
    const size_t length = std::max(word.size(), candidate.size());
    if (edits > (length + 1) / 3) continue;
    const std::pair distance(edits, Distance(word, candidate));
    if (!nearest || distance < least) {
      nearest = candidate;
      least = distance;
    }
  }
  return nearest;
}

}  // namespace pinnion::spec
