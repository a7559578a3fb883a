// How much memory the ops ask for besides their outputs.
#include <gtest/gtest.h>

#include <algorithm>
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
};

/// Every byte is 1, so that a mask is all true.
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
    }
  }

  const std::vector<DLTensor>& tensors() const { return tensors_; }

 private:
  std::vector<Operand> operands_;
  std::vector<Dims> strides_;
  std::vector<std::vector<uint8_t>> buffers_;
  std::vector<DLTensor> tensors_;
};

/// Of tp_op_run_into, with the last operand as its output. It is the least of a few calls, because the first
/// one sets things up and a worker thread may start during any.
heap::Use use_of(const char* name, std::vector<Operand> described, const Dims& iargs = {}) {
  const Operands operands(std::move(described));
  const std::vector<DLTensor>& tensors = operands.tensors();
  const tp_op* op = op_named(name);
  const tp_call call = call_of(std::span(tensors).first(tensors.size() - 1), iargs);
  heap::Use least{INT64_MAX, INT64_MAX};
  for (int i = 0; i < 8; ++i) {
    const heap::Use before = heap::used_so_far();
    tp_error* error = tp_op_run_into(op, &call, &tensors.back(), 1);
    const heap::Use after = heap::used_so_far();
    EXPECT_TRUE(succeeds(error));
    least.allocations = std::min(least.allocations, after.allocations - before.allocations);
    least.bytes = std::min(least.bytes, after.bytes - before.bytes);
  }
  return least;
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

}  // namespace
