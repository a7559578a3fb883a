#pragma once

#include <variant>

#include "cuda/backend.h"
#include "helpers/boolean_mask.h"
#include "helpers/nonzero.h"

namespace tadpole::helpers {

/// The non-zero elements of an array, packed on its device.
class Mask {
 public:
  explicit Mask(const NDArray& array)
      : packed_(on_cuda(array) ? Packed(cuda_helpers()->pack_mask(array))
                               : Packed(std::in_place_type<MaskBits>, array)) {}

  Mask(int64_t size, int64_t traffic, MaskBits::Source source)
      : packed_(std::in_place_type<MaskBits>, size, traffic, source) {}

  /// On a GPU this waits for the stream, which nothing else here does.
  int64_t count() const { return on_gpu() ? cuda_helpers()->count_hits(*on_gpu()) : bits().count(); }

  void nonzero(const Shape& shape, int64_t fill, const NDArray& out) const {
    if (on_gpu()) return cuda_helpers()->nonzero(*on_gpu(), shape, fill, out);
    helpers::nonzero(bits(), shape, fill, out);
  }

  void boolean_mask(const NDArray& x, int first, int last, const NDArray& out) const {
    if (on_gpu()) return cuda_helpers()->boolean_mask(x, *on_gpu(), first, last, out);
    helpers::boolean_mask(x, bits(), first, last, out);
  }

 private:
  using Packed = std::variant<MaskBits, cuda::PackedMask>;

  const MaskBits& bits() const { return std::get<MaskBits>(packed_); }
  const cuda::PackedMask* on_gpu() const { return std::get_if<cuda::PackedMask>(&packed_); }

  Packed packed_;
};

}  // namespace tadpole::helpers
