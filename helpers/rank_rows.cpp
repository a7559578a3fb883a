#include "helpers/rank_rows.h"

#include <cstdlib>
#include <optional>

#include "array/allocation.h"
#include "array/parallel.h"
#include "helpers/kernels/dispatch.h"
#include "helpers/kernels/podium.h"
#include "helpers/rectangle_copier.h"
#include "helpers/row_selector.h"
#include "helpers/slice_copier.h"

namespace tadpole::helpers {
namespace {

using kernels::Podium;

constexpr int64_t kMostPlaces = 64;
constexpr int64_t kPodiumChunkBytes = 16 << 10;
constexpr int64_t kSelectorChunkBytes = 256 << 10;
constexpr int64_t kMostSelectors = 16;

enum Operand : size_t { kX, kValues, kIndices, kLabels };

/// One pass over x. Each row is cut into `pieces`, whose winners stand side by side in the outputs.
struct Pass {
  const NDArray& x;
  const NDArray* values;
  const NDArray* indices;
  const NDArray* labels;  ///< If given, the index to report for each element of x.
  int axis;
  Ranking ranking;
  bool sorted;
  bool counts_from_end;
  int64_t k;
  int64_t pieces;
};

/// Some rows, and the piece of them to rank. In each plane, a row is a row of the tensor.
struct Batch {
  std::array<Plane, kMaxLoopOperands> planes;
  int64_t rows;
  int64_t begin;
  int64_t length;
};

/// Writes the winners at positions[row * row_pitch + place * place_pitch] of the batch's piece.
template <typename T, typename Position>
void write_winners(const Pass& pass, const Batch& batch, const Position* positions, int64_t row_pitch,
                   int64_t place_pitch) {
  const auto for_each_winner = [&](const Plane& out, auto write) {
    const auto visit = [=](int64_t row, int64_t place) {
      write(out.at(row, place), row, positions[row * row_pitch + place * place_pitch]);
    };
    const int64_t k = pass.k;
    const int64_t rows = batch.rows;
    if (rows > 1 && (k < 4 || std::abs(out.row_step) < std::abs(out.col_step))) {
      for (int64_t place = 0; place < k; ++place) {
        for (int64_t row = 0; row < rows; ++row) visit(row, place);
      }
    } else {
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t place = 0; place < k; ++place) visit(row, place);
      }
    }
  };
  const auto copy_from = [&]<typename Element>(Element, Plane from) {
    return [from](std::byte* to, int64_t row, int64_t position) {
      *kernels::as<Element>(to) = *kernels::as<Element>(from.at(row, position));
    };
  };
  if (pass.values != nullptr) for_each_winner(batch.planes[kValues], copy_from(T(), batch.planes[kX]));
  if (pass.indices == nullptr) return;
  if (pass.labels != nullptr) {
    return for_each_winner(batch.planes[kIndices], copy_from(int64_t(), batch.planes[kLabels]));
  }
  const int64_t direction = pass.counts_from_end ? -1 : 1;
  const int64_t origin = pass.counts_from_end ? pass.x.shape()[pass.axis] - 1 - batch.begin : batch.begin;
  for_each_winner(batch.planes[kIndices], [=](std::byte* to, int64_t /*row*/, int64_t position) {
    *kernels::as<int64_t>(to) = origin + direction * position;
  });
}

template <typename Position>
auto winner_writer(int64_t width) {
  return kernels::pick_by_width(width, []<typename T>(T) { return &write_winners<T, Position>; });
}

/// The loops over the first element of each row, in batches along one of them.
class RowGrid {
 public:
  explicit RowGrid(const Pass& pass)
      : arrays_{&pass.x, pass.values, pass.indices, pass.labels}, plan_(plan_for(pass.axis)) {
    for (size_t n = 0; n < kMaxLoopOperands; ++n) {
      if (arrays_[n] != nullptr) axis_steps_[n] = arrays_[n]->strides()[pass.axis] * arrays_[n]->item_size();
    }
    const bool cols_are_near = std::abs(plan_.cols().stride[kX]) < std::abs(axis_steps_[kX]);
    const bool long_axis = pass.x.shape()[pass.axis] > 64;
    along_rows_ =
        plan_.cols().length < std::min<int64_t>(8, plan_.rows().length) && !(cols_are_near && long_axis);
  }

  const LoopAxis& batched_axis() const { return along_rows_ ? plan_.rows() : plan_.cols(); }
  int64_t axis_step() const { return axis_steps_[kX]; }

  /// Whether memory runs across the rows rather than along them.
  bool is_across() const {
    return batched_axis().length > 1 && std::abs(batched_axis().stride[kX]) < std::abs(axis_step());
  }

  int64_t batch_count(int64_t rows) const { return plan_.tile_count(tile_of(rows)); }

  template <typename Visit>
  void for_each_batch(int64_t rows, int64_t begin, int64_t end, Visit&& visit) const {
    plan_.for_each_tile(tile_of(rows), begin, end, [&](const Tile& tile) {
      const auto plane = [&](size_t n) {
        if (arrays_[n] == nullptr) return Plane{};
        return Plane{arrays_[n]->bytes() + tile.offset[n], batched_axis().stride[n], axis_steps_[n]};
      };
      Batch batch{{plane(0), plane(1), plane(2), plane(3)}, tile.rows * tile.cols, 0, 0};
      visit(batch);
    });
  }

 private:
  LoopPlan plan_for(int axis) const {
    const auto heads = [&](size_t n) {
      return (arrays_[n] != nullptr ? arrays_[n] : arrays_[kX])->slice(axis, 0, 1);
    };
    const std::array<NDArray, kMaxLoopOperands> views{heads(0), heads(1), heads(2), heads(3)};
    return {{views.data(), &views[1], &views[2], &views[3]}, LoopOrder::kFastest};
  }
  TileShape tile_of(int64_t rows) const { return along_rows_ ? TileShape{rows, 1} : TileShape{1, rows}; }

  std::array<const NDArray*, kMaxLoopOperands> arrays_;
  LoopPlan plan_;
  OperandBytes axis_steps_{};
  bool along_rows_ = false;
};

/// For small k, where rows are short or memory runs across them: each row has a vector lane.
class PodiumRanker {
 public:
  static bool suits(const Pass& pass, const RowGrid& grid, int64_t length) {
    if (pass.k > kMostPlaces || length > INT32_MAX) return false;
    const int64_t lanes = kernels::podium_kernels(pass.x.item_size()).lanes;
    const int64_t lanes_used = std::min(grid.batched_axis().length, lanes);
    if (grid.is_across() && lanes_used == lanes && pass.k <= 3 * lanes) return true;
    // Where the two cost the same, as measured: a selector's cost is mostly fixed for each row.
    const int64_t fixed_cost = pass.k == 1 ? 24 : 250 + 8 * pass.k;
    return length * (Podium::places_for(pass.k) + 3) <= fixed_cost * lanes_used;
  }

  PodiumRanker(const Pass& pass, const RowGrid& grid, int64_t length)
      : pass_(pass),
        rule_(pass.x.dtype(), pass.ranking),
        maker_(kernels::key_maker(rule_)),
        kernels_(kernels::podium_kernels(rule_.width)),
        copy_(kernels::copy_rectangle_kernel(rule_.width)),
        places_(Podium::places_for(pass.k)) {
    const int64_t entry_width = Podium::entry_width(rule_.width);
    const int64_t by_chunk =
        kPodiumChunkBytes / rule_.width / (grid.is_across() ? std::min<int64_t>(length, 16) : length);
    const int64_t by_podium = 2 * kPodiumChunkBytes / (2 * places_ * entry_width);
    const int64_t most =
        std::max<int64_t>(std::min(by_chunk, by_podium) / Podium::kPitchMultiple, 1) * Podium::kPitchMultiple;
    rows_ = std::min(most, grid.batched_axis().length);
    // An odd number of cache lines keeps the places of a row in different cache sets.
    pitch_ = (ceil_div(rows_, Podium::kPitchMultiple) | 1) * Podium::kPitchMultiple;
    chunk_ = std::min(length, kPodiumChunkBytes / rule_.width / rows_);
    table_bytes_ = places_ * pitch_ * entry_width;
  }

  int64_t rows() const { return rows_; }
  int64_t scratch_bytes() const {
    return 2 * table_bytes_ + chunk_ * rows_ * rule_.width + kernels::kKeyPaddingBytes;
  }

  void rank(const Batch& batch, std::byte* scratch) const {
    const Podium podium{scratch, scratch + table_bytes_, places_, pitch_, batch.rows};
    std::byte* keys = scratch + 2 * table_bytes_;

    kernels_.clear(podium);
    for (int64_t first = 0; first < batch.length; first += chunk_) {
      const int64_t count = std::min(chunk_, batch.length - first);
      make_keys(keys, batch.planes[kX].from(0, first), batch.rows, count);
      kernels_.offer(podium, keys, first, count);
    }
    kernels_.finish(podium, pass_.k, pass_.sorted);
    if (rule_.width == 8) {
      write_winners<uint64_t>(pass_, batch, kernels::as<int64_t>(podium.positions), 1, pitch_);
    } else {
      winner_writer<int32_t>(rule_.width)(pass_, batch, kernels::as<int32_t>(podium.positions), 1, pitch_);
    }
  }

 private:
  /// One line of keys for each position.
  void make_keys(std::byte* keys, Plane x, int64_t rows, int64_t count) const {
    const int64_t line = rows * rule_.width;
    if (x.row_step == rule_.width && x.col_step == line) {
      maker_.make(keys, x.data, count * rows, rule_, kernels::kPrefetchBytes);
    } else if (x.row_step == rule_.width && line >= 256) {
      const int64_t ahead = ceil_div(2 * kernels::kPrefetchBytes, line) * x.col_step;
      for (int64_t n = 0; n < count; ++n) maker_.make(keys + n * line, x.at(0, n), rows, rule_, ahead);
    } else {
      copy_(packed_plane(keys, rows, rule_.width), {x.data, x.col_step, x.row_step}, count, rows, false);
      maker_.make(keys, keys, count * rows, rule_, 0);
    }
    std::fill_n(keys + count * line, kernels::kKeyPaddingBytes, std::byte{0});
  }

  const Pass& pass_;
  KeyRule rule_;
  kernels::KeyMaker maker_;
  kernels::PodiumKernels kernels_;
  kernels::CopyRectangle copy_;
  int64_t places_;
  int64_t rows_ = 0;
  int64_t pitch_ = 0;
  int64_t chunk_ = 0;
  int64_t table_bytes_ = 0;
};

/// One row at a time. Strided rows are packed first, several together if they share cache lines.
class SelectorRanker {
 public:
  SelectorRanker(const Pass& pass, const RowGrid& grid, int64_t length)
      : pass_(pass),
        width_(pass.x.item_size()),
        packs_(grid.axis_step() != width_ && length > 1),
        together_(packs_ && grid.is_across() ? std::min(grid.batched_axis().length, kMostSelectors) : 1),
        rows_(packs_ ? together_ : std::clamp<int64_t>(16384 / length, 1, grid.batched_axis().length)),
        chunk_(packs_ ? std::min(length, kSelectorChunkBytes / width_ / together_) : length),
        pack_pitch_(packs_ ? (ceil_div(chunk_ * width_, kCacheLineBytes) | 1) * kCacheLineBytes : 0),
        plan_(pass.x.dtype(), pass.ranking, pass.k, length, chunk_),
        state_bytes_(plan_.state_bytes()),
        copy_(kernels::copy_rectangle_kernel(width_)),
        write_(winner_writer<int64_t>(width_)) {}

  int64_t rows() const { return rows_; }
  int64_t scratch_bytes() const { return together_ * (state_bytes_ + pack_pitch_) + plan_.work_bytes(); }

  void rank(const Batch& batch, std::byte* scratch) const {
    std::byte* work = scratch + together_ * (state_bytes_ + pack_pitch_);
    if (packs_) return rank_packed(batch, scratch, work);
    RowSelector selector(plan_, scratch, work);
    Batch one = batch;
    one.rows = 1;
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (size_t n = 0; n < kMaxLoopOperands; ++n) one.planes[n].data = batch.planes[n].at(row, 0);
      selector.add(one.planes[kX].data, batch.length, 0);
      write_(pass_, one, selector.finish(pass_.sorted).indices, 0, 1);
    }
  }

 private:
  void rank_packed(const Batch& batch, std::byte* states, std::byte* work) const {
    const Plane packed{states + together_ * state_bytes_, pack_pitch_, width_};
    detail::InlineVector<RowSelector, kMostSelectors> selectors;
    for (int64_t row = 0; row < batch.rows; ++row)
      selectors.push_back({plan_, states + row * state_bytes_, work});
    for (int64_t first = 0; first < batch.length; first += chunk_) {
      const int64_t count = std::min(chunk_, batch.length - first);
      copy_(packed, batch.planes[kX].from(0, first), batch.rows, count, false);
      for (int64_t row = 0; row < batch.rows; ++row) selectors[row].add(packed.at(row, 0), count, first);
    }
    const int64_t* positions = selectors[0].finish(pass_.sorted).indices;
    for (int64_t row = 1; row < batch.rows; ++row) selectors[row].finish(pass_.sorted);
    write_(pass_, batch, positions, state_bytes_ / 8, 1);
  }

  const Pass& pass_;
  int64_t width_;
  bool packs_;
  int64_t together_;
  int64_t rows_;
  int64_t chunk_;
  int64_t pack_pitch_;
  SelectorPlan plan_;
  int64_t state_bytes_;
  kernels::CopyRectangle copy_;
  decltype(winner_writer<int64_t>(0)) write_;
};

/// Sorting a winner, or placing an element on a podium, takes far longer than reading it.
int64_t traffic_of(const Pass& pass) {
  const int64_t rows = pass.x.size() / pass.x.shape()[pass.axis];
  const int64_t ranking = saturating_product(rows * pass.k, pass.k == 1 ? 32 : 256);
  return std::min(pass.x.size() * pass.x.item_size(), INT64_MAX / 2) + ranking / 2;
}

/// Calls use(grid, ranker) with the ranker that suits the pass.
template <typename Use>
void with_ranker(const Pass& pass, Use&& use) {
  const RowGrid grid(pass);
  const int64_t length = ceil_div(pass.x.shape()[pass.axis], pass.pieces);
  if (PodiumRanker::suits(pass, grid, length)) return use(grid, PodiumRanker(pass, grid, length));
  use(grid, SelectorRanker(pass, grid, length));
}

template <typename Ranker>
void run(const Pass& pass, const RowGrid& grid, const Ranker& ranker) {
  const int64_t batches = grid.batch_count(ranker.rows());
  const int64_t shortest = pass.x.shape()[pass.axis] / pass.pieces;
  const int64_t longer_pieces = pass.x.shape()[pass.axis] % pass.pieces;
  const WorkSplit split = split_work(batches * pass.pieces, traffic_of(pass));
  WorkerScratch scratch(split.workers, ranker.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    for_each_block(begin, end, batches, [&](int64_t piece, int64_t last_piece, int64_t first, int64_t last) {
      for (; piece < last_piece; ++piece) {
        grid.for_each_batch(ranker.rows(), first, last, [&](Batch& batch) {
          batch.begin = piece * shortest + std::min(piece, longer_pieces);
          batch.length = shortest + (piece < longer_pieces ? 1 : 0);
          batch.planes[kX] = batch.planes[kX].from(0, batch.begin);
          for (const size_t n : {kValues, kIndices})
            batch.planes[n] = batch.planes[n].from(0, piece * pass.k);
          ranker.rank(batch, scratch.block(worker));
        });
      }
    });
  });
}

void run(const Pass& pass) {
  with_ranker(pass, [&](const RowGrid& grid, const auto& ranker) { run(pass, grid, ranker); });
}

/// More than one where there are too few batches to keep every thread busy.
int64_t pieces_for(const Pass& whole, int64_t batches) {
  const int64_t most = whole.x.shape()[whole.axis] / whole.k / 16;
  const int64_t workers = split_work(saturating_product(batches, most), traffic_of(whole)).workers;
  if (workers == 1 || batches >= 4 * workers || batches % workers == 0) return 1;
  return std::min(most, ceil_div(2 * workers, batches));
}

void run_in_pieces(const Pass& whole, int64_t pieces) {
  Shape shape = whole.x.shape();
  shape[whole.axis] = pieces * whole.k;
  const NDArray values = NDArray::empty(whole.x.dtype(), shape);
  const NDArray indices = NDArray::empty(DataType::kInt64, shape);
  run({whole.x, &values, &indices, nullptr, whole.axis, whole.ranking, false, whole.counts_from_end, whole.k,
       pieces});
  run({values, whole.values, whole.indices, &indices, whole.axis, whole.ranking, whole.sorted, false, whole.k,
       1});
}

void rank_forwards(const NDArray& x, const RowRanking& how, const NDArray* values, const NDArray* indices) {
  const int64_t k = (values != nullptr ? values : indices)->shape()[how.axis];
  const Pass whole{x, values, indices, nullptr, how.axis, how.ranking, how.sorted, how.last_tie, k, 1};
  with_ranker(whole, [&](const RowGrid& grid, const auto& ranker) {
    const int64_t pieces = pieces_for(whole, grid.batch_count(ranker.rows()));
    if (pieces > 1) return run_in_pieces(whole, pieces);
    run(whole, grid, ranker);
  });
}

}  // namespace

void rank_rows(const NDArray& x, const RowRanking& how, const NDArray* values, const NDArray* indices) {
  if ((values != nullptr ? values : indices)->size() == 0) return;
  if (!how.last_tie) return rank_forwards(x, how, values, indices);
  const int64_t length = x.shape()[how.axis];
  rank_forwards(x.slice(how.axis, length - 1, length, -1), how, values, indices);
}

}  // namespace tadpole::helpers
