// Times the engine's steps, beside LibTorch's nested autograd and the machine's GEMM rate.
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/rand.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "absl/strings/str_format.h"
#include "pinnion/v1/spec.pb.h"
#include "server/loss/counts.h"
#include "server/model/jet_basis.h"
#include "server/optim/gauss_newton.h"
#include "server/optim/stage.h"
#include "server/train/descend.h"
#include "tests/bench/parts.h"
#include "tests/oracle/autograd.h"

namespace pinnion::bench {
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
      conditions: ['u(x, 0) = sin(pi*x) + sin(5*pi*x)/2', 'u_t(x, 0) = 0', u = 0 on boundary]})yaml"},
    Case{"kovasznay", R"yaml(problem: {domain: [-0.5 <= x <= 1, -0.5 <= y <= 1.5],
      unknowns: [u, v, p], define: [L = 20 - sqrt(400 + 4*pi^2)],
      equations: [u*u_x + v*u_y + p_x = laplace(u)/40, u*v_x + v*v_y + p_y = laplace(v)/40,
                  u_x + v_y = 0],
      conditions: [u = 1 - exp(L*x)*cos(2*pi*y) on boundary,
                   v = L/(2*pi)*exp(L*x)*sin(2*pi*y) on boundary,
                   'p(1, y) = (1 - exp(2*L))/2']})yaml"}};
constexpr const Case& kWave = kCases[2];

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

// The rise of the process's peak.
double Megabytes(const std::function<void()>& work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  const double resident = StatusMegabytes("VmRSS:");
  work();
  return StatusMegabytes("VmHWM:") - resident;
}

struct Timing {
  double seconds = 0;  // The median.
  double megabytes = 0;
  Tensor result;
};

// `prepare` gives the work. Its first run is not timed.
template <class Prepare>
Timing Measure(Prepare prepare, int runs) {
  Timing timing;
  std::vector<double> seconds(runs);
  timing.megabytes = Megabytes([&] {
    const auto work = prepare();
    timing.result = work();
    timing.result[0].item();
    for (double& s : seconds) s = Seconds([&] { work()[0].item(); });
  });
  std::ranges::sort(seconds);
  timing.seconds = seconds[runs / 2];
  return timing;
}

// The paper's network and points.
struct Setting {
  Setting(const Case& c, at::ScalarType type, int width = 200, int64_t interior = 10'000,
          int64_t boundary = 257)
      : problem(oracle::Parse(c.problem)), term_weights(problem.terms.size(), 1) {
    const model::Network pattern{.widths = std::vector(3, width),
                                 .activations = std::vector(3, kernels::Activation::kTanh)};
    model = Initialize(Design(problem, pattern, false), {}, at::dtype(type).device(Device()));
    for (int r = 0; r < problem.regions.size(); ++r) {
      const int64_t count = loss::IsInterior(problem, r) ? interior : boundary;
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

// Operations a second, at best, in a product large enough for the device.
double GemmRate(at::ScalarType type) {
  const int64_t side = Device().is_cuda() ? 8192 : 1000;
  const Tensor a = at::rand({side, side}, at::dtype(type).device(Device()));
  double least = HUGE_VAL;
  for (int k = 0; k < 5; ++k) least = std::min(least, Seconds([&] { a.mm(a)[0][0].item(); }));
  return 2 * std::pow(side, 3) / least;
}

// In the products of one forward pass.
double ForwardOperations(const Setting& s) {
  double columns = 0;
  for (int r = 0; r < s.batch.size(); ++r) {
    std::vector<problem::Formula> formulas;
    for (const problem::Term& term : s.problem.terms) {
      if (term.region == r) formulas.push_back(term.residual);
    }
    if (formulas.empty()) continue;
    columns += s.batch[r].count * s.problem.regions[r].sites.size() *
               model::ChooseJets(formulas, s.model.architecture.axes).coefficients.size();
  }
  return 2 * columns * s.model.weights.size(0);
}

struct NewtonSteps {
  double weights, rows;
  double seconds;  // Of one.
};

// Whole Gauss-Newton steps on the wave, fresh adaptive points included.
NewtonSteps TimeGaussNewton(int width, int steps, double rows_per_weight = 2.5) {
  const problem::Problem problem = oracle::Parse(kWave.problem);
  const model::Network pattern{.widths = std::vector(3, width),
                               .activations = std::vector(3, kernels::Activation::kSin)};
  const model::Model model = Initialize(Design(problem, pattern, true), {.frequency = 3},
                                        at::dtype(at::kDouble).device(Device()));
  const int64_t weights = model.weights.size(0);
  train::Trainee trainee = train::MakeTrainee(problem, model, 1, true);
  train::Run run({}, {}, 0);
  optim::GaussNewton optimizer({});
  std::vector<double> ends;
  const train::Course course{
      .sampling = {.counts = loss::CountsForJacobian(problem, weights, rows_per_weight, HUGE_VAL),
                   .pool = 4},
      .resample_every = 1,
      .limits = {.steps = steps + 1},
      .finished = [&](const optim::Step&) {
        ends.push_back(run.seconds());
        return "";
      }};
  TORCH_CHECK(Descend(run, trainee, 0, optimizer, course).ok());
  double rows = 0;
  for (const problem::Term& term : problem.terms)
    rows += trainee.windows[0].batch[term.region].count;
  // The first step allocates.
  return {1.0 * weights, rows, (ends.back() - ends.front()) / (ends.size() - 1)};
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

}  // namespace

void BesideAutograd(bool hessian) {
  PrintF("\n%s, width 200, 10,000 points\n\n",
         hessian ? "Hessian-vector product" : "Loss and gradient");
  PrintF(
      "| problem | type | Pinnion ms | autograd ms | ratio | Pinnion MB | autograd MB | gap |\n");
  PrintF("|---|---|---|---|---|---|---|---|\n");
  for (const at::ScalarType type : {at::kDouble, at::kFloat}) {
    for (const Case& c : std::span(kCases).first(3)) {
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
      PrintF("| %s | %s | %.4g | %.4g | %.1f | %.0f | %.0f | %.0e |\n", c.name,
             type == at::kDouble ? "float64" : "float32", 1e3 * a.seconds, 1e3 * b.seconds,
             b.seconds / a.seconds, a.megabytes, b.megabytes,
             ((a.result - b.result).norm() / b.result.norm()).item<double>());
      std::fflush(stdout);
    }
  }
}

// Against the work of one Gram matrix and one factor.
void GaussNewtonShare() {
  const double rate = GemmRate(at::kDouble);
  PrintF("\nGauss-Newton step on the wave; float64 GEMM runs at %.0f GFLOP/s\n\n", rate / 1e9);
  PrintF("| network | weights | rows | ms | share of the GEMM rate |\n|---|---|---|---|---|\n");
  for (const int width : {12, 20, 30, 45, 64}) {
    if (width > 30 && Device().is_cpu()) break;
    const auto [weights, rows, seconds] =
        TimeGaussNewton(width, Device().is_cuda() ? 30 : 3600 / width / width);
    const double work = (rows + weights / 3) * weights * weights;
    PrintF("| 3 x %d | %.0f | %.0f | %.3g | %.1f%% |\n", width, weights, rows, 1e3 * seconds,
           100 * work / seconds / rate);
  }
}

void Threads() {
  PrintF("\nOne thread and two, on the wave in float64\n\n");
  PrintF("| work | ms on one | ms on two | ratio |\n|---|---|---|---|\n");
  const int threads = at::get_num_threads();
  const auto compare = [](const std::string& name, const std::function<double()>& seconds) {
    at::set_num_threads(1);
    const double one = seconds();
    at::set_num_threads(2);
    const double two = seconds();
    PrintF("| %s | %.3g | %.3g | %.2f |\n", name, 1e3 * one, 1e3 * two, one / two);
  };
  for (const int width : {50, 200}) {
    const Setting s(kWave, at::kDouble, width, 4096);
    const auto gradient = [&] {
      return [&, loss = s.Ours()] { return loss->Gradient(s.model.weights).gradient; };
    };
    compare(absl::StrFormat("gradient, width %d", width),
            [&] { return Measure(gradient, 600 / width).seconds; });
  }
  for (const int width : {12, 20, 30}) {
    compare(absl::StrFormat("Gauss-Newton step, width %d", width),
            [&] { return TimeGaussNewton(width, 2400 / width / width).seconds; });
  }
  at::set_num_threads(threads);
}

void Memory() {
  PrintF("\nGauss-Newton on the wave with more and more points\n\n");
  PrintF("| weights | rows | MB | MB of the Jacobian | ms a step |\n|---|---|---|---|---|\n");
  for (const double rows_per_weight : {2.5, 25.0, 100.0}) {
    NewtonSteps steps;
    const double megabytes = Megabytes([&] { steps = TimeGaussNewton(20, 1, rows_per_weight); });
    PrintF("| %.0f | %.0f | %.0f | %.0f | %.0f |\n", steps.weights, steps.rows, megabytes,
           8 * steps.weights * steps.rows / (1 << 20), 1e3 * steps.seconds);
  }
}

void Steps(Words words) {
  TORCH_CHECK(words.size() == 6, "usage: bench steps PROBLEM WIDTH POINTS PRECISION WARM STEPS");
  const auto* const c = std::ranges::find(kCases, words[0], &Case::name);
  TORCH_CHECK(c != kCases.end(), "unknown problem ", words[0]);
  const at::ScalarType type = words[3] == "float32" ? at::kFloat : at::kDouble;
  const Setting s(*c, type, std::stoi(words[1]), std::stoi(words[2]));
  const int warm = std::stoi(words[4]);
  const int steps = std::stoi(words[5]);
  const double forward = ForwardOperations(s) / GemmRate(type);
  const auto loss = s.Ours();
  Tensor w = s.model.weights.clone();
  // For each pass over the points, of which a line search can take several.
  const auto report = [&](const char* name, int products, int first, int count, auto work) {
    for (int k = 0; k < first; ++k) work(k);
    w[0].item();
    const int64_t before = loss->evaluations();
    const double seconds = Seconds([&] {
      for (int k = 0; k < count; ++k) work(first + k);
      w[0].item();
    });
    PrintF("%s,%g,%g\n", name, 1e3 * seconds / (loss->evaluations() - before),
           1e3 * products * forward);
  };
  v1::Stage adam;
  adam.mutable_adam()->set_learning_rate(1e-4);
  v1::Stage lbfgs;
  lbfgs.mutable_lbfgs()->set_history(100);
  for (v1::Stage stage : {adam, lbfgs}) {
    optim::FillDefaults(stage);
    const auto optimizer = optim::MakeOptimizer(stage, {s.model.architecture.Layers()});
    report(stage.has_adam() ? "Adam" : "L-BFGS", 3, warm, steps,
           [&](int k) { optimizer->Advance(*loss, w, k == 0); });
  }
  const optim::LinearOperator hessian = loss->Hessian(w);
  report("Hessian product", 6, std::min(warm, 3), std::max(steps / 10, 2),
         [&](int) { hessian(w); });
}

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
    const auto cheap = Setting(kCases[0], at::kFloat, 200, 400, 10).Ours();
    for (int k = 0; k < 110 && stage.has_lbfgs(); ++k) optimizer->Advance(*cheap, w, k == 0);
    Stopwatch loss(full.Ours());
    const int steps = stage.has_lbfgs() ? 10 : 1;
    const double all = Seconds([&] {
      for (int k = 0; k < steps; ++k) optimizer->Advance(loss, w, k == 0);
    });
    PrintF("| %s | %.4g | %.1f%% |\n", optim::Traits(stage).name, 1e3 * all / steps,
           100 * (1 - loss.seconds / all));
  }
}

}  // namespace pinnion::bench
