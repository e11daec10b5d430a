#include "client/text/grid.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

std::vector<std::string> Values(std::string_view list) {
  std::vector<std::string> values(1);
  int depth = 0;
  bool quoted = false;
  for (const char c : list) {
    quoted ^= c == '"';
    if (!quoted) depth += absl::StrContains("([{", c) - absl::StrContains(")]}", c);
    if (c == ',' && depth == 0 && !quoted) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  for (std::string& value : values) absl::StripAsciiWhitespace(&value);
  return values;
}

Measure Loss(const v1::Job& job) {
  return job.summary().stages().empty() ? Measure() : job.summary().loss();
}

Measure Estimate(const v1::Job& job) {
  return job.summary().has_estimated_error() ? job.summary().estimated_error() : Measure();
}

Measure Error(const v1::Job& job) { return wire::Worst(job.summary().l2re()); }

void AppendSpread(const std::vector<const v1::Job*>& jobs, Measure (*measure)(const v1::Job&),
                  std::vector<Entry>& row) {
  std::vector<double> values;
  for (const v1::Job* job : jobs) {
    // A result that is not a number is the worst of all.
    if (const Measure m = measure(*job)) values.push_back(std::isnan(*m) ? INFINITY : *m);
  }
  if (values.empty()) {
    row.insert(row.end(), 3, Measure());
    return;
  }
  std::ranges::sort(values);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  row.insert(row.end(), {Measure(values.front()), Measure(median), Measure(values.back())});
}

}  // namespace

std::vector<std::string> Grid::Sets(size_t run) const {
  std::vector<std::string> sets = keys;
  for (size_t k = 0; k < keys.size(); ++k) absl::StrAppend(&sets[k], "=", runs[run][k]);
  return sets;
}

absl::StatusOr<Grid> Product(std::span<const std::string> lists) {
  Grid grid;
  grid.runs.emplace_back();
  for (const std::string_view list : lists) {
    const auto refuse = [&](std::string_view cause) {
      return absl::InvalidArgumentError(absl::StrCat("--vary ", list, ": ", cause));
    };
    const size_t equals = list.find('=');
    const std::string key(absl::StripAsciiWhitespace(list.substr(0, equals)));
    if (equals == std::string_view::npos || key.empty()) return refuse("write KEY=A,B,C");
    if (std::ranges::count(grid.keys, key) > 0) return refuse("this key is varied already");
    const std::vector<std::string> values = Values(list.substr(equals + 1));
    if (std::ranges::count(values, "") > 0) return refuse("a value is empty");
    if (grid.runs.size() * values.size() > kMaxRuns) {
      return refuse(absl::StrCat("a sweep may have ", kMaxRuns, " runs"));
    }
    grid.keys.push_back(key);
    for (const std::vector<std::string>& run : std::exchange(grid.runs, {})) {
      for (const std::string& value : values) grid.runs.emplace_back(run).push_back(value);
    }
  }
  return grid;
}

Sheet EachRun(const Grid& grid, std::span<const v1::Job> jobs) {
  Sheet sheet = {.headings = grid.keys};
  sheet.headings.insert(sheet.headings.end(), {"run", "id", "state", "loss", "error",
                                               "estimated_error", "verdict", "seconds", "message"});
  for (int r = 0; r < std::ssize(jobs); ++r) {
    const v1::Job& job = jobs[r];
    std::vector<Entry>& row = sheet.rows.emplace_back(grid.runs[r].begin(), grid.runs[r].end());
    row.insert(row.end(), {r + 1, job.id(), wire::Name(job.state()), Loss(job), Error(job),
                           Estimate(job), wire::Name(job.summary().verdict()),
                           Measure(job.summary().seconds()), job.message()});
  }
  return sheet;
}

Sheet OverSeeds(const Grid& grid, std::span<const v1::Job> jobs) {
  const size_t seed = std::ranges::find(grid.keys, "seed") - grid.keys.begin();
  const auto without_seed = [&](std::vector<std::string> items) {
    if (seed < items.size()) items.erase(items.begin() + seed);
    return items;
  };
  struct Group {
    int runs = 0;
    std::vector<const v1::Job*> succeeded;
  };
  std::vector<std::vector<std::string>> order;
  std::map<std::vector<std::string>, Group> groups;
  for (size_t r = 0; r < jobs.size(); ++r) {
    const std::vector<std::string> values = without_seed(grid.runs[r]);
    Group& group = groups[values];
    if (group.runs++ == 0) order.push_back(values);
    if (jobs[r].state() == v1::JOB_STATE_SUCCEEDED) group.succeeded.push_back(&jobs[r]);
  }

  const bool measured =
      std::ranges::any_of(jobs, [](const auto& j) { return Error(j).has_value(); });
  Sheet sheet = {.headings = without_seed(grid.keys)};
  sheet.headings.insert(sheet.headings.end(), {"runs", "succeeded"});
  for (const char* measure : {"loss", measured ? "error" : "estimate"}) {
    for (const char* place : {"_min", "_median", "_max"}) {
      sheet.headings.push_back(absl::StrCat(measure, place));
    }
  }
  for (const std::vector<std::string>& values : order) {
    const Group& group = groups[values];
    std::vector<Entry>& row = sheet.rows.emplace_back(values.begin(), values.end());
    row.insert(row.end(), {group.runs, static_cast<int>(group.succeeded.size())});
    AppendSpread(group.succeeded, Loss, row);
    AppendSpread(group.succeeded, measured ? Error : Estimate, row);
  }
  return sheet;
}

}  // namespace pinnion::client
