#include "conformance/arena.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <sstream>
#include <utility>

#include "conformance/numbers.h"

namespace conformance {
namespace {

constexpr uint8_t kPoison = 0xA5;
constexpr int64_t kMargin = 64;

/// Calls visit(position, byte offset in the arena) for each element.
template <typename Visit>
void for_each_element(const Slot& slot, Visit&& visit) {
  const int width = slot.values->type().width;
  int64_t position = 0;
  for_each_offset(slot.values->shape(), slot.layout.strides,
                  [&](int64_t offset) { visit(position++, slot.origin + offset * width); });
}

bool are_equal(std::span<const uint8_t> actual, const Bytes& expected) {
  return std::equal(expected.data(), expected.data() + expected.size(), actual.data());
}

void store(std::span<uint8_t> image, const Slot& slot) {
  const Bytes& bytes = slot.values->bytes();
  if (slot.layout.strides == c_order_strides(slot.values->shape())) {
    std::ranges::copy(bytes, image.begin() + slot.origin);
    return;
  }
  const int width = slot.values->type().width;
  for_each_element(
      slot, [&](int64_t position, int64_t at) { copy_item(&image[at], &bytes[position * width], width); });
}

/// The buffer is reused, since fresh pages would cost more than the op under test.
std::span<uint8_t> download(Backend& backend, const void* data, size_t size) {
  thread_local Bytes buffer;
  if (buffer.size() < size) buffer.resize(size);
  backend.download(buffer.data(), data, size);
  return std::span(buffer).first(size);
}

/// Throws at the first wrong element. A value that is as good as the expected one is replaced by it.
void check_elements(std::span<uint8_t> image, const Slot& slot, const std::string& what,
                    Tolerance tolerance) {
  const Tensor& expected = *slot.values;
  const Type type = expected.type();
  for_each_element(slot, [&](int64_t position, int64_t at) {
    const uint64_t actual_bits = load_bits(&image[at], type.width);
    const uint64_t expected_bits = expected.bits(position);
    if (actual_bits == expected_bits) return;
    const bool is_alike = type == kBool ? actual_bits != 0 : is_nan(type, actual_bits);
    if (!(expected.is_any_nan(position) && is_alike) && !tolerance.allows(type, actual_bits, expected_bits)) {
      std::ostringstream text;
      text << what << " at " << to_string(coordinates_of(position, expected.shape())) << " of "
           << to_string(type) << to_string(expected.shape()) << ", " << to_string(slot.layout) << ": got "
           << decode(type, actual_bits) << std::hex << " (0x" << actual_bits << "), expected "
           << decode(type, expected_bits) << " (0x" << expected_bits << ")";
      throw Mismatch(text.str());
    }
    copy_item(&image[at], &expected_bits, type.width);
  });
}

}  // namespace

bool Tolerance::allows(Type type, uint64_t actual_bits, uint64_t expected_bits) const {
  if (type.kind != Kind::kFloat || (relative == 0 && absolute == 0)) return false;
  const long double actual = decode(type, actual_bits);
  const long double expected = decode(type, expected_bits);
  if (std::isnan(expected)) return std::isnan(actual);
  return std::isfinite(expected) && std::abs(actual - expected) <= relative * std::abs(expected) + absolute;
}

Arena::Arena(Backend& backend, std::vector<Slot> slots) : backend_(&backend), slots_(std::move(slots)) {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t widest = 1;
  for (const Slot& slot : slots_) {
    const int64_t width = slot.values->type().width;
    const Extent extent = extent_of(slot.values->shape(), slot.layout.strides);
    begin = std::min(begin, slot.origin + extent.begin * width);
    end = std::max(end, slot.origin + extent.end * width);
    widest = std::max(widest, width);
  }
  const auto round_up = [&](int64_t bytes) { return (bytes + widest - 1) / widest * widest; };
  const Layout& first = slots_.front().layout;
  const int64_t origin =
      round_up(-begin) + (first.guard == Guard::kBefore ? 0 : kMargin + first.misalignment * widest);
  for (Slot& slot : slots_) slot.origin += origin;

  before_.assign(origin + round_up(end) + (first.guard == Guard::kAfter ? 0 : kMargin), kPoison);
  for (const Slot& slot : slots_) {
    if (!slot.is_output) store(before_, slot);
  }
  for (const Slot& slot : slots_) {
    if (!slot.is_output) continue;
    if (after_.empty()) after_ = before_;
    store(after_, slot);
  }
  memory_ = backend.allocate(before_.size(), first.guard);
  reset();
}

DLTensor Arena::tensor(size_t slot) {
  Slot& place = slots_.at(slot);
  DLTensor tensor{};
  // Libraries give an empty tensor either a real address or none.
  if (place.values->size() != 0 || place.layout.misalignment % 2 == 1) {
    tensor.byte_offset = std::min<uint64_t>(place.layout.byte_offset, place.origin);
    tensor.data = memory_.get() + place.origin - tensor.byte_offset;
  }
  tensor.device = backend_->device();
  tensor.ndim = static_cast<int>(place.values->rank());
  tensor.dtype = to_dlpack(place.values->type());
  tensor.shape = const_cast<int64_t*>(place.values->shape().data());
  tensor.strides = place.layout.null_strides ? nullptr : place.layout.strides.data();
  return tensor;
}

void Arena::reset() {
  backend_->upload(memory_.get(), before_.data(), before_.size());
}

void Arena::check(const Bytes& expected, bool written, const std::string& what, Tolerance tolerance) {
  const std::span<uint8_t> actual = download(*backend_, memory_.get(), expected.size());
  if (are_equal(actual, expected)) return;
  for (const Slot& slot : slots_) {
    if (written && slot.is_output) check_elements(actual, slot, what, tolerance);
  }
  check_bytes(actual, expected, what);
}

void Arena::check_only_outputs_changed(const std::string& what) {
  const std::span<uint8_t> actual = download(*backend_, memory_.get(), after_.size());
  for (const Slot& slot : slots_) {
    if (slot.is_output) store(actual, slot);
  }
  check_bytes(actual, after_, what);
}

void Arena::check_bytes(std::span<const uint8_t> actual, const Bytes& expected,
                        const std::string& what) const {
  if (are_equal(actual, expected)) return;
  const int64_t at = std::ranges::mismatch(actual, expected).in1 - actual.begin() - slots_.back().origin;
  throw Mismatch(what + ", " + to_string(slots_.back().layout) + ": stray write at byte " +
                 std::to_string(at));
}

void check_dense(Backend& backend, const void* data, const Tensor& expected, const std::string& what,
                 Tolerance tolerance) {
  const Bytes& bytes = expected.bytes();
  const std::span<uint8_t> actual = download(backend, data, bytes.size());
  if (are_equal(actual, bytes)) return;
  check_elements(actual, {&expected, {c_order_strides(expected.shape())}}, what, tolerance);
}

}  // namespace conformance
