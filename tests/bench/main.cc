// The engine's benchmark.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <vector>

#include "tests/bench/parts.h"

int main(int argc, char** argv) try {
  using namespace pinnion::bench;  // NOLINT(google-build-using-namespace)
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::map<std::string, void (*)(Words)> commands = {
      {"accuracy", Accuracy}, {"history", History}, {"steps", Steps}};
  if (!words.empty() && commands.contains(words[0])) {
    commands.at(words[0])(std::span(words).subspan(1));
    return 0;
  }
  const std::map<std::string, std::function<void()>> parts = {
      {"gradient", [] { BesideAutograd(false); }},
      {"hessian", [] { BesideAutograd(true); }},
      {"gauss_newton", GaussNewtonShare},
      {"optimizers", OptimizerShare},
      {"threads", Threads},
      {"memory", Memory}};
  if (!std::ranges::all_of(words, [&](const std::string& name) { return parts.contains(name); })) {
    std::fputs(
        "usage: bench [gradient] [hessian] [gauss_newton] [optimizers] [threads] [memory]\n"
        "       bench accuracy [KEY=VALUE...]\n"
        "       bench history FILE [KEY=VALUE...]\n",
        stderr);
    return 2;
  }
  for (const auto& [name, part] : parts) {
    if (words.empty() || std::ranges::count(words, name) > 0) part();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
