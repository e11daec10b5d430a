// Times whole jobs.
#include <unistd.h>

#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "server/loss/probe.h"
#include "server/model/stored.h"
#include "server/problem/sample.h"
#include "server/solve/solve.h"
#include "tests/bench/parts.h"
#include "tests/study/example.h"

#ifdef PINNION_CUDA
#include <cuda_runtime_api.h>
#endif

namespace pinnion::bench {
namespace {

using std::numbers::pi;

constexpr double kViscosity = 0.01;

// As a worker would have.
double MemoryBytes() {
#ifdef PINNION_CUDA
  if (size_t free = 0, total = 0; cudaMemGetInfo(&free, &total) == cudaSuccess) return total;
#endif
  return 1.0 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

solve::Job Prepare(const std::string& path, Words sets) {
  solve::Job job = study::PrepareExample(path, sets).value();
  job.memory_bytes = MemoryBytes();
  return job;
}

solve::Outcome Solve(const solve::Job& job, const solve::Observer& observer = {}) {
  solve::Outcome outcome = solve::Solve(job, solve::Devices().front(), observer);
  if (!outcome.status.ok()) throw std::runtime_error(outcome.status.ToString());
  return outcome;
}

// Cole and Hopf's integral, by the trapezoid rule, which is exact to rounding here.
double Burgers(double x, double t) {
  double flux = 0;
  double mass = 0;
  for (int k = -200; k <= 200; ++k) {
    const double z = k / 20.0;
    const double y = x - std::sqrt(4 * kViscosity * t) * z;
    const double weight = std::exp(-z * z - std::cos(pi * y) / (2 * pi * kViscosity));
    flux -= std::sin(pi * y) * weight;
    mass += weight;
  }
  return flux / mass;
}

double BurgersError(const problem::Problem& problem, const std::string& file) {
  const model::Windows models =
      model::Restore(model::Read(file, "model").value(), "", problem).value();
  const problem::Points points = Sample(Interior(problem), problem::Method::kRandom, 10'000, 1);
  const problem::Points u = loss::Evaluate(models, loss::FieldFormulas(problem), points);
  double error = 0;
  double size = 0;
  for (int64_t i = 0; i < points.count; ++i) {
    const double exact = Burgers(points.column(0)[i], points.column(1)[i]);
    error = std::hypot(error, u.values[i] - exact);
    size = std::hypot(size, exact);
  }
  return error / size;
}

}  // namespace

void Accuracy(Words sets) {
  const auto solve = [&](const std::string& name, double tolerance) {
    std::vector<std::string> all = {"stop.seconds=60",
                                    absl::StrFormat("stop.tolerance=%g", tolerance)};
    if (name == "burgers") {
      all.push_back(absl::StrFormat("problem.define=[nu = %g]", kViscosity));
      all.emplace_back("problem.conditions=['u(x, 0) = -sin(pi*x)', periodic in x]");
    }
    all.insert(all.end(), sets.begin(), sets.end());
    const solve::Job job = Prepare("examples/" + name + ".yaml", all);
    const solve::Outcome outcome = Solve(job);
    const v1::Summary& summary = outcome.summary;
    absl::PrintF(
        "| %s | %.0e | %.1e | %.1e | %.2f | %s |\n", name, tolerance,
        name == "burgers" ? BurgersError(job.problem, outcome.model) : summary.l2re().at("u"),
        summary.estimated_error(), summary.seconds(), summary.description());
    std::fflush(stdout);
  };
  absl::PrintF("The default recipe on %s. The first job also loads the libraries.\n\n",
               solve::Devices().front());
  absl::PrintF(
      "| problem | tolerance | error | estimate | seconds | model |\n|---|---|---|---|---|---|\n");
  solve("reaction", 1e-6);
  for (const char* name : {"convection", "reaction", "wave"}) {
    for (const double tolerance : {1e-6, 1e-10}) solve(name, tolerance);
  }
  for (const double tolerance : {5e-7, 2e-12}) solve("burgers", tolerance);
}

void History(Words words) {
  if (words.empty()) throw std::invalid_argument("usage: bench history FILE [KEY=VALUE...]");
  const auto print = [](const auto& report) {
    double worst = 0;
    for (const auto& [field, error] : report.l2re()) worst = std::max(worst, error);
    absl::PrintF("%g,%g\n", report.seconds(), worst);
  };
  const solve::Job job = Prepare(words.front(), words.subspan(1));
  if (job.problem.references.empty()) throw std::invalid_argument("the job has no reference");
  // Loading a GPU's libraries is not the job's work.
  Solve(Prepare("examples/wave.yaml", std::array{std::string("stop.steps=3")}));
  print(Solve(job, {.progress = print}).summary);
}

}  // namespace pinnion::bench
