#include "server/loss/tasks.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace pinnion::loss {
namespace {

void RunLane(int lane, std::span<const Task> tasks, const Tasks::Work& work) {
  for (const Task& task : tasks) {
    if (task.lane == lane) work(task);
  }
}

}  // namespace

Tasks::Tasks(const problem::Problem& problem, const model::Model& model)
    : architecture_(model.architecture),
      options_(model.weights.options()),
      most_lanes_(CountLanes(options_.device())),
      spans_(problem.terms.size()) {
  if (model.anchors.defined()) anchors_ = model::MakeLayers(architecture_, model.anchors);
  std::set<int> regions;
  for (const problem::Term& term : problem.terms) regions.insert(term.region);
  for (const int region : regions) {
    groups_.push_back(
        std::make_unique<Group>(problem, region, architecture_, anchors_, options_, most_lanes_));
  }
}

void Tasks::SetPoints(std::span<const problem::Points> batch,
                      std::span<const double> term_weights) {
  std::vector<double> factors(spans_.size());
  tasks_.clear();
  rows_ = 0;
  int turn = 0;  // Chunks are dealt in a fixed order, so that sums do not depend on timing.
  for (const auto& group : groups_) {
    const problem::Points& points = batch[group->region()];
    const int64_t first = rows_;
    const int64_t rows = Rows(points.count);
    for (const int t : group->terms()) {
      factors[t] = std::sqrt(term_weights[t] / points.count);
      spans_[t] = {rows_, points.count};
      rows_ += rows;
    }
    if (group->SetPoints(points, factors)) Forget();
    const int64_t size = group->chunk_size();
    for (int64_t chunk = 0; chunk < group->chunks(); ++chunk) {
      tasks_.push_back({*group, chunk, turn % most_lanes_, first + chunk * size, rows,
                        std::min(size, rows - chunk * size)});
      // One chunk of several fills a GPU, so they can share a lane and its buffers.
      if (!options_.device().is_cuda() || chunk + 1 == group->chunks()) ++turn;
    }
  }
  lanes_ = std::min(turn, most_lanes_);
}

void Tasks::Prepare(Program::Output output) {
  for (const auto& group : groups_) {
    if (group->Prepare(output)) Forget();
  }
}

void Tasks::Run(Program::Output output, std::span<const Task> some, const Work& work) {
  Prepare(output);
  RunLanes(options_.device(), lanes_, [&](int lane) { RunLane(lane, some, work); });
}

void Tasks::Repeat(Program::Output output, const Work& work, const LaneWork& start) {
  Prepare(output);
  replays_[output].Run(options_.device(), lanes_, [&](int lane) {
    start(lane);
    RunLane(lane, tasks_, work);
  });
}

}  // namespace pinnion::loss
