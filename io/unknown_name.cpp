#include "io/unknown_name.h"

#include <algorithm>
#include <bitset>
#include <vector>

#include "io/formats.h"

namespace tadpole::io {
namespace {

using LetterPairs = std::bitset<1024>;

/// Which pairs of letters a name holds, whatever their case. Comparing these finds a name from a part of it
/// as well as from a misspelling.
LetterPairs letter_pairs(std::string_view name) {
  const auto code = [](char letter) { return static_cast<size_t>(letter) & 31U; };
  LetterPairs pairs;
  for (size_t i = 1; i < name.size(); ++i) pairs.set(code(name[i - 1]) * 32 + code(name[i]));
  return pairs;
}

}  // namespace

void fail_unknown_name(std::string_view noun, std::string_view wanted, std::span<const ListedName> names) {
  const size_t shown = std::min<size_t>(names.size(), wanted.empty() ? 200 : 8);
  const LetterPairs wanted_pairs = letter_pairs(wanted);
  std::vector<std::pair<size_t, size_t>> by_distance;
  for (size_t i = 0; i < names.size(); ++i) {
    const LetterPairs pairs = letter_pairs(names[i].name);
    const size_t distance = 4 * (wanted_pairs & ~pairs).count() + (pairs & ~wanted_pairs).count();
    by_distance.emplace_back(wanted.empty() ? 0 : distance, i);
  }
  std::ranges::sort(by_distance);

  std::string message =
      detail::join_text("no ", noun, wanted.empty() ? " was named" : " is named '" + printable(wanted) + "'",
                        "; the file has ", names.size());
  if (shown < names.size())
    message += wanted.empty() ? ", of which the first are" : ", of which the nearest are";
  if (shown > 0) message += ":";
  for (const auto& [distance, index] : std::span(by_distance).first(shown)) {
    message += "\n  " + printable(names[index].name);
    if (!names[index].note.empty()) message += "  " + names[index].note;
  }
  fail(ErrorCode::kFile, message);
}

}  // namespace tadpole::io
