// Files that are built into the program, so that it needs none beside it.
#pragma once

#include <span>
#include <string_view>

namespace pinnion::client {

struct Asset {
  std::string_view name;  // Such as "examples/wave.yaml". CMakeLists.txt gives the names.
  std::string_view bytes;
};

std::span<const Asset> Assets();

// Empty if there is none of that name.
std::string_view FindAsset(std::string_view name);

}  // namespace pinnion::client
