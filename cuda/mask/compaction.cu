// nonzero and boolean_mask. The mask is read once, into bits and a count for each tile; a scan of the counts
// tells each tile where its hits go, and one pass writes them.
#include "array/element_cast.h"
#include "cuda/helpers.h"
#include "cuda/index/gather.h"
#include "cuda/loop/block_scan.cuh"
#include "cuda/loop/element_map.cuh"
#include "cuda/mask/bit_operand.cuh"
#include "cuda/runtime/primitives.h"

namespace tadpole::cuda {
namespace {

constexpr int kTileThreads = 256;
constexpr int kTileElements = kTileThreads * 32;

template <typename T>
struct NonZeroElements {
  using Bits = std::conditional_t<sizeof(T) == 1, uint16_t, uint8_t>;

  __device__ __forceinline__ uint32_t read(int64_t position, int count) const {
    return nonzero_bits<T, 8 * sizeof(Bits)>(mask, magnitude, position, count);
  }

  Operand mask;
  T magnitude;
};

/// A thread takes one `Bits` at a time from the mask, which is NonZeroElements or a BitOperand.
template <typename Mask, typename Bits>
struct PackBits {
  static constexpr int kThreads = kTileThreads;
  static constexpr int kLength = 8 * sizeof(Bits);

  __device__ void operator()() const {
    auto& scan = shared_memory<BlockScan<int, kThreads>>();
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      int hits = 0;
#pragma unroll 2
      for (int turn = 0; turn < kTileElements / kLength; turn += kThreads) {
        const int64_t packet = tile * (kTileElements / kLength) + turn + threadIdx.x;
        const int64_t left = size - packet * kLength;
        const uint32_t found =
            left > 0 ? mask.read(packet * kLength, left < kLength ? static_cast<int>(left) : kLength) : 0;
        bits[packet] = static_cast<Bits>(found);
        hits += __popc(found);
      }
      const int total = scan.sum(hits).total;
      if (threadIdx.x == 0) counts[tile] = total;
      __syncthreads();
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) counts[tiles] = 0;
  }

  Mask mask;
  int64_t size;
  int64_t tiles;
  Bits* bits;
  int64_t* counts;
};

/// One tile's hits, which are `first` and after, at positions `base + distances[n]`.
struct TileHits {
  int64_t first;
  int count;
  int64_t base;
  const uint16_t* distances;
};

/// Lists a tile's hits in shared memory, so that neighbouring threads write neighbouring outputs.
template <typename Writer>
struct WriteHits {
  static constexpr int kThreads = kTileThreads;
  struct Shared {
    BlockScan<int, kThreads> scan;
    uint16_t distances[kTileElements];
  };

  __device__ void operator()() const {
    Shared& shared = shared_memory<Shared>();
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      uint32_t word = words[tile * kThreads + threadIdx.x];
      const int64_t first = hits_before[tile];
      const int64_t end = hits_before[tile + 1] < rows ? hits_before[tile + 1] : rows;
      if (end <= first) continue;
      for (int slot = shared.scan.sum(__popc(word)).before; word != 0; word &= word - 1) {
        shared.distances[slot++] = static_cast<uint16_t>(
            threadIdx.x * 32 + static_cast<unsigned>(__ffs(static_cast<int>(word))) - 1);
      }
      __syncthreads();
      writer.write({first, static_cast<int>(end - first), tile * kTileElements, shared.distances});
      __syncthreads();
    }
    writer.fill_rows(hits_before[tiles], rows);
  }

  const uint32_t* words;
  const int64_t* hits_before;
  int64_t tiles;
  int64_t rows;
  Writer writer;
};

struct CoordinateWriter {
  __device__ __forceinline__ void write(const TileHits& hits) const {
    for (auto item = static_cast<int>(threadIdx.x); item < hits.count * rank; item += kTileThreads) {
      const int hit = quotient(item, rank_magic, rank_shift);
      const int axis = item - hit * rank;
      const Axis& along = axes[axis];
      out.at<int64_t>(hits.first * rank + item) =
          along.length(along.inner(hits.base + hits.distances[hit]).quotient).remainder;
    }
  }

  __device__ __forceinline__ void fill_rows(int64_t first, int64_t last) const {
    for_each_item((last - first) * rank, [&](int64_t item) { out.at<int64_t>(first * rank + item) = fill; });
  }

  struct Axis {
    Divider inner;
    Divider length;
  };

  Operand out;
  int64_t fill;
  int rank;
  uint64_t rank_magic;
  int rank_shift;
  Axis axes[kMaxRank];
};

template <typename T>
struct ElementWriter {
  __device__ __forceinline__ void write(const TileHits& hits) const {
    constexpr int kInFlight = 4;
    for (auto first = static_cast<int>(threadIdx.x); first < hits.count; first += kInFlight * kTileThreads) {
      const auto values = packet_of<T, kInFlight>([&](int n) {
        const int hit = first + n * kTileThreads;
        return hit < hits.count ? x.at<T>(hits.base + hits.distances[hit]) : T{0};
      });
#pragma unroll
      for (int n = 0; n < kInFlight; ++n) {
        const int hit = first + n * kTileThreads;
        if (hit < hits.count) out.at<T>(hits.first + hit) = values[n];
      }
    }
  }

  __device__ __forceinline__ void fill_rows(int64_t /*first*/, int64_t /*last*/) const {}

  Operand out;
  Operand x;
};

template <typename Writer>
void write_hits(const PackedMask& mask, int64_t rows, const Writer& writer) {
  const int64_t tiles = mask.hits_before.size() - 1;
  launch(
      WriteHits<Writer>{mask.words.data<uint32_t>(), mask.hits_before.data<int64_t>(), tiles, rows, writer},
      std::max(tiles, ceil_div(rows, kTileElements)), 1);
}

template <typename Bits, typename Mask>
PackedMask pack_and_count(const Mask& source, int64_t size, Device device) {
  const int64_t tiles = ceil_div(size, kTileElements);
  PackedMask mask{NDArray::empty(DataType::kUInt32, {tiles * kTileThreads}, device),
                  NDArray::empty(DataType::kInt64, {tiles + 1}, device), size};
  launch(PackBits<Mask, Bits>{source, size, tiles, reinterpret_cast<Bits*>(mask.words.bytes()),
                              mask.hits_before.data<int64_t>()},
         tiles, 1);
  exclusive_sum(mask.hits_before);
  return mask;
}

PackedMask empty_mask(Device device) {
  PackedMask mask{NDArray::empty(DataType::kUInt32, {0}, device),
                  NDArray::empty(DataType::kInt64, {1}, device), 0};
  fill(0, mask.hits_before);
  return mask;
}

}  // namespace

PackedMask pack_mask(const NDArray& array) {
  if (array.size() == 0) return empty_mask(array.device());
  PackedMask mask{};
  with_width(array.item_size(), [&]<typename T>(T) {
    const NonZeroElements<T> source{Operand(array), static_cast<T>(magnitude_bits(array.dtype()))};
    mask = pack_and_count<typename NonZeroElements<T>::Bits>(source, array.size(), array.device());
  });
  return mask;
}

PackedMask repack_mask(const NDArray& words, int64_t bit_offset, int64_t length) {
  Shape shape = words.shape();
  shape[shape.rank() - 1] = length;
  const int64_t size = element_count(shape);
  if (size == 0) return empty_mask(words.device());
  return pack_and_count<uint32_t>(BitOperand(words, bit_offset, shape), size, words.device());
}

int64_t count_hits(const PackedMask& mask) {
  int64_t count = 0;
  read_back(&count, mask.hits_before.data<int64_t>() + mask.hits_before.size() - 1, sizeof(count),
            "a shape that depends on a mask");
  return count;
}

void nonzero(const PackedMask& mask, const Shape& shape, int64_t fill, const NDArray& out) {
  if (out.size() == 0) return;
  CoordinateWriter writer{
      Operand(out), fill, shape.rank(), divider_magic(shape.rank(), 32), divider_shift(shape.rank()), {}};
  for (int axis = 0; axis < shape.rank() && mask.size != 0; ++axis) {
    writer.axes[axis] = {Divider(element_count(shape.axes(axis + 1, shape.rank()))), Divider(shape[axis])};
  }
  write_hits(mask, out.shape()[0], writer);
}

void boolean_mask(const NDArray& x, const PackedMask& mask, int first, int last, const NDArray& out) {
  if (out.size() == 0) return;
  const int64_t hits = out.shape()[first];
  if (x.size() == mask.size) {
    return with_width(x.item_size(), [&]<typename T>(T) {
      write_hits(mask, hits, ElementWriter<T>{Operand(out), Operand(x)});
    });
  }
  const NDArray coordinates = NDArray::empty(DataType::kInt64, {hits, last - first}, x.device());
  nonzero(mask, x.shape().axes(first, last), 0, coordinates);
  gather_coordinates(x, coordinates, first, last, out);
}

}  // namespace tadpole::cuda
