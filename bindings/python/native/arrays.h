// Taking Python's arrays as DLTensors, and giving results back as the same kind of array.
#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <vector>

#include "bindings/python/native/errors.h"
#include "bindings/python/native/literal.h"

namespace tadpole::python {

struct FreeResult {
  void operator()(tp_result* result) const { tp_result_free(result); }
};
using Result = std::unique_ptr<tp_result, FreeResult>;

/// With this many elements in its operands, a call takes long enough to release the GIL.
inline constexpr double kLargeCall = 16384;

/// An empty axis counts as 1, since the other axes may still shape a result.
double extent_of(const DLTensor& tensor);

/// `name` is an interned string. Unlike hasattr, a miss makes no exception.
bool type_has(nb::handle value, PyObject* name);

struct ExchangeApi;

/// The arrays of one call. It keeps the tensors that it gives valid for as long as it lives, also while other
/// threads run. Take the arrays, then the literals, then run, then give the results.
class Exchange {
 public:
  Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// An array, a buffer or a NumPy scalar. Ask Literal::read first, or a list takes NumPy's choice of type.
  DLTensor take(nb::handle array, const Label& label);

  /// An array to write to.
  DLTensor take_output(nb::handle array, const Label& label);

  /// On the CPU.
  DLTensor take(const Literal& literal, DLDataType type);

  /// A copy of a CPU tensor on the GPU of the arrays taken so far; with none there, the tensor itself.
  DLTensor on_device(const DLTensor& tensor) { return on_gpu() ? upload(tensor) : tensor; }

  bool on_gpu() const { return device_.device_type != kDLCPU; }

  /// For tp_call: the current stream of the first array on a GPU.
  void* stream() const { return stream_; }

  /// Whether the tensors taken so far make a large call.
  bool is_large() const { return elements_ >= kLargeCall || on_gpu(); }

  /// Whether the results will be arrays of NumPy or PyTorch. Other libraries may copy or refuse any order but
  /// C's.
  bool gives_any_layout() const { return !kind_.is_valid() || kind_is_torch_; }

  /// Calls `work`, which returns the tp_error* of one C function, and raises that error.
  template <typename Work>
  void run(bool releases_gil, Work work) {
    check(releases_gil ? without_gil(work) : work());
    if (must_wait_ || !written_.empty()) finish();
  }

  /// The result's one tensor, with no copy.
  nb::object give_one(Result result);

  /// All of its tensors.
  nb::tuple give_all(Result result);

  /// Memory that lasts as long as the exchange, and is on the stack for a small call.
  std::pmr::memory_resource* arena() { return &arena_; }

 private:
  using Borrowed = std::unique_ptr<void, void (*)(void*)>;

  DLTensor take(nb::handle array, const Label& label, bool writes);
  DLTensor take_numpy(nb::handle object, const Label& label, bool writes);
  bool take_directly(nb::handle array, bool writes, DLTensor& tensor);
  DLTensor take_dlpack(nb::handle array, const Label& label, bool writes);
  DLTensor adopt(const DLTensor& tensor, const Label& label);
  int64_t* new_integers(size_t count);
  DLTensor upload(const DLTensor& tensor);
  void note_kind(nb::handle array, const ExchangeApi* api, DLDevice device, void* stream);
  void finish();
  nb::object give(const std::shared_ptr<tp_result>& result, size_t index);

  alignas(std::max_align_t) std::byte stack_[2048];
  std::pmr::monotonic_buffer_resource arena_{stack_, sizeof(stack_)};
  std::pmr::vector<nb::object> kept_{&arena_};
  std::pmr::vector<Borrowed> borrowed_{&arena_};
  std::pmr::vector<nb::object> written_{&arena_};

  nb::object kind_;                   ///< The array whose kind the results take, or null for NumPy's.
  const ExchangeApi* api_ = nullptr;  ///< Of that kind, if it was taken directly.
  bool kind_is_torch_ = false;
  DLDevice device_ = {kDLCPU, 0};
  void* stream_ = nullptr;
  bool must_wait_ = false;  ///< A framework on another stream could reuse an operand's memory too early.
  double elements_ = 0;
};

}  // namespace tadpole::python
