#include "emulator/grid.h"

#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "conformance/random.h"

// Null unless the program has ASan. This file is never instrumented: it would take most of the time.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace emulator {
namespace {

namespace context = boost::context;

conformance::Random random(1);

/// A stack on which `body` runs from each resume() to its next suspend(). It never returns.
class Fiber {
 public:
  explicit Fiber(void (*body)(Fiber&)) {
    context::protected_fixedsize_stack allocator(size_t{256} << 10);
    const context::stack_context stack = allocator.allocate();
    own_.bounds = {static_cast<const char*>(stack.sp) - stack.size, stack.size};
    own_.context = context::fiber(std::allocator_arg, context::preallocated(stack.sp, stack.size, stack),
                                  allocator, [this, body](context::fiber&& caller) {
                                    caller_.context = std::move(caller);
                                    arrive(nullptr, caller_);
                                    body(*this);
                                    return context::fiber();
                                  });
  }

  void resume() { switch_to(own_); }
  void suspend() { switch_to(caller_); }

 private:
  struct Side {
    context::fiber context;
    std::pair<const void*, size_t> bounds;
  };

  static void switch_to(Side& side) {
    void* fake_stack = nullptr;
    if (&__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(&fake_stack, side.bounds.first, side.bounds.second);
    side.context = std::move(side.context).resume();
    arrive(fake_stack, side);
  }

  static void arrive(void* fake_stack, Side& from) {
    if (&__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(fake_stack, &from.bounds.first, &from.bounds.second);
  }

  Side own_;
  Side caller_;
};

struct Thread {
  Fiber* fiber = nullptr;  ///< Once it has started.
  WarpCall call{};
  uint64_t value = 0;
  unsigned source = 0;
  uint64_t result = 0;
};

struct Warp {
  unsigned live = 0;
  unsigned waiting = 0;  ///< In a warp intrinsic.
};

template <typename Visit>
void for_each_lane(unsigned lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

/// A lane that reads from one outside `lanes` gets garbage.
void exchange_values(unsigned lanes, Thread* warp) {
  for_each_lane(lanes, [&](unsigned lane) {
    const unsigned source = warp[lane].source;
    warp[lane].result = (lanes >> source & 1) != 0 ? warp[source].value : random.bits();
  });
}

/// The ready threads are a stack, so each warp runs as far ahead of the others as the barriers allow.
class Block {
 public:
  /// Never destroyed, like its fibers.
  static Block& instance() {
    static Block& block = *new Block;
    return block;
  }

  void run(unsigned threads, const tadpole::FunctionRef<void()>& kernel) {
    kernel_ = &kernel;
    live_ = threads;
    warp_order_.resize((threads + kLanes - 1) / kLanes);
    std::iota(warp_order_.begin(), warp_order_.end(), 0);
    for (const unsigned warp : warp_order_)
      warps_[warp] = {~0U >> (kLanes - std::min(kLanes, threads - warp * kLanes))};
    wake_block();
    while (!ready_.empty()) {
      Fiber* fiber = threads_[ready_.back()].fiber;
      if (fiber == nullptr) {
        fiber = &idle_fiber();
      } else {
        take_ready();
      }
      fiber->resume();
    }
    if (live_ != 0) die_of_deadlock();
  }

  void meet_block(int line) {
    if (at_barrier_ != 0 && line != barrier_line_) die("threads of a block wait at different barriers");
    barrier_line_ = line;
    ++at_barrier_;
    open_barrier_if_full();
    threads_[threadIdx.x].fiber->suspend();
  }

  uint64_t meet_warp(const WarpCall& call, uint64_t value, unsigned source) {
    const unsigned lane = threadIdx.x % kLanes;
    if ((call.mask >> lane & 1) == 0) die("a lane is not in its own mask");
    Thread& thread = threads_[threadIdx.x];
    thread = {thread.fiber, call, value, source};
    warps_[threadIdx.x / kLanes].waiting |= 1U << lane;
    finish_call_if_full(threadIdx.x / kLanes, call);
    thread.fiber->suspend();
    return thread.result;
  }

 private:
  /// A fiber starts thread after thread until one has to wait, so kernels without barriers never switch.
  static void work(Fiber& fiber) {
    Block& block = instance();
    for (;;) {
      while (!block.ready_.empty() && block.threads_[block.ready_.back()].fiber == nullptr) {
        block.take_ready().fiber = &fiber;
        (*block.kernel_)();
        block.exit_thread();
      }
      block.idle_.push_back(&fiber);
      fiber.suspend();
    }
  }

  Fiber& idle_fiber() {
    if (idle_.empty()) return fibers_.emplace_back(work);
    Fiber& fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }

  Thread& take_ready() {
    threadIdx.x = ready_.back();
    ready_.pop_back();
    return threads_[threadIdx.x];
  }

  void exit_thread() {
    const unsigned warp = threadIdx.x / kLanes;
    threads_[threadIdx.x].fiber = nullptr;
    warps_[warp].live &= ~(1U << threadIdx.x % kLanes);
    --live_;
    for_each_lane(warps_[warp].waiting,
                  [&](unsigned lane) { finish_call_if_full(warp, threads_[warp * kLanes + lane].call); });
    if (at_barrier_ != 0) open_barrier_if_full();
  }

  void open_barrier_if_full() {
    if (at_barrier_ != live_) return;
    at_barrier_ = 0;
    wake_block();
  }

  void finish_call_if_full(unsigned warp, const WarpCall& call) {
    const unsigned lanes = call.mask & warps_[warp].live;
    if ((warps_[warp].waiting & lanes) != lanes) return;
    Thread* first = &threads_[size_t{warp} * kLanes];
    bool same = true;
    for_each_lane(lanes, [&](unsigned lane) { same &= first[lane].call == call; });
    if (!same) return;
    exchange_values(lanes, first);
    warps_[warp].waiting &= ~lanes;
    wake_lanes(warp, lanes);
  }

  void wake_block() {
    random.shuffle(warp_order_);
    for (const unsigned warp : warp_order_) wake_lanes(warp, warps_[warp].live);
  }

  /// Any odd step visits every lane, and is cheaper than a shuffle.
  void wake_lanes(unsigned warp, unsigned lanes) {
    const uint64_t bits = random.bits();
    const unsigned step = bits % kLanes | 1;
    for (unsigned n = 0, lane = (bits >> 32) % kLanes; n < kLanes; ++n, lane = (lane + step) % kLanes) {
      if ((lanes >> lane & 1) != 0) ready_.push_back(warp * kLanes + lane);
    }
  }

  [[noreturn]] void die_of_deadlock() const {
    std::string text = "deadlock:";
    if (at_barrier_ != 0)
      text += " threads wait at the barrier on line " + std::to_string(barrier_line_) + ";";
    for (const unsigned warp : warp_order_) {
      int last_line = 0;
      for_each_lane(warps_[warp].waiting, [&](unsigned lane) {
        const int line = threads_[warp * kLanes + lane].call.line;
        if (std::exchange(last_line, line) == line) return;
        text += " thread " + std::to_string(warp * kLanes + lane) + " waits for its warp on line " +
                std::to_string(line) + ";";
      });
    }
    die(text.c_str());
  }

  const tadpole::FunctionRef<void()>* kernel_ = nullptr;
  std::array<Thread, kMaxBlockThreads> threads_;
  std::array<Warp, kMaxBlockThreads / kLanes> warps_;
  std::vector<unsigned> warp_order_;
  std::vector<unsigned> ready_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  unsigned live_ = 0;
  unsigned at_barrier_ = 0;
  int barrier_line_ = 0;
};

}  // namespace

void run_grid(unsigned blocks, unsigned threads, tadpole::FunctionRef<void()> kernel) {
  gridDim = blocks;
  blockDim = threads;
  std::vector<unsigned> order(blocks);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  for (const unsigned block : order) {
    blockIdx = block;
    ++blocks_started;
    Block::instance().run(threads, kernel);
  }
}

void meet_block(int line) {
  Block::instance().meet_block(line);
}

uint64_t meet_warp(const WarpCall& call, uint64_t value, unsigned source) {
  return Block::instance().meet_warp(call, value, source);
}

void fill_with_garbage(void* data, size_t bytes) {
  std::memset(data, static_cast<int>(random.between(2, 255)), bytes);
}

void die(const char* what) {
  std::fprintf(stderr, "CUDA emulator: %s\n", what);
  std::abort();
}

}  // namespace emulator
