#include "helpers/elementwise.h"

#include <optional>

#include "array/allocation.h"
#include "array/parallel.h"
#include "helpers/rectangle_copier.h"
#include "helpers/streaming.h"

namespace tadpole::helpers {
namespace {

// Shorter rows are packed together, so that one kernel call covers a whole tile.
constexpr int64_t kShortestRun = 64;
constexpr int64_t kShortestBroadcastRun = 256;

constexpr int64_t kMostUnplannedElements = 8192;

// Bytes of the widest operand in a tile.
constexpr int64_t kDirectTileBytes = 64 << 10;
constexpr int64_t kBufferedTileBytes = 8 << 10;
constexpr int64_t kTransposedTileBytes = 256 << 10;

enum class Access {
  kDirect,    ///< The kernel uses the array's own memory.
  kRepeated,  ///< One value for the whole run.
  kBuffered,  ///< Each tile is copied to or from a buffer.
};

struct Operand {
  std::byte* base;
  int64_t width;  ///< As the kernel sees it.
  Access access;
  int64_t buffer_offset;
  std::optional<RectangleCopier> copier;
};

/// What an input's buffer holds, so that a broadcast operand is copied once.
struct Held {
  bool operator==(const Held&) const = default;

  const std::byte* source = nullptr;
  int64_t rows = 0;
  int64_t cols = 0;
};

/// Joining costs a copy of each operand whose rows have gaps, but little for a broadcast one.
bool should_join_rows(const LoopPlan& plan) {
  const LoopAxis& rows = plan.rows();
  const LoopAxis& cols = plan.cols();
  for (size_t index = 0; index < kMaxLoopOperands; ++index) {
    const bool broadcast = rows.stride[index] == 0 || cols.stride[index] == 0;
    const bool gapless = rows.stride[index] == cols.stride[index] * cols.length;
    if (cols.length >= (broadcast || gapless ? kShortestBroadcastRun : kShortestRun)) return false;
  }
  return rows.length > 1;
}

class ElementMap {
 public:
  ElementMap(kernels::RunKernel kernel, std::span<const NDArray* const> arrays,
             std::span<const DataType> types)
      : kernel_(kernel), plan_(arrays, LoopOrder::kFastest), joins_rows_(should_join_rows(plan_)) {
    for (size_t index = 0; index < arrays.size(); ++index) add_operand(*arrays[index], types[index]);
    choose_tile();
    stream_ = operands_[0].access == Access::kDirect && should_stream(traffic_);
  }

  void run() const {
    const WorkSplit split = split_work(plan_.tile_count(tile_), traffic_);
    WorkerScratch scratch(split.workers, scratch_bytes_);
    parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
      std::array<Held, kMaxLoopOperands> held;
      plan_.for_each_tile(tile_, begin, end,
                          [&](const Tile& tile) { run_tile(tile, scratch.block(worker), held); });
      finish_streaming(stream_);
    });
  }

 private:
  void add_operand(const NDArray& array, DataType type) {
    const size_t index = operands_.size();
    const int64_t col_step = plan_.cols().length == 1 ? array.item_size() : plan_.cols().stride[index];
    const bool rows_follow = !joins_rows_ || plan_.rows().stride[index] == col_step * plan_.cols().length;
    Operand& operand = operands_.push_result([&] {
      return Operand{array.bytes(), size_of(type), Access::kBuffered, 0, {}};
    });
    if (rows_follow && col_step == 0) operand.access = Access::kRepeated;
    if (rows_follow && col_step == array.item_size() && type == array.dtype())
      operand.access = Access::kDirect;
    if (operand.access != Access::kDirect) operand.copier.emplace(array.dtype(), type);
    traffic_ += std::min(array.size(), INT64_MAX / 64) * array.item_size();
  }

  void choose_tile() {
    int64_t widest = 1;
    int64_t bytes = kDirectTileBytes;
    for (const Operand& operand : operands_) {
      widest = std::max(widest, operand.width);
      if (operand.access == Access::kBuffered)
        bytes = plan_.is_transposed() ? kTransposedTileBytes : kBufferedTileBytes;
    }
    tile_ = plan_.tile_shape(bytes >> std::countr_zero(static_cast<uint64_t>(widest)));
    for (Operand& operand : operands_) {
      if (operand.access == Access::kDirect) continue;
      operand.buffer_offset = scratch_bytes_;
      const int64_t bytes_needed = operand.access == Access::kRepeated
                                       ? kernels::kRepeatedElements * operand.width
                                       : tile_.rows * buffer_pitch(tile_.cols, operand.width);
      scratch_bytes_ += round_up(bytes_needed, kCacheLineBytes);
    }
  }

  /// A transposed copy writes down the buffer's columns; an odd number of cache lines spreads them over the
  /// cache.
  int64_t buffer_pitch(int64_t cols, int64_t width) const {
    if (joins_rows_ || !plan_.is_transposed()) return cols * width;
    return round_up(cols * width, kCacheLineBytes) | kCacheLineBytes;
  }

  void run_tile(const Tile& tile, std::byte* scratch, std::array<Held, kMaxLoopOperands>& held) const {
    std::array<Plane, kMaxLoopOperands> planes;
    for (size_t index = 0; index < operands_.size(); ++index) {
      const Operand& operand = operands_[index];
      planes[index] = plane_of(plan_, tile, index, operand.base);
      if (operand.access != Access::kBuffered) continue;
      const Plane buffer{scratch + operand.buffer_offset, buffer_pitch(tile.cols, operand.width),
                         operand.width};
      const Held wanted{planes[index].data, tile.rows, tile.cols};
      if (index != 0 && std::exchange(held[index], wanted) != wanted) {
        (*operand.copier)(buffer, planes[index], tile.rows, tile.cols);
      }
      planes[index] = buffer;
    }

    kernels::Run run{nullptr, {}, joins_rows_ ? tile.rows * tile.cols : tile.cols, stream_};
    for (int64_t row = 0; row < (joins_rows_ ? 1 : tile.rows); ++row) {
      run.out = planes[0].at(row, 0);
      for (size_t index = 1; index < operands_.size(); ++index) {
        run.in[index - 1] =
            run_input(operands_[index], planes[index].at(row, 0), run.count, scratch, held[index]);
      }
      kernel_(run);
    }

    if (operands_[0].access == Access::kBuffered) {
      (*operands_[0].copier)(plane_of(plan_, tile, 0, operands_[0].base), planes[0], tile.rows, tile.cols);
    }
  }

  static kernels::RunInput run_input(const Operand& operand, std::byte* source, int64_t count,
                                     std::byte* scratch, Held& held) {
    if (operand.access != Access::kRepeated) return {source, -1};
    std::byte* buffer = scratch + operand.buffer_offset;
    const Held wanted{source, 1, std::min(count, kernels::kRepeatedElements)};
    if (std::exchange(held, wanted) != wanted) {
      (*operand.copier)(packed_plane(buffer, wanted.cols, operand.width), {source, 0, 0}, 1, wanted.cols);
    }
    return {buffer, 0};
  }

  kernels::RunKernel kernel_;
  LoopPlan plan_;
  bool joins_rows_;
  detail::InlineVector<Operand, kMaxLoopOperands> operands_;
  TileShape tile_{};
  int64_t traffic_ = 0;
  int64_t scratch_bytes_ = 0;
  bool stream_ = false;
};

/// For a small call on plain operands, planning would cost more than the work.
bool run_unplanned(kernels::RunKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() > kMostUnplannedElements || !out.is_contiguous()) return false;
  kernels::Run run{out.bytes(), {}, out.size(), false};
  kernels::RunInput* next = run.in.data();
  for (const auto& [array, type] : inputs) {
    if (array.size() != out.size() || array.dtype() != type || !array.is_contiguous()) return false;
    *next++ = {array.bytes(), -1};
  }
  kernel(run);
  return true;
}

}  // namespace

void map_elements(kernels::RunKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() == 0 || run_unplanned(kernel, out, inputs)) return;
  detail::InlineVector<const NDArray*, kMaxLoopOperands> arrays{&out};
  detail::InlineVector<DataType, kMaxLoopOperands> types{out.dtype()};
  for (const MapInput& input : inputs) {
    arrays.push_back(&input.array);
    types.push_back(input.as);
  }
  ElementMap(kernel, arrays, types).run();
}

}  // namespace tadpole::helpers
