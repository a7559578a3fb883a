#include "literal.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace tadpole::cli {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

template <typename... Parts>
[[noreturn]] void reject(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

/// In lower case, with ASCII for the minus signs and spaces that text pasted from a document brings.
std::string normalized(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 4> kPlainForms = {
      {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00A0", ' '}, {"\uFEFF", ' '}}};
  std::string result;
  while (!text.empty()) {
    const auto* form =
        std::ranges::find_if(kPlainForms, [&](auto entry) { return text.starts_with(entry.first); });
    const bool is_special = form != kPlainForms.end();
    result +=
        is_special ? form->second : static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
    text.remove_prefix(is_special ? form->first.size() : 1);
  }
  return result;
}

struct Number {
  std::string_view text;
  NumberKind kind;
};

std::optional<Number> read_number(std::string_view word) {
  if (word == "true" || word == "false") return Number{word == "true" ? "1" : "0", NumberKind::kBool};
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc::invalid_argument || end != word.data() + word.size()) return std::nullopt;
  const bool is_integer = word.find_first_not_of("-0123456789") == std::string_view::npos;
  return Number{word, is_integer ? NumberKind::kInteger : NumberKind::kFloat};
}

/// Reads one value, or nested lists whose items are separated by commas or, as NumPy prints them, by spaces.
class ValuesParser {
 public:
  explicit ValuesParser(std::string_view text) : rest_(text) {}

  Literal parse() {
    literal_.shape = read_item(0);
    if (!trimmed(rest_).empty())
      reject("unexpected '", detail::printable(trimmed(rest_)), "' after the value");
    return literal_;
  }

 private:
  Shape read_item(int depth) {
    if (take('[')) return read_list(depth);
    const std::string_view word = rest_.substr(0, rest_.find_first_of("[], \t\r\n"));
    if (word.empty())
      reject("expected a value ", rest_.empty() ? "at the end" : "before '" + detail::printable(rest_) + "'");
    const std::optional<Number> number = read_number(word);
    if (!number) reject("'", detail::printable(word), "' is not a number, true or false");
    if (depth > 0 && word.size() > 1 && word[0] == '0' &&
        std::isdigit(static_cast<unsigned char>(word[1])) != 0) {
      reject("'", detail::printable(word),
             "' has a leading zero; write numbers without thousands separators or decimal commas");
    }
    rest_.remove_prefix(word.size());
    literal_.numbers.emplace_back(number->text);
    literal_.kind = std::max(literal_.kind, std::optional(number->kind));
    return {};
  }

  Shape read_list(int depth) {
    if (depth == kMaxRank) reject("lists are nested more than ", kMaxRank, " deep");
    Shape item_shape;
    int64_t length = 0;
    bool uses_commas = false;
    bool after_comma = false;
    for (; !take(']'); ++length) {
      if (rest_.empty()) reject("a ']' is missing");
      if (length == 1) uses_commas = after_comma;
      if (length > 1 && uses_commas != after_comma)
        reject("a list mixes commas and spaces between its items");
      const Shape shape = read_item(depth + 1);
      if (length > 0 && shape != item_shape)
        reject("ragged list: items of shape ", item_shape, " and ", shape);
      item_shape = shape;
      after_comma = take(',');
    }
    Shape shape{length};
    shape.append(item_shape);
    return shape;
  }

  bool take(char symbol) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
  Literal literal_;
};

Shape parse_shape(std::string_view text) {
  const Literal lengths = ValuesParser(text).parse();
  Shape shape;
  for (const std::string& number : lengths.numbers) {
    int64_t length = -1;
    std::from_chars(number.data(), number.data() + number.size(), length);
    if (length < 0 || lengths.kind != NumberKind::kInteger || lengths.shape.rank() != 1) {
      reject("the shape ", text, " is not a list of lengths");
    }
    shape.push_back(length);
  }
  return shape;
}

}  // namespace

bool looks_like_literal(std::string_view text) {
  const std::string plain = normalized(text.substr(0, text.find(':')));
  return trimmed(plain).starts_with('[') || read_number(trimmed(plain));
}

Literal parse_literal(std::string_view text) {
  const std::string plain = normalized(text);
  const size_t colon = plain.find(':');
  Literal literal = ValuesParser(std::string_view(plain).substr(0, colon)).parse();
  if (colon == std::string::npos) return literal;

  const std::string_view suffix = trimmed(std::string_view(plain).substr(colon + 1));
  const size_t bracket = suffix.find('[');
  if (suffix.empty()) reject("expected a type or a shape after ':'");
  if (bracket != 0) literal.dtype = parse_dtype(trimmed(suffix.substr(0, bracket)));
  if (bracket != std::string_view::npos) literal.broadcast_shape = parse_shape(suffix.substr(bracket));
  return literal;
}

}  // namespace tadpole::cli
