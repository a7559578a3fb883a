#include "io/safetensors_header.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "io/formats.h"

namespace tadpole::io {
namespace {

/// Collects the entries as the JSON streams by. A document tree would hide repeated names, and cost far more
/// memory than its text.
class EntryCollector final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit EntryCollector(TensorEntries& entries) : entries_(entries) {}

  bool null() override { return other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool binary(binary_t& /*value*/) override { return other_value(); }
  bool number_integer(int64_t /*negative*/) override { return other_value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return other_value(); }

  bool number_unsigned(uint64_t value) override {
    if (list_ == nullptr || value > std::numeric_limits<int64_t>::max()) return other_value();
    if (list_->size() == kMaxRank) fail_entry("has more than ", kMaxRank, " numbers in its ", field_);
    list_->push_back(static_cast<int64_t>(value));
    return true;
  }

  bool string(std::string& value) override {
    if (!at_field("dtype")) return other_value();
    set_once(entry_->dtype) = value;
    return true;
  }

  bool key(std::string& text) override {
    if (depth_ == kInRoot) start_entry(text);
    if (depth_ == kInEntry) field_ = text;
    return true;
  }

  bool start_object(size_t /*size*/) override {
    if (depth_ >= kInEntry) other_value();
    return descend();
  }

  bool start_array(size_t /*size*/) override {
    if (at_field("shape")) {
      list_ = &set_once(entry_->shape);
    } else if (at_field("data_offsets")) {
      list_ = &set_once(entry_->data_offsets);
    } else {
      other_value();
    }
    return descend();
  }

  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    fail(ErrorCode::kFile, "malformed header: invalid JSON at its byte ", position);
  }

 private:
  static constexpr int kInRoot = 1;
  static constexpr int kInEntry = 2;
  static constexpr int kMaxDepth = 16;

  void start_entry(const std::string& name) {
    name_ = name;
    field_.clear();
    entry_ = nullptr;
    if (name == "__metadata__") return;
    const auto [position, is_new] = entries_.try_emplace(name);
    if (!is_new) fail_entry("appears twice");
    entry_ = &position->second;
  }

  bool at_field(std::string_view name) const {
    return entry_ != nullptr && depth_ == kInEntry && field_ == name;
  }

  template <typename T>
  T& set_once(std::optional<T>& value) const {
    if (value) fail_entry("gives its ", field_, " twice");
    return value.emplace();
  }

  /// A value that is not collected, which is fine in the metadata and in unknown fields.
  bool other_value() const {
    if (entry_ == nullptr) return true;
    if (depth_ == kInRoot) fail_entry("is not a JSON object");
    if (field_ == "dtype") fail_entry("needs a string as its dtype");
    if (field_ == "shape" || field_ == "data_offsets") {
      fail_entry("needs a list of integers from 0 to 2^63-1 as its ", field_);
    }
    return true;
  }

  bool descend() {
    if (++depth_ > kMaxDepth)
      fail(ErrorCode::kFile, "malformed header: JSON nested over ", kMaxDepth, " deep");
    return true;
  }

  bool ascend() {
    --depth_;
    list_ = nullptr;
    return true;
  }

  template <typename... Parts>
  [[noreturn]] void fail_entry(const Parts&... parts) const {
    fail(ErrorCode::kFile, "malformed header: tensor '", printable(name_), "' ", parts...);
  }

  TensorEntries& entries_;
  TensorEntry* entry_ = nullptr;
  std::vector<int64_t>* list_ = nullptr;
  std::string name_;
  std::string field_;
  int depth_ = 0;
};

}  // namespace

TensorEntries parse_safetensors_header(std::string_view json) {
  TensorEntries entries;
  EntryCollector collector(entries);
  nlohmann::json::sax_parse<std::string_view&, nlohmann::json_sax<nlohmann::json>>(json, &collector);
  return entries;
}

}  // namespace tadpole::io
