#include "helpers/cpu/index/scatter/scatter_slices.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/loop/slice_loop.h"
#include "helpers/cpu/simd/prefetch.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kUncachedBytes = 16 << 20;
constexpr int64_t kRoundBytes = 128 << 10;
constexpr int64_t kMinUpdatesInTile = 2048;
constexpr int64_t kSamples = 128;

// The shortest piece of a row worth a thread: as a rule, and when a few rows get most of the updates.
constexpr int64_t kPieceBytes = 8192;
constexpr int64_t kCrowdedPieceBytes = 128;

/// Threads take different tiles. If there are too few, each also owns a range of a tile's destinations, reads
/// all the indices and skips the updates of the others. Either way one thread does all of an element's
/// updates.
class SliceScatter {
 public:
  SliceScatter(const NDArray& target, const NDArray& indices, IndexedAxes axes, const NDArray& updates,
               kernels::ScatterRows kernel)
      : index_offsets_(indices, target, axes),
        loop_(target, axes.first, axes.last(), updates),
        kernel_(kernel),
        width_(target.item_size()),
        traffic_(saturating_product(updates.size(), 2 * width_ + 16 / loop_.cols())) {
    const int64_t workers = split_work(updates.size(), traffic_).workers;
    int64_t repeats = loop_.repeats();
    if (repeats > 1) {
      const int64_t cached = turns_loops() ? 0 : kernels::kCachedBytes / (loop_.reach() + width_);
      const int64_t worthwhile = ceil_div(kMinUpdatesInTile, index_offsets_.count() * loop_.cols());
      repeats = std::min(std::max(cached, worthwhile), ceil_div(repeats, workers == 1 ? 1 : 4 * workers));
    }
    shape_ = loop_.tile_shape(repeats, loop_.cols());
    if (const int64_t tiles = loop_.tile_count(shape_); tiles < workers)
      divide_tiles(repeats, workers / tiles);
  }

  void run() {
    const WorkSplit split = split_work(loop_.tile_count(shape_) * owners_, traffic_);
    parallel_for(split, [&](int64_t begin, int64_t end, int /*worker*/) {
      const int64_t done = owners_ > 1 ? work_while_alone() : 0;
      for_each_block(begin, end, owners_,
                     [&](int64_t first, int64_t last, int64_t owner, int64_t last_owner) {
                       loop_.for_each_tile(shape_, first, last, [&](const kernels::RowScatter& tile) {
                         if (last_owner - owner == owners_)
                           return apply_all(tile, done, index_offsets_.count());
                         apply_owned(tile, done, index_offsets_.count(), first_offset_of(owner),
                                     first_offset_of(last_owner));
                       });
                     });
    });
  }

 private:
  /// Whether single elements are picked so few at a time that the repeats make the better inner loop.
  bool turns_loops() const {
    return loop_.cols() == 1 && loop_.repeats() >= 32 &&
           index_offsets_.count() < (loop_.reach() < 128 ? 32 : 8);
  }

  /// One thread would take longer to do the owners' shares in turn than to apply everything in one pass, so
  /// the first does that until a second comes. Returns the number of indices that were done this way.
  int64_t work_while_alone() {
    ++arrivals_;
    std::unique_lock lock(alone_, std::defer_lock);
    while (!lock.try_lock()) std::this_thread::yield();
    const int64_t round = ceil_div(kRoundBytes, traffic_ / index_offsets_.count() + 1);
    while (arrivals_ == 1 && done_alone_ < index_offsets_.count()) {
      const int64_t begin = done_alone_;
      done_alone_ += std::min(round, index_offsets_.count() - begin);
      loop_.for_each_tile(shape_, 0, loop_.tile_count(shape_),
                          [&](const kernels::RowScatter& tile) { apply_all(tile, begin, done_alone_); });
    }
    return done_alone_;
  }

  void divide_tiles(int64_t repeats, int64_t parts) {
    const int64_t row_bytes = loop_.cols() * width_;
    // Skipping an update costs about as much as applying a short one, unless that misses every cache.
    const int64_t max_owners =
        std::min(row_bytes / 8 + (loop_.reach() > kUncachedBytes ? 4 : 0), kSamples / 2);
    if (parts == 1 || max_owners < 4) return;
    int64_t pieces = std::clamp<int64_t>(row_bytes / kPieceBytes, 1, parts);
    if (pieces < parts) {
      sample_offsets();
      const bool crowded = is_crowded(parts);
      if (crowded) pieces = std::clamp<int64_t>(row_bytes / kCrowdedPieceBytes, 1, parts);
      if (!crowded || (parts > 2 && row_bytes >= 32)) owners_ = std::min(parts / pieces, max_owners);
    }
    shape_ = loop_.tile_shape(repeats, round_up(ceil_div(loop_.cols(), pieces), 64 / width_));
  }

  /// Steps by the golden ratio, so that no period in the indices misleads it.
  void sample_offsets() {
    uint64_t fraction = 0;
    for (int64_t& sample : samples_) {
      fraction += 0x9E3779B97F4A7C15U;
      const double share = static_cast<double>(fraction >> 11) * 0x1p-53;
      const int64_t index =
          std::min(static_cast<int64_t>(share * static_cast<double>(index_offsets_.count())),
                   index_offsets_.count() - 1);
      index_offsets_(index, index + 1, [&](int64_t, std::span<const int64_t> offsets) {
        sample = std::max(offsets[0], -loop_.reach());
      });
    }
    std::ranges::sort(samples_);
  }

  /// Whether one destination gets well over one owner's share.
  bool is_crowded(int64_t owners) const {
    const auto run = static_cast<size_t>(std::max<int64_t>(3 * kSamples / (2 * owners), 4));
    for (size_t n = run; n < samples_.size(); ++n) {
      if (samples_[n] == samples_[n - run]) return true;
    }
    return false;
  }

  int64_t first_offset_of(int64_t owner) const {
    if (owner == 0) return -loop_.reach();
    return owner == owners_ ? loop_.reach() + 1 : samples_[static_cast<size_t>(owner * kSamples / owners_)];
  }

  void apply_all(kernels::RowScatter job, int64_t begin, int64_t end) const {
    if (turns_loops()) {
      std::swap(job.cols, job.repeats);
      std::swap(job.to_col_step, job.to_repeat_step);
      std::swap(job.from_col_step, job.from_repeat_step);
    }
    if (index_offsets_.allows_outside() && job.cols * job.repeats > 1)
      return apply_owned(job, begin, end, first_offset_of(0), first_offset_of(owners_));
    // A single element is cheaper to update in vain than to skip.
    alignas(8) std::byte discarded[8] = {};
    const std::byte* updates = job.from;
    const auto apply = [&](int64_t first, std::span<const int64_t> offsets) {
      job.from = updates + first * job.from_step;
      job.to_offsets = offsets;
      kernel_(job);
    };
    index_offsets_(begin, end, apply, kernels::offset_to(discarded, job.to));
  }

  /// Not inlined, so that apply_all does not always have its buffers on the stack.
  [[gnu::noinline]] void apply_owned(kernels::RowScatter job, int64_t begin, int64_t end, int64_t low,
                                     int64_t high) const {
    if (low == high) return;
    constexpr size_t kMinHeld = 256;
    int64_t to_offsets[kMinHeld + IndexOffsets::kBatch];
    int64_t from_offsets[kMinHeld + IndexOffsets::kBatch];
    job.from_offsets = from_offsets;
    size_t held = 0;
    index_offsets_(begin, end, [&](int64_t first, std::span<const int64_t> offsets) {
      held += keep_owned(offsets, low, high, first, job.from_step, to_offsets + held, from_offsets + held);
      if (held < (first + std::ssize(offsets) < end ? kMinHeld : 1)) return;
      job.to_offsets = {to_offsets, std::exchange(held, 0)};
      kernel_(job);
    });
  }

  static size_t keep_owned(std::span<const int64_t> offsets, int64_t low, int64_t high, int64_t first,
                           int64_t from_step, int64_t* to_offsets, int64_t* from_offsets) {
    size_t kept = 0;
    const auto keep = [&](int64_t offset) {
      to_offsets[kept] = offset;
      from_offsets[kept] = first++ * from_step;
      kept += static_cast<uint64_t>(offset) - static_cast<uint64_t>(low) < static_cast<uint64_t>(high - low)
                  ? 1
                  : 0;
    };
    for (; offsets.size() >= kernels::kLoadsAhead; offsets = offsets.subspan(kernels::kLoadsAhead)) {
      std::array<int64_t, kernels::kLoadsAhead> group;
      for (size_t n = 0; n < group.size(); ++n) group[n] = offsets[n];
      for (const int64_t offset : group) keep(offset);
    }
    for (const int64_t offset : offsets) keep(offset);
    return kept;
  }

  IndexOffsets index_offsets_;
  SliceLoop loop_;
  kernels::ScatterRows kernel_;
  int64_t width_;
  int64_t traffic_;
  TileShape shape_{};
  int64_t owners_ = 1;
  std::array<int64_t, kSamples> samples_;  ///< Sorted. Set only where there are several owners.
  std::atomic<int> arrivals_{0};
  std::mutex alone_;
  int64_t done_alone_ = 0;
};

}  // namespace

void scatter_slices(const NDArray& target, const NDArray& indices, IndexedAxes axes, const NDArray& updates,
                    kernels::ScatterRows kernel) {
  SliceScatter(target, indices, axes, updates, kernel).run();
}

}  // namespace tadpole::cpu
