// What a watcher knows of a job so far.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pinnion/v1/job.pb.h"

namespace pinnion::client {

class Course {
 public:
  struct Sample {
    double seconds = 0;
    int64_t step = 0;
    int stage = 0;
    double loss = 0;
    double error = 0;  // The worst field's; NaN without a reference.
  };

  void Add(const v1::Event& event);

  const v1::Job& job() const { return job_; }
  const v1::Progress& latest() const { return latest_; }
  // What a resumed job did twice stands once.
  const std::vector<Sample>& samples() const { return samples_; }
  // Its optimizer or, in the default recipe, the first word of its phase.
  std::string StageName(int stage) const;

  // Until its limits end it, if it goes on at its recent pace. None if nothing limits it.
  std::optional<double> SecondsLeft() const;

 private:
  v1::Job job_;
  v1::Progress latest_;
  std::vector<Sample> samples_;
  std::map<int, std::string> stage_names_;
};

}  // namespace pinnion::client
