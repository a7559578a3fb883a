#include "array/slicing.h"

#include <algorithm>

#include "array/shape_math.h"
#include "array/tad.h"

namespace tadpole {
namespace {

bool has_bit(int64_t mask, size_t bit) {
  return bit < 64 && ((mask >> bit) & 1) != 0;
}

/// Builds a view while walking the axes of x in order.
class ViewBuilder {
 public:
  explicit ViewBuilder(const NDArray& x) : x_(x) {}

  int axis() const { return axis_; }
  int64_t length() const { return x_.shape()[axis_]; }

  void keep(int64_t first, int64_t count, int64_t step) {
    add_axis(count, x_.strides()[axis_] * (count > 1 ? step : 1));
    drop_at(count > 0 ? first : 0);
  }
  void keep_whole(int axes) {
    for (; axes > 0; --axes) keep(0, length(), 1);
  }
  void drop_at(int64_t position) { offset_ += position * x_.strides()[axis_++]; }

  void add_axis(int64_t count, int64_t stride) {
    if (shape_.rank() == kMaxRank) {
      fail(ErrorCode::kInvalidArgument, "the result's rank would be above the most, ", kMaxRank);
    }
    shape_.push_back(count);
    strides_.push_back(stride);
  }

  NDArray finish() {
    keep_whole(x_.rank() - axis_);
    return x_.view(shape_, strides_, offset_);
  }

 private:
  const NDArray& x_;
  int axis_ = 0;
  Shape shape_;
  Shape strides_;
  int64_t offset_ = 0;
};

/// How many axes of x the expression names, the ellipsis aside.
int count_named_axes(const NDArray& x, const IndexExpression& expression) {
  size_t named = 0;
  int ellipses = 0;
  for (size_t entry = 0; entry < expression.begin.size(); ++entry) {
    if (has_bit(expression.ellipsis_mask, entry)) {
      ++ellipses;
    } else if (!has_bit(expression.new_axis_mask, entry)) {
      ++named;
    }
  }
  if (ellipses > 1) {
    fail(ErrorCode::kInvalidArgument, "ellipsis_mask is ", expression.ellipsis_mask, ", which marks ",
         ellipses, " entries; expected at most 1");
  }
  if (named > x.shape().size()) {
    fail(ErrorCode::kInvalidArgument, "begin, end and strides index ", named, " axes; expected at most ",
         x.rank(), ", the rank of x");
  }
  return static_cast<int>(named);
}

void apply_range(ViewBuilder& view, const IndexExpression& expression, size_t entry) {
  const int64_t step = expression.strides[entry];
  if (step == 0) fail(ErrorCode::kInvalidArgument, "strides[", entry, "] is 0; expected any other step");
  // Going backwards, the bounds run from the last position to one before the first.
  const int64_t length = view.length();
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = length + lowest;
  const auto bound = [&](int64_t given, int64_t mask, bool open_is_lowest) {
    if (has_bit(mask, entry)) return open_is_lowest ? lowest : highest;
    return std::clamp(given < 0 ? given + length : given, lowest, highest);
  };
  const int64_t first = bound(expression.begin[entry], expression.begin_mask, step > 0);
  const int64_t distance = bound(expression.end[entry], expression.end_mask, step < 0) - first;
  const bool reachable = step > 0 ? distance > 0 : distance < 0;
  view.keep(first, reachable ? ceil_div(distance, step) : 0, step);
}

void apply_position(ViewBuilder& view, int64_t position, size_t entry) {
  const int64_t length = view.length();
  if (position < -length || position >= length) {
    fail(ErrorCode::kIndexOutOfRange, "begin[", entry, "] is ", position, ", which is out of range for axis ",
         view.axis(), " of length ", length);
  }
  view.drop_at(position < 0 ? position + length : position);
}

}  // namespace

NDArray window_of(const NDArray& x, std::span<const int64_t> begin, std::span<const int64_t> size) {
  if (begin.size() != x.shape().size() || size.size() != x.shape().size()) {
    fail(ErrorCode::kInvalidArgument, "begin has ", begin.size(), " values and size has ", size.size(),
         "; expected ", x.rank(), " in each, the rank of x");
  }
  ViewBuilder view(x);
  for (size_t axis = 0; axis < begin.size(); ++axis) {
    const int64_t length = view.length();
    if (begin[axis] < 0 || begin[axis] > length) {
      fail(ErrorCode::kIndexOutOfRange, "begin[", axis, "] is ", begin[axis], "; expected 0 to ", length,
           ", the length of axis ", axis);
    }
    const int64_t rest = length - begin[axis];
    if (size[axis] < -1 || size[axis] > rest) {
      fail(size[axis] < 0 ? ErrorCode::kInvalidArgument : ErrorCode::kIndexOutOfRange, "size[", axis, "] is ",
           size[axis], "; expected -1, or 0 to ", rest, " (axis ", axis, " has length ", length,
           ", and begin is ", begin[axis], ")");
    }
    view.keep(begin[axis], size[axis] < 0 ? rest : size[axis], 1);
  }
  return view.finish();
}

NDArray index_with(const NDArray& x, const IndexExpression& expression) {
  const size_t entries = expression.begin.size();
  if (expression.end.size() != entries || expression.strides.size() != entries) {
    fail(ErrorCode::kInvalidArgument, "begin, end and strides have ", entries, ", ", expression.end.size(),
         " and ", expression.strides.size(), " values; expected one length");
  }
  const int named = count_named_axes(x, expression);
  ViewBuilder view(x);
  for (size_t entry = 0; entry < entries; ++entry) {
    if (has_bit(expression.ellipsis_mask, entry)) {
      view.keep_whole(x.rank() - named);
    } else if (has_bit(expression.new_axis_mask, entry)) {
      view.add_axis(1, 1);
    } else if (has_bit(expression.shrink_axis_mask, entry)) {
      apply_position(view, expression.begin[entry], entry);
    } else {
      apply_range(view, expression, entry);
    }
  }
  return view.finish();
}

NDArray with_merged_axes(const NDArray& x) {
  const OffsetGrid grid(x, axis_range(0, x.rank()));
  Shape strides = grid.steps();
  for (int64_t& stride : strides) stride /= x.item_size();
  return x.view(grid.lengths(), strides);
}

NDArray transposed(const NDArray& matrices) {
  const int last = matrices.rank() - 1;
  Shape shape = matrices.shape();
  Shape strides = matrices.strides();
  std::swap(shape[last - 1], shape[last]);
  std::swap(strides[last - 1], strides[last]);
  return matrices.view(shape, strides);
}

}  // namespace tadpole
