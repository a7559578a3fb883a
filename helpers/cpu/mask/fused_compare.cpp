#include "helpers/cpu/mask/fused_compare.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "helpers/cpu/elementwise/compare.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/loop/tiled_operands.h"
#include "helpers/cpu/mask/blend.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

// Long blocks prefetch better, but a short one is still in the first-level cache if the blend reads it again.
constexpr int64_t kBlockElements = 8192;
constexpr int64_t kRereadBlockElements = 2048;

constexpr int64_t kMinPlane = 256;

/// The two ops plan no loop for such a mask, and it is no larger than a block.
bool is_small_and_plain(const Compared& cond) {
  return cond.mask.size() <= kBlockElements && cond.a.size() == cond.b.size();
}

/// Transposed operands, and many small planes, are quicker in the order that map_elements would choose.
bool suits_c_order(const LoopPlan& plan) {
  if (plan.axes().size() > 2 && plan.rows().length * plan.cols().length < kMinPlane) return false;
  for (const LoopAxis& axis : plan.axes()) {
    for (size_t index = 0; index < kMaxLoopOperands; ++index) {
      if (axis.stride[index] != 0 && std::abs(axis.stride[index]) < std::abs(plan.cols().stride[index])) {
        return false;
      }
    }
  }
  return true;
}

/// Calls visit(inputs, count) for runs of at most kBlockElements that cover elements [begin, end), in order.
template <typename Visit>
void for_each_run(const TiledOperands& operands, int64_t begin, int64_t end, const Visit& visit) {
  alignas(kCacheLineBytes) std::byte scratch[kMaxLoopOperands * TiledOperands::kBufferedTileBytes];
  TiledOperands::Buffers buffers{scratch, {}};
  const LoopPlan& plan = operands.plan();
  const TileShape max_tile = operands.tile();
  plan.for_each_rectangle(begin, end, [&](const Tile& whole) {
    for (int64_t row = 0; row < whole.rows; row += max_tile.rows) {
      for (int64_t col = 0; col < whole.cols; col += max_tile.cols) {
        Tile tile{whole.offset, std::min(max_tile.rows, whole.rows - row),
                  std::min(max_tile.cols, whole.cols - col)};
        for (size_t index = 0; index < kMaxLoopOperands; ++index) {
          tile.offset[index] += row * plan.rows().stride[index] + col * plan.cols().stride[index];
        }
        operands.for_each_run<0>(
            tile, buffers, [&](std::byte* /*out*/, const auto& in, int64_t count) { visit(in, count); });
      }
    }
  });
}

int64_t bytes_of(const NDArray& array) {
  return std::min(array.size(), INT64_MAX / 64) * array.item_size();
}

}  // namespace

bool try_fused_where(const Compared& cond, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (is_small_and_plain(cond) || cond.mask.size() < out.size() || !out.is_contiguous()) return false;
  const DataType type = promote_types(cond.a.dtype(), cond.b.dtype());
  const NDArray a = cond.a.broadcast_to(out.shape());
  const auto is_compared = [&](const NDArray& side) {
    return side.size() == out.size() && (side.bytes() == a.bytes() || side.bytes() == cond.b.bytes());
  };
  const int64_t block = is_compared(x) || is_compared(y) ? kRereadBlockElements : kBlockElements;
  const TiledOperands operands(std::array{&a, &cond.b, &x, &y},
                               std::array{type, type, out.dtype(), out.dtype()}, LoopOrder::kLogical,
                               {.max_tile_elements = block});
  if (!suits_c_order(operands.plan())) return false;

  const kernels::RowsKernel compare_run = kernels::compare_kernel(cond.comparison, type);
  const kernels::RowsKernel blend_run = kernels::blend_kernel(out.item_size());
  const bool stream = should_stream(bytes_of(cond.mask) + bytes_of(x) + bytes_of(y) + bytes_of(out));
  const WorkSplit split =
      split_work(ceil_div(out.size(), kBlockElements), operands.traffic() + bytes_of(out));
  parallel_for(split, [&](int64_t first, int64_t last, int /*worker*/) {
    alignas(kCacheLineBytes) std::byte mask[kBlockElements];
    std::byte* to = out.bytes() + first * kBlockElements * out.item_size();
    for_each_run(operands, first * kBlockElements, std::min(last * kBlockElements, out.size()),
                 [&](const auto& in, int64_t count) {
                   compare_run({mask, {in[0], in[1]}, count, false});
                   blend_run({to, {kernels::RunInput{mask, -1}, in[2], in[3]}, count, stream});
                   to += count * out.item_size();
                 });
    finish_streaming(stream);
  });
  return true;
}

std::optional<MaskBits> try_fused_pack_mask(const Compared& cond) {
  if (is_small_and_plain(cond) || cond.mask.size() == 0) return std::nullopt;
  const DataType type = promote_types(cond.a.dtype(), cond.b.dtype());
  const NDArray a = cond.a.broadcast_to(cond.mask.shape());
  const TiledOperands operands(std::array{&a, &cond.b}, std::array{type, type}, LoopOrder::kLogical,
                               {.max_tile_elements = kBlockElements});
  if (!suits_c_order(operands.plan())) return std::nullopt;

  const kernels::RowsKernel compare_run = kernels::compare_kernel(cond.comparison, type);
  return std::make_optional<MaskBits>(
      a.size(), operands.traffic(), [&](int64_t begin, int64_t end, RangeReader::Visitor visit) {
        // Runs have any length, but bits are packed in whole words: the rest waits for the next run.
        alignas(kCacheLineBytes) std::byte mask[2 * kBlockElements];
        int64_t waiting = 0;
        for_each_run(operands, begin, end, [&](const auto& in, int64_t count) {
          compare_run({mask + waiting, {in[0], in[1]}, count, false});
          if ((waiting += count) < kBlockElements) return;
          const int64_t whole = waiting / 64 * 64;
          visit(mask, begin, begin + whole);
          begin += whole;
          waiting -= whole;
          std::memcpy(mask, mask + whole, static_cast<size_t>(waiting));
        });
        visit(mask, begin, end);
      });
}

}  // namespace tadpole::cpu
