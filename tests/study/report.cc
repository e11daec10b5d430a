#include "tests/study/report.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace pinnion::study {
namespace {

using Row = std::vector<std::string>;
using Rows = std::vector<Row>;
using Stage = v1::StageSummary Trial::*;

std::string Scientific(double value) { return absl::StrFormat("%.1e", value); }
std::string Fixed(double value) { return absl::StrFormat("%.2f", value); }
double Error(const v1::StageSummary& stage) { return stage.l2re().at("u"); }

// "median (least, greatest)" over the seeds.
template <class Measure>
std::string Spread(const Series& series, Measure measure,
                   std::string (*format)(double) = Scientific) {
  std::vector<double> values;
  values.reserve(series.trials.size());
  for (const Trial& trial : series.trials) values.push_back(measure(trial));
  std::ranges::sort(values);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return absl::StrCat(format(median), " (", format(values.front()), ", ", format(values.back()),
                      ")");
}

Rows SetUp(const Series& series) {
  const v1::JobSpec& spec = series.spec;
  const v1::Nncg& nncg = spec.schedule(2).nncg();
  return {{absl::StrCat(spec.model().mlp().depth(), " × ", spec.model().mlp().width()),
           absl::StrCat(spec.points().interior(), ", ", spec.points().boundary()),
           absl::StrCat(spec.schedule(0).adam().steps(), " at ",
                        spec.schedule(0).adam().learning_rate()),
           absl::StrCat(spec.schedule(1).lbfgs().steps()),
           absl::StrCat(nncg.steps(), " of ", nncg.cg_iterations(), ", at ", nncg.damping())}};
}

Rows Optimizers(const Series& series) {
  const auto row = [&](const char* name, Stage stage) -> Row {
    const auto wins = std::ranges::count_if(series.trials, [&](const Trial& t) {
      return (t.*stage).loss() <= std::min({t.adam.loss(), t.lbfgs.loss(), t.combined.loss()});
    });
    return {name, Spread(series, [&](const Trial& t) { return (t.*stage).loss(); }),
            Spread(series, [&](const Trial& t) { return Error(t.*stage); }),
            absl::StrCat(wins, " of ", series.trials.size())};
  };
  return {row("Adam", &Trial::adam), row("L-BFGS", &Trial::lbfgs),
          row("Adam, then L-BFGS", &Trial::combined)};
}

Rows LossAgainstError(const Series& series) {
  std::vector<v1::StageSummary> ends;
  for (const Trial& t : series.trials) {
    ends.insert(ends.end(), {t.adam, t.lbfgs, t.warm_up, t.combined, t.nncg});
  }
  std::ranges::sort(ends, std::greater(), &v1::StageSummary::loss);
  const auto covariance = [&](auto f, auto g) {
    double sum_f = 0;
    double sum_g = 0;
    double sum_fg = 0;
    for (const v1::StageSummary& end : ends) {
      sum_f += f(end);
      sum_g += g(end);
      sum_fg += f(end) * g(end);
    }
    return (sum_fg - sum_f * sum_g / ends.size()) / ends.size();
  };
  const auto x = [](const v1::StageSummary& end) { return std::log(end.loss()); };
  const auto y = [](const v1::StageSummary& end) { return std::log(Error(end)); };
  const auto pair = [](const v1::StageSummary& end) {
    return absl::StrCat(Scientific(end.loss()), ", ", Scientific(Error(end)));
  };
  return {{absl::StrCat(ends.size()), pair(ends.front()), pair(ends.back()),
           Fixed(covariance(x, y) / std::sqrt(covariance(x, x) * covariance(y, y))),
           Fixed(covariance(x, y) / covariance(x, x))}};
}

Rows Eigenvalues(const Series& series) {
  Rows rows;
  for (const v1::Density& density : series.trials.front().spectrum.densities()) {
    if (density.preconditioned()) continue;
    // NaN if L-BFGS took no step, and so has no preconditioner.
    const auto greatest = [&](const Trial& trial, bool preconditioned) -> double {
      for (const v1::Density& d : trial.spectrum.densities()) {
        if (d.term() == density.term() && d.preconditioned() == preconditioned) return d.greatest();
      }
      return NAN;
    };
    rows.push_back(
        {density.term() == "loss" ? "the whole loss" : "`" + density.term() + "`",
         Spread(series, [&](const Trial& t) { return greatest(t, false); }),
         Spread(series, [&](const Trial& t) { return greatest(t, true); }),
         Spread(series, [&](const Trial& t) { return greatest(t, false) / greatest(t, true); })});
  }
  return rows;
}

Rows Endings(const Series& series) {
  Rows rows;
  for (const Trial& t : series.trials) {
    rows.push_back({absl::StrCat(t.seed), absl::StrCat(t.combined.steps()),
                    Scientific(t.combined.loss()), Scientific(t.combined.gradient_norm()),
                    t.combined.stop_reason()});
  }
  return rows;
}

Rows Refinements(const Series& series) {
  const auto row = [&](const char* name, Stage before, Stage after) -> Row {
    const auto loss_gain = [&](const Trial& t) { return (t.*before).loss() / (t.*after).loss(); };
    const auto error_gain = [&](const Trial& t) { return Error(t.*before) / Error(t.*after); };
    return {name, Spread(series, [&](const Trial& t) { return (t.*after).loss(); }),
            Spread(series, loss_gain, Fixed), Spread(series, error_gain, Fixed)};
  };
  return {row("GD", &Trial::combined, &Trial::gd), row("NNCG", &Trial::gd, &Trial::nncg)};
}

std::string Table(std::span<const Series> study, const char* title, const Row& header,
                  Rows (*rows)(const Series&)) {
  std::string text =
      absl::StrCat("\n### ", title, "\n\n| problem | ", absl::StrJoin(header, " | "), " |\n|---|");
  for (size_t c = 0; c < header.size(); ++c) text += "---|";
  for (const Series& series : study) {
    for (const Row& row : rows(series)) {
      absl::StrAppend(&text, "\n| ", series.problem, " | ", absl::StrJoin(row, " | "), " |");
    }
  }
  return text + "\n";
}

}  // namespace

std::string Report(std::span<const Series> study) {
  return absl::StrCat(
      "A cell of three numbers is the median (least, greatest) over the seeds.\n",
      Table(study, "Sizes",
            {"network", "points inside, on a face", "Adam: steps, rate", "L-BFGS: steps",
             "NNCG: steps, CG iterations, damping"},
            SetUp),
      Table(study, "Adam, L-BFGS, and one after the other",
            {"optimizer", "loss", "L2RE", "seeds with the least loss"}, Optimizers),
      Table(study, "Loss against error",
            {"models", "greatest loss, its L2RE", "least loss, its L2RE",
             "correlation of logarithms", "slope"},
            LossAgainstError),
      Table(study, "The Hessian's greatest eigenvalue",
            {"term", "plain", "preconditioned by L-BFGS", "ratio"}, Eigenvalues),
      Table(study, "Where L-BFGS ends", {"seed", "steps", "loss", "‖∇L‖", "stop reason"}, Endings),
      Table(study, "After L-BFGS", {"optimizer", "loss", "loss falls by", "L2RE falls by"},
            Refinements));
}

}  // namespace pinnion::study
