// The emulator must give CUDA's results, and catch the faults that it is said to catch.
#include <numeric>
#include <set>
#include <string_view>

#include "cuda/loop/packet.cuh"
#include "cuda/runtime/launch.cuh"
#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;

constexpr int kBlockThreads = 64;
constexpr unsigned kAll = cuda::kAllLanes;

using Body = int64_t (*)(int64_t* memory);

struct Probe {
  static constexpr int kThreads = kBlockThreads;

  void operator()() const { out[threadIdx.x] = body(out); }

  Body body;
  int64_t* out;
};

/// What each thread of one block returns.
Integers run_block(Body body) {
  const NDArray out = NDArray::empty(DataType::kInt64, {kBlockThreads}, kDevice);
  cuda::launch(Probe{body, out.data<int64_t>()}, 1);
  return out.to_vector<int64_t>();
}

void expect_block(Body body, int64_t (*expected)(int64_t thread)) {
  const Integers actual = run_block(body);
  for (int64_t thread = 0; thread < kBlockThreads; ++thread)
    ASSERT_EQ(actual[thread], expected(thread)) << thread;
}

struct Slots {
  int64_t values[kBlockThreads];
};

/// Each thread reads what the thread at `Flip` wrote.
template <unsigned Flip, void (*Barrier)()>
int64_t swap_through_shared_memory(int64_t* /*memory*/) {
  auto& slots = cuda::shared_memory<Slots>();
  slots.values[threadIdx.x] = threadIdx.x ^ Flip;
  Barrier();
  return slots.values[threadIdx.x ^ Flip];
}

void no_barrier() {}
void warp_barrier() {
  __syncwarp();
}
void block_barrier() {
  __syncthreads();
}

TEST(Emulator, AMissingBarrierGivesWrongResults) {
  Integers right(kBlockThreads);
  std::iota(right.begin(), right.end(), 0);
  EXPECT_EQ(run_block(swap_through_shared_memory<32, block_barrier>), right);
  EXPECT_NE(run_block(swap_through_shared_memory<32, warp_barrier>), right);
  EXPECT_EQ(run_block(swap_through_shared_memory<1, warp_barrier>), right);
  EXPECT_NE(run_block(swap_through_shared_memory<1, no_barrier>), right);
}

TEST(Emulator, ShufflesStayWithinTheirWarp) {
  using Long = int64_t;
  expect_block([](Long*) -> Long { return __shfl_sync(kAll, threadIdx.x, 5); },
               [](Long t) { return t / 32 * 32 + 5; });
  expect_block([](Long*) -> Long { return __shfl_up_sync(kAll, threadIdx.x, 3); },
               [](Long t) { return t % 32 < 3 ? t : t - 3; });
  expect_block([](Long*) -> Long { return __shfl_xor_sync(kAll, threadIdx.x, 9); },
               [](Long t) { return t ^ 9; });
}

TEST(Emulator, BlocksRunInAChangingOrder) {
  std::set<std::vector<unsigned>> orders;
  for (int round = 0; round < 4; ++round) {
    std::vector<unsigned> order;
    emulator::run_grid(20, 1, [&] { order.push_back(blockIdx.x); });
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), 20);
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 4);
}

TEST(Emulator, AStreamRunsOnlyWhenWaitedFor) {
  const Stream stream;
  const Stream other;
  bool ran = false;
  require(emulator::enqueue(stream.get(), [&] { ran = true; }));
  other.wait();
  require(cudaStreamSynchronize(nullptr));
  EXPECT_FALSE(ran);
  stream.wait();
  EXPECT_TRUE(ran);
}

TEST(Emulator, AWaitSpoilsACapture) {
  const Stream stream;
  EXPECT_THROW(Graph(stream.get(), [&] { cudaStreamSynchronize(stream.get()); }), std::runtime_error);
}

TEST(EmulatorDeathTest, ThreadsThatPartWaysAtABarrierAreCaught) {
  const Body two_barriers = [](int64_t*) -> int64_t {
    if (threadIdx.x < 32) block_barrier();
    if (threadIdx.x >= 32) __syncthreads();
    return 0;
  };
  const Body half_a_warp = [](int64_t*) -> int64_t {
    if (threadIdx.x < 16) __syncwarp();
    __syncthreads();
    return 0;
  };
  EXPECT_DEATH(run_block(two_barriers), "different barriers");
  EXPECT_DEATH(run_block(half_a_warp), "deadlock");
}

bool has_sanitizer(std::string_view name) {
  return std::string_view(TADPOLE_SANITIZE).find(name) != std::string_view::npos;
}

TEST(EmulatorDeathTest, AsanCatchesTheHostInDeviceMemoryAndKernelsOutsideIt) {
  if (!has_sanitizer("address")) GTEST_SKIP() << "needs --sanitize";
  const NDArray array = list_of({1}).to(kDevice);
  EXPECT_DEATH(*array.data<int64_t>() = 2, "use-after-poison");
  EXPECT_DEATH(run_block([](int64_t* memory) { return memory[kBlockThreads]; }), "heap-buffer-overflow");
  static const NDArray elsewhere = list_of({1}).to({DeviceType::kCuda, 1});
  EXPECT_DEATH(run_block([](int64_t*) { return *elsewhere.data<int64_t>(); }), "use-after-poison");
}

TEST(EmulatorDeathTest, UbsanCatchesAMisalignedPacket) {
  if (!has_sanitizer("undefined")) GTEST_SKIP() << "needs --sanitize";
  const Body misaligned = [](int64_t* memory) {
    const auto packet = *reinterpret_cast<const cuda::Packet<int64_t, 2>*>(memory + 1);
    return packet[0];
  };
  EXPECT_DEATH(run_block(misaligned), "misaligned address");
}

}  // namespace
}  // namespace gpu
