#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/loop/tiled_operands.h"
#include "helpers/cpu/mask/blend_bits.h"
#include "helpers/cpu/mask/packed_rows.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kMaxTileElements = 1 << 16;

/// The position of a tile's first element, for a plan in C order.
int64_t start_of_tile(const LoopPlan& plan, TileShape shape, int64_t tile) {
  const int64_t across = ceil_div(plan.cols().length, shape.cols);
  const int64_t down = ceil_div(plan.rows().length, shape.rows);
  const int64_t row = tile / across / down * plan.rows().length + tile / across % down * shape.rows;
  return row * plan.cols().length + tile % across * shape.cols;
}

}  // namespace

void where_bits(const NDArray& words, int64_t bit_offset, const NDArray& x, const NDArray& y,
                const NDArray& out) {
  if (out.size() == 0) return;
  const PackedRows mask(words, bit_offset, out.shape().back());
  const kernels::RowsKernel blend = kernels::blend_bits_kernel(out.item_size());
  // In C order a tile is whole rows or a part of one, and so one run of the mask's positions.
  const TiledOperands operands(std::array{&out, &x, &y}, std::array{out.dtype(), out.dtype(), out.dtype()},
                               LoopOrder::kLogical,
                               {.shortest_row = blend.shortest_row, .max_tile_elements = kMaxTileElements});
  const LoopPlan& plan = operands.plan();
  const bool stream = operands.is_direct(0) && should_stream(operands.traffic());
  const WorkSplit split = split_work(plan.tile_count(operands.tile()), operands.traffic());
  WorkerScratch scratch(split.workers, operands.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    TiledOperands::Buffers buffers{scratch.block(worker), {}};
    uint64_t bits[(kMaxTileElements / 8 + kernels::kBlendBitsSlack) / 8];
    int64_t position = start_of_tile(plan, operands.tile(), begin);
    plan.for_each_tile(operands.tile(), begin, end, [&](const Tile& tile) {
      const int64_t count = tile.rows * tile.cols;
      mask.read(position, position + count, bits);
      bits[ceil_div(count, 64)] = 0;
      position += count;
      operands.with_planes(tile, buffers, [&](const auto& planes, TileShape shape) {
        blend({.out = planes[0].data,
               .in = {{{reinterpret_cast<const std::byte*>(bits), -1},
                       TiledOperands::run_input(planes[1], 0),
                       TiledOperands::run_input(planes[2], 0)}},
               .count = shape.cols,
               .stream = stream},
              {shape.rows, planes[0].row_step, {0, planes[1].row_step, planes[2].row_step}});
      });
    });
    finish_streaming(stream);
  });
}

}  // namespace tadpole::cpu
