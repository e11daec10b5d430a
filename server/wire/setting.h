// A flag that is also an environment variable.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace pinnion::wire {

// "--tls-cert" is PINNION_TLS_CERT.
inline std::string VariableOf(std::string_view flag) {
  return "PINNION_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag.substr(2), {{"-", "_"}}));
}

// `App` is CLI::App, whose header is slow to compile.
template <typename App, typename Value>
auto* AddSetting(App& app, const char* flag, Value& value, const char* type, const char* help) {
  return app.add_option(flag, value, help)->type_name(type)->envname(VariableOf(flag));
}

template <typename App, typename Value>
void AddSwitch(App& app, const char* flag, Value& value, const char* help) {
  app.add_flag(flag, value, help)->envname(VariableOf(flag));
}

}  // namespace pinnion::wire
