// How a logical tensor lies in a buffer.
#pragma once

#include <cstdint>
#include <string>

#include "conformance/random.h"
#include "conformance/tensor.h"

namespace conformance {

/// The side of a buffer on which the very next byte is inaccessible.
enum class Guard : uint8_t { kNone, kBefore, kAfter };

enum class Order : uint8_t {
  kC,
  kFortran,
  kPermuted,
  kReversed,  ///< C order with some strides negated.
  kPadded,    ///< C order with gaps between rows.
  kStepped,   ///< Any order, steps and directions.
  kRepeated,  ///< Some strides are zero, so for inputs only.
};

struct Layout {
  Dims strides;               ///< In elements.
  bool null_strides = false;  ///< Leaves C-order strides unsaid.
  int64_t misalignment = 0;   ///< In elements, from a 64-byte boundary.
  uint64_t byte_offset = 0;   ///< How much of the address goes in DLTensor::byte_offset.
  Guard guard = Guard::kNone;
};

/// Random details and a random address, within the given order.
Layout make_layout(Random& random, const Dims& shape, Order order);

/// kC about half of the time, since that is where the most kernels are.
Order random_input_order(Random& random);
Order random_output_order(Random& random);

/// The offsets that a tensor covers are [begin, end), in elements.
struct Extent {
  int64_t begin = 0;
  int64_t end = 0;
};

Extent extent_of(const Dims& shape, const Dims& strides);
bool repeats_elements(const Dims& shape, const Dims& strides);
std::string to_string(const Layout& layout);

}  // namespace conformance
