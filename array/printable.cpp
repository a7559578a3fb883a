#include <algorithm>
#include <array>
#include <cstdio>
#include <locale>

#include "tadpole/error.h"

namespace tadpole {
namespace {

// Every legal name in a graph stays whole, so that it can be pasted back.
constexpr size_t kMaxPrintedBytes = 1024;

/// Unicode's controls, its marks and embeddings of direction, and its line and paragraph separators.
bool steers_the_terminal(char32_t letter) {
  const auto within = [=](char32_t first, char32_t last) { return letter >= first && letter <= last; };
  return letter < 0x20 || within(0x7F, 0x9F) || letter == 0x061C || within(0x200E, 0x200F) ||
         within(0x2028, 0x202E) || within(0x2066, 0x2069);
}

/// Returns the bytes of the first character, or 0 if the text does not start with valid UTF-8.
size_t decode_first(std::string_view text, char32_t& letter) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  const char* end = nullptr;
  char32_t* decoded = nullptr;
  utf8.in(state, text.data(), text.data() + text.size(), end, &letter, &letter + 1, decoded);
  const bool is_surrogate = letter >= 0xD800 && letter <= 0xDFFF;
  return decoded == &letter || is_surrogate ? 0 : static_cast<size_t>(end - text.data());
}

std::string escaped(char32_t code, bool is_byte) {
  std::array<char, 8> text{};
  std::snprintf(text.data(), text.size(), is_byte ? "\\x%02x" : "\\u%04x", static_cast<uint16_t>(code));
  return text.data();
}

}  // namespace

std::string detail::printable(std::string_view text) {
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    char32_t letter = 0;
    const size_t size = decode_first(rest, letter);
    const std::string piece = size == 0                     ? escaped(static_cast<uint8_t>(rest[0]), true)
                              : steers_the_terminal(letter) ? escaped(letter, size == 1)
                                                            : std::string(rest.substr(0, size));
    if (result.size() + piece.size() > kMaxPrintedBytes)
      return join_text(result, "... (", text.size(), " bytes)");
    result += piece;
    rest.remove_prefix(std::max<size_t>(size, 1));
  }
  return result;
}

}  // namespace tadpole
