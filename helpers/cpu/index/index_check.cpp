#include "helpers/cpu/index/index_check.h"

#include "helpers/common/index_fault.h"
#include "helpers/cpu/index/index_offsets.h"
#include "helpers/cpu/loop/range_reader.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

/// Leaves out what zero strides repeat, except within a tuple, whose parts have their own bounds.
NDArray without_repeats(const NDArray& indices, const Shape& bounds) {
  Shape shape = indices.shape();
  for (int axis = 0; axis < shape.rank() - (bounds.rank() > 1 ? 1 : 0); ++axis) {
    if (indices.strides()[axis] == 0) shape[axis] = 1;
  }
  return indices.view(shape, indices.strides());
}

void check_all(const NDArray& indices, const Shape& bounds) {
  const NDArray distinct = without_repeats(indices, bounds);
  const IndexOffsets index_offsets(distinct, bounds);
  parallel_for(split_work(index_offsets.count(), saturating_product(distinct.size(), 8)),
               [&](int64_t begin, int64_t end, int /*worker*/) { index_offsets.check(begin, end); });
}

[[noreturn]] void fail_first_bad(const NDArray& indices, const Shape& bounds) {
  const NDArray distinct = without_repeats(indices, bounds);
  const auto search = [&](const std::byte* block, int64_t begin, int64_t end) {
    int part = static_cast<int>(begin % bounds.rank());
    for (int64_t at = begin; at < end; ++at, part = part + 1 < bounds.rank() ? part + 1 : 0) {
      const int64_t value = reinterpret_cast<const int64_t*>(block)[at - begin];
      if (kernels::IndexRule(indices.dtype(), bounds[part], 0).admits(value)) continue;
      const Shape coordinates = coordinates_of(at, distinct.shape());
      int64_t position = 0;
      for (int axis = 0; axis < indices.rank(); ++axis) {
        position = position * indices.shape()[axis] + coordinates[axis];
      }
      fail_index(indices.shape(), position, indices.dtype(), value, bounds[part]);
    }
  };
  RangeReader(distinct, DataType::kInt64).read(distinct.bytes(), 0, distinct.size(), search);
  fail(ErrorCode::kIndexOutOfRange, "indices changed during the call, and one was out of range");
}

}  // namespace

void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved, OnFailure on_failure,
                          FunctionRef<void()> work) {
  try {
    // Nothing can point into an empty axis, and the loops need not allow for one.
    const bool has_empty_axis = std::ranges::find(bounds, 0) != bounds.end();
    if (indices.size() != 0 && (on_failure == OnFailure::kKeepOutput || moved == 0 || has_empty_axis)) {
      check_all(indices, bounds);
    }
    work();
  } catch (const BadIndex&) {
    fail_first_bad(indices, bounds);
  }
}

}  // namespace tadpole::cpu
