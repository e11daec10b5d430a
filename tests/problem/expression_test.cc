#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <thread>

#include "absl/strings/str_cat.h"
#include "server/math/tape.h"
#include "server/spec/load.h"
#include "tests/problem/fixture.h"

namespace pinnion::problem {
namespace {

using std::numbers::pi;

struct Case {
  const char* text;
  double value;
};

const std::vector<double> kPoint = {0.3, 1.5, 2};
constexpr double x = 0.3, y = 1.5, t = 2;
constexpr double a = 0.3, b = 0.7, c = 1.1;  // u_x = a*u, u_y = b*u and u_t = c*u.
const double u = Solution(0, kPoint);

void ExpectValues(const Job& job, std::initializer_list<Case> cases,
                  const std::vector<double>& point = kPoint) {
  const absl::StatusOr<Problem> problem = Declare(ToSpec(job));
  ASSERT_TRUE(problem.ok()) << problem.status();
  for (const auto& [text, value] : cases) {
    const absl::StatusOr<Formula> formula = ParseFormula(*problem, text);
    ASSERT_TRUE(formula.ok()) << formula.status();
    EXPECT_NEAR(ValueOf(*problem, *formula, point), value, 1e-13 * std::abs(value)) << text;
  }
}

TEST(Expression, OperatorsBindAsInATextbook) {
  ExpectValues({}, {{"1 + 2*3 - 4/8", 6.5},
                    {"8/4/2", 1},
                    {"1 - 2 - 3", -4},
                    {"2^3^2", 512},
                    {"2**3**2", 512},
                    {"-x^2", -x * x},
                    {"(-x)^2", x * x},
                    {"2^-t*3", 0.75},
                    {"x*-y", -x * y},
                    {"+x - -y", x + y},
                    {"2.1e11 + .5E+3 + 1.", 2.1e11 + 501},
                    {" x\t+\n y ", x + y}});
}

TEST(Expression, HasTheListedFunctions) {
  ExpectValues({}, {{"sin(x) + 2*cos(x) + 3*tan(x)", sin(x) + 2 * cos(x) + 3 * tan(x)},
                    {"asin(x) + 2*acos(x) + 3*atan(x)", asin(x) + 2 * acos(x) + 3 * atan(x)},
                    {"arcsin(x) + 2*arccos(x) + 3*arctan(x)", asin(x) + 2 * acos(x) + 3 * atan(x)},
                    {"sinh(x) + 2*cosh(x) + 3*tanh(x)", sinh(x) + 2 * cosh(x) + 3 * tanh(x)},
                    {"sech(x) + 2*exp(x) + 3*erf(x)", 1 / cosh(x) + 2 * exp(x) + 3 * erf(x)},
                    {"log(y) + 2*ln(t) + sqrt(t)", log(y) + 2 * log(t) + sqrt(t)},
                    {"atan2(y, -x)", atan2(y, -x)},
                    {"abs(x - y) + sign(x - y) + sign(0)", y - x - 1},
                    {"min(t, x, y) + 10*max(x, y)", x + 10 * y}});
}

TEST(Expression, IfTakesTests) {
  ExpectValues({}, {{"if(x < 0.3, 1, 2) + if(x <= 0.3, 10, 20)", 12},
                    {"if(x > 0.3, 1, 2) + if(x >= 0.3, 10, 20)", 12},
                    {"if(t = 2, 1, 2) + if(t != 2, 10, 20)", 21},
                    {"if(0 < x < y < 1, 1, 2)", 2},
                    {"if(x > 1 and y > 9 or t > 1, 1, 2)", 1},
                    {"if(x > 1 and (y > 9 or t > 1), 1, 2)", 2},
                    {"diff(if(x > 1, sqrt(x - 1), x^2), x)", 2 * x}});
}

TEST(Expression, SumsAreWrittenOut) {
  ExpectValues({}, {{"sum(n*x, n, 1, 100)", 5050 * x},
                    {"sum(sum(m*n, m, 1, n), n, 1, 3)", 25},
                    {"sum(n, n, -2, 3) + sum(n, n, 1, 0)", 3},
                    {"sum(if(n = 0, 1, 1/n), n, 0, 2)", 2.5},
                    {"sum((-1)^n*diff(u, x, n), n, 0, 2)", (1 - a + a * a) * u}});
}

TEST(Expression, AcceptsWhatIsPastedFromABook) {
  ExpectValues({.define = {"μ = 2", "Δx = 3", "c1 = 5"}},
               {{"2×x − y·t ÷ 4", 2 * x - y * t / 4},
                {"x² + y⁻¹ − t¹⁰", x * x + 1 / y - 1024},
                {"−x²", -x * x},
                {"sin(π*x)", sin(pi * x)},
                {"\u00b5*Δx\u00a0+ c₁", 11},
                {"if(x ≤ y and y ≥ 1 and t ≠ 0, 1, 2)", 1}});
}

TEST(Expression, DerivativesHaveEveryNotation) {
  ExpectValues({.define = {"q = -3*u_x", "g = x^3*y"}},
               {{"u_xxy", a * a * b * u},
                {"u_x_t", a * c * u},
                {"u_xxyyttxy", pow(a * b, 3) * c * c * u},
                {"u_t(x, y, t)", c * u},
                {"q_y", -3 * a * b * u},
                {"g_xxy + g_t", 6 * x},
                {"diff(u^2*x, x)", (2 * a * x + 1) * u * u},
                {"diff(sin(u), t, 2)", c * c * u * (cos(u) - u * sin(u))},
                {"laplace(u)", (a * a + b * b) * u},
                {"laplace(laplace(u))", pow(a * a + b * b, 2) * u}});
  ExpectValues({.time = "x"}, {{"laplace(u)", (b * b + c * c) * u}});
  const double w = Solution(0, {x});
  ExpectValues({.domain = {"0 <= x <= 1"}, .define = {"g = x^4"}},
               {{"u''''", pow(a, 4) * w}, {"u″ + u′(x)", (a * a + a) * w}, {"g''", 12 * x * x}},
               {x});
}

TEST(Expression, SubscriptsTakeTheLongestVariableAndYieldToDeclaredNames) {
  ExpectValues({.domain = {"0 <= t <= 1", "0 <= theta <= 1", "0 <= t1 <= 1"},
                .define = {"u_t = 7", "u_in = t*u"}},
               {{"u_thetatheta", b * b * u},
                {"u_t1ttheta", a * b * c * u},
                {"u_t", 7},
                {"u_in_theta", 0.3 * b * u}});
}

TEST(Expression, AFieldMayHaveFewerVariables) {
  const double k = Solution(1, {x});
  ExpectValues({.unknowns = {"u", "k(x)"}},
               {{"k'", Rate(1, 0) * k}, {"k(x) + diff(k, t)", k}, {"diff(k*u, y)", k * b * u}});
}

TEST(Define, ComesInAnyOrderAndMayTakeParameters) {
  const Job job{.define = {"r = sqrt(s)", "s = x^2 + y^2*one", "one = 1", "f(z) = z^3",
                           "g(x) = 2*s", "k(u) = 1 + f(u)", "weight = 4"}};
  ExpectValues(job, {{"r", hypot(x, y)},
                     {"r(0, y, t)", y},
                     {"f(x - t) + f'(2)", pow(x - t, 3) + 12},
                     {"diff(f(f(x)), x)", 9 * pow(x, 8)},
                     {"g + g(t)", 2 * (x * x + t * t + 2 * y * y)},
                     {"diff(k(u), x)", 3 * a * pow(u, 3)},
                     {"weight", 4}});
}

TEST(Domain, KeepsItsOrderAndMayUseDefinitions) {
  const Problem problem = MustBuild({.domain = {"0 < τ ≤ 2*L", "L >= x > −1"},
                                     .define = {"L = pi"},
                                     .equations = {"u_τ = laplace(u)"},
                                     .time = "τ"});
  ASSERT_EQ(problem.variables.size(), 2);
  EXPECT_EQ(problem.variables[0].name, "τ");
  EXPECT_EQ(problem.variables[0].upper, 2 * pi);
  EXPECT_EQ(problem.variables[1].lower, -1);
  EXPECT_EQ(problem.variables[1].upper, pi);
  EXPECT_EQ(problem.time, 0);
  EXPECT_EQ(MustBuild({}).time, 2);
  EXPECT_EQ(MustBuild({.domain = {"0 <= x <= 1"}, .equations = {"u' = 1"}}).time, std::nullopt);
}

TEST(Reference, IsAFormulaInTheVariables) {
  const Problem problem = MustBuild({.unknowns = {"u", "v", "w"},
                                     .define = {"s = y*t"},
                                     .equations = {"u = v = w = 0"},
                                     .reference = {"w(x, y, t) = s_t + t", "u = v = 0"}});
  ASSERT_EQ(problem.references.size(), 3);
  EXPECT_EQ(problem.references[0].field, 2);
  EXPECT_EQ(math::Evaluate(problem.references[0].formula, kPoint, 1)[0], y + t);
  EXPECT_EQ(problem.references[2].field, 1);
  EXPECT_EQ(problem.references[2].formula.constant(), 0);
}

TEST(ParseFormula, PointsAtItsMistake) {
  const Problem problem = MustBuild({.define = {"nu = 1"}});
  EXPECT_EQ(ParseFormula(problem, "u + mu").status().message(),
            "expression: unknown name `mu`; did you mean `nu`?\n  u + mu\n      ^");
  EXPECT_FALSE(ParseFormula(problem, "u(0, y, t)").ok());
  EXPECT_FALSE(ParseFormula(problem, "dn(u)").ok());
}

TEST(ParseFormula, SharesAProblemBetweenThreads) {
  const Problem problem = MustBuild({.define = {"q = u^2"}});
  std::vector<std::jthread> threads;
  for (int order = 1; order <= 4; ++order) {
    threads.emplace_back([&problem, order] {
      for (int k = 0; k < 200; ++k) {
        const Formula formula = *ParseFormula(problem, absl::StrCat("diff(q, t, ", order, ")"));
        ASSERT_NEAR(ValueOf(problem, formula, kPoint) / (pow(2 * c, order) * u * u), 1, 1e-13);
      }
    });
  }
}

TEST(Build, PointsIntoTheJobFile) {
  const auto loaded = spec::Load(
      "problem:\n  domain: [0 <= x <= 1]\n  unknowns: [u]\n  equations:\n    - u'' = sine(x)\n",
      "job.yaml");
  ASSERT_TRUE(loaded.ok()) << loaded.status();
  EXPECT_EQ(Build(loaded->spec.problem(), loaded->source).status().message(),
            "job.yaml:5:13: unknown name `sine`; did you mean `sin`?\n"
            "      - u'' = sine(x)\n"
            "              ^");
}

}  // namespace
}  // namespace pinnion::problem
