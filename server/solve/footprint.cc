#include "server/solve/footprint.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "server/loss/group.h"
#include "server/model/jet_basis.h"
#include "server/optim/stage.h"

namespace pinnion::solve {
namespace {

using model::kMaxCoefficients;
using problem::Problem;

// Weights times the terms' coefficients: the multiplications for one point in each place.
constexpr double kMaxWork = 2e8;
// Of all fields at all sites, for each term: the outputs of the Jacobian's tape.
constexpr int64_t kMaxPartials = 200'000;
// The programs themselves, and the error estimate.
constexpr double kFixedBytes = 450e6;
// For the square of an expansion's weights: its Jacobian, a copy to factor, and the factor.
constexpr double kFitBytes = 8 * 9;

int64_t Coefficients(const Problem& problem, int region, const model::Architecture& architecture) {
  std::vector<problem::Formula> formulas;
  for (const problem::Term& term : problem.terms) {
    if (term.region == region) formulas.push_back(term.residual);
  }
  return model::CountJets(formulas, kMaxCoefficients) > kMaxCoefficients
             ? kMaxCoefficients + 1
             : model::ChooseJets(formulas, architecture.axes).coefficients.size() *
                   problem.regions[region].sites.size();
}

double StageBytes(const Job& job, const Entrant& entrant, const v1::Stage& stage) {
  const Problem& problem = job.problem;
  const model::Architecture& architecture = entrant.architecture;
  const optim::StageTraits traits = optim::Traits(stage);
  const double number = job.spec.precision() == v1::PRECISION_FLOAT32 ? 4 : 8;
  const loss::Sampling sampling =
      ChoosePoints(job.spec.points(), problem, architecture, traits.uses_jacobian).sampling;

  std::vector<int64_t> points;
  double bytes = 0;
  for (int r = 0; r < problem.regions.size(); ++r) {
    points.push_back(loss::CountPoints(problem.regions[r], sampling.counts[r]));
    // As drawn, as cut into chunks, and as stored.
    bytes += 3 * 8.0 * points[r] * sampling.pool * (problem.regions[r].columns + 1);
  }
  double rows = 0;
  for (const problem::Term& term : problem.terms) rows += loss::Rows(points[term.region]);
  const double weights = architecture.Size();
  double numbers = 4 * rows * sampling.pool + 16 * weights * entrant.windows +
                   optim::StateSize(stage, {.layers = architecture.Layers()});
  if (traits.uses_jacobian) {
    if (!architecture.polynomial()) rows = std::min<double>(rows, optim::MostRowsKept(weights));
    const double side = std::min(rows, weights);
    numbers += rows * weights + (rows + weights) * side + 2 * side * side;
  }
  if (traits.uses_hessian) bytes += HessianBytes(problem, architecture, points, number);
  // A polynomial's estimate solves the same problem with a few more degrees.
  return (bytes + numbers * number) * (architecture.polynomial() ? 1.5 : 1);
}

absl::Status CheckShape(const Job& job, const Entrant& entrant, const spec::Source& source) {
  const model::Architecture& architecture = entrant.architecture;
  const int64_t most =
      architecture.polynomial() ? model::kMaxPolynomialWeights : model::kMaxWeights;
  if (architecture.Size() * std::max(entrant.windows, 1) > most) {
    return source.Error(entrant.path,
                        absl::StrFormat("this model has %d weights; the limit is %d",
                                        architecture.Size() * std::max(entrant.windows, 1), most));
  }
  std::vector<int64_t> coefficients(job.problem.regions.size());
  int64_t partials = 0;
  double work = 0;
  for (const problem::Term& term : job.problem.terms) {
    int64_t& count = coefficients[term.region];
    if (count == 0) count = Coefficients(job.problem, term.region, architecture);
    partials += count * std::ssize(job.problem.fields);
    if (count > kMaxCoefficients) {
      return source.Error(term.path,
                          absl::StrFormat("the terms that hold here need more than %d different "
                                          "derivatives, lower ones included; that is the limit",
                                          kMaxCoefficients));
    }
    work += static_cast<double>(count) * architecture.Size();
    if (work > kMaxWork) {
      return source.Error(
          entrant.path,
          absl::StrFormat("weights x derivatives, summed over the terms, passes the limit of %g",
                          kMaxWork));
    }
    if (partials > kMaxPartials) {
      return source.Error(
          term.path, absl::StrFormat("terms x unknowns x derivatives passes the limit of %d here",
                                     kMaxPartials));
    }
  }
  return absl::OkStatus();
}

}  // namespace

int64_t MostExpansionWeights(double memory_bytes) {
  // Other jobs may share the machine. Past the upper limit, rounding is reached or time runs out.
  return std::lround(std::clamp(std::sqrt(memory_bytes / 4 / kFitBytes), 2600.0, 16000.0));
}

double HessianBytes(const Problem& problem, const model::Architecture& architecture,
                    std::span<const int64_t> points, double number_bytes) {
  double numbers = 0;
  for (int r = 0; r < points.size(); ++r) {
    // Five arrays for each layer, where a plain pass has two.
    numbers += 2.5 * points[r] *
               loss::NumbersPerPoint(architecture, Coefficients(problem, r, architecture));
  }
  return numbers * number_bytes;
}

absl::StatusOr<int64_t> Footprint(const Job& job, const Entrant& entrant,
                                  const spec::Source& source) {
  if (absl::Status status = CheckShape(job, entrant, source); !status.ok()) return status;
  std::vector<v1::Stage> stages(job.spec.schedule().begin(), job.spec.schedule().end());
  double most = 0;
  if (stages.empty()) {
    stages.emplace_back().mutable_gauss_newton();
    optim::FillDefaults(stages.back());
    if (!entrant.architecture.polynomial()) most = kFitBytes * std::pow(MostExpansionWeights(), 2);
  }
  for (int s = 0; s < stages.size(); ++s) {
    const double bytes = StageBytes(job, entrant, stages[s]);
    if (bytes + kFixedBytes > kMaxBytes) {
      return source.Error(
          job.spec.schedule().empty() ? entrant.path : absl::StrCat("schedule.", s),
          absl::StrFormat("%s on %d weights needs %.1f GiB of memory; the limit is %.0f GiB. Use a "
                          "smaller model, fewer points or another optimizer",
                          optim::Traits(stages[s]).name, entrant.architecture.Size(),
                          (bytes + kFixedBytes) / (1 << 30), kMaxBytes / (1 << 30)));
    }
    most = std::max(most, bytes);
  }
  return static_cast<int64_t>(most + kFixedBytes);
}

}  // namespace pinnion::solve
