#include "server/loss/group.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <utility>

namespace pinnion::loss {
namespace {

using kernels::kLanes;
using Role = model::Pass::Role;

// Points in a chunk, and so in a block of a Jacobian. They are enough to fill any GPU.
constexpr int64_t kMostOnGpu = 1 << 15;

int64_t Ceil(int64_t a, int64_t b) { return (a + b - 1) / b; }

std::vector<int> TermsOf(const problem::Problem& problem, int region) {
  std::vector<int> terms;
  for (int t = 0; t < problem.terms.size(); ++t) {
    if (problem.terms[t].region == region) terms.push_back(t);
  }
  return terms;
}

std::vector<problem::Formula> Residuals(const problem::Problem& problem,
                                        std::span<const int> terms) {
  std::vector<problem::Formula> residuals;
  for (const int t : terms) residuals.push_back(problem.terms[t].residual);
  return residuals;
}

int64_t ChunkSize(int64_t points, int64_t coefficients, int64_t numbers, bool cuda, int lanes) {
  // A GPU wants all that fits. A core wants its L2 cache's worth, but a wide layer's product
  // needs a few hundred columns to pay for packing the weights.
  const int64_t most = cuda ? std::min((int64_t{1} << 27) / numbers, kMostOnGpu)
                            : std::max((int64_t{1} << 16) / numbers,
                                       std::min(512 / coefficients, (int64_t{1} << 21) / numbers));
  const int64_t chunks = Ceil(points, std::max<int64_t>(most, kLanes));
  const int64_t even = chunks == 1 || cuda ? chunks : Ceil(chunks, lanes) * lanes;
  const int64_t vectors = Ceil(Ceil(points, even), kLanes);
  // A stride of a large power of two would put a jet's coefficients in one cache set.
  return (vectors + (vectors % 16 == 0 ? 1 : 0)) * kLanes;
}

}  // namespace

int64_t Rows(int64_t points) { return Ceil(points, kLanes) * kLanes; }

int64_t NumbersPerPoint(const model::Architecture& architecture, int64_t coefficients) {
  int64_t units = 0;
  for (const auto& [outputs, inputs] : architecture.Layers()) units += outputs + inputs;
  return units * coefficients;
}

Group::Group(const problem::Problem& problem, int region, const model::Architecture& architecture,
             const Weights& anchors, const at::TensorOptions& options, int lanes)
    : architecture_(architecture),
      anchors_(anchors),
      options_(options),
      lanes_(lanes),
      region_(region),
      terms_(TermsOf(problem, region)),
      program_(problem.regions[region], Residuals(problem, terms_), architecture, options.device()),
      registers_(program_.Compiled(Program::Output::kFeatures).registers),
      columns_(at::empty({0, 0, 0}, at::kDouble)) {}

bool Group::SetPoints(const problem::Points& points, std::span<const double> factors) {
  const int64_t rows = Rows(std::exchange(points_, points.count));
  const int64_t coefficients = program_.sites() * program_.table().size;
  const int64_t numbers = NumbersPerPoint(architecture_, coefficients) +
                          std::max(registers_, program_.terms() * program_.values());
  const int64_t size = ChunkSize(std::max<int64_t>(points_, 1), coefficients, numbers,
                                 options_.device().is_cuda(), lanes_);
  const bool resized = size != chunk_size() || Ceil(points_, size) != chunks();

  if (resized) {
    columns_ =
        at::empty({Ceil(points_, size), program_.first_value(), size}, options_.dtype(at::kDouble));
    DropChunks();
  }

  const at::Tensor host = columns_.is_cpu() ? columns_ : at::empty(columns_.sizes(), at::kDouble);
  double* out = host.data_ptr<double>();
  for (int64_t first = 0; first < points_; first += size) {
    const int64_t count = std::min(size, points_ - first);
    // Padding repeats a real point, where the formulas are defined, with a factor of 0.
    for (int c = 0; c < program_.columns(); ++c, out += size) {
      const double* from = points.column(c) + first;
      std::fill_n(std::copy_n(from, count, out), size - count, *from);
    }
    for (const int t : terms_) {
      out = std::fill_n(std::fill_n(out, count, factors[t]), size - count, 0.0);
    }
  }
  if (!columns_.is_cpu()) columns_.copy_(host, /*non_blocking=*/true);
  return resized || rows != Rows(points_);
}

bool Group::Prepare(Program::Output output) {
  const int needed = program_.Compiled(output).registers;
  if (needed <= registers_) return false;
  registers_ = needed;
  DropChunks();
  return true;
}

void Group::DropChunks() {
  plain_ = std::vector<std::unique_ptr<Chunk>>(lanes_);
  tangent_ = std::vector<std::unique_ptr<Chunk>>(lanes_);
  kept_.resize(chunks());
  // A Hessian's kept passes outlive the compiling of another tape.
  for (auto& chunk : kept_) {
    if (chunk && chunk->residuals().size(1) != chunk_size()) chunk.reset();
  }
}

Chunk& Group::Make(std::unique_ptr<Chunk>& slot, Role role) {
  if (!slot) {
    slot = std::make_unique<Chunk>(program_, architecture_, anchors_, chunk_size(), registers_,
                                   role, options_);
  }
  return *slot;
}

Chunk& Group::Scratch(int lane, Role role) {
  return Make((role == Role::kTangent ? tangent_ : plain_)[lane], role);
}

Chunk& Group::Kept(int64_t chunk) { return Make(kept_[chunk], Role::kPrimal); }

}  // namespace pinnion::loss
