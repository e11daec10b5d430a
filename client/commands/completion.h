// Completion in a shell. The shell's script knows no command: it asks `pinnion` at each Tab.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinnion::client {

// The hidden first argument with which the scripts call `pinnion`.
inline constexpr std::string_view kCompleteCommand = "__complete";

// What the parser accepts, as read from it.
struct Syntax {
  struct Option {
    std::string name;  // With its dashes.
    std::string help;
    // As the help shows it: "FILE", "DIR", or choices such as "text|json". Empty for a switch.
    std::string value;
  };
  std::string name;
  std::string help;
  std::string argument;  // The positional one, in the form of an option's value.
  std::vector<Option> options;
  std::vector<Syntax> commands;
};

// What may stand for the last of `words`, which follow the program's name: a line "WORD\tHELP" for
// each candidate, or the one line ":files" or ":folders".
std::string Complete(const Syntax& program, std::span<const std::string> words);

// `shell` is "bash", "zsh" or "fish".
std::string_view CompletionScript(std::string_view shell);

}  // namespace pinnion::client
