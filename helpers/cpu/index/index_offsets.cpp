#include "helpers/cpu/index/index_offsets.h"

#include "helpers/cpu/index/index_check.h"

namespace tadpole::cpu {

IndexOffsets::IndexOffsets(const NDArray& indices, const Shape& bounds, const Shape& strides,
                           int64_t item_size)
    : indices_(indices),
      plan_({&indices}, LoopOrder::kLogical),
      copier_(indices.dtype(), DataType::kInt64),
      direct_(indices.item_size() == 8 && indices.is_contiguous()),
      count_(indices.size() / bounds.rank()),
      batch_size_(kBufferedIndices / (bounds.rank() + 1)) {
  for (int part = 0; part < bounds.rank(); ++part) {
    rules_.push_back({indices.dtype(), bounds[part], strides[part] * item_size});
  }
}

IndexOffsets::IndexOffsets(const NDArray& indices, const NDArray& array, IndexedAxes axes)
    : IndexOffsets(indices, axes.bounds(array), array.strides().axes(axes.first_indexed(), axes.last()),
                   array.item_size()) {
  allows_outside_ = axes.allows_outside;
  if (axes.batch != 0) batches_.emplace(array, axis_range(axes.first, axes.first_indexed()));
}

const int64_t* IndexOffsets::read(int64_t begin, int64_t end, int64_t* buffer) const {
  const auto depth = std::ssize(rules_);
  if (direct_) return reinterpret_cast<const int64_t*>(indices_.bytes()) + begin * depth;
  copier_.pack_range(reinterpret_cast<std::byte*>(buffer), plan_, indices_.bytes(), begin * depth,
                     end * depth);
  return buffer;
}

void IndexOffsets::check(int64_t begin, int64_t end) const {
  if (rules_.size() > 1) return (*this)(begin, end, [](int64_t, std::span<const int64_t>) {});
  alignas(64) int64_t buffer[kBufferedIndices];
  for (int64_t count = 0; begin < end; begin += count) {
    count = std::min(kBufferedIndices, end - begin);
    const std::span indices(read(begin, begin + count, buffer), static_cast<size_t>(count));
    if (!kernels::all_admitted(indices, rules_[0])) throw BadIndex();
  }
}

void IndexOffsets::operator()(int64_t begin, int64_t end, OffsetSink sink, int64_t outside) const {
  alignas(64) int64_t buffer[kBufferedIndices];
  for (int64_t count = 0; begin < end; begin += count) {
    count = std::min(batch_size_, end - begin);
    const int64_t* indices = read(begin, begin + count, buffer + batch_size_);
    const std::span offsets(buffer, static_cast<size_t>(count));
    if (allows_outside_) {
      if (batches_) {
        std::ranges::fill(offsets, 0);
        add_batch_offsets(begin, offsets);
      }
      kernels::offsets_or(outside, indices, rules_, offsets, batches_ ? buffer : nullptr);
    } else {
      const bool admitted = rules_.size() == 1 ? kernels::index_offsets(indices, rules_[0], offsets)
                                               : kernels::tuple_offsets(indices, rules_, offsets);
      if (!admitted) throw BadIndex();
      if (batches_) add_batch_offsets(begin, offsets);
    }
    sink(begin, offsets);
  }
}

void IndexOffsets::add_batch_offsets(int64_t first, std::span<int64_t> offsets) const {
  const int64_t tuples_each = count_ / batches_->count();
  OffsetGrid::Cursor batch(*batches_, first / tuples_each);
  int64_t left = tuples_each - first % tuples_each;
  for (int64_t& offset : offsets) {
    if (left-- == 0) {
      batch.advance();
      left = tuples_each - 1;
    }
    offset += batch.offset();
  }
}

NDArray element_window(const NDArray& array, const NDArray& indices, int axis) {
  Shape shape = indices.shape();
  shape[axis] = array.shape()[axis];
  return array.view(shape, array.strides());
}

NDArray element_starts(const NDArray& array, const NDArray& indices, int axis) {
  Shape strides = array.strides();
  strides[axis] = 0;
  return array.view(indices.shape(), strides);
}

std::optional<RepeatedIndices> find_repeated_indices(const NDArray& indices, int axis, bool allows_outside) {
  const auto repeats_along = [&](int first, int last) {
    for (int other = first; other < last; ++other) {
      if (indices.shape()[other] != 1 && indices.strides()[other] != 0) return false;
    }
    return true;
  };
  if (!repeats_along(axis + 1, indices.rank())) return std::nullopt;
  const int first = repeats_along(0, axis) ? axis : 0;
  return RepeatedIndices{
      indices.view(indices.shape().axes(first, axis + 1), indices.strides().axes(first, axis + 1)),
      {.first = first, .batch = axis - first, .allows_outside = allows_outside},
      element_count(indices.shape().axes(axis + 1, indices.rank()))};
}

}  // namespace tadpole::cpu
