// How much memory the ops ask for besides their outputs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "call_support.h"
#include "heap_meter.h"

namespace {

using namespace support;
using Dims = std::vector<int64_t>;

constexpr int64_t kThreadPoolBytes = 1024;
constexpr int64_t kChunkTableBytes = 2304;  // compaction's running counts, whatever the size

struct Operand {
  DLDataType type;
  Dims shape;
  bool transposed = false;
  Dims integers = {};  ///< The elements of an int64 operand, repeated as needed.
};

/// Unless it has integers, every byte is 1, so that a mask is all true.
class Operands {
 public:
  explicit Operands(std::vector<Operand> operands) : operands_(std::move(operands)) {
    for (Operand& operand : operands_) {
      int64_t size = operand.type.bits / 8;
      for (const int64_t length : operand.shape) size *= length;
      int64_t* strides =
          operand.transposed ? strides_.emplace_back(Dims{1, operand.shape[0]}).data() : nullptr;
      tensors_.push_back(
          cpu_tensor(buffers_.emplace_back(size, 1).data(), operand.type, operand.shape, strides));
      for (int64_t i = 0; !operand.integers.empty() && i < size / 8; ++i)
        std::memcpy(&buffers_.back()[8 * i], &operand.integers[i % operand.integers.size()], 8);
    }
  }

  const std::vector<DLTensor>& tensors() const { return tensors_; }

 private:
  std::vector<Operand> operands_;
  std::vector<Dims> strides_;
  std::vector<std::vector<uint8_t>> buffers_;
  std::vector<DLTensor> tensors_;
};

/// Of tp_op_run_into. It is the least of a few calls, because the first one sets things up and a worker
/// thread may start during any.
heap::Use use_of(const char* name, const tp_call& call, std::span<const DLTensor> outputs) {
  const tp_op* op = op_named(name);
  heap::Use least{INT64_MAX, INT64_MAX};
  for (int i = 0; i < 8; ++i) {
    const heap::Use before = heap::used_so_far();
    tp_error* error = tp_op_run_into(op, &call, outputs.data(), outputs.size());
    const heap::Use after = heap::used_so_far();
    EXPECT_TRUE(succeeds(error));
    least.allocations = std::min(least.allocations, after.allocations - before.allocations);
    least.bytes = std::min(least.bytes, after.bytes - before.bytes);
  }
  return least;
}

/// The last operands are the outputs.
heap::Use use_of(const char* name, std::vector<Operand> described, const Dims& iargs = {}) {
  const Operands operands(std::move(described));
  const std::span tensors(operands.tensors());
  const size_t outputs = tp_op_param_count(op_named(name), TP_PARAM_OUTPUT);
  return use_of(name, call_of(tensors.first(tensors.size() - outputs), iargs), tensors.last(outputs));
}

heap::Use use_in_place(const char* name, std::vector<Operand> described, const Dims& iargs = {}) {
  const Operands operands(std::move(described));
  return use_of(name, call_of(operands.tensors(), iargs), std::span(operands.tensors()).first(1));
}

Operand integers(Dims shape, Dims values) {
  return {kInt64, std::move(shape), false, std::move(values)};
}

/// Plain, with a scalar, broadcast, of mixed types, and transposed.
std::vector<std::vector<Operand>> where_forms(int64_t rows, int64_t columns) {
  const Operand mask{kBool, {rows, columns}};
  const Operand data{kFloat32, {rows, columns}};
  return {{mask, data, data, data},
          {mask, data, {kFloat32, {}}, data},
          {{kBool, {rows, 1}}, data, {kFloat32, {columns}}, data},
          {mask, {kFloat16, data.shape}, data, data},
          {mask, data, {kInt64, {}}, data},
          {mask, {kFloat32, data.shape, true}, {kInt8, data.shape, true}, data}};
}

class Heap : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(succeeds(tp_set_thread_limit(0))); }

  void SetUp() override {
    EXPECT_TRUE(succeeds(tp_set_thread_limit(2)));  // the pool's bytes grow with the thread count
    if (!heap::is_metered()) GTEST_SKIP() << "malloc can be metered only with glibc and without sanitizers";
  }
};

TEST_F(Heap, TheMeterSeesAResult) {
  const Operands inputs({{kBool, {}}, {kFloat32, {1000}}, {kFloat32, {}}});
  const tp_op* op = op_named("where");
  const tp_call call = call_of(inputs.tensors());
  tp_result* result = nullptr;
  const heap::Use before = heap::used_so_far();
  tp_error* error = tp_op_run(op, &call, &result);
  EXPECT_GE(heap::used_so_far().bytes - before.bytes, 4000);
  EXPECT_TRUE(succeeds(error));
  tp_result_free(result);
}

TEST_F(Heap, AnEightElementWhereAllocatesNothing) {
  const auto forms = where_forms(2, 4);
  for (size_t i = 0; i < forms.size(); ++i)
    EXPECT_EQ(use_of("where", forms[i]).allocations, 0) << "form " << i;
}

TEST_F(Heap, SamplingScratchFollowsTheThreads) {
  // An element of bytes 1 is a small positive float, which every setting may be.
  const auto bytes_for = [](int64_t rows) {
    const Operand setting{kFloat32, {rows}};
    const Operand logits{kFloat16, {rows, 20000}};
    const Operand tokens{kInt64, {rows}};
    const Operand mask{kBool, {20000}};
    const Operand top_k = integers({rows}, {0, 50});
    return use_of("sample", {logits, setting, setting, top_k, setting, setting, mask, tokens, setting}).bytes;
  };
  EXPECT_LE(bytes_for(64), bytes_for(16) + kThreadPoolBytes);
}

TEST_F(Heap, PenalizingAShortHistoryInPlaceAllocatesNothing) {
  EXPECT_EQ(
      use_in_place("penalize", {{kFloat32, {4, 100000}}, integers({4, 50}, {7, 99999, -1})}).allocations, 0);
}

TEST_F(Heap, WhereNeedsNoScratchThatGrows) {
  const auto large = where_forms(1100, 1100);  // past the largest tile
  const auto larger = where_forms(3000, 2000);
  for (size_t i = 0; i < large.size(); ++i) {
    EXPECT_LE(use_of("where", larger[i]).bytes, use_of("where", large[i]).bytes + kThreadPoolBytes)
        << "form " << i;
  }
}

TEST_F(Heap, PlainWhereAndRowMaskSelectNeedNoScratch) {
  const Operand data{kFloat32, {3000, 1000}};
  EXPECT_LE(use_of("where", {{kBool, data.shape}, data, data, data}).bytes, kThreadPoolBytes);
  EXPECT_LE(use_of("select", {{kBool, {3000}}, data, data, data}).bytes, kThreadPoolBytes);
}

TEST_F(Heap, CompactionNeedsAtMostABitPerElement) {
  for (const int64_t rows : {10, 2000}) {
    for (const bool transposed : {false, true}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, transposed " << transposed);
      const int64_t count = rows * 1000;
      const int64_t allowed = count / 8 + kChunkTableBytes + kThreadPoolBytes;
      const Operand mask{kBool, {rows, 1000}, transposed};
      const Operand data{kFloat32, {rows, 1000}, transposed};
      EXPECT_LE(use_of("nonzero", {mask, {kInt64, {count, 2}}}).bytes, allowed);
      EXPECT_LE(use_of("nonzero", {data, {kInt64, {count, 2}, transposed}}).bytes, allowed);
      EXPECT_LE(use_of("nonzero", {data, {kInt64, {100, 2}}}, {100}).bytes, allowed);
      EXPECT_LE(use_of("boolean_mask", {data, mask, {kFloat32, {count}}}).bytes, allowed);
      EXPECT_LE(use_of("boolean_mask", {data, {kBool, {rows}}, data}).bytes, allowed);
      EXPECT_LE(use_of("boolean_mask", {data, {kBool, {1000}}, data}, {1}).bytes, allowed);
    }
  }
}

TEST_F(Heap, SmallCallsAllocateNothing) {
  const Operand data{kFloat32, {2, 4}};
  const Operand mask{kBool, {2, 4}};
  const Operand rows = integers({2}, {1, 0});
  const Operand places = integers({2, 4}, {1, 0, 0});
  const Operand tuples = integers({2, 1}, {1, 0});
  const std::vector<std::tuple<const char*, std::vector<Operand>, Dims>> calls{
      {"gather", {data, rows, data}, {}},
      {"gather_elements", {data, places, data}, {}},
      {"gather_nd", {data, tuples, data}, {}},
      {"scatter_upd", {data, rows, data, data}, {}},
      {"scatter_add", {data, rows, data, data}, {}},
      {"scatter_elements", {data, places, data, data}, {0, 1}},
      {"scatter_nd_add", {data, tuples, data, data}, {}},
      {"slice", {data, {kFloat32, {2, 3}}}, {0, 1, 2, 3}},
      {"strided_slice", {data, data}, {1, 0, 1, 0, 0, 0, 0, -1}},
      {"pad", {data, integers({2, 2}, {1}), {kFloat32, {4, 6}}}, {}},
      {"pad", {data, integers({2, 2}, {1}), {kFloat32, {4, 6}}}, {1}},
      {"top_k", {data, {kFloat32, {2, 2}}, {kInt64, {2, 2}}}, {2}},
      {"argmax", {data, {kInt64, {2}}}, {1}},
      {"argmin", {data, {kInt64, {}}}, {}},
      {"onehot", {rows, data}, {-1, 4}},
      {"add", {data, {kFloat16, {4}}, data}, {}},
      {"greater", {data, {kFloat32, {}}, mask}, {}},
      {"boolean_and", {mask, mask, mask}, {}},
      {"permute", {data, {kFloat32, {4, 2}}}, {}},
      {"reshape", {data, {kFloat32, {8}}}, {-1}},
  };
  for (const auto& [name, operands, iargs] : calls)
    EXPECT_EQ(use_of(name, operands, iargs).allocations, 0) << name;
}

TEST_F(Heap, AnInPlaceScatterNeedsMemoryForItsUpdatesOnly) {
  constexpr int64_t kRows = 1 << 19;
  constexpr int64_t kAllowed = 1 << 16;  // an eighth of a byte for each row
  const Dims far_apart{0, kRows - 1, 77, kRows / 2, 77};
  for (const DLDataType type : {kFloat32, kFloat16}) {
    for (const bool transposed : {false, true}) {
      SCOPED_TRACE(testing::Message() << int{type.bits} << " bits, transposed " << transposed);
      const Operand x{type, {kRows, 4}, transposed};
      const Operand updates{type, {50, 4}};
      for (const char* name : {"scatter_upd", "scatter_add", "scatter_mul", "scatter_max"})
        EXPECT_LE(use_in_place(name, {x, integers({50}, far_apart), updates}).bytes, kAllowed) << name;
      EXPECT_LE(use_in_place("scatter_elements", {x, integers({50, 4}, far_apart), updates}, {0, 1}).bytes,
                kAllowed);
      EXPECT_LE(use_in_place("scatter_nd_add", {x, integers({50, 1}, far_apart), updates}).bytes, kAllowed);
    }
  }
}

TEST_F(Heap, RankingAndMovingDoNotCopyTheirInput) {
  const Operand data{kFloat32, {2000, 2000}};
  const Operand line{kFloat32, {4000000}};
  constexpr int64_t kAllowed = 2000000;  // an eighth of the input
  EXPECT_LE(use_of("top_k", {data, {kFloat32, {2000, 5}}, {kInt64, {2000, 5}}}, {5}).bytes, kAllowed);
  EXPECT_LE(use_of("top_k", {data, {kFloat32, {5, 2000}}, {kInt64, {5, 2000}}}, {5, 0}).bytes, kAllowed);
  EXPECT_LE(use_of("top_k", {line, {kFloat32, {100}}, {kInt64, {100}}}, {100}).bytes, kAllowed);
  for (const int64_t axis : {0, 1}) {
    EXPECT_LE(use_of("argmax", {data, {kInt64, {2000}}}, {axis}).bytes, kAllowed);
    EXPECT_LE(use_of("hardmax", {data, data}, {axis}).bytes, kAllowed);
    EXPECT_LE(use_of("gather", {data, integers({2000}, {5, -1}), data}, {axis}).bytes, kAllowed);
    EXPECT_LE(use_of("gather_elements", {data, integers(data.shape, {5, -1}), data}, {axis}).bytes, kAllowed);
  }
  EXPECT_LE(use_of("pad", {data, integers({2, 2}, {1}), {kFloat32, {2002, 2002}}}, {1}).bytes, kAllowed);
  EXPECT_LE(use_of("add", {data, {kFloat16, data.shape}, data}).bytes, kAllowed);
}

}  // namespace
