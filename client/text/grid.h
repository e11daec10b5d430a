// The runs of a sweep, and the tables of their results.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/text/sheet.h"
#include "pinnion/v1/job.pb.h"

namespace pinnion::client {

inline constexpr size_t kMaxRuns = 10'000;

struct Grid {
  std::vector<std::string> keys;
  // A value for each key, for each run. The last key varies fastest.
  std::vector<std::vector<std::string>> runs;

  // The run's KEY=VALUE list.
  std::vector<std::string> Sets(size_t run) const;
};

// The product of lists such as "seed=1,2,3". A comma within brackets or quotes does not split.
absl::StatusOr<Grid> Product(std::span<const std::string> lists);

// A row for each run. `jobs` are the runs as they ended.
Sheet EachRun(const Grid& grid, std::span<const v1::Job> jobs);

// A row for the runs that differ only in `seed`: the least, median and greatest loss and error of
// those that succeeded. The error is the worst field's, or the estimate if there is no reference.
Sheet OverSeeds(const Grid& grid, std::span<const v1::Job> jobs);

}  // namespace pinnion::client
