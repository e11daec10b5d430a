#include "server/spec/source.h"

#include <gmock/gmock.h>

#include "server/spec/nearest.h"
#include "tests/spec/helpers.h"

namespace pinnion::spec {
namespace {

using testing::StartsWith;

// The error for the `Z` in the first definition.
std::string ErrorAtZ(const absl::StatusOr<Loaded>& loaded) {
  if (!loaded.ok()) return loaded.status().ToString();
  const int offset = loaded->spec.problem().define(0).find('Z');
  return std::string(loaded->source.Error("problem.define.0", "why", offset).message());
}

TEST(Source, FindsAByteHoweverItsScalarIsWritten) {
  for (const std::string written : {
           "[a = Z]",
           "[a = f(x,y,   Z)]",
           "\n  - a = Z  # Z",
           "\n  -   &anchor !!str a = Z",
           "\n  - 'a = y'''' + Z'",
           "\n  - \"a\\t=\\x20\\\"\\u03B1\\\\ \\U0001D465 Z\"",
           "\n  - \"a = 1 \\\n      + Z\"",
           "\n  - a = 1\n\n      + 2\n      + Z",
           "\n  - >-  # note\n    a = 1\n    + Z",
           "|\n    a = Z\n    b = 1",
           "{a: '1 + Z'}",
           "a = Z",
       }) {
    const std::string text = "problem:\n  define: " + written + "\n";
    const std::string before = text.substr(0, text.find('Z'));
    EXPECT_THAT(ErrorAtZ(Load(text, "f")),
                StartsWith("f:" + std::to_string(1 + std::ranges::count(before, '\n')) + ":" +
                           std::to_string(before.size() - before.rfind('\n')) + ": why\n"))
        << text;
  }
}

TEST(Source, PutsTheCaretUnderTheCharacter) {
  EXPECT_EQ(ErrorAtZ(Load("name: 波\nproblem:\n  define: [α =\t波*x\u0302 + Z]", "f")),
            "f:3:23: why\n"
            "    define: [α =\t波*x\u0302 + Z]\n"
            "                \t       ^");
}

TEST(Source, ShowsOnlyThePartOfALongLineAroundThePlace) {
  const std::string side(5000, 'x');
  EXPECT_EQ(ErrorAtZ(Load("problem: {define: " + side + "Z" + side + "}", "f")),
            "f:1:5019: why\n  ..." + side.substr(0, 100) + "Z" + side.substr(0, 99) + "...\n" +
                std::string(105, ' ') + "^");
}

TEST(Source, PointsIntoASet) {
  EXPECT_EQ(ErrorAtZ(Load("problem: {define: [a = 1]}", "f", Sets{"a=2*Z"})),
            "--set: why\n  a=2*Z\n      ^");
  EXPECT_EQ(Read("stop: {steps: 1}", {"stop.steps=-1"}),
            "--set: `steps` must be at least 0, not -1\n  stop.steps=-1\n             ^");
}

TEST(Source, PointsIntoAFormulaThatCameWithoutAFile) {
  v1::JobSpec spec;
  spec.mutable_problem()->add_define("a = Z");
  EXPECT_EQ(ErrorAtZ(Load(spec)), "problem.define.0: why\n  a = Z\n      ^");
}

TEST(Source, ReportsWhatWasNotWrittenAtItsNearestParent) {
  const auto loaded = Load("model:\n  mlp: {depth: 2}\nstop: {steps: 1}", "f", Sets{"stop={}"});
  ASSERT_TRUE(loaded.ok());
  EXPECT_THAT(loaded->source.Error("model.mlp.width", "why", 3).message(),
              StartsWith("f:2:3: why"));
  EXPECT_THAT(loaded->source.Error("stop.steps", "why").message(), StartsWith("--set: why"));
  EXPECT_EQ(loaded->source.Error("points.interior", "why").message(), "f: points.interior: why");
}

TEST(Nearest, FindsSlipsAndNothingElse) {
  const std::vector<std::string> names = {"sin", "sinh", "T_inf", "t_inf", "width", "x"};
  EXPECT_EQ(Nearest("sni", names), "sin");
  EXPECT_EQ(Nearest("widht", names), "width");
  EXPECT_EQ(Nearest("WIDTH", names), "width");
  EXPECT_EQ(Nearest("tinf", names), "t_inf");
  EXPECT_EQ(Nearest("X", names), "x");
  EXPECT_EQ(Nearest("y", names), std::nullopt);
  EXPECT_EQ(Nearest("length", names), std::nullopt);
}

}  // namespace
}  // namespace pinnion::spec
