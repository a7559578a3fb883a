// Orders the work of one stream after that of another, which may be another thread's.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "cuda/runtime/devices.h"
#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {

/// A stream, as one thread named it.
class ThreadsStream {
 public:
  /// The calling thread's current stream.
  ThreadsStream()
      : stream_(current_stream()), thread_(stream_ == cudaStreamPerThread ? thread_number() : 0) {}

  bool operator==(const ThreadsStream&) const = default;

  /// A stream of the calling thread that runs after this one's present work. No thread can name another's
  /// per-thread stream, but the legacy default stream waits for all of those.
  cudaStream_t reached_from_here() const {
    return thread_ == 0 || thread_ == thread_number() ? stream_ : nullptr;
  }

 private:
  /// Unlike a std::thread::id, it is never given to a later thread.
  static uint64_t thread_number() {
    static std::atomic<uint64_t> count = 0;
    thread_local const uint64_t number = ++count;
    return number;
  }

  cudaStream_t stream_;
  uint64_t thread_;
};

struct DestroyEvent {
  void operator()(cudaEvent_t event) const { succeeded(cudaEventDestroy(event)); }
};
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, DestroyEvent>;

/// Marks the work queued on the stream so far.
inline Event record_event(cudaStream_t stream) {
  cudaEvent_t created = nullptr;
  check(cudaEventCreateWithFlags(&created, cudaEventDisableTiming), "create an event");
  Event event(created);
  check(cudaEventRecord(created, stream), "record an event");
  return event;
}

inline void queue_wait(cudaStream_t stream, const Event& event) {
  check(cudaStreamWaitEvent(stream, event.get(), 0), "order two streams");
}

/// False during its capture, and for the legacy default stream during that of a stream that it waits for.
inline bool runs_its_work(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return succeeded(cudaStreamIsCapturing(stream, &status)) && status == cudaStreamCaptureStatusNone;
}

}  // namespace tadpole::cuda
