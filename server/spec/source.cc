#include "server/spec/source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/spec/yaml.h"

namespace pinnion::spec {

absl::Status Source::Error(std::string_view path, std::string_view cause, int offset) const {
  for (std::string_view parent = path; !parent.empty();) {
    if (const auto found = places_.find(parent); found != places_.end()) {
      const Place& place = found->second;
      const size_t into = parent == path ? std::max(offset - place.lead, 0) : 0;
      return place.text->Error(place.scalar.empty()
                                   ? place.begin + into
                                   : Locate(place.text->content, place.begin, place.scalar, into),
                               cause);
    }
    const size_t dot = parent.rfind('.');
    parent = parent.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return absl::InvalidArgumentError(
      Printable(absl::StrCat(file_name_, file_name_.empty() ? "" : ": ", path,
                             path.empty() ? "" : ": ", cause),
                3000));
}

void Source::Record(const std::string& path, Place place) {
  // '/' is the character after '.'.
  places_.erase(places_.lower_bound(path + '.'), places_.lower_bound(path + '/'));
  places_[path] = std::move(place);
}

std::string Join(std::string_view path, std::string_view key) {
  return absl::StrCat(path, path.empty() ? "" : ".", key);
}

}  // namespace pinnion::spec
