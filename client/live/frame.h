// One picture of a job in training.
#pragma once

#include <string>
#include <vector>

#include "client/live/course.h"
#include "client/local/terminal.h"

namespace pinnion::client {

struct FrameOptions {
  std::string title;  // Default: the job's name.
  Window window;
  bool color = true;
  double silence = 0;  // Seconds since the last progress.
};

// Lines that fit the window, with two rows and a column to spare. Users' text in them is harmless.
// In a small window, or for a spectrum, there is one line; before the first progress, none.
std::vector<std::string> DrawFrame(const Course& course, const FrameOptions& options);

}  // namespace pinnion::client
