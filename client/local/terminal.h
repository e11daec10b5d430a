// All that the client prints for people goes through here, and is made harmless on the way.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace pinnion::client {

// Whether standard output can be redrawn: it is a terminal, and this program is in its foreground.
bool IsTerminal();

struct Window {
  int columns = 80;
  int rows = 24;
};
Window TerminalWindow();

// To standard output, at once. It takes the place of the status.
void Print(std::string_view text);
void PrintJson(const google::protobuf::Message& message);
// A line on standard error.
void Warn(std::string_view line);

// Lines that the next output replaces, below an empty one. Only for a terminal, whose window they
// must fit. They are printed as they are, with their colours.
void PrintStatus(std::span<const std::string> lines);
// The next output goes below the status.
void KeepStatus();
// For a program that is about to end or stop. Safe in a signal handler.
void EraseStatus();

// The errno with which standard output first failed, or 0.
int OutputError();

}  // namespace pinnion::client
