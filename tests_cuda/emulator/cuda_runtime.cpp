#include "emulator/cuda_runtime.h"

#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "cuda/runtime/driver.h"
#include "emulator/controls.h"
#include "emulator/memory.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names

struct CUgraph_st {
  std::deque<std::function<void()>> steps;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  int device;
  bool is_per_thread = false;  ///< It and the default stream wait for each other.
  CUgraph_st queued = {};
  CUgraph_st captured = {};
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
};

struct CUevent_st {
  std::function<void()> wait = [] {};  ///< Runs the work that was queued before the last record.
};

struct CUmemPoolHandle_st {
  int device;
};

namespace emulator {
namespace {

// The first device is so small that grid-stride loops go round on modest tensors, and as old as a T4. The
// second is the size of an H100, and so gets the same plans.
constexpr std::array<int, kDevices> kGenerations{7, 9};
constexpr std::array<int, kDevices> kMultiprocessors{1, 132};
constexpr std::array<int, kDevices> kMultiprocessorThreads{256, 2048};
constexpr size_t kDeviceBytes = size_t{64} << 30;

struct Machine {
  std::recursive_mutex mutex;
  std::array<CUstream_st, kDevices> default_streams{{{0}, {1}}};
  std::array<CUmemPoolHandle_st, kDevices> pools{{{0}, {1}}};
  std::set<cudaStream_t> streams{&default_streams[0], &default_streams[1]};
  std::map<void*, std::shared_ptr<Allocation>> unfreed;
  std::deque<std::vector<std::byte>> pinned;
  Counts counts;
  int64_t allocations_left = -1;
};

// Never destroyed: the library may free memory at exit.
Machine& machine = *new Machine;

/// The device of this thread's context, as the address of its default stream; null for none.
thread_local CUstream_st* threads_context = nullptr;
thread_local std::array<cudaStream_t, kDevices> per_thread_streams{};
thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

cudaError_t refuse(cudaError_t error) {
  return last_error = error;
}

bool is_device(int device) {
  return device >= 0 && device < kDevices;
}

void bind_context(int device) {
  const std::lock_guard lock(machine.mutex);
  threads_context = &machine.default_streams[device];
  ++machine.counts.contexts_bound[device];
}

/// As the runtime does, this gives a thread without a context one on the first device.
int current_device() {
  if (threads_context == nullptr) bind_context(0);
  return threads_context->device;
}

CUstream_st& resolve(cudaStream_t stream) {
  const int device = current_device();
  if (stream == nullptr) return machine.default_streams[device];
  if (stream == cudaStreamPerThread) {
    cudaStream_t& own = per_thread_streams[device];
    if (own == nullptr) machine.streams.insert(own = new CUstream_st{device, true});
    return *own;
  }
  if (!machine.streams.contains(stream)) die("a stream was used after its end");
  return *stream;
}

bool wait_for_each_other(const CUstream_st& a, const CUstream_st& b) {
  const CUstream_st* legacy = &machine.default_streams[a.device];
  return a.device == b.device && ((&a == legacy && b.is_per_thread) || (&b == legacy && a.is_per_thread));
}

void run_next_step(CUstream_st& stream) {
  const std::function<void()> step = std::move(stream.queued.steps.front());
  stream.queued.steps.pop_front();
  step();
}

/// A step that runs what the stream has queued so far, and no more.
std::function<void()> catch_up_with(CUstream_st& stream) {
  const auto reached = std::make_shared<bool>(false);
  stream.queued.steps.emplace_back([reached] { *reached = true; });
  return [reached, &stream] {
    while (!*reached) run_next_step(stream);
  };
}

cudaError_t spoil_capture(CUstream_st& stream) {
  stream.capture = cudaStreamCaptureStatusInvalidated;
  return refuse(cudaErrorStreamCaptureUnsupported);
}

/// For the calls that no thread may make while any stream is being captured.
cudaError_t require_no_capture() {
  if (capture_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  for (CUstream_st* stream : machine.streams) {
    if (stream->capture != cudaStreamCaptureStatusNone) return spoil_capture(*stream);
  }
  return cudaSuccess;
}

cudaError_t append(CUstream_st& stream, std::function<void()> step) {
  if (stream.capture == cudaStreamCaptureStatusInvalidated) return refuse(cudaErrorStreamCaptureInvalidated);
  if (stream.capture == cudaStreamCaptureStatusActive) {
    stream.captured.steps.push_back(std::move(step));
    return cudaSuccess;
  }
  for (CUstream_st* other : machine.streams) {
    if (!wait_for_each_other(stream, *other)) continue;
    if (other->capture != cudaStreamCaptureStatusNone) return spoil_capture(*other);
    if (!other->queued.steps.empty()) stream.queued.steps.push_back(catch_up_with(*other));
  }
  stream.queued.steps.push_back(std::move(step));
  return cudaSuccess;
}

void drain(CUstream_st& stream) {
  if (!stream.queued.steps.empty()) ++machine.counts.waits;
  while (!stream.queued.steps.empty()) run_next_step(stream);
}

void drain_device(int device) {
  for (CUstream_st* stream : machine.streams) {
    if (stream->device == device) drain(*stream);
  }
}

std::shared_ptr<Allocation> allocate(void** address, size_t bytes, int device) {
  ++machine.counts.allocations;
  *address = nullptr;
  if (machine.allocations_left == 0 || bytes > kDeviceBytes) return nullptr;
  if (machine.allocations_left > 0) --machine.allocations_left;
  auto allocation = Allocation::make(std::max<size_t>(bytes, 1), device);
  if (allocation) machine.unfreed[*address = allocation->data()] = allocation;
  return allocation;
}

std::shared_ptr<Allocation> release(void* address) {
  auto entry = machine.unfreed.extract(address);
  if (entry.empty()) die("freeing what is not allocated");
  return std::move(entry.mapped());
}

/// Checked in the stream's order, so it also holds without ASan.
void require_device_range(const void* address, size_t bytes) {
  const Allocation* allocation = Allocation::find(address);
  if (allocation == nullptr || !allocation->holds(address, bytes))
    die("a copy or fill leaves live device memory");
}

}  // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  const std::lock_guard lock(machine.mutex);
  if (resolve(stream).device != current_device()) return refuse(cudaErrorInvalidResourceHandle);
  return append(resolve(stream), [device = current_device(), work = std::move(work)] {
    const DeviceAccess access(device);
    work();
  });
}

cudaError_t launch(const cudaLaunchConfig_t& config, void (*run)(const void* closure), const void* closure,
                   size_t closure_bytes) {
  const unsigned blocks = config.gridDim.x;
  const unsigned threads = config.blockDim.x;
  if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > kMaxBlockThreads)
    return refuse(cudaErrorInvalidConfiguration);
  const std::lock_guard lock(machine.mutex);
  ++machine.counts.launches;
  const auto* first = static_cast<const std::byte*>(closure);
  return enqueue(config.stream, [=, bytes = std::vector(first, first + closure_bytes)] {
    run_grid(blocks, threads, [&] { run(bytes.data()); });
  });
}

Counts counts() {
  const std::lock_guard lock(machine.mutex);
  machine.counts.unfreed = std::ssize(machine.unfreed);
  return machine.counts;
}

void limit_allocations(int64_t count) {
  const std::lock_guard lock(machine.mutex);
  machine.allocations_left = count;
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t error) {
  static const std::map<cudaError_t, const char*> kTexts{
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorInvalidConfiguration, "invalid configuration argument"},
      {cudaErrorInvalidDevice, "invalid device ordinal"},
      {cudaErrorInvalidResourceHandle, "invalid resource handle"},
      {cudaErrorStreamCaptureUnsupported, "not permitted during a capture"},
      {cudaErrorStreamCaptureInvalidated, "the capture has failed"},
  };
  return kTexts.contains(error) ? kTexts.at(error) : "no error that the emulator makes";
}

cudaError_t cudaGetLastError() {
  return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = kDevices;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = threads_context != nullptr ? threads_context->device : 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (!is_device(device)) return refuse(cudaErrorInvalidDevice);
  bind_context(device);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (!is_device(device)) return refuse(cudaErrorInvalidDevice);
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
      *value = kGenerations[device];
      break;
    case cudaDevAttrMultiProcessorCount:
      *value = kMultiprocessors[device];
      break;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      *value = kMultiprocessorThreads[device];
      break;
  }
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  const std::lock_guard lock(machine.mutex);
  if (flags != cudaStreamNonBlocking) die("only non-blocking streams are emulated");
  machine.streams.insert(*stream = new CUstream_st{current_device()});
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  drain(resolve(stream));
  machine.streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  if (resolve(stream).capture != cudaStreamCaptureStatusNone) return spoil_capture(resolve(stream));
  drain(resolve(stream));
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const std::lock_guard lock(machine.mutex);
  if (stream == nullptr || resolve(stream).capture != cudaStreamCaptureStatusNone)
    return refuse(cudaErrorStreamCaptureUnsupported);
  resolve(stream).capture = cudaStreamCaptureStatusActive;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const std::lock_guard lock(machine.mutex);
  CUgraph_st captured = std::exchange(resolve(stream).captured, {});
  const bool is_whole =
      std::exchange(resolve(stream).capture, cudaStreamCaptureStatusNone) == cudaStreamCaptureStatusActive;
  *graph = is_whole ? new CUgraph_st(std::move(captured)) : nullptr;
  return is_whole ? cudaSuccess : refuse(cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const std::lock_guard lock(machine.mutex);
  for (const CUstream_st* other : machine.streams) {
    if (stream == nullptr && wait_for_each_other(resolve(stream), *other) &&
        other->capture != cudaStreamCaptureStatusNone) {
      return refuse(cudaErrorStreamCaptureImplicit);
    }
  }
  *status = resolve(stream).capture;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  if (resolve(stream).capture != cudaStreamCaptureStatusNone) die("events are not emulated in a capture");
  const cudaError_t error = enqueue(stream, [] {});
  event->wait = catch_up_with(resolve(stream));
  return error;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const std::lock_guard lock(machine.mutex);
  if (resolve(stream).capture != cudaStreamCaptureStatusNone) return spoil_capture(resolve(stream));
  return append(resolve(stream), event->wait);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  return append(resolve(stream), [steps = executable->steps] {
    for (const auto& step : steps) step();
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  const std::lock_guard lock(machine.mutex);
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  const std::lock_guard lock(machine.mutex);
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const std::lock_guard lock(machine.mutex);
  if (!is_device(properties->location.id)) return refuse(cudaErrorInvalidValue);
  *pool = &machine.pools[properties->location.id];
  return require_no_capture();
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  const std::lock_guard lock(machine.mutex);
  return require_no_capture();
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  if (resolve(stream).capture == cudaStreamCaptureStatusInvalidated)
    return refuse(cudaErrorStreamCaptureInvalidated);
  const auto allocation = allocate(address, bytes, pool->device);
  if (!allocation) return refuse(cudaErrorMemoryAllocation);
  return append(resolve(stream), [=] { allocation->begin_life(); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  return append(resolve(stream), [allocation = release(address)] { allocation->end_life(); });
}

cudaError_t cudaMalloc(void** address, size_t bytes) {
  const std::lock_guard lock(machine.mutex);
  if (const cudaError_t error = require_no_capture()) return error;
  const auto allocation = allocate(address, bytes, current_device());
  if (!allocation) return refuse(cudaErrorMemoryAllocation);
  allocation->begin_life();
  return cudaSuccess;
}

cudaError_t cudaFree(void* address) {
  const std::lock_guard lock(machine.mutex);
  if (address == nullptr) return cudaSuccess;
  if (const cudaError_t error = require_no_capture()) return error;
  const auto allocation = release(address);
  drain_device(allocation->device());
  allocation->end_life();
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  const std::lock_guard lock(machine.mutex);
  if (const cudaError_t error = require_no_capture()) return error;
  *address = machine.pinned.emplace_back(bytes).data();
  fill_with_garbage(*address, bytes);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const std::lock_guard lock(machine.mutex);
  *attributes = {cudaMemoryTypeUnregistered, -2, nullptr};
  if (const Allocation* allocation = Allocation::find(address))
    *attributes = {cudaMemoryTypeDevice, allocation->device(), const_cast<void*>(address)};
  return cudaSuccess;
}

/// Host memory is pageable: a copy from it takes the bytes at once, and a copy to it waits for the stream.
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  if (bytes == 0) return cudaSuccess;
  const bool to_host = kind == cudaMemcpyDeviceToHost;
  const bool from_host = kind == cudaMemcpyHostToDevice;
  if ((to_host || from_host) && resolve(stream).capture != cudaStreamCaptureStatusNone)
    return spoil_capture(resolve(stream));
  if (to_host) ++machine.counts.downloads;
  const auto* first = static_cast<const std::byte*>(from);
  const cudaError_t error =
      append(resolve(stream), [=, staged = std::vector(first, first + (from_host ? bytes : 0))] {
        if (!to_host) require_device_range(to, bytes);
        if (!from_host) require_device_range(from, bytes);
        const DeviceAccess access(DeviceAccess::kEveryDevice);
        std::memcpy(to, from_host ? staged.data() : from, bytes);
      });
  return to_host ? cudaStreamSynchronize(stream) : error;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  return enqueue(stream, [=] {
    require_device_range(to, bytes);
    std::memset(to, value, bytes);
  });
}

// NOLINTEND(readability-identifier-naming)

void* tadpole::cuda::current_context() noexcept {
  return threads_context;
}

void tadpole::cuda::set_current_context(void* context) noexcept {
  threads_context = static_cast<CUstream_st*>(context);
}

bool tadpole::cuda::exchange_capture_mode(cudaStreamCaptureMode& mode) noexcept {
  std::swap(mode, capture_mode);
  return true;
}
