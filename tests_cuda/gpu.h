// What every test of the CUDA back end needs, whether the GPU is real or emulated.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <vector>

#include "conformance/backend.h"
#include "tadpole/tadpole.h"
#include "tadpole/tadpole.hpp"

namespace gpu {

inline constexpr tadpole::Device kDevice{tadpole::DeviceType::kCuda, 0};

using Integers = std::vector<int64_t>;

/// A vector on the CPU.
inline tadpole::NDArray list_of(const Integers& values) {
  return tadpole::NDArray::from<int64_t>({std::ssize(values)}, values);
}

/// Throws unless `status` is success.
void require(cudaError_t status);

int current_device();

/// A stream of the current device that never waits for the default one.
class Stream {
 public:
  Stream();

  cudaStream_t get() const { return stream_.get(); }
  void wait() const { require(cudaStreamSynchronize(get())); }

 private:
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
};

/// What `work` queues on the stream, in the strictest mode of capture.
class Graph {
 public:
  Graph(cudaStream_t stream, const std::function<void()>& work);

  void launch() const { require(cudaGraphLaunch(executable_.get(), stream_)); }

 private:
  cudaStream_t stream_;
  std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>> executable_;
};

/// Memory of the current device that the library did not allocate.
std::shared_ptr<uint8_t> allocate(size_t bytes);

using Deferred = std::unique_ptr<tp_deferred, decltype(&tp_deferred_free)>;

/// For the first GPU.
Deferred make_deferred();

enum class Parameters : uint8_t { kOnCpu, kOnGpu, kAnywhere };

/// A GPU, with a stream of its own. It leaves the current device alone.
class Backend final : public conformance::Backend {
 public:
  explicit Backend(Parameters parameters, int id = kDevice.id);

  DLDevice device() const override { return {kDLCUDA, id_}; }
  void* stream() const override { return stream_.get(); }
  bool keeps_index_order() const override { return false; }
  conformance::Backend& holder_of(const conformance::Case& test, size_t input,
                                  conformance::Random& random) override;
  std::shared_ptr<uint8_t> allocate(size_t size, conformance::Guard guard) override;
  void upload(void* device_address, const void* host_address, size_t size) override;
  void download(void* host_address, const void* device_address, size_t size) override;

 private:
  Parameters parameters_;
  int id_;
  Stream stream_;
  std::unique_ptr<conformance::Backend> cpu_ = conformance::make_cpu_backend();
};

/// Whether the op reads that input on the CPU, as it does k.
bool is_parameter(const conformance::Case& test, size_t input);

/// Whether the values of a mask decide the shape of a result.
bool has_dynamic_shape(const conformance::Case& test);

bool has_cublas();

/// Skips without a GPU.
class Test : public testing::Test {
 protected:
  void SetUp() override;
};

}  // namespace gpu
