#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "pinnion/v1/range.pb.h"
#include "server/spec/schema.h"
#include "tests/spec/helpers.h"

namespace pinnion::spec {
namespace {

constexpr std::string_view kRecipe = R"(name: wave
problem:
  domain:
    - -1 <= x <= 1
  unknowns:
    - a(x, y)
  equations:
    - y'' = -π*y
model:
  mlp: {width: 200, activation: tanh, init: xavier_normal}
points: {interior: 10000, resample_every: 0, adaptive: false}
schedule:
  - adam: {steps: 1000, learning_rate: 1e-4}
  - lbfgs: {}
stop: {seconds: 0.30000000000000004, tolerance: 0.1}
seed: 234
)";

// Pieces that mean something to YAML.
std::string Awkward(std::mt19937_64& random) {
  static const std::vector<std::string> kPieces = {
      "-", "- ", ":", ": ",   "#", " #", "'",  "\"", "\\", "[",   "]",
      "{", "}",  ",", "(",    ")", "&a", "*a", "!",  "|",  ">",   "? ",
      "%", "@",  "~", "null", " ", "\t", "\n", "u",  "π",  "---", "1e3"};
  std::string text;
  for (int count = random() % 5; count > 0; --count) text += kPieces[random() % kPieces.size()];
  return text;
}

double InRange(const Field& field, std::mt19937_64& random) {
  const v1::Range& range = field.options().GetExtension(v1::range);
  const double low = range.has_above() ? range.above() : range.least();
  const double high = range.has_below()      ? range.below()
                      : range.has_greatest() ? range.greatest()
                                             : low + 1e9;
  return low + (high - low) * std::pow(std::uniform_real_distribution(0.01, 0.99)(random), 5);
}

// By reflection, so that a new field that cannot be read or written fails here.
void Fill(Message& message, std::mt19937_64& random) {
  const auto& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Field* field = message.GetDescriptor()->field(i);
    if (field->is_repeated()) {
      for (int count = 1 + random() % 3; count > 0; --count) {
        if (field->message_type()) {
          Fill(*reflection.AddMessage(&message, field), random);
        } else {
          reflection.AddString(&message, field, Awkward(random));
        }
      }
      continue;
    }
    const auto* choice = field->real_containing_oneof();
    if (choice ? random() % (field->index_in_oneof() + 1) != 0 : random() % 4 == 0) continue;
    const double number = InRange(*field, random);
    switch (field->cpp_type()) {
      case Field::CPPTYPE_MESSAGE:
        Fill(*reflection.MutableMessage(&message, field), random);
        break;
      case Field::CPPTYPE_STRING:
        reflection.SetString(&message, field, Awkward(random));
        break;
      case Field::CPPTYPE_ENUM:
        reflection.SetEnum(&message, field,
                           field->enum_type()->value(random() % field->enum_type()->value_count()));
        break;
      case Field::CPPTYPE_BOOL:
        reflection.SetBool(&message, field, random() % 2);
        break;
      case Field::CPPTYPE_DOUBLE:
        reflection.SetDouble(&message, field, number);
        break;
      case Field::CPPTYPE_INT32:
        reflection.SetInt32(&message, field, std::ceil(number));
        break;
      case Field::CPPTYPE_INT64:
        reflection.SetInt64(&message, field, std::ceil(number));
        break;
      case Field::CPPTYPE_UINT64:
        reflection.SetUInt64(&message, field, random());
        break;
      default:
        FAIL() << "a job file cannot hold " << field->full_name();
    }
  }
}

TEST(ToYaml, WritesAJobAsAPersonWould) {
  const auto loaded = Load(kRecipe, "job.yaml");
  ASSERT_TRUE(loaded.ok()) << loaded.status();
  EXPECT_EQ(ToYaml(loaded->spec), kRecipe);
}

TEST(ToYaml, AnySpecComesBackExactly) {
  std::mt19937_64 random(1);
  EXPECT_EQ(Read(ToYaml({})), "");
  for (int trial = 0; trial < 1000; ++trial) {
    v1::JobSpec spec;
    Fill(spec, random);
    ASSERT_EQ(Read(ToYaml(spec)), Print(spec)) << ToYaml(spec);
  }
}

TEST(Load, AMangledJobLoadsOrGetsAShortPrintableError) {
  std::mt19937_64 random(2);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(kRecipe), set = "schedule.0.adam={steps: 1}";
    std::string& victim = trial % 4 == 0 ? set : text;
    for (int edits = 1 + random() % 3; edits > 0; --edits) {
      const size_t at = random() % victim.size();
      const size_t removed = random() % 4;
      victim.replace(at, removed, random() % 8 ? Awkward(random) : std::string(1, random() % 256));
    }
    const auto loaded = Load(text, "job.yaml", Sets{set});
    if (loaded.ok()) {
      ASSERT_EQ(Read(ToYaml(loaded->spec)), Print(loaded->spec)) << text;
      continue;
    }
    ++refused;
    const std::string_view message = loaded.status().message();
    ASSERT_TRUE(message.starts_with("job.yaml:") || message.starts_with("--set: ")) << message;
    ASSERT_TRUE(message.ends_with('^')) << message;
    ASSERT_EQ(FindUnprintable(message), std::string::npos) << message;
    ASSERT_LT(message.size(), 1000);
  }
  EXPECT_GT(refused, 2500);
}

}  // namespace
}  // namespace pinnion::spec
