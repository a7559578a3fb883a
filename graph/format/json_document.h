// JSON that remembers what a document tree forgets: lines, the order and repeats of keys, and numbers'
// digits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tadpole/error.h"

namespace tadpole::graph {

inline constexpr size_t kMaxJsonBytes = size_t{1} << 28;
inline constexpr size_t kMaxJsonDepth = 64;

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kList, kObject };

/// Values lie in one array in the order of the text, each followed by those inside it. An object holds its
/// keys and their values in turn.
struct JsonValue {
  class Iterator {
   public:
    explicit Iterator(const JsonValue* value) : value_(value) {}
    const JsonValue& operator*() const { return *value_; }
    void operator++() { value_ = value_->after(); }
    bool operator==(const Iterator&) const = default;

   private:
    const JsonValue* value_;
  };

  /// These iterate over the values directly inside this one.
  Iterator begin() const { return Iterator(this + 1); }
  Iterator end() const { return Iterator(after()); }

  const JsonValue* after() const { return this + 1 + descendants; }

  template <typename... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    fail(ErrorCode::kInvalidArgument, "line ", line, ": ", parts...);
  }

  JsonKind kind = JsonKind::kNull;
  uint32_t line = 0;
  uint32_t children = 0;
  uint32_t descendants = 0;
  std::string_view text;  ///< It holds a string's contents, or a number, true, false or null as written.
};

class JsonDocument {
 public:
  /// Time and memory follow the length of the text. A syntax error names its line.
  explicit JsonDocument(std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  const JsonValue& root() const { return values_.front(); }

 private:
  std::vector<JsonValue> values_;
  std::string texts_;
};

/// Fails if the text, of which this may be only the start, is too long or not in UTF-8.
void check_json_start(std::string_view start);

}  // namespace tadpole::graph
