// The name that a misspelt word most likely meant.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pinnion::spec {

// The candidate with the least edit distance from `word`, if one is near enough to be a slip.
// Letter case counts only to break ties; further ties go to the earlier candidate.
std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace pinnion::spec
