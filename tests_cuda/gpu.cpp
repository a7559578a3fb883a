#include "gpu.h"

#include <algorithm>
#include <stdexcept>

#include "conformance/declarations.h"
#include "conformance/placed_case.h"

namespace gpu {
namespace {

template <typename Make>
auto made_on(int device, const Make& make) {
  const int outer = current_device();
  require(cudaSetDevice(device));
  auto made = make();
  require(cudaSetDevice(outer));
  return made;
}

}  // namespace

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

int current_device() {
  int device = -1;
  require(cudaGetDevice(&device));
  return device;
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_ = {stream, [](cudaStream_t ended) { EXPECT_EQ(cudaStreamDestroy(ended), cudaSuccess); }};
}

Graph::Graph(cudaStream_t stream, const std::function<void()>& work) : stream_(stream) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  std::exception_ptr thrown;
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &graph);
  const std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, decltype(&cudaGraphDestroy)> owner(
      graph, cudaGraphDestroy);
  if (thrown) std::rethrow_exception(thrown);
  require(status);
  cudaGraphExec_t executable = nullptr;
  require(cudaGraphInstantiate(&executable, graph, 0));
  executable_ = {executable,
                 [](cudaGraphExec_t ended) { EXPECT_EQ(cudaGraphExecDestroy(ended), cudaSuccess); }};
}

std::shared_ptr<uint8_t> allocate(size_t bytes) {
  void* address = nullptr;
  require(cudaMalloc(&address, std::max<size_t>(bytes, 1)));
  return {static_cast<uint8_t*>(address), [](uint8_t* data) { EXPECT_EQ(cudaFree(data), cudaSuccess); }};
}

Deferred make_deferred() {
  tp_deferred* deferred = nullptr;
  conformance::check_status(tp_deferred_create({kDLCUDA, kDevice.id}, &deferred), "tp_deferred_create", {});
  return {deferred, tp_deferred_free};
}

Backend::Backend(Parameters parameters, int id)
    : parameters_(parameters), id_(id), stream_(made_on(id, [] { return Stream(); })) {}

conformance::Backend& Backend::holder_of(const conformance::Case& test, size_t input,
                                         conformance::Random& random) {
  if (parameters_ == Parameters::kOnGpu || !is_parameter(test, input)) return *this;
  return parameters_ == Parameters::kOnCpu || random.one_in(2) ? *cpu_ : *this;
}

/// ASan and compute-sanitizer know where each allocation ends, so there are no guard pages.
std::shared_ptr<uint8_t> Backend::allocate(size_t size, conformance::Guard /*guard*/) {
  return made_on(id_, [&] { return gpu::allocate(size); });
}

void Backend::upload(void* device_address, const void* host_address, size_t size) {
  if (size == 0) return;
  require(cudaMemcpyAsync(device_address, host_address, size, cudaMemcpyHostToDevice, stream_.get()));
}

void Backend::download(void* host_address, const void* device_address, size_t size) {
  if (size == 0) return;
  require(cudaMemcpyAsync(host_address, device_address, size, cudaMemcpyDeviceToHost, stream_.get()));
  stream_.wait();
}

bool is_parameter(const conformance::Case& test, size_t input) {
  const auto& declared = tadpole::find_op(test.op).parameters(tadpole::ParameterKind::kInput);
  const size_t position = conformance::input_positions(test).at(input);
  if (position == 0) return false;  // Even an op that has only parameters needs one to name the device.
  if (position < declared.size()) return declared[position].read_on_cpu;
  return !declared.empty() && declared.back().presence == tadpole::Presence::kList &&
         declared.back().read_on_cpu;
}

bool has_dynamic_shape(const conformance::Case& test) {
  return !std::ranges::all_of(test.shape_inputs, [&](size_t input) { return is_parameter(test, input); });
}

bool has_cublas() {
  const tadpole::NDArray one = tadpole::NDArray::from<float>({1, 1}, {1}).to(kDevice);
  try {
    tadpole::matmul(one, one);
  } catch (const tadpole::Error& error) {
    if (error.code() != tadpole::ErrorCode::kUnsupported) throw;
    return false;
  }
  return true;
}

void Test::SetUp() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU: " << cudaGetErrorString(status);
}

}  // namespace gpu
