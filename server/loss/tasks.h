// A loss's points, cut into chunks and dealt to lanes.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "server/loss/group.h"
#include "server/loss/lanes.h"
#include "server/model/model.h"

namespace pinnion::loss {

// One chunk of one group, in one lane.
struct Task {
  Group& group;
  int64_t chunk;
  int lane;
  int64_t first_row;  // Of its first term; each further term's is `stride` later.
  int64_t stride;
  int64_t count;  // Its rows in each term.

  int terms() const { return std::ssize(group.terms()); }
};

class Tasks {
 public:
  using Work = std::function<void(const Task&)>;
  struct Span {
    int64_t first = 0;
    int64_t count = 0;
  };

  Tasks(const problem::Problem& problem, const model::Model& model);
  Tasks(const Tasks&) = delete;

  void SetPoints(std::span<const problem::Points> batch, std::span<const double> term_weights);

  // Does `work`, which runs the tape `output`, for each of `some`.
  void Run(Program::Output output, std::span<const Task> some, const Work& work);
  // The same for all, where the tape always goes with the same work on the same arrays, as Replay
  // asks. Each lane begins with `start`.
  void Repeat(Program::Output output, const Work& work, const LaneWork& start = [](int) {});
  // To call when an array of such work moves.
  void Forget() { replays_.clear(); }

  const model::Architecture& architecture() const { return architecture_; }
  const at::TensorOptions& options() const { return options_; }
  std::span<const Task> all() const { return tasks_; }
  int lanes() const { return lanes_; }                       // Those that have any task.
  const std::vector<Span>& spans() const { return spans_; }  // Each term's rows.
  int64_t rows() const { return rows_; }

 private:
  void Prepare(Program::Output output);

  model::Architecture architecture_;
  Weights anchors_;
  at::TensorOptions options_;
  int most_lanes_;
  int lanes_ = 0;
  std::vector<std::unique_ptr<Group>> groups_;
  std::vector<Span> spans_;
  int64_t rows_ = 0;
  std::vector<Task> tasks_;
  std::map<Program::Output, Replay> replays_;
};

}  // namespace pinnion::loss
