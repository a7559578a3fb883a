// What calls do with memory and streams, which only the emulator can count or refuse.
#include <thread>

#include "conformance/placed_case.h"
#include "cuda/runtime/driver.h"
#include "emulator/controls.h"
#include "suites.h"

namespace gpu {
namespace {

using conformance::Case;
using conformance::check_status;
using conformance::Mismatch;
using conformance::Outputs;
using conformance::PlacedCase;
using conformance::Random;

class Resources : public SuitesTest {};

/// Calls `attempt` with room for no allocation, then for one, and so on until it succeeds.
void run_out_at_each_allocation(const Case& test, const std::function<tp_error*()>& attempt,
                                const std::function<void()>& check_untouched) {
  for (int64_t allowed = 0;; ++allowed) {
    const emulator::Counts before = emulator::counts();
    emulator::limit_allocations(allowed);
    tp_error* status = attempt();
    emulator::limit_allocations(-1);
    const emulator::Counts after = emulator::counts();
    if (after.allocations - before.allocations <= allowed) {
      check_status(status, test.op, {});
    } else {
      check_status(status, tadpole::find_op(test.op).name(),
                   conformance::ExpectedError{TP_ERROR_OUT_OF_MEMORY, {"out of memory"}});
      check_untouched();
    }
    if (after.unfreed != before.unfreed) throw Mismatch("a leak, with room for " + std::to_string(allowed));
    if (status == nullptr) return;
  }
}

TEST_P(Resources, RunningOutOfMemoryAnywhereWritesAndLeaksNothing) {
  Backend backend(Parameters::kAnywhere);
  try_cases(backend, 100, [&](const Case& test, Random& random) {
    if (test.error) return;
    PlacedCase placed(test, backend, random);
    Outputs outputs = placed.place_outputs(conformance::random_output_order(random));
    const tp_call call = placed.call();
    run_out_at_each_allocation(
        test,
        [&] { return tp_op_run_into(placed.op(), &call, outputs.tensors.data(), outputs.tensors.size()); },
        [&] {
          for (conformance::Arena& arena : outputs.arenas) arena.check_untouched("an output, out of memory");
        });
    placed.check_and_reset(outputs);
    const auto run = [&] {
      tp_result* result = nullptr;
      tp_error* status = tp_op_run(placed.op(), &call, &result);
      tp_result_free(result);
      return status;
    };
    run_out_at_each_allocation(test, run, [&] { placed.check_inputs_untouched(); });
  });
}

TEST_P(Resources, ACallWaitsOnlyForChecksAndShapesAndNeverInDeferredMode) {
  Backend backend(Parameters::kOnCpu);
  const Deferred deferred = make_deferred();
  try_cases(backend, 100, [&](const Case& test, Random& random) {
    if (test.error) return;
    PlacedCase placed(test, backend, random);
    Outputs outputs = placed.place_outputs(conformance::Order::kC);
    const auto wait_at_most = [&](int64_t most, tp_deferred* mode) {
      tp_call call = placed.call();
      call.deferred = mode;
      const int64_t before = emulator::counts().waits;
      check_status(tp_op_run_into(placed.op(), &call, outputs.tensors.data(), outputs.tensors.size()),
                   test.op, {});
      const int64_t waits = emulator::counts().waits - before;
      if (waits > most) throw Mismatch("the call waited " + std::to_string(waits) + " times");
      placed.check_and_reset(outputs);
    };
    const bool checks_values = GetParam().name == "index" || GetParam().name == "sampling" ||
                               test.op == "divide" || test.op == "remainder" || test.op == "fmod";
    wait_at_most(checks_values || has_dynamic_shape(test) ? 1 : 0, nullptr);
    if (!has_dynamic_shape(test)) wait_at_most(0, deferred.get());
  });
}

INSTANTIATE_TEST_SUITE_P(Gpu, Resources, testing::ValuesIn(op_families()), testing::PrintToStringParamName());

TEST(CheckedGather, IsOneLaunchAndOneWait) {
  const tadpole::NDArray x = list_of({1, 0}).to(kDevice);
  const emulator::Counts before = emulator::counts();
  const tadpole::NDArray result = tadpole::gather(x, x);
  const emulator::Counts after = emulator::counts();
  EXPECT_EQ(after.launches - before.launches, 1);
  EXPECT_EQ(after.waits - before.waits, 1);
  EXPECT_EQ(after.allocations - before.allocations, 1) << "only the result";
  EXPECT_EQ(after.downloads, before.downloads);
}

TEST(Contexts, AThreadThatUsesTheSecondGpuNeverTouchesTheFirst) {
  const int64_t before = emulator::counts().contexts_bound[0];
  std::jthread([] {
    {
      const tadpole::NDArray x = list_of({1, 0}).to({tadpole::DeviceType::kCuda, 1});
      EXPECT_EQ(tadpole::gather(x, x).to_vector<int64_t>(), (Integers{0, 1}));
    }
    EXPECT_EQ(tadpole::cuda::current_context(), nullptr);
  }).join();
  EXPECT_EQ(emulator::counts().contexts_bound[0], before);
}

TEST(WaitingBlocks, AreFreedByTheNextAllocationAfterTheCapture) {
  const tadpole::StreamScope scope(cudaStreamPerThread);
  list_of({1}).to(kDevice);
  const int64_t before = emulator::counts().unfreed;
  tadpole::NDArray here = list_of({1}).to(kDevice);
  tadpole::NDArray elsewhere = here.copy();
  const Graph graph(cudaStreamPerThread, [&] {
    here = {};
    std::jthread([&] { elsewhere = {}; }).join();
  });
  EXPECT_EQ(emulator::counts().unfreed, before + 2);
  list_of({1}).to(kDevice);
  EXPECT_EQ(emulator::counts().unfreed, before);
}

}  // namespace
}  // namespace gpu
