// When work on a GPU runs, and when its errors are reported. None of this changes a call on the CPU.
#pragma once

#include "tadpole/export.h"
#include "tadpole/ndarray.h"

namespace tadpole {

/// Collects bad indices and settings on a device, so that calls need not wait to report them. It serves
/// one stream at a time, and must outlive the work, and any CUDA graph, that uses it.
class TADPOLE_API DeferredErrors {
 public:
  explicit DeferredErrors(Device device);
  DeferredErrors(const DeferredErrors&) = delete;
  DeferredErrors& operator=(const DeferredErrors&) = delete;
  ~DeferredErrors() = default;

  /// Waits for this thread's stream, and throws for the first bad value since the last check.
  void check();

 private:
  friend class StreamScope;

  NDArray record_;
};

/// While it lives, this thread's work on a GPU goes to `stream`, a cudaStream_t, instead of the default
/// stream. An array is freed in the order of the stream that it was made on, which must outlive it. With
/// `deferred`, ops never wait for the stream, and those that would have to are refused.
class TADPOLE_API StreamScope {
 public:
  explicit StreamScope(void* stream, DeferredErrors* deferred = nullptr);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  void* outer_stream_;
  const NDArray* outer_record_;
};

/// Waits for this thread's stream on `device`.
TADPOLE_API void synchronize(Device device);

}  // namespace tadpole
