// Arrays that meet a second stream or a second thread. An array freed too early ends the emulator.
#include <array>
#include <thread>

#include "call_support.h"
#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;
using support::throws;

/// Queues a copy of `from` that Tadpole does not know about.
void queue_copy(const NDArray& from, const NDArray& to, cudaStream_t stream) {
  require(cudaMemcpyAsync(to.bytes(), from.bytes(), static_cast<size_t>(from.size() * from.item_size()),
                          cudaMemcpyDeviceToDevice, stream));
}

/// The sum is queued, and has not run.
NDArray doubled_on(cudaStream_t stream, const Integers& values) {
  const StreamScope scope(stream);
  const NDArray x = list_of(values).to(kDevice);
  return add(x, x);
}

class StreamSharing : public Test {};

TEST_F(StreamSharing, APerThreadStreamsArrayMayBeDroppedOnAnotherThread) {
  const StreamScope scope(cudaStreamPerThread);
  const NDArray kept = list_of({0, 0}).to(kDevice);
  NDArray dropped = list_of({3, 4}).to(kDevice);
  queue_copy(dropped, kept, cudaStreamPerThread);
  std::jthread([&] {
    dropped = {};
    require(cudaStreamSynchronize(cudaStreamPerThread));
    require(cudaStreamSynchronize(nullptr));
  }).join();
  EXPECT_EQ(kept.to_vector<int64_t>(), (Integers{3, 4}));
}

TEST_F(StreamSharing, ADropOnAnotherThreadSparesACaptureOfThePerThreadStream) {
  const StreamScope scope(cudaStreamPerThread);
  const NDArray x = list_of({1, 2}).to(kDevice);
  NDArray dropped = x.copy();
  const Graph graph(cudaStreamPerThread, [&] {
    std::jthread([&] { dropped = {}; }).join();
    find_op("add").run_into({x, x}, {x});
  });
  graph.launch();
  EXPECT_EQ(x.copy().to_vector<int64_t>(), (Integers{2, 4}));
}

TEST_F(StreamSharing, TheSecondStreamWaitsForTheValuesAndTheReleaseWaitsForIt) {
  const Stream first;
  const Stream second;
  const StreamScope scope(second.get());
  const NDArray kept = list_of({0, 0}).to(kDevice);
  {
    const NDArray shared = doubled_on(first.get(), {3, 4});
    shared.slice(0, 1, 1).share_with_stream(second.get());  // a view shares the whole
    queue_copy(shared, kept, second.get());
  }
  first.wait();
  EXPECT_EQ(kept.to_vector<int64_t>(), (Integers{6, 8}));

  const NDArray unfinished = doubled_on(first.get(), {5});
  unfinished.share_with_stream(second.get());
  EXPECT_EQ(unfinished.to_vector<int64_t>(), Integers{10});
}

TEST_F(StreamSharing, ThreadsMayShareBetweenTheirOwnStreams) {
  const NDArray shared = doubled_on(cudaStreamPerThread, {3, 4});
  std::jthread([&] {
    const StreamScope scope(cudaStreamPerThread);
    shared.share_with_stream(cudaStreamPerThread);
    EXPECT_EQ(shared.to_vector<int64_t>(), (Integers{6, 8}));
  }).join();
}

TEST_F(StreamSharing, ASharedArrayMayBeDroppedWhileEitherStreamIsCaptured) {
  for (const bool captures_first : {false, true}) {
    const Stream first;
    const Stream second;
    cudaStream_t captured = (captures_first ? first : second).get();
    const StreamScope scope(captured);
    const NDArray x = list_of({1}).to(kDevice);
    const NDArray kept = x.copy();
    synchronize(kDevice);
    NDArray shared = doubled_on(first.get(), {21});
    shared.share_with_stream(second.get());
    queue_copy(shared, kept, second.get());
    const Graph graph(captured, [&] {
      EXPECT_TRUE(
          throws([&] { shared.share_with_stream(second.get()); }, {"capture"}, ErrorCode::kUnsupported));
      shared = {};
      find_op("add").run_into({x, x}, {x});
    });
    graph.launch();
    EXPECT_EQ(x.copy().to_vector<int64_t>(), Integers{2});
    first.wait();
    second.wait();
    EXPECT_EQ(kept.to_vector<int64_t>(), Integers{42});
  }
}

TEST_F(StreamSharing, OnlyTadpolesOwnMemoryCanBeShared) {
  const Stream stream;
  const auto memory = allocate(8);
  const NDArray wrapped = NDArray::wrap(memory.get(), DataType::kUInt8, {8}, {}, kDevice, memory);
  EXPECT_TRUE(throws([&] { wrapped.share_with_stream(stream.get()); }, {"did not allocate"}));
  EXPECT_NO_THROW(list_of({1}).share_with_stream(stream.get()));
  EXPECT_NO_THROW(list_of({}).to(kDevice).share_with_stream(stream.get()));
}

TEST_F(StreamSharing, TheCApiSharesAResult) {
  const Stream first;
  const Stream second;
  const NDArray source = doubled_on(first.get(), {3, 4});
  std::array<int64_t, 1> shape = {2};
  Integers values(2);
  const DLTensor on_cpu = support::cpu_tensor(values.data(), support::kInt64, shape);
  DLTensor on_gpu = support::cpu_tensor(source.bytes(), support::kInt64, shape);
  on_gpu.device = {kDLCUDA, kDevice.id};
  tp_result* result = nullptr;
  ASSERT_TRUE(support::succeeds(tp_copy(&on_gpu, on_gpu.device, first.get(), &result)));
  EXPECT_TRUE(support::succeeds(tp_result_share_with_stream(result, second.get())));
  EXPECT_TRUE(support::succeeds(tp_copy_into(tp_result_tensor(result, 0), &on_cpu, second.get())));
  tp_result_free(result);
  EXPECT_EQ(values, (Integers{6, 8}));
  EXPECT_TRUE(support::fails_with(tp_result_share_with_stream(nullptr, nullptr), TP_ERROR_INVALID_ARGUMENT));
}

}  // namespace
}  // namespace gpu
