#include "server/analysis/estimate.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>

#include "server/analysis/size.h"
#include "server/loss/counts.h"
#include "server/loss/linearized.h"
#include "server/loss/scales.h"
#include "server/optim/damped_solver.h"

namespace pinnion::analysis {
namespace {

using model::Model;
using problem::Points;

constexpr int64_t kTestPoints = 1024;
// A larger network's own derivatives would cost more than a few seconds.
constexpr int64_t kMostOwnWeights = 1600;

// The functions that the error is built from: the derivatives of these models in their weights.
using Basis = std::vector<Model>;

// One layer of sines, half of them slow and half fast. It needs no training to span both.
Model FreshWaves(const Model& like, uint64_t seed) {
  model::Architecture architecture = like.architecture;
  for (model::Axis& axis : architecture.axes) axis.scaled = true;
  const int64_t variables = std::ssize(architecture.axes);
  const int64_t weights = variables == 1 ? 240 : 800;
  const int units = std::max<int64_t>(
      weights / (variables + 1 + architecture.gain.size()) / architecture.networks.size() / 2, 4);
  for (model::Network& network : architecture.networks) {
    network.widths = {units};
    network.activations = {kernels::Activation::kSin};
  }
  const double fast = 24.0 / (variables * variables) + (variables == 2 ? 4 : 0);
  const Model slow = Initialize(architecture, {.frequency = fast / 4, .seed = seed}, at::kDouble);
  Model both = model::Grow(slow, units, {.frequency = fast, .seed = seed + 1});
  // Only units with some output weight have derivatives in their frequencies.
  const auto matrices = model::Split(both.architecture, both.weights);
  for (int l = 1; l < matrices.size(); l += 2) {
    matrices[l].narrow(1, units, units).copy_(matrices[l].narrow(1, 0, units));
  }
  both.weights = both.weights.to(like.weights.options());
  return both;
}

Basis ChooseBasis(const Model& model, Richness richness, uint64_t seed) {
  if (model.architecture.polynomial()) {
    model::Architecture higher = model.architecture;
    for (model::Axis& axis : higher.axes) axis.scaled = true;
    for (model::Network& network : higher.networks) {
      network.features = model::Features::kChebyshev;
      network.degree += higher.axes.size() == 1 ? 4 : 2;  // Both parities.
    }
    return {model::Initialize(higher, {}, model.weights.options())};
  }
  Basis basis;
  if (model.weights.size(0) <= kMostOwnWeights) basis.push_back(model);
  if (basis.empty() || richness == Richness::kWider) basis.push_back(FreshWaves(model, seed));
  return basis;
}

int64_t Size(const Basis& basis) {
  int64_t size = 0;
  for (const Model& model : basis) size += model.weights.size(0);
  return size;
}

// The linear terms on each function of the basis: [functions, rows].
at::Tensor Apply(const loss::Linearized& terms, std::span<const double> weights,
                 const Basis& basis) {
  at::Tensor all;
  int64_t first = 0;
  for (const Model& model : basis) {
    loss::Loss loss(terms.problem, model);
    loss.SetPoints(terms.batch, weights);
    if (first == 0) all = at::empty({Size(basis), loss.rows()}, model.weights.options());
    loss.Jacobian(model.weights, all.narrow(0, first, model.weights.size(0)));
    first += model.weights.size(0);
  }
  return all;
}

// The formulas on each function of the basis: [functions, formulas, points].
at::Tensor Values(std::span<const problem::Formula> formulas, const Points& points,
                  const Basis& basis) {
  std::vector<at::Tensor> parts;
  for (const Model& model : basis) {
    loss::Probe probe(formulas, model);
    probe.At(points);
    const at::Tensor rows = probe.Linearize(model.weights).jacobian;
    parts.push_back(rows.view({rows.size(0), std::ssize(formulas), -1}).narrow(2, 0, points.count));
  }
  return at::cat(parts);
}

// Solves for the error window by window, carrying it from each into the next.
class ErrorSolver {
 public:
  ErrorSolver(const train::Trainee& trainee, Richness richness, uint64_t seed)
      : trainee_(trainee), richness_(richness), seed_(seed) {}

  Estimate Solve() {
    for (int w = 0; w < trainee_.windows.size(); ++w) SolveWindow(w);
    estimate_.error = RelativeSize(at::cat(errors_, 1), at::cat(fields_, 1),
                                   trainee_.models.front().architecture.gain);
    // The residual that the basis could not explain has an error too, unless it is data's noise.
    const auto& terms = trainee_.windows.front().piece.problem.terms;
    if (residual_ > 0 &&
        !std::ranges::count(terms, problem::TermKind::kData, &problem::Term::kind)) {
      estimate_.error /= std::max(1 - std::sqrt(unexplained_ / residual_), 0.2);
    }
    return estimate_;
  }

 private:
  loss::Batch Draw(int w, const Model& model, const Basis& basis) const {
    const train::Window& window = trainee_.windows[w];
    const problem::Problem& problem = window.piece.problem;
    const loss::Sampling sampling =
        model.architecture.polynomial()
            ? loss::Sampling{problem::Method::kChebyshev,
                             loss::CountsForPolynomial(problem, basis.front().architecture)}
            : loss::Sampling{.counts = loss::CountsForJacobian(problem, Size(basis), 3), .pool = 8};
    loss::Batch batch = loss::Collocation(window.piece, model, trainee_.Before(w), sampling)
                            .Draw(seed_, window.term_weights);
    if (w == 0) return batch;
    Points& start = batch.back();
    const at::Tensor carried =
        correction_.matmul(Values(window.piece.handover, start, basis_).flatten(1)).cpu();
    double* given = start.column(std::ssize(problem.variables));
    for (int64_t i = 0; i < carried.numel(); ++i) given[i] += carried.data_ptr<double>()[i];
    return batch;
  }

  void SolveWindow(int w) {
    const problem::Problem& problem = trainee_.windows[w].piece.problem;
    const Model model = model::InFloat64(trainee_.models[w]);
    const Basis basis = ChooseBasis(model, richness_, seed_);
    const loss::Batch batch = Draw(w, model, basis);
    basis_ = basis;

    loss::Loss loss(problem, model);
    loss.SetPoints(batch, trainee_.windows[w].term_weights);
    estimate_.fresh_loss += loss.Value(model.weights);
    // Whatever weights the model was trained under, the error is found under balanced ones.
    loss::Linearized terms = loss::Linearize(problem, model, batch);
    for (problem::Term& term : terms.problem.terms) term.weight = 1;
    loss::Batch few;
    for (const Points& points : terms.batch) few.push_back(loss::Spread(points, 128));
    const auto weights = loss::TermWeights(terms.problem, basis.front(), few, true);
    loss.SetPoints(batch, weights);
    const at::Tensor residuals = loss.Residuals(model.weights);
    const at::Tensor jacobian = Apply(terms, weights, basis);

    optim::DampedSolver solver;
    solver.Reset(jacobian);
    const bool factored = solver.Factor(model.architecture.polynomial() ? 1e-30 : 1e-22);
    correction_ = factored ? solver.Solve(residuals) : jacobian.new_full({Size(basis)}, NAN);
    residual_ += residuals.square().sum().item<double>();
    unexplained_ += (residuals + jacobian.t().mv(correction_)).square().sum().item<double>();

    const auto formulas = loss::FieldFormulas(problem);
    const Points points = Sample(Interior(problem), problem::Method::kSobol, kTestPoints, seed_);
    const at::Tensor values = Values(formulas, points, basis);
    errors_.push_back(correction_.matmul(values.flatten(1)).view({-1, kTestPoints}).cpu());
    fields_.push_back(AsTensor(loss::Evaluate({model}, formulas, points)) + errors_.back());
    for (int f = 0; f < formulas.size(); ++f) {
      values.select(1, f).div_(model.architecture.gain[f] * std::sqrt(kTestPoints));
    }
    // A basis of fast waves has heavy rows, which would make every smooth mode look free.
    const auto standard =
        loss::TermWeights(terms.problem, loss::Yardstick(basis.back().architecture), few, true);
    const at::Tensor factors = residuals.new_zeros(residuals.sizes());
    for (int t = 0; t < weights.size(); ++t) {
      loss.TermRows(factors, t).fill_(std::sqrt(standard[t] / weights[t]));
    }
    if (factored) FindFreestMode(solver, jacobian, factors, values.flatten(1));
  }

  // Maximises ‖V d‖ / ‖J d‖ by inverse iteration.
  void FindFreestMode(const optim::DampedSolver& solver, const at::Tensor& jacobian,
                      const at::Tensor& factors, const at::Tensor& values) {
    at::Tensor change = values.new_ones({values.size(1)}).cumsum(0).square().sin();
    at::Tensor mode;
    for (int k = 0; k < 4; ++k) {
      mode = solver.Invert(values.mv(change / change.norm()));
      change = values.t().mv(mode);
    }
    const double amplification =
        (change.norm() / (factors * jacobian.t().mv(mode)).norm()).item<double>();
    if (!(amplification > estimate_.amplification)) return;
    estimate_.amplification = amplification;
    estimate_.freest_field = change.view({-1, kTestPoints}).square().sum(1).argmax().item<int>();
  }

  const train::Trainee& trainee_;
  Richness richness_;
  uint64_t seed_;
  Estimate estimate_;
  Basis basis_;
  at::Tensor correction_;  // The last window's error, in its basis.
  std::vector<at::Tensor> errors_, fields_;
  double residual_ = 0;
  double unexplained_ = 0;
};

}  // namespace

Estimate EstimateError(const train::Trainee& trainee, Richness richness, uint64_t seed) {
  return ErrorSolver(trainee, richness, loss::Mix(seed, 0xE57)).Solve();
}

}  // namespace pinnion::analysis
