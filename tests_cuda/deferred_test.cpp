// Deferred mode, and CUDA graphs, whose capture fails if anything waits for the stream.
#include "call_support.h"
#include "conformance/placed_case.h"
#include "suites.h"

namespace gpu {
namespace {

using namespace tadpole;
using conformance::check_status;
using support::throws;

class Captured : public SuitesTest {};

TEST_P(Captured, ReplaysEveryCaseOfStaticShape) {
  Backend backend(Parameters::kOnCpu);
  const Deferred deferred = make_deferred();
  try_cases(backend, kEmulated ? 60 : 4, [&](const conformance::Case& test, conformance::Random& random) {
    const bool has_bad_index =
        test.error && test.error->code == TP_ERROR_INDEX_OUT_OF_RANGE && test.error->lies_in_values;
    if (has_dynamic_shape(test) || (test.error && !has_bad_index)) return;
    conformance::PlacedCase placed(test, backend, random);
    conformance::Outputs outputs = placed.place_outputs(conformance::random_output_order(random));
    tp_call call = placed.call();
    call.deferred = deferred.get();
    const Graph graph(static_cast<cudaStream_t>(call.stream), [&] {
      check_status(tp_op_run_into(placed.op(), &call, outputs.tensors.data(), outputs.tensors.size()),
                   test.op, {});
    });
    for (conformance::Arena& arena : outputs.arenas) arena.check_untouched("an output, after the capture");

    for (int replay = 0; replay < 2; ++replay) {
      graph.launch();
      check_status(tp_deferred_check(deferred.get(), call.stream), test.op, test.error);
      if (test.error) {
        outputs.arenas.front().check_only_outputs_changed("with a bad index");
        check_status(tp_deferred_check(deferred.get(), call.stream), test.op, {});
      } else {
        placed.check_and_reset(outputs);
      }
    }
    placed.check_inputs_untouched();
  });
}

INSTANTIATE_TEST_SUITE_P(Gpu, Captured, testing::ValuesIn(sharded(op_families(), 6000)),
                         testing::PrintToStringParamName());

class DeferredMode : public Test {};

TEST_F(DeferredMode, ReportsTheFirstBadIndexOfTheFirstBadCallAndThenForgets) {
  const Stream stream;
  DeferredErrors errors(kDevice);
  const StreamScope scope(stream.get(), &errors);
  const NDArray x = list_of({10, 20, 30}).to(kDevice);
  const NDArray good = list_of({2, 0}).to(kDevice);

  gather(x, good);
  gather(x, list_of({0, 77, INT64_MIN}).to(kDevice));
  scatter_add(x, list_of({88, 1}).to(kDevice), good);
  const NDArray later = gather(x, good);
  EXPECT_TRUE(throws([&] { errors.check(); }, {"gather: ", "77", "[1]"}, ErrorCode::kIndexOutOfRange));
  EXPECT_EQ(later.to_vector<int64_t>(), (Integers{30, 10}));
  EXPECT_NO_THROW(errors.check());

  scatter_add(x, list_of({88, 1}).to(kDevice), good);
  EXPECT_TRUE(throws([&] { errors.check(); }, {"scatter_add: ", "88"}, ErrorCode::kIndexOutOfRange));
}

TEST_F(DeferredMode, ReportsAZeroDivisorAndWritesNothing) {
  const Stream stream;
  DeferredErrors errors(kDevice);
  const StreamScope scope(stream.get(), &errors);
  const NDArray x = list_of({10, 20, 30}).to(kDevice);
  find_op("divide").run_into({x, list_of({2, 0, 0}).to(kDevice)}, {x});
  find_op("remainder").run_into({x, list_of({7}).to(kDevice)}, {x});
  EXPECT_TRUE(throws([&] { errors.check(); }, {"divide: y[1] is 0"}, ErrorCode::kInvalidArgument));
  EXPECT_EQ(x.to_vector<int64_t>(), (Integers{3, 6, 2}));
}

TEST_F(DeferredMode, RefusesWhatWouldHaveToWait) {
  const NDArray x = list_of({1, 0, 3}).to(kDevice);
  const NDArray mask = cast(x, DataType::kBool);
  const NDArray k = list_of({2}).to(kDevice);
  const NDArray box = NDArray::from<float>({1, 1, 4}, {0, 0, 1, 1}).to(kDevice);
  const NDArray score = box.narrow(2, 0, 1);
  DeferredErrors errors(kDevice);
  const StreamScope scope(nullptr, &errors);
  const auto is_refused = [](const auto& call) {
    return throws(call, {"deferred mode"}, ErrorCode::kUnsupported);
  };
  EXPECT_TRUE(is_refused([&] { nonzero(x); }));
  EXPECT_TRUE(is_refused([&] { boolean_mask(x, mask); }));
  EXPECT_TRUE(is_refused([&] { find_op("unique").run({x}); }));
  EXPECT_TRUE(is_refused([&] {
    find_op("non_max_suppression").run({box, score}, {{"max_output", int64_t{1}}, {"iou_threshold", 0.5}});
  }));
  EXPECT_TRUE(is_refused([&] { find_op("top_k").run({x, k}); }));
}

class Capture : public Test {};

TEST_F(Capture, IndicesThatMayLieOutsideNeedNoDeferredMode) {
  const Stream stream;
  const StreamScope scope(stream.get());
  const NDArray x = list_of({100, 101, 102}).to(kDevice);
  const NDArray at = list_of({0, -1, 3}).to(kDevice);
  const NDArray picked = list_of({0, 0, 0}).to(kDevice);
  const Graph graph(stream.get(), [&] {
    find_op("gather").run_into({x, at, list_of({-7})}, {picked});
    find_op("scatter_add").run_into({x, at, picked}, {x}, {{"skip_outside", true}});
  });
  graph.launch();
  EXPECT_EQ(picked.to_vector<int64_t>(), (Integers{100, -7, -7}));
  EXPECT_EQ(x.to_vector<int64_t>(), (Integers{200, 101, 102}));
}

TEST_F(Capture, AChainOfOpsSeesNewValuesAtEachReplay) {
  const Stream stream;
  DeferredErrors errors(kDevice);
  const StreamScope scope(stream.get(), &errors);
  const NDArray table = list_of({10, 20, 30, 40}).to(kDevice);
  const NDArray flags = NDArray::empty(DataType::kInt64, {4}, kDevice);
  const NDArray out = NDArray::empty(DataType::kInt64, {3, 1}, kDevice);
  const Graph graph(stream.get(), [&] { find_op("gather").run_into({table, nonzero(flags, 3, 0)}, {out}); });

  for (const auto& [values, expected] : {std::pair<Integers, Integers>{{0, 1, 0, 1}, {20, 40, 10}},
                                         {{1, 1, 1, 1}, {10, 20, 30}},
                                         {{0, 0, 0, 0}, {10, 10, 10}}}) {
    find_op("identity").run_into({list_of(values).to(kDevice)}, {flags});
    graph.launch();
    EXPECT_NO_THROW(errors.check());
    EXPECT_EQ(out.to_vector<int64_t>(), expected);
  }
}

TEST_F(Capture, SurvivesCallsThatWouldHaveToWait) {
  const Stream stream;
  const StreamScope scope(stream.get());
  const NDArray x = list_of({1, 0, 2}).to(kDevice);
  const NDArray out = x.copy();
  NDArray freed_meanwhile = x.copy();
  const Graph graph(stream.get(), [&] {
    const auto is_refused = [](const auto& call) {
      return throws(call, {"capture"}, ErrorCode::kUnsupported);
    };
    EXPECT_TRUE(is_refused([&] { nonzero(x); }));
    EXPECT_TRUE(is_refused([&] { gather(x, x); }));
    EXPECT_TRUE(is_refused([&] { x.to(Device{}); }));
    freed_meanwhile = {};
    find_op("add").run_into({x, x}, {out});
  });
  graph.launch();
  // The stream's next allocation frees what the capture could not.
  EXPECT_EQ(out.copy().to_vector<int64_t>(), (Integers{2, 0, 4}));
}

}  // namespace
}  // namespace gpu
