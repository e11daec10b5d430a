// A line of text as tokens. Characters pasted from a textbook become their ASCII equivalents.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pinnion::problem {

struct Token {
  enum Kind { kNumber, kName, kSign, kEnd };

  Kind kind = kEnd;
  std::string text;
  double number = 0;
  int begin = 0;  // Bytes into the line.
  int end = 0;
};

// The last token is kEnd.
std::vector<Token> Tokenize(std::string_view line);

}  // namespace pinnion::problem
