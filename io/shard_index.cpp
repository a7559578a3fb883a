#include "io/shard_index.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/formats.h"

namespace tadpole::io {
namespace {

constexpr size_t kMaxIndexSize = 100'000'000;  // as for a safetensors header
constexpr int kMaxDepth = 64;

template <typename... Parts>
[[noreturn]] void fail_malformed(const Parts&... parts) {
  fail(ErrorCode::kFile, "malformed index of shards: ", parts...);
}

class ShardCollector final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit ShardCollector(std::string_view json) : json_(json) {}

  bool null() override { return other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool binary(binary_t& /*value*/) override { return other_value(); }
  bool number_integer(int64_t /*negative*/) override { return other_value(); }
  bool number_unsigned(uint64_t /*value*/) override { return other_value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return other_value(); }

  bool string(std::string& value) override {
    if (!at_map_ || depth_ == kInRoot) return other_value();
    if (!shards_.emplace(key_, value).second) fail_malformed("tensor '", printable(key_), "' appears twice");
    return true;
  }

  bool key(std::string& text) override {
    key_ = text;
    if (depth_ != kInRoot) return true;
    at_map_ = text == "weight_map";
    if (at_map_ && has_map_) fail_malformed("it gives \"weight_map\" twice");
    has_map_ |= at_map_;
    return true;
  }

  bool start_object(size_t /*size*/) override { return (depth_ == kInRoot || other_value()) && descend(); }
  bool start_array(size_t /*size*/) override { return other_value() && descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    fail_malformed(position > json_.size() ? "the JSON is truncated" : "invalid JSON", " at line ",
                   1 + std::ranges::count(json_.substr(0, position - 1), '\n'));
  }

  WeightMap take() {
    if (!has_map_) {
      fail(ErrorCode::kFile,
           "it is JSON without a \"weight_map\", so neither an array file nor an index of shards");
    }
    return std::move(shards_);
  }

 private:
  static constexpr int kInRoot = 1;

  bool other_value() const {
    if (!at_map_) return true;
    if (depth_ == kInRoot) fail_malformed("its \"weight_map\" is not a JSON object");
    fail_malformed("tensor '", printable(key_), "' needs a file's name as its shard");
  }

  bool descend() {
    if (++depth_ > kMaxDepth) fail_malformed("JSON nested over ", kMaxDepth, " deep");
    return true;
  }

  bool ascend() {
    --depth_;
    return true;
  }

  std::string_view json_;
  WeightMap shards_;
  std::string key_;
  int depth_ = 0;
  bool at_map_ = false;
  bool has_map_ = false;
};

}  // namespace

bool starts_shard_index(std::string_view start) {
  // The length at the start of a safetensors file may spell "{" too, but it has zero bytes.
  if (start.substr(0, 8).find('\0') != std::string_view::npos) return false;
  const size_t first = start.find_first_not_of(kJsonSpace, start.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  if (first == std::string_view::npos || start[first] != '{') return false;
  if (start.size() > kMaxIndexSize) {
    fail(ErrorCode::kFile, "it is JSON, and longer than the limit of ", kMaxIndexSize,
         " bytes for an index of shards");
  }
  return true;
}

WeightMap parse_shard_index(std::string_view json) {
  ShardCollector collector(json);
  // Through the base class, so that the library has one parser for this and for safetensors headers.
  nlohmann::json::sax_parse<std::string_view&, nlohmann::json_sax<nlohmann::json>>(json, &collector);
  return collector.take();
}

}  // namespace tadpole::io
