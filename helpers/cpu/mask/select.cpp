#include <cstdlib>

#include "array/tad.h"
#include "helpers/common/select_mask.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/loop/streaming.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kBatchRows = 512;

// Blending rows this narrow beats picking them, and both sides' cache lines are read either way.
constexpr int64_t kNarrowElements = 8;
constexpr int64_t kNarrowBytes = 32;

/// A vector of bytes, which is cond itself if its type and strides allow.
NDArray mask_vector(const NDArray& cond) {
  if (cond.item_size() == 1) return cond.reshape({-1});
  const NDArray bytes = NDArray::empty(DataType::kBool, cond.shape());
  copy(cond, bytes);
  return bytes.reshape({-1});
}

/// Whether neighbouring rows lie in the same cache lines, so that skipping one would save nothing.
bool rows_share_lines(const NDArray& array, int axis) {
  const int64_t step = std::abs(array.strides()[axis]) * array.item_size();
  return step != 0 && step < kCacheLineBytes;
}

/// Picks whole rows, which are the TADs along the axes after the masked one. Row n follows mask[n %
/// length].
class RowSelect {
 public:
  RowSelect(const NDArray& mask, const NDArray& x, const NDArray& y, int axis, const NDArray& out)
      : mask_(mask),
        x_(x, axis_range(axis + 1, x.rank())),
        y_(y, axis_range(axis + 1, x.rank())),
        out_(out, axis_range(axis + 1, x.rank())),
        traffic_(out.size() * out.item_size() * (rows_share_lines(x, axis) ? 3 : 2)),
        stream_(should_stream(traffic_)),
        from_x_(out_.first(), x_.first(), stream_),
        from_y_(out_.first(), y_.first(), stream_) {}

  bool has_plain_rows() const {
    return from_x_.is_plain() && from_y_.is_plain() && from_x_.parts() == 1 && x_.uniform_step() &&
           y_.uniform_step() && out_.uniform_step();
  }

  void run() const {
    const bool plain = has_plain_rows();
    const int64_t parts = std::max(from_x_.parts(), from_y_.parts());
    parallel_for(split_work(out_.count() * parts, traffic_), [&](int64_t begin, int64_t end, int /*worker*/) {
      if (plain) {
        gather_plain_rows(begin, end);
      } else {
        for_each_block(begin, end, parts, [&](auto... block) { copy_rows(block...); });
      }
      finish_streaming(stream_);
    });
  }

 private:
  const uint8_t* mask_at(int64_t position) const {
    return reinterpret_cast<const uint8_t*>(mask_.bytes()) + position * mask_.strides()[0];
  }

  /// The choice becomes an address, so a random mask costs no mispredicted branches.
  void gather_plain_rows(int64_t begin, int64_t end) const {
    const int64_t x_step = *x_.uniform_step();
    int64_t offsets[kBatchRows];
    int64_t position = begin % mask_.size();
    for (int64_t first = begin; first < end; first += kBatchRows) {
      const int64_t count = std::min(kBatchRows, end - first);
      const auto x_row = reinterpret_cast<uintptr_t>(x_.first().bytes() + x_.offset(first));
      const auto y_row = reinterpret_cast<uintptr_t>(y_.first().bytes() + y_.offset(first));
      const int64_t extra_step = *y_.uniform_step() - x_step;
      for (int64_t done = 0; done < count;) {
        const int64_t length = std::min(count - done, mask_.size() - position);
        const std::span<int64_t> piece(offsets + done, static_cast<size_t>(length));
        kernels::choose_rows({.mask = mask_at(position),
                              .mask_step = mask_.strides()[0],
                              .first = done * x_step,
                              .step = x_step,
                              .jump = static_cast<int64_t>(y_row - x_row) + done * extra_step,
                              .extra_step = extra_step},
                             piece);
        done += length;
        position = position + length == mask_.size() ? 0 : position + length;
      }
      from_x_.gather({out_.first().bytes() + out_.offset(first), *out_.uniform_step(), x_row,
                      std::span(offsets, static_cast<size_t>(count))});
    }
  }

  void copy_rows(int64_t first_row, int64_t last_row, int64_t first_part, int64_t last_part) const {
    OffsetGrid::Cursor x_row(x_, first_row);
    OffsetGrid::Cursor y_row(y_, first_row);
    OffsetGrid::Cursor out_row(out_, first_row);
    int64_t position = first_row % mask_.size();
    for (int64_t row = first_row; row < last_row; ++row) {
      const bool takes_x = *mask_at(position) != 0;
      const SliceCopier& copier = takes_x ? from_x_ : from_y_;
      std::byte* source = takes_x ? x_.first().bytes() + x_row.offset() : y_.first().bytes() + y_row.offset();
      if (first_part < copier.parts()) {
        copier.copy_parts(out_.first().bytes() + out_row.offset(), source, first_part,
                          std::min(last_part, copier.parts()));
      }
      x_row.advance();
      y_row.advance();
      out_row.advance();
      if (++position == mask_.size()) position = 0;
    }
  }

  const NDArray& mask_;
  TadPack x_;
  TadPack y_;
  TadPack out_;
  int64_t traffic_;
  bool stream_;
  SliceCopier from_x_;
  SliceCopier from_y_;
};

}  // namespace

void select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis, const NDArray& out) {
  if (out.size() == 0) return;
  if (cond.size() != 1 && cond.shape() == x.shape()) return where(cond, x, y, out);
  const NDArray mask = mask_vector(cond);
  if (mask.size() == 1) return copy(*mask.bytes() != std::byte{0} ? x : y, out);

  // Axes go in the order of the output's memory, so that a row is as long a stretch of it as can be.
  Shape order;
  for (int64_t next = 0; next < out.rank(); ++next) order.push_back(next);
  std::ranges::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-std::abs(out.strides()[a]), a) < std::pair(-std::abs(out.strides()[b]), b);
  });
  const auto ordered_axis = static_cast<int>(std::ranges::find(order, axis) - order.begin());
  const RowSelect rows(mask, x.permute(order), y.permute(order), ordered_axis, out.permute(order));
  const int64_t row_elements = element_count(permuted(out.shape(), order).axes(ordered_axis + 1, out.rank()));
  const bool interleaved = rows_share_lines(x, axis) || rows_share_lines(y, axis);
  const bool narrow = row_elements <= kNarrowElements && row_elements * out.item_size() <= kNarrowBytes;
  if (!narrow && (rows.has_plain_rows() || (!interleaved && row_elements >= 16))) return rows.run();

  where(broadcastable_mask(mask, axis, out.shape()), x, y, out);
}

}  // namespace tadpole::cpu
