#include "graph/format/json_document.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/formats.h"

namespace tadpole::graph {
namespace {

/// Gives the line of the last character read that is not white space: the lexer reads one past the end of a
/// number.
struct LineCounter {
  void read(char letter) {
    if (letter == '\r' || (letter == '\n' && previous != '\r')) ++next_line;
    if (letter != '\r' && letter != '\n' && letter != ' ' && letter != '\t') line = next_line;
    previous = letter;
  }

  uint32_t line = 1;
  uint32_t next_line = 1;
  char previous = 0;
};

/// Feeds the parser, which reports no positions with its values.
struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  /// The lexer would take a null character for the end of the text, so it gets another that is never valid.
  char operator*() const { return *position == '\0' ? '\x01' : *position; }
  CountingIterator& operator++() {
    counter->read(*position++);
    return *this;
  }
  bool operator==(const CountingIterator&) const = default;

  const char* position;
  LineCounter* counter;
};

/// Returns the parser's message without its code, its position and its quote of the text.
std::string cause_of(const nlohmann::json::exception& error) {
  std::string_view message = error.what();
  const size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find(' ') + 1);
  return io::printable(message.substr(0, message.find("; last read")));
}

/// Gives a hint for the habits that people bring from Python and JavaScript. `last` is the character that
/// stopped the parser.
std::string_view hint_for(std::string_view cause, char last) {
  if (cause.starts_with("unexpected ']'") || cause.starts_with("unexpected '}'")) {
    return " (a comma too many, or a bracket that does not match?)";
  }
  if (!cause.starts_with("invalid literal") && !cause.starts_with("invalid number")) return "";
  if (last == '/' || last == '#') return " (JSON has no comments)";
  if (last == 'T' || last == 'F') return " (true and false are in lower case)";
  if (last == 'N' || last == 'I') return R"( (write "nan", "inf" and "-inf" as strings))";
  return cause.starts_with("invalid literal") ? " (text goes in double quotes)" : "";
}

class ValueCollector final : public nlohmann::json_sax<nlohmann::json> {
 public:
  ValueCollector(std::vector<JsonValue>& values, std::string& texts, const LineCounter& counter)
      : values_(values), texts_(texts), counter_(counter) {}

  bool null() override { return add(JsonKind::kNull, "null"); }
  bool boolean(bool value) override { return add(JsonKind::kBool, value ? "true" : "false"); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool string(std::string& value) override { return add(JsonKind::kString, value); }
  bool key(std::string& value) override { return add(JsonKind::kString, value); }
  bool number_unsigned(uint64_t value) override { return add(JsonKind::kNumber, std::to_string(value)); }

  bool number_integer(int64_t negative) override {
    return add(JsonKind::kNumber, negative == 0 ? "-0" : std::to_string(negative));
  }

  bool number_float(double /*value*/, const std::string& text) override {
    // The lexer has put in the locale's decimal point.
    std::string digits = text;
    const size_t point = digits.find_first_not_of("0123456789+-eE");
    if (point != std::string::npos) digits[point] = '.';
    return add(JsonKind::kNumber, digits);
  }

  bool start_object(size_t /*size*/) override { return open(JsonKind::kObject); }
  bool start_array(size_t /*size*/) override { return open(JsonKind::kList); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string cause = cause_of(error);
    reject("invalid JSON: ", cause, hint_for(cause, counter_.previous));
  }

 private:
  bool add(JsonKind kind, std::string_view text) {
    if (texts_.size() + text.size() > texts_.capacity())
      fail(ErrorCode::kInternal, "JSON values outgrew their text");
    if (!open_.empty()) ++values_[open_.back()].children;
    texts_ += text;
    values_.push_back({.kind = kind,
                       .line = counter_.line,
                       .text = std::string_view(texts_).substr(texts_.size() - text.size())});
    return true;
  }

  bool open(JsonKind kind) {
    if (open_.size() == kMaxJsonDepth) reject("the JSON is nested over ", kMaxJsonDepth, " deep");
    add(kind, "");
    open_.push_back(values_.size() - 1);
    return true;
  }

  bool close() {
    values_[open_.back()].descendants = static_cast<uint32_t>(values_.size() - 1 - open_.back());
    open_.pop_back();
    return true;
  }

  template <typename... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    fail(ErrorCode::kInvalidArgument, "line ", counter_.line, ": ", parts...);
  }

  std::vector<JsonValue>& values_;
  std::string& texts_;
  const LineCounter& counter_;
  std::vector<size_t> open_;
};

}  // namespace

void check_json_start(std::string_view start) {
  if (start.size() > kMaxJsonBytes) {
    fail(ErrorCode::kInvalidArgument, "the JSON is longer than the limit of ", kMaxJsonBytes,
         " bytes; keep large constants in array files");
  }
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    fail(ErrorCode::kInvalidArgument, "the text is in UTF-16; save it as UTF-8");
  }
}

JsonDocument::JsonDocument(std::string_view text) {
  check_json_start(text);
  texts_.reserve(text.size());  // No value is longer than its source, so views of texts_ stay valid.
  // One of these comes before every value but the first. Growing would copy the largest array of a load.
  const auto separators =
      std::ranges::count_if(text, [](char c) { return c == ',' || c == ':' || c == '[' || c == '{'; });
  values_.reserve(std::min(static_cast<size_t>(separators), text.size() / 4) + 1);
  LineCounter counter;
  ValueCollector collector(values_, texts_, counter);
  nlohmann::json::sax_parse(CountingIterator{text.data(), &counter},
                            CountingIterator{text.data() + text.size(), &counter}, &collector);
}

}  // namespace tadpole::graph
