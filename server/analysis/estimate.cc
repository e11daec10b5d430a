#include "server/analysis/estimate.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>

#include "server/analysis/error_basis.h"
#include "server/loss/counts.h"
#include "server/loss/scales.h"
#include "server/optim/damped_solver.h"

namespace pinnion::analysis {
namespace {

using model::Model;
using problem::Points;

// Well-posed problems measure 1e0 to 1e4, and those with a condition missing 1e6 to 1e17. A
// spectral basis holds a free mode to rounding, and so can tell it from the slow modes of a stiff
// system.
constexpr double kFreeAmplification = 3e5;
constexpr double kExactFreeAmplification = 1e9;

// One window's problem, linearised at its points.
struct System {
  Model model;
  loss::Batch batch;
  loss::Linearized terms;
  std::vector<double> weights;   // Balanced for the basis, whatever the model was trained under.
  std::vector<double> standard;  // Balanced for a smooth network.
};

bool HasFlatField(const problem::Problem& problem, const Model& model) {
  const Points points = Sample(Interior(problem), problem::Method::kSobol, 256, 0);
  const at::Tensor fields = AsTensor(loss::Evaluate({model}, loss::FieldFormulas(problem), points));
  for (int f = 0; f < fields.size(0); ++f) {
    if (problem.fields[f].fit) continue;
    if (fields[f].std().item<double>() < 1e-2 * model.architecture.gain[f]) return true;
  }
  return false;
}

// Solves for the error window by window, carrying it from each into the next.
class ErrorSolver {
 public:
  ErrorSolver(const problem::Problem& problem, const train::Trainee& trainee, const Effort& effort)
      : problem_(problem),
        trainee_(trainee),
        effort_(effort),
        seed_(loss::Mix(effort.seed, 1)),
        count_(problem.fields.size() > 4 || effort.spectral ? 256 : 1024),
        points_(TestPoints(problem, count_ * std::min<int64_t>(trainee.models.size(), 4), seed_)),
        errors_(at::zeros({std::ssize(points_), points_.front().count}, at::kDouble)),
        misfits_(problem.fields.size()),
        standard_misfits_(misfits_) {}

  Estimate Solve() {
    for (const int w : trainee_.Order()) SolveWindow(w);
    const at::Tensor fields = FieldValues(trainee_.models, points_) + errors_;
    estimate_.sizes = FieldSizes(problem_, errors_, fields, trainee_.models);
    estimate_.errors = RelativeErrors(errors_, estimate_.sizes);
    // Every basis holds a constant exactly.
    const bool exact = effort_.spectral || estimate_.freedom.uniform;
    estimate_.unique =
        !(estimate_.freedom.amplification > (exact ? kExactFreeAmplification : kFreeAmplification));

    // The residual that the basis could not explain has an error too, unless it is data's noise.
    const double unexplained =
        HasData(problem_) || residual_ == 0 ? 0 : std::sqrt(unexplained_ / residual_);
    // A residual of fast waves can mean a far smaller error, but one that nothing lowers means that
    // the terms contradict each other. Against smooth functions, rounding alone looks large.
    estimate_.stuck = unexplained > 0.99;
    const double share = standard_misfit_ < 1e-12 ? 0 : estimate_.stuck ? 1 : 1e-3;
    for (int f = 0; f < misfits_.size(); ++f) {
      // A spectral basis explains all of a residual that anything can.
      const double least = std::max(std::sqrt(misfits_[f]) / (effort_.spectral ? 1e4 : 100),
                                    share * std::sqrt(standard_misfits_[f]));
      const double floor = least / estimate_.sizes[f].value;
      double& error = estimate_.errors[f];
      error = std::isfinite(floor) ? std::max(error / std::max(1 - unexplained, 0.2), floor) : NAN;
      estimate_.floor = std::max(estimate_.floor, floor);
    }
    estimate_.error = Worst(estimate_.errors);
    return estimate_;
  }

 private:
  loss::Batch Draw(int w, const Model& model, const Basis& basis) const {
    const train::Window& window = trainee_.windows[w];
    const problem::Problem& problem = window.piece.problem;
    const loss::Sampling sampling =
        basis.back().architecture.polynomial()
            ? loss::Sampling{problem::Method::kChebyshev,
                             loss::CountsForPolynomial(problem, basis.back().architecture)}
            : loss::Sampling{.counts = loss::CountsForJacobian(problem, Functions(basis), 3),
                             .pool = model.weights.size(0) > 10'000 ? 1 : 8};
    loss::Batch batch = loss::Collocation(window.piece, model, trainee_.Before(w), sampling)
                            .Draw(seed_, window.term_weights);
    if (window.piece.side == 0) return batch;
    Points& start = batch.back();
    const at::Tensor carried =
        correction_.matmul(Values(window.piece.handover, start, basis_).flatten(1)).cpu();
    double* given = start.column(std::ssize(problem.variables));
    for (int64_t i = 0; i < carried.numel(); ++i) given[i] += carried.data_ptr<double>()[i];
    return batch;
  }

  System Linearize(int w) {
    const problem::Problem& problem = trainee_.windows[w].piece.problem;
    System system{.model = model::InFloat64(trainee_.models[w])};
    // A network that has gone flat has lost the derivatives that would show what else solves it.
    const bool flat = trainee_.windows[w].piece.side == 0 && !effort_.wider && !effort_.spectral &&
                      HasFlatField(problem, system.model);
    const Effort effort = flat ? Effort{effort_.seed, true, true} : effort_;
    const Basis basis = ChooseBasis(problem, system.model, effort);
    system.batch = Draw(w, system.model, basis);
    basis_ = basis;
    system.terms = loss::Linearize(problem, system.model, system.batch);
    for (problem::Term& term : system.terms.problem.terms) term.weight = 1;
    // A march has balanced each window already, and a spectral basis fits it under any weights.
    if (effort_.spectral && trainee_.windows[w].piece.side != 0) {
      system.weights = system.standard = trainee_.windows[w].term_weights;
      return system;
    }
    loss::Batch few;
    for (const Points& points : system.terms.batch)
      few.push_back(loss::Spread(points, effort_.spectral ? 24 : 128));
    system.weights = loss::TermWeights(system.terms.problem, basis.front(), few, true);
    system.standard = loss::TermWeights(system.terms.problem,
                                        loss::Yardstick(basis.back().architecture), few, true);
    for (int t = 0; effort_.smoothing && t < problem.terms.size(); ++t) {
      system.weights[t] = trainee_.windows[w].term_weights[t];
    }
    return system;
  }

  // On many even points, since a polynomial's grid may step over a narrow source.
  void MeasureMisfit(int w, const System& system, loss::Loss& loss) {
    const train::Window& window = trainee_.windows[w];
    loss.SetPoints(train::FreshPoints(trainee_, w, effort_.spectral ? 1024 : 8192), system.weights);
    const std::vector<double> shares = loss.Shares(system.model.weights);
    for (int t = 0; t < shares.size(); ++t) {
      estimate_.fresh_loss += shares[t] * window.term_weights[t] / system.weights[t];
      if (window.piece.problem.terms[t].kind == problem::TermKind::kData) continue;
      const double standard = shares[t] * system.standard[t] / system.weights[t];
      standard_misfit_ += standard;
      for (int f = 0; f < misfits_.size(); ++f) {
        misfits_[f] += shares[t] * std::pow(system.model.architecture.gain[f], 2);
        standard_misfits_[f] += standard * std::pow(system.model.architecture.gain[f], 2);
      }
    }
  }

  void SolveWindow(int w) {
    const problem::Problem& problem = trainee_.windows[w].piece.problem;
    effort_.pause();
    const System system = Linearize(w);
    loss::Loss loss(problem, system.model);
    MeasureMisfit(w, system, loss);
    loss.SetPoints(system.batch, system.weights);
    const at::Tensor residuals = loss.Residuals(system.model.weights);
    effort_.pause();
    const at::Tensor jacobian = Apply(system.terms, system.weights, basis_);
    effort_.pause();

    optim::DampedSolver solver;
    solver.Reset(jacobian);
    const double least = basis_.back().architecture.polynomial() ? 1e-30 : 1e-22;
    const bool factored = solver.Factor(std::max(least, effort_.smoothing.value_or(0)));
    correction_ = factored ? solver.Solve(residuals) : jacobian.new_full({Functions(basis_)}, NAN);
    effort_.pause();
    residual_ += residuals.square().sum().item<double>();
    unexplained_ += (residuals + jacobian.t().mv(correction_)).square().sum().item<double>();

    MeasureError(system.model.architecture.axes);
    // A later window has all its initial values.
    if (!factored || trainee_.windows[w].piece.side != 0) return;

    // A basis of fast waves has heavy rows, which would make every smooth mode look free.
    const at::Tensor factors = residuals.new_zeros(residuals.sizes());
    for (int t = 0; t < system.weights.size(); ++t) {
      loss.TermRows(factors, t).fill_(std::sqrt(system.standard[t] / system.weights[t]));
    }
    const Freedom freedom =
        FindFreedom(solver, jacobian, factors, ScaledValues(problem, system.model));
    if (freedom.amplification > estimate_.freedom.amplification) estimate_.freedom = freedom;
  }

  // At the test points that lie in the window.
  void MeasureError(const std::vector<model::Axis>& axes) {
    const int time = loss::MarchingVariable(problem_);
    for (int f = 0; f < points_.size(); ++f) {
      std::vector<int64_t> rows;
      for (int64_t i = 0; i < points_[f].count; ++i) {
        const double t = points_[f].column(time)[i];
        if (axes[time].lower <= t && t <= axes[time].upper) rows.push_back(i);
      }
      if (rows.empty()) continue;
      const at::Tensor error =
          correction_.matmul(Values(f, loss::Select(points_[f], rows), basis_)).cpu();
      const double* from = error.data_ptr<double>();
      double* to = errors_[f].data_ptr<double>();
      for (const int64_t row : rows) to[row] = *from++;
    }
  }

  at::Tensor ScaledValues(const problem::Problem& problem, const Model& model) const {
    const std::vector<Points> points = TestPoints(problem, count_, seed_);
    const at::Tensor fields = FieldValues({model}, points);
    std::vector<at::Tensor> values;
    for (int f = 0; f < points.size(); ++f) {
      const double size = std::max(model.architecture.gain[f], fields[f].std().item<double>());
      values.push_back(Values(f, points[f], basis_) / (size * std::sqrt(count_)));
    }
    return at::stack(values, 1);
  }

  const problem::Problem& problem_;
  const train::Trainee& trainee_;
  Effort effort_;
  uint64_t seed_;
  int64_t count_;
  std::vector<Points> points_;
  at::Tensor errors_;  // [fields, points]
  // The balanced residual's square, in each field's units.
  std::vector<double> misfits_, standard_misfits_;
  Estimate estimate_;
  Basis basis_;
  at::Tensor correction_;  // The last window's error, in its basis.
  double residual_ = 0;
  double unexplained_ = 0;
  double standard_misfit_ = 0;
};

}  // namespace

double Estimate::Noise() const {
  double noise = 0;
  for (int f = 0; f < uncertainty.deviations.size(); ++f) {
    noise = std::max(noise, uncertainty.deviations[f] / sizes[f].value);
  }
  return noise;
}

Estimate EstimateError(const problem::Problem& problem, const train::Trainee& trainee,
                       const Effort& effort) {
  return ErrorSolver(problem, trainee, effort).Solve();
}

}  // namespace pinnion::analysis
