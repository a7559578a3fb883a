// Streams, the current device, and operands in the wrong place.
#include <thread>

#include "call_support.h"
#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;
using support::throws;

constexpr Device kSecond{DeviceType::kCuda, 1};

class OneGpu : public Test {};

TEST_F(OneGpu, CopiesAnyLayoutThereAndBack) {
  const NDArray columns = list_of({1, 2, 3, 4, 5, 6}).reshape({2, 3}).permute({1, 0}).to(kDevice);
  EXPECT_EQ(columns.device(), kDevice);
  EXPECT_EQ(columns.to_vector<int64_t>(), (Integers{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(columns.slice(0, 2, 2, -2).to_vector<int64_t>(), (Integers{3, 6, 1, 4}));
  EXPECT_EQ(list_of({}).to(kDevice).to_vector<int64_t>(), Integers{});
}

TEST_F(OneGpu, WorkIsOrderedOnTheCallersStream) {
  const Stream stream;
  const StreamScope scope(stream.get());
  constexpr int64_t kLength = 5000;
  const auto memory = allocate(kLength);
  const NDArray x = NDArray::wrap(memory.get(), DataType::kUInt8, {kLength}, {}, kDevice);
  require(cudaMemsetAsync(memory.get(), 3, kLength, stream.get()));
  const NDArray sum = add(x, x);
  require(cudaMemsetAsync(memory.get(), 0, kLength, stream.get()));

  std::vector<uint8_t> values(kLength);
  require(cudaMemcpyAsync(values.data(), sum.bytes(), kLength, cudaMemcpyDeviceToHost, stream.get()));
  stream.wait();
  EXPECT_EQ(values, std::vector<uint8_t>(kLength, 6));
}

TEST_F(OneGpu, ThreadsKeepTheirOwnStreamsAndErrors) {
  std::vector<std::jthread> threads;
  for (int64_t id = 0; id < 4; ++id) {
    threads.emplace_back([id] {
      const Stream stream;
      const StreamScope scope(stream.get());
      const NDArray x = list_of({id, id + 100}).to(kDevice);
      for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(gather(x, list_of({1, 0}).to(kDevice)).to_vector<int64_t>(), (Integers{id + 100, id}));
        EXPECT_TRUE(throws([&] { gather(x, x); }, {}, ErrorCode::kIndexOutOfRange));
      }
    });
  }
}

TEST_F(OneGpu, RefusesOperandsSplitBetweenItAndTheCpu) {
  const NDArray here = list_of({1, 0});
  const NDArray there = here.to(kDevice);
  EXPECT_TRUE(throws([&] { add(here, there); }, {"add: ", "cpu", "cuda:0"}));
  EXPECT_TRUE(throws([&] { gather(there, here); }, {"'indices'", "cpu", "cuda:0"}));
  EXPECT_TRUE(throws([&] { find_op("add").run_into({there, there}, {here}); }, {"output", "cpu", "cuda:0"}));
  EXPECT_TRUE(throws([&] { find_op("add").run_into({here, here}, {there}); }, {"output", "cpu", "cuda:0"}));
  EXPECT_EQ(here.to_vector<int64_t>(), (Integers{1, 0}));
  EXPECT_EQ(there.to_vector<int64_t>(), (Integers{1, 0}));
}

TEST_F(OneGpu, RefusesHostMemoryThatIsSaidToBeOnIt) {
  const NDArray here = list_of({1, 0});
  const NDArray mislabelled = NDArray::wrap(here.bytes(), here.dtype(), here.shape(), {}, kDevice);
  EXPECT_TRUE(throws([&] { add(mislabelled, mislabelled); }, {"not in a GPU's memory"}));
  EXPECT_TRUE(throws([&] { find_op("identity").run_into({here.to(kDevice)}, {mislabelled}); },
                     {"not in a GPU's memory"}));
}

TEST_F(OneGpu, RefusesADeviceThatIsNotThere) {
  EXPECT_TRUE(throws(
      [&] {
        list_of({1}).to({DeviceType::kCuda, 1000});
      },
      {"cuda:1000"}, ErrorCode::kUnsupported));
}

TEST_F(OneGpu, GoesOnAfterRunningOutOfMemory) {
  const NDArray x = list_of({7}).to(kDevice);
  const NDArray vast = x.broadcast_to({int64_t{1} << 42});
  EXPECT_TRUE(throws([&] { add(vast, x); }, {"add: ", "out of memory"}, ErrorCode::kOutOfMemory));
  EXPECT_EQ(add(x, x).to_vector<int64_t>(), Integers{14});
}

class TwoGpus : public Test {
 protected:
  void SetUp() override {
    if (devices().size() < 3) GTEST_SKIP() << "needs two GPUs";
  }
};

TEST_F(TwoGpus, TheCurrentDeviceStaysAsItWas) {
  for (const auto& [current, used] : {std::pair{kSecond, kDevice}, {kDevice, kSecond}}) {
    require(cudaSetDevice(current.id));
    {
      const NDArray x = list_of({5, 0, 1}).to(used);
      const NDArray hits = nonzero(x);
      EXPECT_EQ(current_device(), current.id);
      EXPECT_EQ(hits.device(), used);
      EXPECT_EQ(hits.to_vector<int64_t>(), (Integers{0, 2}));
      EXPECT_TRUE(throws([&] { gather(x, x); }, {}, ErrorCode::kIndexOutOfRange));
    }
    EXPECT_EQ(current_device(), current.id);
  }
}

TEST_F(TwoGpus, RefusesOperandsSplitBetweenThem) {
  const NDArray first = list_of({1, 0}).to(kDevice);
  const NDArray second = list_of({1, 0}).to(kSecond);
  EXPECT_TRUE(throws([&] { add(first, second); }, {"cuda:0", "cuda:1"}));
  EXPECT_TRUE(throws([&] { find_op("add").run_into({first, first}, {second}); }, {"cuda:0", "cuda:1"}));
  const NDArray mislabelled = NDArray::wrap(second.bytes(), second.dtype(), second.shape(), {}, kDevice);
  EXPECT_TRUE(throws([&] { add(first, mislabelled); }, {"its data is on cuda:1"}));

  DeferredErrors errors(kSecond);
  const StreamScope scope(nullptr, &errors);
  EXPECT_TRUE(throws([&] { gather(first, first); }, {"cuda:0", "cuda:1"}));
}

}  // namespace
}  // namespace gpu
