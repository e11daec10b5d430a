#include "server/spec/load.h"

#include <gmock/gmock.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/spec/helpers.h"

namespace pinnion::spec {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string Repeat(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Load, ReadsWhatPeopleType) {
  for (const auto& [text, spec] : Cases{
           {"name: NO\nproblem: {unknowns: [y, on, 1e3]}",
            R"(name: "NO" problem { unknowns: "y" unknowns: "on" unknowns: "1e3" })"},
           {"problem: {unknowns: [a(x, y, t), b, c(x,y)]}",
            R"*(problem { unknowns: "a(x, y, t)" unknowns: "b" unknowns: "c(x, y)" })*"},
           {"problem: {conditions: [u(0, t) = u(1, t), y'(0) = 0]}",
            R"*(problem { conditions: "u(0, t) = u(1, t)" conditions: "y\'(0) = 0" })*"},
           {"problem:\n  equations: u_x = -1", R"(problem { equations: "u_x = -1" })"},
           {"problem:\n  equations:\n  - -u_x = 1\n  -\n", R"(problem { equations: "-u_x = 1" })"},
           {"problem:\n  equations:\n  - u = a\n    - b\n",
            R"(problem { equations: "u = a - b" })"},
           {"problem:\n  define: |\n    a = 1\n\n    b = 2\n",
            R"(problem { define: "a = 1" define: "b = 2" })"},
           {"problem:\n  define:\n    - a: 1\n    - b = 2",
            R"(problem { define: "a = 1" define: "b = 2" })"},
           {"problem:\n  define:\n    a: 1\n    b: 2/pi",
            R"(problem { define: "a = 1" define: "b = 2/pi" })"},
           {"precision: Float32\ndevice: DEVICE_CPU\nscaling: none",
            "scaling: SCALING_NONE precision: PRECISION_FLOAT32 device: DEVICE_CPU"},
           {"stop: {steps: 1e4, seconds: 5}", "stop { seconds: 5 steps: 10000 }"},
           {"seed: 18446744073709551615", "seed: 18446744073709551615"},
           {"points: {resample_every: 0, adaptive: no}",
            "points { resample_every: 0 adaptive: false }"},
           {"schedule:\n- lbfgs\n- adam:\n- lbfgs: {}",
            "schedule { lbfgs { } } schedule { adam { } } schedule { lbfgs { } }"},
           {"schedule: lbfgs\nmodel: mlp", "model { mlp { } } schedule { lbfgs { } }"},
           {"schedule: [&a {adam: {steps: 2}}, *a]",
            "schedule { adam { steps: 2 } } schedule { adam { steps: 2 } }"},
           {"stop:\nschedule:\nseed: null", ""},
           {"---\nseed: 1\n---\n", "seed: 1"},
           {"seed:\t1\t# one\n\t\n\t# two\nproblem:\n  unknowns:\n  -\tu\t\n",
            R"(problem { unknowns: "u" } seed: 1)"},
           {"{\n\t\"schedule\": [{\"adam\": {\"learningRate\": 0.5, \"steps\": \"7\"}}]\n}\n",
            "schedule { adam { steps: 7 learning_rate: 0.5 } }"},
       }) {
    EXPECT_EQ(Read(text), spec) << text;
  }
}

TEST(Load, NamesThePlaceAndTheCause) {
  for (const auto& [text, error] : Cases{
           {"seed: 1\nmodle: mlp", "2:1: unknown key `modle`; did you mean `model`?"},
           {"Problem:", "1:1: unknown key `Problem`; did you mean `problem`?"},
           {"stop: {banana: 1}", "1:8: unknown key `banana`; write seconds, steps or tolerance"},
           {"problem:\n  stop: {steps: 3}",
            "2:3: unknown key `stop` here; it belongs at the top level"},
           {"problem:\n  domain: [x in [0, 1], 0 <= t <= 1]",
            "2:17: an entry cannot hold `[`; write a range as 0 <= x <= 1"},
           {"width: 3", "1:1: unknown key `width` here; it belongs under `model.mlp`"},
           {"schedule:\n- adam:\n  steps: 3",
            "3:3: unknown key `steps` here; it belongs under `adam`"},
           {"stop: {steps:3}", "1:8: unknown key `steps:3`; write `key: value`, with a space"},
           {"seed: 1\nname: a\nseed: 1", "3:1: `seed` is given twice"},
           {"points: {resample_every: 1, resampleEvery: 2}",
            "1:29: `resampleEvery` is given twice"},
           {"schedule:\n  adam:\n  lbfgs:", "3:3: `lbfgs` cannot stand with `adam`; start each"},
           {"schedule: [lbgfs]", "1:12: unknown key `lbgfs`; did you mean `lbfgs`?"},
           {"schedule: [adam, {}]", "1:18: this entry names no optimizer"},
           {"precision: float46", "1:12: unknown precision `float46`; did you mean `float64`?"},
           {"device: gpu0", "1:9: unknown device `gpu0`; write cpu or cuda"},
           {"seed:\nname: a", "1:1: `seed` has no value"},
           {"seed: -1", "1:7: `seed` must not be negative"},
           {"seed: 1.5", "1:7: `seed` must be a whole number"},
           {"seed: 1e17", "1:7: `seed` must be smaller"},
           {"seed: [1]", "1:7: `seed` takes a single value"},
           {"points: {interior: 4294967297}", "1:20: `interior` must be smaller"},
           {"stop:\n  seconds: 1,5", "2:12: `seconds` must be a number"},
           {"stop: {seconds: nan}", "1:17: `seconds` must be finite"},
           {"stop: {tolerance: 1e999}", "1:19: `tolerance` must be finite"},
           {"stop: {seconds: 0}", "1:17: `seconds` must be above 0"},
           {"stop: 30",
            "1:7: expected `key: value` here, with the key seconds, steps or tolerance"},
           {"model: {mlp: {width: 4097}}", "1:22: `width` must be at least 1 and at most 4096"},
           {"model: race", "1:8: `networks` must have at least 1"},
           {"schedule: [" + Repeat("adam, ", 65) + "]", "1:1: `schedule` must have at most 64"},
           {"problem:\n  equations:\n    -u_xx = 1", "3:5: this `-` could start an entry"},
           {"problem:\n  equations: |\n    - u = 1\n", "3:5: this `-` could start an entry"},
           {"problem:\n  equations:\n    u = 1\n    -v = 1", "3:5: these lines run together"},
           {"problem:\n  equations:\n  - u = 1\n    - v = 1",
            "4:5: this continues the entry above"},
           {"problem:\n  equations:\n  - - u = 1", "3:5: this `- ` starts a list in a list"},
           {"problem:\n  equations:\n  - u = 1\n  -v = 1",
            "4:3: unknown key `-v = 1`; a list's entry needs a space"},
           {"problem:\n    time: s\n  unknowns: u", "3:3: this does not fit the lines above"},
           {"problem:\n  domain:\n  - x: [0, 1]", "3:5: each entry of `domain` is a line of text"},
           {"problem:\n\tunknowns: u", "2:1: this is a tab"},
           {"problem:\n\u00A0\u00A0unknowns: u", "2:1: this is a no-break space"},
           {"name: \"a\nseed: 3\n", "1:7: this quote is never closed"},
           {"problem:\n  unknowns: [u, v\n", "2:13: this bracket is never closed"},
           {"seed: 1\n---\nseed: 2", "3:1: the job has ended before this"},
           {",", "1:1: this belongs to no key"},
           {"name: caf\xE9", "1:10: this is a control character, or not UTF-8"},
           {"\xFF\xFEn", "1:1: this is a control character, or not UTF-8; save the file as UTF-8"},
           {R"(name: "a\e[2J")", "1:9: this is a control character"},
           {"# nothing\n", " the file is empty"},
       }) {
    EXPECT_THAT(Read(text), StartsWith("job.yaml:" + error)) << text;
  }
}

TEST(Load, ByteOrderMarksAndLineEndsChangeNothing) {
  for (const std::string_view text : {"name: a\nproblem:\n  define: |\n    a = 1\n    b = 2\n",
                                      "nmae: a\n", "name: a\n\nseed: x\n"}) {
    for (const std::string_view end : {"\n", "\r\n", "\r"}) {
      EXPECT_EQ(Read("\uFEFF" + absl::StrReplaceAll(text, {{"\n", end}})), Read(text));
    }
  }
}

TEST(Load, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(Read(Repeat("# comment\n", 110'000)), HasSubstr("the limit is 1048576"));
  EXPECT_THAT(Read("name: " + Repeat("[", 100'000)), HasSubstr("nested more than 32 deep"));
  EXPECT_THAT(Read(Repeat("- ", 100'000)), HasSubstr("nested more than 32 deep"));
  EXPECT_THAT(Read("name: &a [*a]"), HasSubstr("inside its own anchor"));
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) {
    absl::StrAppend(&doubling, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  }
  EXPECT_THAT(Read(doubling), HasSubstr("too large"));
  EXPECT_THAT(Read("problem: {define: [&a " + Repeat("x", 10'000) + Repeat(", *a", 200) + "]}"),
              HasSubstr("too large"));
}

TEST(Load, ChecksAMessageThatCameWithoutText) {
  v1::JobSpec spec;
  spec.add_schedule()->mutable_adam()->set_steps(-1);
  EXPECT_THAT(Load(spec).status().message(), StartsWith("schedule.0.adam.steps: `steps` must be"));
  EXPECT_EQ(Print(Load(spec, Sets{"schedule.0.adam.steps=2"})->spec),
            "schedule { adam { steps: 2 } }");

  spec.Clear();
  spec.set_device(static_cast<v1::Device>(3));
  EXPECT_THAT(Load(spec).status().message(), StartsWith("device: unknown device `3`"));

  ASSERT_TRUE(spec.ParseFromString("\xF8\x07\x01"));
  EXPECT_THAT(CheckRanges(spec).message(), HasSubstr("field number 127"));
}

TEST(Set, ChangesConstantsAndKeys) {
  const std::string job = "problem: {define: [b = 1, beta = 2]}\nschedule: [adam]";
  const auto with = [](std::string_view defines, std::string_view rest) {
    return absl::StrCat("problem { ", defines, " } ", rest);
  };
  const std::string defines = R"(define: "b = 1" define: "beta = 2")";
  const std::string adam = "schedule { adam { } }";
  for (const auto& [set, spec] : Cases{
           {"beta=-atan2(1, 2)", with(R"*(define: "b = 1" define: "beta = -atan2(1, 2)")*", adam)},
           {"problem.define.b = 3", with(R"(define: "b = 3" define: "beta = 2")", adam)},
           {"problem.define.0=c = 3", with(R"(define: "c = 3" define: "beta = 2")", adam)},
           {"problem.define=[c = f(1, 2)]", with(R"*(define: "c = f(1, 2)")*", adam)},
           {"stop.seconds=30", with(defines, adam + " stop { seconds: 30 }")},
           {"name=a: #1", "name: \"a: #1\" " + with(defines, adam)},
           {"model.mlp={width: 5}", with(defines, "model { mlp { width: 5 } } " + adam)},
           {"schedule.0.adam.learning_rate=1e-3",
            with(defines, "schedule { adam { learning_rate: 0.001 } }")},
           {"schedule.1.lbfgs.steps=3", with(defines, adam + " schedule { lbfgs { steps: 3 } }")},
           {"schedule.0=lbfgs", with(defines, "schedule { lbfgs { } }")},
           {"schedule=null", "problem { " + defines + " }"},
       }) {
    EXPECT_EQ(Read(job, {set}), spec) << set;
  }
  EXPECT_EQ(Read("seed: 1", {"seed=2", "seed=3"}), "seed: 3");
  EXPECT_EQ(Read("model: {mlp: {width: 0}}", {"model.mlp.width=1"}), "model { mlp { width: 1 } }");

  for (const auto& [set, error] : Cases{
           {"beta", "write KEY=VALUE"},
           {"beta=", "`beta` has no value"},
           {"btea=1", "`define` has no `btea`; did you mean `beta`?"},
           {"sede=1",
            "`define` has no `sede`, and it is an unknown key `sede`; did you mean `seed`"},
           {"stop.second=1", "unknown key `second`; did you mean `seconds`?"},
           {"seed.x=1", "`seed` has no keys under it"},
           {"schedule.2.adam.steps=1", "`schedule` is a list of 1"},
           {"schedule.0.lbfgs.steps=1", "`schedule.0` is `adam`"},
           {"stop={steps: 1", "this bracket is never closed"},
       }) {
    EXPECT_THAT(Read(job, {set}), StartsWith("--set: " + error)) << set;
  }
}

}  // namespace
}  // namespace pinnion::spec
