// Times the engine beside LibTorch's nested autograd and the machine's GEMM rate, in one run.
// usage: bench [gradient] [hessian] [gauss_newton] [optimizers]
#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/rand.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <set>

#include "absl/strings/str_format.h"
#include "pinnion/v1/spec.pb.h"
#include "server/loss/counts.h"
#include "server/optim/gauss_newton.h"
#include "server/optim/stage.h"
#include "server/train/descend.h"
#include "tests/oracle/autograd.h"

namespace pinnion {
namespace {

using absl::PrintF;
using at::Tensor;

struct Case {
  const char* name;
  const char* problem;
};

constexpr std::array kCases = {
    Case{"convection", R"yaml(problem: {domain: [0 <= x <= 2*pi, 0 <= t <= 1], unknowns: [u],
      equations: [u_t + 40*u_x = 0], conditions: ['u(x, 0) = sin(x)', 'u(0, t) = u(2*pi, t)']})yaml"},
    Case{"reaction", R"yaml(problem: {domain: [0 <= x <= 2*pi, 0 <= t <= 1], unknowns: [u],
      equations: ["u_t = 5*u*(1 - u)"],
      conditions: ['u(x, 0) = exp(-8*(x - pi)^2/pi^2)', 'u(0, t) = u(2*pi, t)']})yaml"},
    Case{"wave", R"yaml(problem: {domain: [0 <= x <= 1, 0 <= t <= 1], unknowns: [u],
      equations: [u_tt = 4*u_xx],
      conditions: ['u(x, 0) = sin(pi*x) + sin(5*pi*x)/2', 'u_t(x, 0) = 0', u = 0 on boundary]})yaml"}};

at::Device Device() { return at::detail::getCUDAHooks().hasCUDA() ? at::kCUDA : at::kCPU; }

template <class Work>
double Seconds(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

double StatusMegabytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) continue;
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

struct Timing {
  double seconds = 0;    // The median.
  double megabytes = 0;  // The rise of the process's peak.
  Tensor result;
};

// `prepare` gives the work. Its first run is not timed.
template <class Prepare>
Timing Measure(Prepare prepare, int runs) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  const double resident = StatusMegabytes("VmRSS:");
  const auto work = prepare();
  Timing timing{.result = work()};
  std::vector<double> seconds(runs);
  for (double& s : seconds) s = Seconds([&] { work().sum().template item<double>(); });
  std::ranges::sort(seconds);
  timing.seconds = seconds[runs / 2];
  timing.megabytes = StatusMegabytes("VmHWM:") - resident;
  return timing;
}

// The paper's network and points.
struct Setting {
  Setting(const Case& c, at::ScalarType type, int64_t interior = 10'000)
      : problem(oracle::Parse(c.problem)), term_weights(problem.terms.size(), 1) {
    const model::Network pattern{.widths = {200, 200, 200},
                                 .activations = std::vector(3, kernels::Activation::kTanh)};
    model = Initialize(Design(problem, pattern, false), {}, at::dtype(type).device(Device()));
    for (int r = 0; r < problem.regions.size(); ++r) {
      const int64_t count = loss::IsInterior(problem, r) ? interior : interior / 40;
      batch.push_back(Sample(problem.regions[r], problem::Method::kRandom, count, 0));
    }
  }
  std::shared_ptr<loss::Loss> Ours() const {
    auto loss = std::make_shared<loss::Loss>(problem, model);
    loss->SetPoints(batch, term_weights);
    return loss;
  }
  Tensor Theirs(const Tensor& w) const {
    return oracle::SumOfSquares(oracle::Residuals(problem, model, w, batch, term_weights));
  }

  problem::Problem problem;
  std::vector<double> term_weights;
  model::Model model;
  loss::Batch batch;
};

void Compare(bool hessian) {
  PrintF("\n%s, width 200, 10,000 points\n\n",
         hessian ? "Hessian-vector product" : "Loss and gradient");
  PrintF(
      "| problem | type | Pinnion ms | autograd ms | ratio | Pinnion MB | autograd MB | gap |\n");
  PrintF("|---|---|---|---|---|---|---|---|\n");
  for (const at::ScalarType type : {at::kDouble, at::kFloat}) {
    for (const Case& c : kCases) {
      const Setting s(c, type);
      const Tensor v = at::rand(s.model.weights.sizes(), s.model.weights.options());
      const Tensor w = s.model.weights.clone().requires_grad_();
      const auto ours = [&]() -> std::function<Tensor()> {
        const auto loss = s.Ours();
        if (!hessian) return [&, loss] { return loss->Gradient(s.model.weights).gradient; };
        return [&, loss, product = loss->Hessian(s.model.weights)] { return product(v); };
      };
      const auto theirs = [&]() -> std::function<Tensor()> {
        if (!hessian) return [&] { return oracle::Grad(s.Theirs(w), w, false, false); };
        return
            [&, g = oracle::Grad(s.Theirs(w), w, true)] { return oracle::Grad(g * v, w, false); };
      };
      const Timing a = Measure(ours, 3);
      const Timing b = Measure(theirs, 3);
      PrintF("| %s | %s | %.0f | %.0f | %.1f | %.0f | %.0f | %.0e |\n", c.name,
             type == at::kDouble ? "float64" : "float32", 1e3 * a.seconds, 1e3 * b.seconds,
             b.seconds / a.seconds, a.megabytes, b.megabytes,
             ((a.result - b.result).norm() / b.result.norm()).item<double>());
      std::fflush(stdout);
    }
  }
}

// Whole steps, fresh adaptive points included, against the work of one Gram matrix and one factor.
void GaussNewtonShare() {
  const Tensor a = at::rand({1500, 1500}, at::dtype(at::kDouble).device(Device()));
  const double rate =
      2 * std::pow(1500, 3) / Measure([&] { return [&] { return a.mm(a); }; }, 7).seconds;
  PrintF("\nGauss-Newton step on the wave; float64 GEMM runs at %.0f GFLOP/s\n\n", rate / 1e9);
  PrintF("| network | weights | rows | ms | share of the GEMM rate |\n|---|---|---|---|---|\n");
  const problem::Problem problem = oracle::Parse(kCases.back().problem);
  for (const int width : {12, 20, 30}) {
    const model::Network pattern{.widths = std::vector(3, width),
                                 .activations = std::vector(3, kernels::Activation::kSin)};
    const model::Model model =
        Initialize(Design(problem, pattern, true), {.frequency = 3}, a.options());
    const double weights = model.weights.size(0);
    train::Trainee trainee = train::MakeTrainee(problem, model, 1, true);
    train::Run run({}, {}, 0);
    optim::GaussNewton optimizer({});
    const train::Course course{
        .sampling = {.counts = loss::CountsForJacobian(problem, model.weights.size(0), 2.5),
                     .pool = 4},
        .resample_every = 1,
        .limits = {.steps = 300 / width}};
    const double all =
        Seconds([&] { TORCH_CHECK(Descend(run, trainee, 0, optimizer, course).ok()); });
    double rows = 0;
    for (const problem::Term& term : problem.terms)
      rows += trainee.windows[0].batch[term.region].count;
    const double work = (rows + weights / 3) * weights * weights;
    PrintF("| 3 x %d | %.0f | %.0f | %.0f | %.0f%% |\n", width, weights, rows,
           1e3 * all / run.steps, 100 * work * run.steps / all / rate);
  }
}

class Stopwatch : public optim::LeastSquares {
 public:
  explicit Stopwatch(std::shared_ptr<loss::Loss> loss) : loss_(std::move(loss)) {}
  double Value(const Tensor& w) override {
    return Timed([&] { return loss_->Value(w); });
  }
  optim::Evaluation Gradient(const Tensor& w) override {
    return Timed([&] { return loss_->Gradient(w); });
  }
  optim::LinearOperator Hessian(const Tensor& w) override {
    return [this, product = Timed([&] { return loss_->Hessian(w); })](const Tensor& v) {
      return Timed([&] { return product(v); });
    };
  }
  Tensor Residuals(const Tensor& w) override { return loss_->Residuals(w); }
  optim::Linearization Linearize(const Tensor& w) override { return loss_->Linearize(w); }

  double seconds = 0;

 private:
  template <class Work>
  std::invoke_result_t<Work> Timed(Work work) {
    std::invoke_result_t<Work> result;
    seconds += Seconds([&] { result = work(); });
    return result;
  }
  std::shared_ptr<loss::Loss> loss_;
};

// On convection in float32, the cheapest objective, where the optimizer's share is largest.
void OptimizerShare() {
  PrintF("\nAn optimizer's own work, convection, float32, width 200\n\n");
  PrintF("| optimizer | ms a step | own share |\n|---|---|---|\n");
  const Setting full(kCases[0], at::kFloat);
  v1::Stage lbfgs;
  lbfgs.mutable_lbfgs();
  v1::Stage nncg;
  nncg.mutable_nncg()->set_cg_iterations(20);
  for (v1::Stage stage : {lbfgs, nncg}) {
    optim::FillDefaults(stage);
    const auto optimizer = optim::MakeOptimizer(stage, {full.model.architecture.Layers()});
    Tensor w = full.model.weights.clone();
    // L-BFGS's history is filled on few points. NNCG's one step includes its sketch.
    const auto cheap = Setting(kCases[0], at::kFloat, 400).Ours();
    for (int k = 0; k < 110 && stage.has_lbfgs(); ++k) optimizer->Advance(*cheap, w, k == 0);
    Stopwatch loss(full.Ours());
    const int steps = stage.has_lbfgs() ? 10 : 1;
    const double all = Seconds([&] {
      for (int k = 0; k < steps; ++k) optimizer->Advance(loss, w, k == 0);
    });
    PrintF("| %s | %.0f | %.1f%% |\n", optim::Traits(stage).name, 1e3 * all / steps,
           100 * (1 - loss.seconds / all));
  }
}

}  // namespace
}  // namespace pinnion

int main(int argc, char** argv) try {
  const std::map<std::string, std::function<void()>> parts = {
      {"gradient", [] { pinnion::Compare(false); }},
      {"hessian", [] { pinnion::Compare(true); }},
      {"gauss_newton", pinnion::GaussNewtonShare},
      {"optimizers", pinnion::OptimizerShare}};
  const std::set<std::string> asked(argv + 1, argv + argc);
  if (!std::ranges::all_of(asked, [&](const std::string& name) { return parts.contains(name); })) {
    absl::FPrintF(stderr, "usage: bench [gradient] [hessian] [gauss_newton] [optimizers]\n");
    return 2;
  }
  for (const auto& [name, part] : parts) {
    if (asked.empty() || asked.contains(name)) part();
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
