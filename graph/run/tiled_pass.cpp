#include "graph/run/tiled_pass.h"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "array/axis_order.h"
#include "runtime/allocation.h"
#include "runtime/tile_scope.h"

namespace tadpole::graph {
namespace {

// Up to this size, whole intermediates stay in the cache anyway.
constexpr int64_t kMaxUntiledElements = 8192;

// Small tiles stay nearer the core, which matters most if short rows are copied. A transposed source needs
// more rows, and a body takes long to start.
constexpr int64_t kShortRowsTile = 2048;
constexpr int64_t kKernelTile = 4096;
constexpr int64_t kTransposedTile = 8192;
constexpr int64_t kBodyTile = 16384;

// A row of this length is a tile by itself, so that a broadcast row or column needs no copy.
constexpr int64_t kMinLoneRow = 768;

// A tile must take this many neighbours from a transposed source, to use the cache lines that it reads.
constexpr int64_t kMinTransposedRun = 32;

// A mask is packed a block at a time, in whole words.
constexpr int64_t kMaskBlock = 8192;
constexpr int64_t kWordBits = 64;

int64_t bounded_bytes(const NDArray& array) {
  return std::min(array.size(), INT64_MAX >> 12) * array.item_size();
}

void run_body(const Step& step, helpers::Inputs inputs, const NDArray& out) {
  const NDArray* const outputs[] = {&out};
  detail::Execution::run_again(*step.op, step.arguments.call(inputs), outputs);
}

}  // namespace

/// One thread's part in a pass.
class TiledPass::Worker {
 public:
  Worker(const TiledPass& pass, BlockCache& cache, int64_t begin, int64_t spare_bytes)
      : pass_(pass),
        corner_(coordinates_of(begin, pass.shape_)),
        cache_scope_(cache),
        slot_bytes_(round_up(pass.tile_ * pass.slot_width_, kCacheLineBytes)),
        scratch_(pass.slots_ * slot_bytes_ + spare_bytes) {}

  std::byte* spare() const { return slot(pass_.slots_); }

  /// Computes some of the next `left` elements into `out`, and returns how many.
  int64_t run_tile(int64_t left, std::byte* out, bool stream) {
    const int64_t count = cut_sources(std::min(left, pass_.tile_));
    for (size_t index = 0; index < pass_.members_.size(); ++index) {
      const Member& member = pass_.members_[index];
      if (member.slot == kNoSlot) continue;
      const bool is_last = index + 1 == pass_.members_.size();
      kernels::Run run{is_last ? out : slot(member.slot), {}, count, is_last && stream};
      for (size_t n = 0; n < member.inputs.size(); ++n) run.in[n] = tiles_[member.tiles[n]];
      member.kernel.apply != nullptr ? member.kernel(run) : run_body_on(member, run);
      tiles_[kMaxSources + index] = {run.out, -1};
    }
    return count;
  }

 private:
  std::byte* slot(int index) const { return scratch_.data() + index * slot_bytes_; }

  /// Takes the next box of at most `limit` elements, and returns its size.
  int64_t cut_sources(int64_t limit) {
    const Shape& shape = pass_.shape_;
    Shape box = shape;
    int edge = shape.rank() - 1;  // The box has all of each axis after this one.
    int64_t count = 1;
    while (edge > pass_.tile_axis_ && corner_[edge] == 0 && count * shape[edge] <= limit)
      count *= shape[edge--];
    std::fill_n(box.begin(), edge, 1);
    box[edge] = std::min(shape[edge] - corner_[edge], count == 1 ? limit : limit / count);
    count *= box[edge];

    for (size_t index = 0; index < pass_.sources_.size(); ++index) {
      const Source& source = pass_.sources_[index];
      int64_t offset = 0;
      for (int axis = 0; axis < shape.rank(); ++axis) offset += corner_[axis] * source.strides[axis];
      std::byte* data = source.array->bytes() + offset * source.array->item_size();
      tiles_[index] = {source.slot == kNoSlot ? data : slot(source.slot), source.is_repeated ? 0 : -1};
      // The same start and size mean the same box, so a broadcast row is copied once.
      if (source.slot != kNoSlot && std::exchange(held_[index], {data, count}) != std::pair(data, count))
        helpers::pack_box(slot(source.slot), data, source.array->dtype(), box, source.strides);
    }

    for (corner_[edge] += box[edge]; edge > 0 && corner_[edge] == shape[edge]; ++corner_[--edge])
      corner_[edge] = 0;
    return count;
  }

  void run_body_on(const Member& member, const kernels::Run& run) const {
    detail::InlineVector<NDArray, kMaxFusedInputs> views;
    detail::InlineVector<const NDArray*, kMaxFusedInputs> inputs;
    for (const NDArray* whole : member.inputs) {
      const kernels::RunInput& tile = run.in[inputs.size()];
      inputs.push_back(&views.push_result(
          [&] { return NDArray::wrap(tile.data, whole->dtype(), {tile.is_repeated() ? 1 : run.count}); }));
    }
    const TileScope scope(run.stream);
    run_body(*member.step, inputs, NDArray::wrap(run.out, member.result.dtype(), {run.count}));
  }

  const TiledPass& pass_;
  Shape corner_;  ///< The coordinates of the next element.
  BlockCache::Scope cache_scope_;
  int64_t slot_bytes_;
  HostBuffer scratch_;
  std::array<kernels::RunInput, kMaxSources + kMaxGroupSteps> tiles_;
  std::array<std::pair<std::byte*, int64_t>, kMaxSources> held_;
};

std::unique_ptr<TiledPass> TiledPass::plan(const Plan& plan, std::span<const Step> steps, ArrayOf array_of) {
  Shape shape;
  detail::InlineVector<const NDArray*, kMaxSources> inputs;
  for (const Step& step : steps) {
    for (const size_t input : step.inputs) {
      if (plan.values[input].is_fused) continue;
      inputs.push_back(&array_of(input));
      if (!broadcast_with(shape, inputs.back()->shape())) return nullptr;
    }
  }
  const int64_t size = checked_element_count(shape, 1);
  if (size <= kMaxUntiledElements) return nullptr;

  auto pass = std::make_unique<TiledPass>();
  pass->size_ = size;
  pass->add_members(steps, array_of);
  Shape order = axis_order_of(inputs);
  if (!steps.back().keeps_layout) std::iota(order.begin(), order.end(), 0);
  pass->members_.back().result = with_axis_order(pass->result(), order);
  pass->merge_axes(shape, order);
  if (!pass->choose_tile()) return nullptr;
  pass->place_sources();
  return pass;
}

void TiledPass::add_members(std::span<const Step> steps, ArrayOf array_of) {
  members_ = std::vector<Member>(steps.size());
  uint32_t busy_slots = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const auto maker_of = [&](size_t value) {
      size_t maker = 0;
      while (maker < index && steps[maker].outputs[0] != value) ++maker;
      return maker;
    };
    const auto is_tiled = [&](size_t maker) { return maker < index && members_[maker].slot != kNoSlot; };
    Member& member = members_[index];
    member.step = &step;
    for (const size_t input : step.inputs) {
      const size_t maker = maker_of(input);
      member.inputs.push_back(maker < index ? &members_[maker].result : &array_of(input));
    }
    const detail::Call call = step.arguments.call(member.inputs);
    member.result = detail::Execution(*step.op, call).placeholders()[0];
    if (member.result.size() < size_) {
      member.result = NDArray::empty(member.result.dtype(), member.result.shape());
      continue;
    }

    for (size_t n = 0; n < step.inputs.size(); ++n) {
      const size_t maker = maker_of(step.inputs[n]);
      member.tiles[n] = is_tiled(maker) ? kMaxSources + maker : add_source(*member.inputs[n]);
    }
    if (step.op->traits.kernel != nullptr)
      member.kernel = step.op->traits.kernel(member.inputs, member.result.dtype());
    member.slot = std::countr_one(busy_slots);
    if (index + 1 == steps.size()) break;  // The last one writes elsewhere.

    busy_slots |= 1U << member.slot;
    for (const size_t done : step.last_uses) {
      if (const size_t maker = maker_of(done); is_tiled(maker)) busy_slots &= ~(1U << members_[maker].slot);
    }
    slots_ = std::max(slots_, member.slot + 1);
    slot_width_ = std::max(slot_width_, member.result.item_size());
    cached_traffic_ += 2 * bounded_bytes(member.result);
  }
  traffic_ += bounded_bytes(result());
}

size_t TiledPass::add_source(const NDArray& array) {
  const auto index =
      static_cast<size_t>(std::ranges::find(sources_, &array, &Source::array) - sources_.begin());
  if (index == sources_.size()) sources_.push_back({&array});
  traffic_ += bounded_bytes(array);
  return index;
}

void TiledPass::merge_axes(const Shape& shape, const Shape& order) {
  for (const int64_t axis : order) {
    if (shape[axis] == 1) continue;
    bool merges = !shape_.empty();
    for (Source& source : sources_) {
      const NDArray& array = *source.array;
      const int64_t own = axis - shape.rank() + array.rank();
      const int64_t stride = own >= 0 && array.shape()[own] != 1 ? array.strides()[own] : 0;
      merges = merges && source.strides.back() == stride * shape[axis];
      source.strides.push_back(stride);
    }
    if (!merges) {
      shape_.push_back(shape[axis]);
      continue;
    }
    shape_.back() *= shape[axis];
    for (Source& source : sources_) {
      source.strides[shape_.rank() - 1] = source.strides.back();
      source.strides.pop_back();
    }
  }
}

bool TiledPass::choose_tile() {
  const auto needs_body = [](const Member& member) {
    return member.slot != kNoSlot && member.kernel.apply == nullptr;
  };
  const bool calls_body = std::ranges::any_of(members_, needs_body);
  int64_t most = shape_.back() < kMinLoneRow ? kShortRowsTile : kKernelTile;
  if (calls_body) most = kBodyTile;
  int64_t inner = 1;
  for (int axis = shape_.rank() - 1; axis >= 0; inner *= shape_[axis--]) {
    for (const Source& source : sources_) {
      const int64_t stride = std::abs(source.strides[axis]);
      if (stride == 0 || stride >= std::abs(source.strides.back())) continue;
      if (inner > kTransposedTile / std::min(shape_[axis], kMinTransposedRun)) return false;
      most = std::max(most, kTransposedTile);
    }
  }

  const bool spans_rows = most != kKernelTile;
  tile_axis_ = shape_.rank() - 1;
  for (inner = 1; spans_rows && tile_axis_ > 0 && inner * shape_[tile_axis_] <= most;)
    inner *= shape_[tile_axis_--];
  tile_ = most / inner * inner;
  return true;
}

void TiledPass::place_sources() {
  for (Source& source : sources_) {
    bool is_dense = true;
    source.is_repeated = source.array->size() < size_;
    int64_t inner = 1;
    for (int axis = shape_.rank() - 1; axis >= tile_axis_; inner *= shape_[axis--]) {
      is_dense = is_dense && source.strides[axis] == inner;
      source.is_repeated = source.is_repeated && source.strides[axis] == 0;
    }
    if (is_dense || source.is_repeated) continue;
    source.slot = slots_++;
    slot_width_ = std::max(slot_width_, source.array->item_size());
  }
}

void TiledPass::write(const NDArray& out, Caches& caches) const {
  const bool stream = helpers::should_stream(traffic_);
  parallel_for(start(caches), [&](int64_t first, int64_t last, int index) {
    Worker worker(*this, caches[static_cast<size_t>(index)], first * tile_, 0);
    const int64_t end = std::min(last * tile_, size_);
    for (int64_t next = first * tile_; next < end;)
      next += worker.run_tile(end - next, out.bytes() + next * out.item_size(), stream);
    helpers::finish_streaming(stream);
  });
}

void TiledPass::feed(FunctionRef<void(const ComputedMask&)> consume, Caches& caches) const {
  const auto read = [&](int64_t begin, int64_t end, int index, ComputedMask::Visitor visit) {
    const int64_t width = result().item_size();
    Worker worker(*this, caches[static_cast<size_t>(index)], begin, (kMaskBlock + tile_) * width);
    std::byte* const block = worker.spare();
    for (int64_t next = begin; next < end;) {
      next += worker.run_tile(end - next, block + (next - begin) * width, false);
      if (next < end && next - begin < kMaskBlock) continue;
      // What does not fill a word waits for the next block.
      const int64_t ready = next == end ? end : next / kWordBits * kWordBits;
      visit(block, begin, ready);
      std::memmove(block, block + (ready - begin) * width, static_cast<size_t>((next - ready) * width));
      begin = ready;
    }
  };
  consume({result().dtype(), size_, traffic_ + cached_traffic_, start(caches).workers, read});
}

WorkSplit TiledPass::start(Caches& caches) const {
  const WorkSplit split = split_work(ceil_div(size_, tile_), traffic_ + cached_traffic_);
  if (std::ssize(caches) < split.workers) caches = Caches(static_cast<size_t>(split.workers));
  const BlockCache::Scope scope(caches[0]);
  for (const Member& member : members_) {
    if (member.slot == kNoSlot) run_body(*member.step, member.inputs, member.result);
  }
  return split;
}

}  // namespace tadpole::graph
