#include <cstring>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/reduce/line_plan.h"
#include "helpers/cpu/simd/dispatch.h"
#include "runtime/scratch_array.h"

namespace tadpole::cpu {
namespace {

/// Each run of positions is scanned from 0, and added to the sum of the runs before it, which is its base.
constexpr int64_t kScanRun = 4096;

template <typename Sum>
void add_to(std::byte* sums, const std::byte* terms, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    reinterpret_cast<Sum*>(sums)[i] += reinterpret_cast<const Sum*>(terms)[i];
}

/// Returns false unless the lines are so short that a vector holds one, and follow each other.
bool scan_short_lines(const NDArray& x, int axis, const NDArray& out) {
  const int64_t length = x.shape()[axis];
  const kernels::ShortScan kernel = kernels::short_scan_kernel(out.dtype());
  if (length > kernel.max_length || x.dtype() != out.dtype() || !x.is_contiguous() || !out.is_contiguous() ||
      (length > 1 && x.strides()[axis] != 1)) {
    return false;
  }
  const int64_t lines = x.size() / length;
  const int64_t bytes = length * x.item_size();
  parallel_for(split_work(lines, 2 * lines * bytes), [&](int64_t begin, int64_t end, int /*worker*/) {
    kernel.scan(x.bytes() + begin * bytes, out.bytes() + begin * bytes, end - begin, length);
  });
  return true;
}

void scan(const NDArray& x, int axis, const NDArray& out) {
  if (scan_short_lines(x, axis, out)) return;
  const DataType type =
      accumulates_in_float32(out.dtype(), Reduction::kAdd) ? DataType::kFloat32 : out.dtype();
  const int64_t sum_bytes = size_of(is_float(type) ? DataType::kFloat64 : type);
  const LinePlan plan(x, axis_range(axis, axis + 1), out,
                      {.type = type,
                       .min_piece = kernels::kScanGroup,
                       .max_piece = kScanRun,
                       .grain = kScanRun,
                       .takes_narrow_rows = true,
                       .takes_short_lines = true});
  const kernels::ScanLines scan_lines = kernels::scan_kernel(type);
  const auto add = is_float(type)
                       ? add_to<double>
                       : kernels::pick_by_width(sum_bytes, []<typename T>(T) { return add_to<T>; });
  const int64_t runs = ceil_div(plan.length(), kScanRun);
  const int64_t run_pieces = ceil_div(kScanRun, plan.piece_length());
  const int64_t pitch = round_up(plan.max_lines() * sum_bytes, kCacheLineBytes);
  WorkerScratch all_bases(plan.tile_workers(), (plan.shares_pieces() ? runs : 1) * pitch);
  WorkerScratch scratch(plan.workers(), pitch + plan.buffer_bytes());

  plan.for_each_tile([&](const Tile& tile, int worker) {
    const int64_t lines = tile.rows * tile.cols;
    const auto scan_run = [&](int64_t run, const std::byte* bases, std::byte* sums, int helper, bool writes) {
      std::byte* const buffer = scratch.block(helper) + pitch;
      std::memset(sums, 0, static_cast<size_t>(lines * sum_bytes));
      for (int64_t piece = run * run_pieces; piece < std::min((run + 1) * run_pieces, plan.pieces());
           ++piece) {
        const LineBlock to = writes ? plan.target(tile, piece, buffer) : plan.buffered(tile, piece, buffer);
        scan_lines(plan.read(tile, piece, buffer), to, bases, sums);
        if (writes) plan.write(tile, piece, to);
      }
    };
    std::byte* const bases = all_bases.block(worker);
    std::memset(bases, 0, static_cast<size_t>(lines * sum_bytes));
    if (!plan.shares_pieces()) {
      for (int64_t run = 0; run < runs; ++run) {
        if (run != 0) add(bases, scratch.block(worker), lines);
        scan_run(run, bases, scratch.block(worker), worker, true);
      }
      return;
    }
    plan.for_each_part(runs - 1, worker, [&](int64_t run, int helper) {
      scan_run(run, bases, bases + (run + 1) * pitch, helper, false);
    });
    for (int64_t run = 1; run < runs; ++run) add(bases + run * pitch, bases + (run - 1) * pitch, lines);
    plan.for_each_part(runs, worker, [&](int64_t run, int helper) {
      scan_run(run, bases + run * pitch, scratch.block(helper), helper, true);
    });
  });
}

}  // namespace

void cumsum(const NDArray& x, int axis, bool exclusive, bool reverse, const NDArray& out) {
  const int64_t length = x.shape()[axis];
  if (reverse) {
    return cumsum(x.slice(axis, length - 1, length, -1), axis, exclusive, false,
                  out.slice(axis, length - 1, length, -1));
  }
  if (!exclusive) return scan(x, axis, out);
  if (length > 1) {
    const NDArray terms = x.narrow(axis, 0, length - 1);
    const NDArray sums = out.narrow(axis, 1, length - 1);
    if (x.bytes() == out.bytes()) {
      const ScratchArray saved(x.dtype(), terms.shape(), x.device());
      copy(terms, saved.array());
      scan(saved.array(), axis, sums);
    } else {
      scan(terms, axis, sums);
    }
  }
  fill(0, out.narrow(axis, 0, 1));
}

}  // namespace tadpole::cpu
