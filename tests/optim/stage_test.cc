#include "server/optim/stage.h"

#include <google/protobuf/descriptor.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/optim/problems.h"

namespace pinnion::optim {
namespace {

using google::protobuf::FieldDescriptor;

TEST(Stage, KeepsWhatIsGivenAndFillsTheRest) {
  const v1::Stage stage = ParseStage("adam { beta1: 0 batch: 8 }");
  EXPECT_EQ(stage.adam().beta1(), 0);
  EXPECT_EQ(stage.adam().beta2(), 0.999);
  const StageTraits traits = Traits(stage);
  EXPECT_EQ(traits.name, "adam");
  EXPECT_EQ(traits.steps, 1000);
  EXPECT_EQ(traits.seconds, std::nullopt);
  EXPECT_EQ(traits.batch, 8);
  EXPECT_EQ(Traits(ParseStage("lbfgs { seconds: 2 }")).steps, std::nullopt);
  EXPECT_EQ(Traits(ParseStage("lbfgs { steps: 0 }")).steps, 0);
}

// Over the schema, so that a new optimizer is covered at once.
TEST(Stage, DeclaresWhatEachOptimizerAsksOfTheObjective) {
  for (int i = 0; i < v1::Stage::descriptor()->field_count(); ++i) {
    const std::string name(v1::Stage::descriptor()->field(i)->name());
    const StageTraits traits = Traits(ParseStage(name + " {}"));
    EXPECT_EQ(traits.name, name);
    Problem problem = Rosenbrock();
    Descender(name + " {}", problem).Run(2);
    EXPECT_EQ(traits.uses_hessian, problem.products > 0) << name;
    EXPECT_EQ(traits.uses_jacobian, problem.gradients == 0) << name;
  }
}

TEST(Stage, EveryOptionChangesTheRun) {
  Problem problem = Quadratic(12, 1e4);
  problem.b = Random({12, 12}, 5) * 0.01;
  for (int i = 0; i < v1::Stage::descriptor()->field_count(); ++i) {
    const FieldDescriptor* optimizer = v1::Stage::descriptor()->field(i);
    const std::string name(optimizer->name());
    // Some options act only through others.
    const std::string base = name == "adam" || name == "soap" ? " { decay_rate: 0.1 }"
                             : name == "nncg"                 ? " { rank: 4 }"
                                                              : " {}";
    const v1::Stage plain = ParseStage(name + base);
    const at::Tensor expected = Descender(plain, problem, ContextFor(problem)).Run(5).weights;
    for (int j = 0; j < optimizer->message_type()->field_count(); ++j) {
      const FieldDescriptor* option = optimizer->message_type()->field(j);
      const std::string key(option->name());
      if (key == "steps" || key == "seconds" || key == "batch") continue;  // The loop's.
      const std::string value = option->enum_type() != nullptr                   ? "UPDATE_BFGS"
                                : option->type() == FieldDescriptor::TYPE_DOUBLE ? "0.5"
                                                                                 : "3";
      std::string text = name;
      text.append(" {").append(key).append(": ").append(value).append("}");
      v1::Stage changed = plain;
      ASSERT_TRUE(google::protobuf::TextFormat::MergeFromString(text, &changed));
      EXPECT_FALSE(Descender(changed, problem, ContextFor(problem)).Run(5).weights.equal(expected))
          << text;
    }
  }
}

TEST(Stage, SizesDenseMethodsBeyondTheRangeOfIntegers) {
  const Context context{.layers = {{100'000, 100'000}}};
  EXPECT_NEAR(StateSize(ParseStage("ssbroyden {}"), context), 1e20, 1e12);
  EXPECT_NEAR(StateSize(ParseStage("newton {}"), context), 2e20, 1e12);
  EXPECT_EQ(StateSize(ParseStage("soap {}"), context), 2e10);
}

TEST(Stage, AnInterruptionEndsAStepAtOnceAndIsNoFailure) {
  for (const char* stage :
       {"nncg { rank: 5 damping: 0 }", "newton {}", "lbfgs { iterations: 99 }"}) {
    for (const int budget : {0, 3, 8, 15}) {
      Problem problem = Quadratic(40, 1e8);
      Context context = ContextFor(problem);
      context.interrupted = [&] { return problem.products + problem.gradients > budget; };
      Descender run(ParseStage(stage), problem, context);
      EXPECT_EQ(run.Advance().stop_reason, "") << stage;
      EXPECT_LE(problem.products + problem.gradients, budget + 2) << stage;
      EXPECT_EQ(run.last.loss, problem.Value(run.weights)) << stage;
      EXPECT_LE(run.last.loss, problem.Value(problem.start)) << stage;
    }
  }
}

TEST(Stage, AHessianThatIsNotFiniteIsAReasonToStop) {
  struct Singular : Problem {
    LinearOperator Hessian(const at::Tensor& /*weights*/) override {
      return [](const at::Tensor& v) { return v * kNaN; };
    }
  } problem;
  static_cast<Problem&>(problem) = Rosenbrock();
  for (const char* stage : {"nncg {}", "newton {}"}) {
    Descender run(stage, problem);
    EXPECT_EQ(run.Advance().stop_reason, "the Hessian is not finite");
    EXPECT_TRUE(run.weights.equal(problem.start));
  }
}

TEST(Stage, NncgSketchesFromItsOwnSeedAndOnlyWhenDue) {
  Problem problem = Quadratic(30, 1e6);
  const v1::Stage stage = ParseStage("nncg { rank: 10 refresh_every: 4 cg_iterations: 2 }");
  const at::Tensor global = at::detail::getDefaultCPUGenerator().get_state();
  Descender first(stage, problem, {.seed = 1}), second(stage, problem, {.seed = 2});
  EXPECT_EQ(first.Run(5).last.details.at("cg_iterations"), 2);
  // Two sketches, five solves and four warm starts.
  EXPECT_EQ(problem.products, 2 * 10 + 5 * 2 + 4);
  EXPECT_FALSE(first.weights.equal(second.Run(5).weights));
  EXPECT_TRUE(global.equal(at::detail::getDefaultCPUGenerator().get_state()));
}

}  // namespace
}  // namespace pinnion::optim
