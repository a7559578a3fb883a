#include "helpers/cpu/loop/range_reader.h"

#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kBlockBytes = 32 << 10;

}  // namespace

RangeReader::RangeReader(const NDArray& array, DataType as)
    : plan_({&array}, LoopOrder::kLogical),
      copier_(array.dtype(), as),
      width_(size_of(as)),
      direct_(array.is_contiguous() && as == array.dtype()),
      traffic_(saturating_product(array.size(), direct_ ? width_ : 4 * width_)) {}

void RangeReader::read_blocks(std::byte* base, int64_t begin, int64_t end, Visitor visit) const {
  alignas(kCacheLineBytes) std::byte block[kBlockBytes];
  while (begin < end) {
    const int64_t block_end = begin + std::min(kBlockBytes / width_, end - begin);
    copier_.pack_range(block, plan_, base, begin, block_end);
    visit(block, begin, block_end);
    begin = block_end;
  }
}

}  // namespace tadpole::cpu
