#include "client/commands/completion.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace pinnion::client {
namespace {

// Bash splits --out=DIR into three words, and replaces only the last.
constexpr std::string_view kBash = R"script(_pinnion() {
  local words=("${COMP_WORDS[@]:1:COMP_CWORD}") lines
  [[ ${words[-1]} == = ]] && words+=("")
  mapfile -t lines < <("${1/#\~/$HOME}" __complete "${words[@]}")
  case ${lines[0]-} in
    :files) COMPREPLY=() && compopt -o default ;;
    :folders) COMPREPLY=() && compopt -o dirnames ;;
    *) COMPREPLY=("${lines[@]%%$'\t'*}") ;;
  esac
}
complete -F _pinnion pinnion
)script";

constexpr std::string_view kZsh = R"script(#compdef pinnion
_pinnion() {
  local -a lines
  lines=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}")"})
  compset -P 1 '--*='
  case $lines[1] in
    :files) _files ;;
    :folders) _files -/ ;;
    *) lines=("${(@)lines/$'\t'/:}") && _describe pinnion lines ;;
  esac
}
if [[ $funcstack[1] == _pinnion ]]; then _pinnion "$@"; else compdef _pinnion pinnion; fi
)script";

constexpr std::string_view kFish = R"script(function __pinnion_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lines ($words[1] __complete $words[2..] "$word")
    switch "$lines[1]"
        case :files
            __fish_complete_path "$word"
        case :folders
            __fish_complete_directories "$word"
        case '*'
            set -l option (string match -r -- '^--[^=]*=' "$word")
            string join -- \n "$option"$lines
    end
end
complete -c pinnion -f -a '(__pinnion_complete)'
)script";

void Offer(std::string_view word, std::string_view help, std::string_view begun,
           std::string& lines) {
  if (word.starts_with(begun)) absl::StrAppend(&lines, word, "\t", help, "\n");
}

std::string Values(std::string_view kind, std::string_view begun) {
  if (kind.starts_with("FILE") || kind == "JOB") return ":files\n";
  if (kind.starts_with("DIR")) return ":folders\n";
  std::string lines;
  if (kind.empty() || !absl::ascii_islower(kind[0])) return lines;
  for (const std::string_view choice : absl::StrSplit(kind, '|')) Offer(choice, "", begun, lines);
  return lines;
}

}  // namespace

std::string Complete(const Syntax& program, std::span<const std::string> words) {
  if (words.empty()) return "";
  const Syntax* command = &program;
  std::vector<Syntax::Option> options = program.options;  // A command takes its parents' too.
  const auto value_of = [&](std::string_view name) {
    for (const Syntax::Option& option : options) {
      if (option.name == name) return option.value;
    }
    return std::string();
  };
  std::string awaited;  // The value that the option before takes.
  for (const std::string& word : words.first(words.size() - 1)) {
    if (word == "=" || !std::exchange(awaited, {}).empty()) continue;
    awaited = value_of(word);
    const auto next = std::ranges::find(command->commands, word, &Syntax::name);
    if (next == command->commands.end()) continue;
    command = &*next;
    for (const Syntax::Option& option : command->options) {
      if (std::ranges::count(options, option.name, &Syntax::Option::name) == 0)
        options.push_back(option);
    }
  }
  const std::string_view begun = words.back();
  if (!awaited.empty()) return Values(awaited, begun);
  std::string lines;
  if (begun.starts_with('-')) {
    if (const size_t equals = begun.find('='); equals != std::string_view::npos) {
      return Values(value_of(begun.substr(0, equals)), begun.substr(equals + 1));
    }
    for (const Syntax::Option& option : options) Offer(option.name, option.help, begun, lines);
    return lines;
  }
  for (const Syntax& next : command->commands) Offer(next.name, next.help, begun, lines);
  return lines + Values(command->argument, begun);
}

std::string_view CompletionScript(std::string_view shell) {
  if (shell == "bash") return kBash;
  return shell == "zsh" ? kZsh : kFish;
}

}  // namespace pinnion::client
