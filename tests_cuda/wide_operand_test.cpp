// Operands whose offsets pass 32 bits. Each test takes 5 GB of a GPU, of which it touches very little.
#include <algorithm>

#include "conformance/placed_case.h"
#include "suites.h"

namespace gpu {
namespace {

using namespace tadpole;
using conformance::Dims;
using conformance::Tensor;

constexpr int64_t kWideBytes = int64_t{5} << 30;
constexpr int64_t kMaxPieces = 200;

/// The first axis that is longer than 1, or the rank.
int64_t outer_axis(const Dims& shape) {
  return std::ranges::find_if(shape, [](int64_t length) { return length > 1; }) - shape.begin();
}

bool can_spread(const Tensor& values) {
  const int64_t axis = outer_axis(values.shape());
  return values.size() > 1 && values.shape()[axis] <= kMaxPieces;
}

/// Room for a tensor in C order, but for one axis whose pieces lie gigabytes apart, in either direction.
class Spread {
 public:
  Spread(const Tensor& values, Backend& backend, uint8_t* memory, conformance::Random& random)
      : values_(values), backend_(backend), strides_(conformance::c_order_strides(values.shape())) {
    const int64_t axis = outer_axis(values.shape());
    pieces_ = values.shape()[axis];
    piece_bytes_ = std::ssize(values.bytes()) / pieces_;
    // The smaller extent would fit an unsigned offset, but not a signed one.
    const int64_t extent = random.pick({kWideBytes / 2, kWideBytes - piece_bytes_});
    step_ = extent / (pieces_ - 1) / 16 * 16 * random.pick({1, 1, -1});
    first_ = memory + std::max<int64_t>(0, -step_ * (pieces_ - 1));
    strides_[axis] = step_ / values.type().width;
  }

  void describe(DLTensor& tensor) {
    tensor.data = first_;
    tensor.byte_offset = 0;
    tensor.strides = strides_.data();
  }

  void write(const conformance::Bytes& bytes) const {
    for (int64_t n = 0; n < pieces_; ++n)
      backend_.upload(first_ + n * step_, &bytes[n * piece_bytes_], piece_bytes_);
  }

  void check(conformance::Tolerance tolerance) const {
    conformance::Bytes bytes(values_.bytes().size());
    for (int64_t n = 0; n < pieces_; ++n)
      backend_.download(&bytes[n * piece_bytes_], first_ + n * step_, piece_bytes_);
    conformance::check_dense(*conformance::make_cpu_backend(), bytes.data(), values_, "the spread output",
                             tolerance);
  }

 private:
  const Tensor& values_;
  Backend& backend_;
  Dims strides_;
  int64_t pieces_;
  int64_t piece_bytes_;
  int64_t step_;
  uint8_t* first_;
};

class WideOperand : public SuitesTest {};

TEST_P(WideOperand, EachInputAndOutputMayBeSpreadOverGigabytes) {
  Backend backend(Parameters::kOnCpu);
  const auto memory = allocate(kWideBytes);
  try_cases(backend, kEmulated ? 100 : 20, [&](const conformance::Case& test, conformance::Random& random) {
    if (test.error) return;
    conformance::PlacedCase placed(test, backend, random);
    conformance::Outputs outputs = placed.place_outputs(conformance::Order::kC);
    const auto run = [&](const tp_call& call, const std::vector<DLTensor>& tensors) {
      conformance::check_status(tp_op_run_into(placed.op(), &call, tensors.data(), tensors.size()), test.op,
                                {});
    };

    for (size_t i = 0; i < test.inputs.size(); ++i) {
      const Tensor& values = test.inputs[i].values;
      if (is_parameter(test, i) || !can_spread(values)) continue;
      tp_call call = placed.call();
      std::vector<DLTensor> inputs(call.inputs, call.inputs + call.num_inputs);
      call.inputs = inputs.data();
      Spread spread(values, backend, memory.get(), random);
      spread.describe(inputs[i]);
      spread.write(values.bytes());
      run(call, outputs.tensors);
      placed.check_and_reset(outputs);
    }
    for (size_t i = 0; i < test.outputs.size(); ++i) {
      if (!can_spread(test.outputs[i])) continue;
      std::vector<DLTensor> tensors = outputs.tensors;
      Spread spread(test.outputs[i], backend, memory.get(), random);
      spread.describe(tensors[i]);
      spread.write(conformance::Bytes(test.outputs[i].bytes().size(), 0xA5));
      run(placed.call(), tensors);
      spread.check(conformance::Tolerance(test));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Gpu, WideOperand, testing::ValuesIn(op_families()),
                         testing::PrintToStringParamName());

/// The parameter is the length of a row, in bytes.
class HugeTable : public Test, public testing::WithParamInterface<int64_t> {};

TEST_P(HugeTable, AFewRowsAreGatheredAndScatteredInPlace) {
  const int64_t width = GetParam();
  const int64_t height = kWideBytes / width;
  const auto memory = allocate(kWideBytes);
  const NDArray table = NDArray::wrap(memory.get(), DataType::kUInt8, {height, width}, {}, kDevice);
  const Integers rows{height - 1, 0, (int64_t{1} << 31) / width + 1, (int64_t{1} << 32) / width + 1};
  std::vector<uint8_t> expected;
  for (const int64_t row : rows) {
    const auto value = static_cast<uint8_t>(1 + expected.size() / width);
    require(cudaMemsetAsync(memory.get() + row * width, value, width, nullptr));
    expected.insert(expected.end(), width, value);
  }
  const NDArray indices = list_of(rows).to(kDevice);
  const NDArray column = indices.reshape({4, 1});
  const NDArray grid = column.broadcast_to({4, width});

  const NDArray picked = gather(table, indices);
  EXPECT_EQ(picked.to_vector<uint8_t>(), expected);
  EXPECT_EQ(gather_nd(table, column).to_vector<uint8_t>(), expected);
  EXPECT_EQ(gather_elements(table, grid).to_vector<uint8_t>(), expected);
  EXPECT_EQ(slice(table, {height - 1, 0}, {1, width}).to_vector<uint8_t>(), std::vector<uint8_t>(width, 1));

  find_op("scatter_add").run_into({table, indices, picked}, {table});
  find_op("scatter_nd_add").run_into({table, column, picked}, {table});
  find_op("scatter_elements").run_into({table, grid, picked}, {table}, {{"reduction", int64_t{1}}});
  for (uint8_t& value : expected) value *= 4;
  EXPECT_EQ(gather(table, indices).to_vector<uint8_t>(), expected);
}

INSTANTIATE_TEST_SUITE_P(Gpu, HugeTable, testing::Values(1, 37, 1024), testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu
