#include "array/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

#include "tadpole/error.h"

namespace tadpole {
namespace {

constexpr size_t kSuggestions = 3;
constexpr size_t kLettersCompared = 200;  // bounds the quadratic cost

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (same_letter(letter, b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_names(std::string_view typed, std::span<const std::string_view> names) {
  typed = typed.substr(0, kLettersCompared);
  std::vector<std::pair<size_t, std::string_view>> by_distance;
  for (const std::string_view name : names) {
    // A name that merely goes on from what was typed is a likelier match than its length suggests.
    const size_t distance = edit_distance(typed, name.substr(0, kLettersCompared));
    by_distance.emplace_back(
        name.find(typed) != std::string_view::npos ? std::min<size_t>(distance, 1) : distance, name);
  }
  std::ranges::sort(by_distance);
  std::string text;
  for (size_t i = 0; i < std::min(kSuggestions, by_distance.size()); ++i) {
    text += detail::join_text(i == 0 ? "'" : ", '", detail::printable(by_distance[i].second), "'");
  }
  return text;
}

}  // namespace tadpole
