#include "server/loss/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "server/loss/tasks.h"
#include "server/model/product.h"

namespace pinnion::loss {
namespace {

using Output = Program::Output;
using model::MakeLayers;

// A vector like the weights at a fixed address, which a replay needs, with views of its layers.
class Held {
 public:
  explicit Held(const Tasks& tasks) : tasks_(tasks) {}

  const Weights& Set(const at::Tensor& vector) {
    if (!flat_.defined()) {
      flat_ = at::empty(vector.sizes(), tasks_.options());
      layers_ = MakeLayers(tasks_.architecture(), flat_);
    }
    flat_.copy_(vector);
    return layers_;
  }

 private:
  const Tasks& tasks_;
  at::Tensor flat_;
  Weights layers_;
};

// [points, coefficients, coefficients]: the products of a jet array's columns at each point.
at::Tensor PointwiseGram(const at::Tensor& jets, int64_t points) {
  const at::Tensor by_point = jets.view({jets.size(0), -1, points}).permute({2, 1, 0});
  const at::Tensor compact = by_point.to(at::kDouble).contiguous();
  return compact.bmm(compact.transpose(1, 2));
}

}  // namespace

// The passes over all points, and the arrays that they keep from call to call.
class Loss::Passes {
 public:
  Passes(const problem::Problem& problem, const model::Model& model) : tasks_(problem, model) {}

  void SetPoints(const Batch& batch, std::span<const double> term_weights) {
    tasks_.SetPoints(batch, term_weights);
    if (residuals_.defined() && residuals_.size(0) == tasks_.rows()) return;
    residuals_ = at::empty({tasks_.rows()}, tasks_.options().dtype(at::kDouble));
  }

  void Evaluate(const at::Tensor& weights) {
    const Weights& layers = Begin(weights_, weights);
    tasks_.Repeat(Output::kResiduals, [&](const Task& task) {
      Forward(task, task.group.Scratch(task.lane), layers, Output::kResiduals);
    });
  }

  at::Tensor Gradient(const at::Tensor& weights) {
    const Weights& layers = Begin(weights_, weights);
    return Accumulate(Output::kGradient, [&](const Task& task, const Chunk::Visitor& add) {
      Chunk& chunk = task.group.Scratch(task.lane);
      Forward(task, chunk, layers, Output::kGradient);
      chunk.Backward(layers, 0, add);
    });
  }

  optim::LinearOperator Hessian(const at::Tensor& weights) {
    const Weights& layers = Begin(hessian_weights_, weights);
    tasks_.Run(Output::kGradient, tasks_.all(), [&](const Task& task) {
      Chunk& primal = task.group.Kept(task.chunk);
      Forward(task, primal, layers, Output::kGradient);
      primal.Backward(layers, 0, [](auto...) {});
    });
    return [this, &layers](const at::Tensor& v) {
      const Weights& direction = Begin(direction_, v);
      return Accumulate(Output::kHessian, [&](const Task& task, const Chunk::Visitor& add) {
        task.group.Scratch(task.lane, model::Pass::Role::kTangent)
            .Tangent(layers, direction, task.group.Kept(task.chunk), add);
      });
    };
  }

  void Jacobian(const at::Tensor& weights, const at::Tensor& out) {
    const Weights& layers = Begin(weights_, weights);
    const std::pair place(out.data_ptr(), out.stride(0));
    if (std::exchange(jacobian_place_, place) != place) tasks_.Forget();
    tasks_.Repeat(Output::kJacobian, [&](const Task& task) {
      WriteRows(task, layers, out, task.first_row, task.stride);
    });
  }

  // Jᵀ for so many rows, in an array that is kept, since fresh pages are dear.
  at::Tensor JacobianArray(int64_t weights, int64_t rows) {
    if (!jacobian_.defined() || jacobian_.size(0) < weights * rows) {
      jacobian_ = at::Tensor();
      jacobian_ = at::empty({weights * rows}, tasks_.options());
    }
    return jacobian_.narrow(0, 0, weights * rows).view({weights, rows});
  }

  void JacobianBlocks(const at::Tensor& weights, const optim::BlockVisitor& visit) {
    const Weights& layers = weights_.Set(weights);
    const int64_t enough = optim::MostRowsKept(weights.size(0)) / 5;
    for (std::span<const Task> rest = tasks_.all(); !rest.empty();) {
      std::vector<int64_t> rows;
      std::vector<int64_t> starts;  // Of each task, among those rows.
      while (starts.size() < rest.size() && rows.size() < enough) {
        const Task& task = rest[starts.size()];
        starts.push_back(std::ssize(rows));
        for (int64_t i = 0; i < task.terms() * task.count; ++i) {
          rows.push_back(task.first_row + i / task.count * task.stride + i % task.count);
        }
      }
      const at::Tensor block = JacobianArray(weights.size(0), std::ssize(rows));
      tasks_.Run(Output::kJacobian, rest.first(starts.size()), [&](const Task& task) {
        WriteRows(task, layers, block, starts[&task - rest.data()], task.count);
      });
      visit(block, at::tensor(rows).to(block.device()));
      rest = rest.subspan(starts.size());
    }
  }

  at::Tensor RowNorms(const at::Tensor& weights) {
    const Weights& layers = Begin(weights_, weights);
    at::Tensor norms = at::zeros({tasks_.rows()}, residuals_.options());
    tasks_.Run(Output::kJacobian, tasks_.all(), [&](const Task& task) {
      const int64_t size = task.group.chunk_size();
      ForEachRow(task, layers, [&](int t, const auto&, const auto& adjoint, const auto& input) {
        const at::Tensor products = PointwiseGram(adjoint, size) * PointwiseGram(input, size);
        norms.narrow(0, task.first_row + t * task.stride, task.count)
            .add_(products.sum({1, 2}).narrow(0, 0, task.count));
      });
    });
    return norms;
  }

  const Tasks& tasks() const { return tasks_; }
  // Those of the last pass, in float64. Padding rows are 0.
  const at::Tensor& residuals() const { return residuals_; }
  at::Tensor CopyResiduals() const {
    return residuals_.to(tasks_.options(), /*non_blocking=*/false, /*copy=*/true);
  }
  int64_t evaluations() const { return evaluations_; }

 private:
  const Weights& Begin(Held& held, const at::Tensor& vector) {
    ++evaluations_;
    return held.Set(vector);
  }

  // Runs the tape at the weights, and keeps the residuals.
  void Forward(const Task& task, Chunk& chunk, const Weights& layers, Output output) const {
    chunk.Load(task.group.columns(task.chunk));
    chunk.Forward(layers);
    chunk.Run(output);
    residuals_.as_strided({task.terms(), task.count}, {task.stride, 1}, task.first_row)
        .copy_(chunk.residuals().narrow(1, 0, task.count));
  }

  // The sum of the layers' gradients that `work` hands on. Each lane adds to its own.
  template <class Work>
  at::Tensor Accumulate(Output output, Work work) {
    if (partials_.size() != tasks_.lanes() || !sums_.defined()) {
      sums_ = at::empty({tasks_.lanes(), tasks_.architecture().Size()}, tasks_.options());
      partials_.clear();
      for (const at::Tensor& sum : sums_.unbind()) {
        partials_.push_back(MakeLayers(tasks_.architecture(), sum));
      }
    }
    const auto each = [&](const Task& task) {
      work(task, [&](int n, int l, const at::Tensor& adjoint, const at::Tensor& input) {
        model::AddGradient(adjoint, input, partials_[task.lane][n][l].matrix);
      });
    };
    tasks_.Repeat(output, each, [&](int lane) { sums_[lane].zero_(); });
    return sums_.sum(0);
  }

  // Calls `visit(term, matrix, adjoint, input)` for each layer, under each of the task's terms.
  template <class Visit>
  void ForEachRow(const Task& task, const Weights& layers, Visit visit) const {
    Chunk& chunk = task.group.Scratch(task.lane);
    Forward(task, chunk, layers, Output::kJacobian);
    for (int t = 0; t < task.terms(); ++t) {
      chunk.Backward(layers, t, [&](int n, int l, const auto& adjoint, const auto& input) {
        visit(t, layers[n][l].matrix, adjoint, input);
      });
    }
  }

  // The task's rows of J go to the columns of `out` from `first`, each term's `stride` later.
  void WriteRows(const Task& task, const Weights& layers, const at::Tensor& out, int64_t first,
                 int64_t stride) const {
    const int64_t size = task.group.chunk_size();
    ForEachRow(
        task, layers, [&](int t, const auto& matrix, const auto& adjoint, const auto& input) {
          const int64_t offset = matrix.storage_offset() * out.stride(0) + first + t * stride;
          kernels::Launch(
              model::TargetOf(out),
              kernels::Outer{matrix.numel(), task.count, input.size(0), input.size(1) / size, size,
                             out.stride(0), adjoint.data_ptr(), input.data_ptr(),
                             static_cast<char*>(out.data_ptr()) + offset * out.element_size()});
        });
  }

  Tasks tasks_;
  Held weights_{tasks_}, hessian_weights_{tasks_}, direction_{tasks_};
  at::Tensor residuals_;
  at::Tensor sums_;  // [lanes, weights]
  std::vector<Weights> partials_;
  at::Tensor jacobian_;
  std::pair<void*, int64_t> jacobian_place_;  // The address and stride of the last one written.
  int64_t evaluations_ = 0;
};

Loss::Loss(const problem::Problem& problem, const model::Model& model)
    : passes_(std::make_unique<Passes>(problem, model)) {}

Loss::~Loss() = default;

void Loss::SetPoints(const Batch& batch, std::span<const double> term_weights) {
  passes_->SetPoints(batch, term_weights);
}

double Loss::Value(const at::Tensor& weights) {
  passes_->Evaluate(weights);
  return passes_->residuals().dot(passes_->residuals()).item<double>();
}

at::Tensor Loss::Residuals(const at::Tensor& weights) {
  passes_->Evaluate(weights);
  return passes_->CopyResiduals();
}

optim::Evaluation Loss::Gradient(const at::Tensor& weights) {
  const at::Tensor gradient = passes_->Gradient(weights);
  return {passes_->residuals().dot(passes_->residuals()), gradient};
}

optim::LinearOperator Loss::Hessian(const at::Tensor& weights) { return passes_->Hessian(weights); }

void Loss::Jacobian(const at::Tensor& weights, const at::Tensor& out) {
  passes_->Jacobian(weights, out);
}

optim::Linearization Loss::Linearize(const at::Tensor& weights) {
  const at::Tensor jacobian = passes_->JacobianArray(weights.size(0), rows());
  Jacobian(weights, jacobian);
  return {passes_->CopyResiduals(), jacobian};
}

optim::Linearization Loss::LinearizeLeanly(const at::Tensor& weights) {
  if (rows() <= optim::MostRowsKept(weights.size(0))) return Linearize(weights);
  return {.residuals = Residuals(weights),
          .blocks = std::bind_front(&Passes::JacobianBlocks, passes_.get(), weights.clone())};
}

std::vector<at::Tensor> Loss::RowNorms(const at::Tensor& weights) {
  return ByTerm(passes_->RowNorms(weights));
}

at::Tensor Loss::TermRows(const at::Tensor& rows, int term) const {
  const auto [first, count] = passes_->tasks().spans()[term];
  return rows.narrow(0, first, count);
}

std::vector<at::Tensor> Loss::ByTerm(const at::Tensor& rows) const {
  const at::Tensor host = rows.to(at::kCPU, at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  std::vector<at::Tensor> parts(passes_->tasks().spans().size());
  for (int t = 0; t < parts.size(); ++t) parts[t] = TermRows(host, t);
  return parts;
}

std::vector<at::Tensor> Loss::TermResiduals(const at::Tensor& weights) {
  passes_->Evaluate(weights);
  return ByTerm(passes_->residuals());
}

std::vector<double> Loss::Shares(const at::Tensor& weights) {
  std::vector<double> shares;
  for (const at::Tensor& r : TermResiduals(weights)) shares.push_back(r.dot(r).item<double>());
  return shares;
}

int64_t Loss::rows() const { return passes_->tasks().rows(); }
int64_t Loss::evaluations() const { return passes_->evaluations(); }

}  // namespace pinnion::loss
