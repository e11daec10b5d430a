#include "server/loss/loss.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "server/loss/group.h"

namespace pinnion::loss {
namespace {

using Output = Program::Output;
using model::MakeLayers;

// A gradient for each thread to add to.
struct Partials {
  Partials(const model::Architecture& architecture, int threads, const at::TensorOptions& options)
      : all(at::zeros({threads, architecture.Size()}, options)) {
    for (int t = 0; t < threads; ++t) layers.push_back(MakeLayers(architecture, all[t]));
  }
  at::Tensor all;
  std::vector<Weights> layers;
};

Chunk::Visitor AddTo(const Weights& gradient) {
  return [&gradient](int network, int layer, const at::Tensor& adjoint, const at::Tensor& input) {
    gradient[network][layer].matrix.addmm_(adjoint, input.t());
  };
}

// [points, coefficients, coefficients]: the products of a jet array's columns at each point.
at::Tensor PointwiseGram(const at::Tensor& jets, int64_t points) {
  const at::Tensor by_point = jets.view({jets.size(0), -1, points}).permute({2, 1, 0});
  const at::Tensor compact = by_point.to(at::kDouble).contiguous();
  return compact.bmm(compact.transpose(1, 2));
}

}  // namespace

// One chunk of one group, on one thread.
struct Loss::Task {
  Group& group;
  int64_t chunk;
  int thread;
  int64_t first_row;  // Of its first term; each further term's is `stride` later.
  int64_t stride;
  int64_t count;  // Its rows in each term.

  // Runs the tape at the weights, and keeps the residuals.
  void Evaluate(Chunk& buffers, const Weights& weights, Output output,
                const at::Tensor& out) const {
    buffers.Load(group.columns(chunk));
    buffers.Forward(weights);
    buffers.Run(output);
    out.as_strided({std::ssize(group.terms()), count}, {stride, 1}, first_row)
        .copy_(buffers.residuals().narrow(1, 0, count));
  }
};

Loss::Loss(const problem::Problem& problem, const model::Model& model)
    : architecture_(model.architecture),
      options_(model.weights.options()),
      threads_(model.weights.is_cuda() ? 1 : at::get_num_threads()),
      spans_(problem.terms.size()) {
  if (model.anchors.defined()) anchors_ = MakeLayers(architecture_, model.anchors);
  std::set<int> regions;
  for (const problem::Term& term : problem.terms) regions.insert(term.region);
  for (const int region : regions) {
    groups_.push_back(
        std::make_unique<Group>(problem, region, architecture_, anchors_, options_, threads_));
  }
}

Loss::~Loss() = default;

void Loss::SetPoints(const Batch& batch, std::span<const double> term_weights) {
  std::vector<double> factors(spans_.size());
  int64_t rows = 0;
  for (const auto& group : groups_) {
    const problem::Points& points = batch[group->region()];
    for (const int t : group->terms()) {
      factors[t] = std::sqrt(term_weights[t] / points.count);
      spans_[t] = {rows, points.count};
      rows += Rows(points.count);
    }
    group->SetPoints(points, factors);
  }
  residuals_ = at::empty({rows}, options_.dtype(at::kDouble));
}

void Loss::ForEachChunk(Output output, const std::function<void(const Task&)>& work) {
  ++evaluations_;
  // Chunks are dealt in a fixed order, so that sums do not depend on timing.
  std::vector<Task> tasks;
  for (const auto& group : groups_) {
    group->Prepare(output);
    const int64_t rows = Rows(group->points());
    const int64_t size = group->chunk_size();
    for (int64_t chunk = 0; chunk < group->chunks(); ++chunk) {
      tasks.push_back({*group, chunk, static_cast<int>(tasks.size() % threads_),
                       spans_[group->terms().front()].first + chunk * size, rows,
                       std::min(size, rows - chunk * size)});
    }
  }
  const int64_t threads = std::min<int64_t>(threads_, std::ssize(tasks));
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    const at::AutoDispatchBelowADInplaceOrView no_autograd;
    for (const Task& task : tasks) {
      if (begin <= task.thread && task.thread < end) work(task);
    }
  });
}

void Loss::Evaluate(const at::Tensor& weights) {
  const Weights layers = MakeLayers(architecture_, weights);
  ForEachChunk(Output::kResiduals, [&](const Task& task) {
    task.Evaluate(task.group.Scratch(task.thread), layers, Output::kResiduals, residuals_);
  });
}

double Loss::Value(const at::Tensor& weights) {
  Evaluate(weights);
  return residuals_.dot(residuals_).item<double>();
}

at::Tensor Loss::Residuals(const at::Tensor& weights) {
  Evaluate(weights);
  return residuals_.to(options_, /*non_blocking=*/false, /*copy=*/true);
}

optim::Evaluation Loss::Gradient(const at::Tensor& weights) {
  const Weights layers = MakeLayers(architecture_, weights);
  const Partials partials(architecture_, threads_, options_);
  ForEachChunk(Output::kGradient, [&](const Task& task) {
    Chunk& chunk = task.group.Scratch(task.thread);
    task.Evaluate(chunk, layers, Output::kGradient, residuals_);
    chunk.Backward(layers, 0, AddTo(partials.layers[task.thread]));
  });
  return {residuals_.dot(residuals_).item<double>(), partials.all.sum(0)};
}

optim::LinearOperator Loss::Hessian(const at::Tensor& weights) {
  const Weights layers = MakeLayers(architecture_, weights.clone());
  ForEachChunk(Output::kGradient, [&](const Task& task) {
    Chunk& primal = task.group.Kept(task.chunk);
    task.Evaluate(primal, layers, Output::kGradient, residuals_);
    primal.Backward(layers, 0, [](auto...) {});
  });
  return [this, layers](const at::Tensor& v) {
    const Weights direction = MakeLayers(architecture_, v.contiguous());
    const Partials partials(architecture_, threads_, options_);
    ForEachChunk(Output::kHessian, [&](const Task& task) {
      task.group.Scratch(task.thread, model::Pass::Role::kTangent)
          .Tangent(layers, direction, task.group.Kept(task.chunk),
                   AddTo(partials.layers[task.thread]));
    });
    return partials.all.sum(0);
  };
}

void Loss::Jacobian(const at::Tensor& weights, const at::Tensor& out) {
  const Weights layers = MakeLayers(architecture_, weights);
  auto* const data = static_cast<char*>(out.data_ptr());
  ForEachChunk(Output::kJacobian, [&](const Task& task) {
    Chunk& chunk = task.group.Scratch(task.thread);
    task.Evaluate(chunk, layers, Output::kJacobian, residuals_);
    const int64_t size = task.group.chunk_size();
    for (int t = 0; t < task.group.terms().size(); ++t) {
      chunk.Backward(layers, t, [&](int n, int l, const auto& adjoint, const auto& input) {
        const at::Tensor& matrix = layers[n][l].matrix;
        const int64_t first_weight = matrix.storage_offset() - weights.storage_offset();
        const int64_t offset = first_weight * out.stride(0) + task.first_row + t * task.stride;
        kernels::Launch(
            model::TargetOf(out),
            kernels::Outer{matrix.numel(), task.count, input.size(0), input.size(1) / size, size,
                           out.stride(0), adjoint.data_ptr(), input.data_ptr(),
                           data + offset * out.element_size()});
      });
    }
  });
}

optim::Linearization Loss::Linearize(const at::Tensor& weights) {
  if (!jacobian_.defined() || jacobian_.size(1) != rows()) {
    jacobian_ = at::Tensor();
    jacobian_ = at::empty({weights.size(0), rows()}, options_);
  }
  Jacobian(weights, jacobian_);
  return {residuals_.to(options_, /*non_blocking=*/false, /*copy=*/true), jacobian_};
}

std::vector<at::Tensor> Loss::RowNorms(const at::Tensor& weights) {
  const Weights layers = MakeLayers(architecture_, weights);
  const at::Tensor norms = at::zeros({rows()}, residuals_.options());
  ForEachChunk(Output::kJacobian, [&](const Task& task) {
    Chunk& chunk = task.group.Scratch(task.thread);
    task.Evaluate(chunk, layers, Output::kJacobian, residuals_);
    const int64_t size = task.group.chunk_size();
    for (int t = 0; t < task.group.terms().size(); ++t) {
      chunk.Backward(layers, t, [&](int, int, const auto& adjoint, const auto& input) {
        const at::Tensor products = PointwiseGram(adjoint, size) * PointwiseGram(input, size);
        norms.narrow(0, task.first_row + t * task.stride, task.count)
            .add_(products.sum({1, 2}).narrow(0, 0, task.count));
      });
    }
  });
  return ByTerm(norms);
}

at::Tensor Loss::TermRows(const at::Tensor& rows, int term) const {
  return rows.narrow(0, spans_[term].first, spans_[term].count);
}

std::vector<at::Tensor> Loss::ByTerm(const at::Tensor& rows) const {
  const at::Tensor host = rows.to(at::kCPU, at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  std::vector<at::Tensor> parts(spans_.size());
  for (int t = 0; t < parts.size(); ++t) parts[t] = TermRows(host, t);
  return parts;
}

std::vector<at::Tensor> Loss::TermResiduals(const at::Tensor& weights) {
  Evaluate(weights);
  return ByTerm(residuals_);
}

std::vector<double> Loss::Shares(const at::Tensor& weights) {
  std::vector<double> shares;
  for (const at::Tensor& r : TermResiduals(weights)) shares.push_back(r.dot(r).item<double>());
  return shares;
}

}  // namespace pinnion::loss
