// The loss and the error against time, on a logarithmic scale, with the stages marked.
#pragma once

#include "client/live/course.h"
#include "ftxui/dom/elements.hpp"

namespace pinnion::client {

inline constexpr auto kLossColor = ftxui::Color::Cyan;
inline constexpr auto kErrorColor = ftxui::Color::Magenta;

// The size is in characters, labels included. The course has a sample at least.
ftxui::Element Chart(const Course& course, int columns, int rows);

}  // namespace pinnion::client
