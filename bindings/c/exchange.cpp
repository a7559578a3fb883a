// Exchange of DLManagedTensorVersioned with other libraries.
#include "bindings/c/errors.h"
#include "bindings/c/tensors.h"

namespace tadpole::c_api {
namespace {

/// The layout of DLManagedTensorVersioned in DLPack 1, which the installed header may be too old to have.
/// Every major version starts with the fields up to the deleter.
struct VersionedTensor {
  uint32_t major;
  uint32_t minor;
  void* manager;
  void (*deleter)(DLManagedTensorVersioned*);
  uint64_t flags;
  DLTensor tensor;
};

constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kReadOnlyFlag = 1;

const VersionedTensor& fields_of(const DLManagedTensorVersioned* managed) {
  return *reinterpret_cast<const VersionedTensor*>(managed);
}

struct Exported {
  NDArray array;
  VersionedTensor managed;
};

void delete_exported(DLManagedTensorVersioned* managed) {
  if (managed != nullptr) delete static_cast<Exported*>(fields_of(managed).manager);
}

const VersionedTensor& readable(const DLManagedTensorVersioned* managed) {
  const VersionedTensor& fields = fields_of(non_null(managed, "managed"));
  if (fields.major != kMajorVersion) {
    fail(ErrorCode::kUnsupported, "the tensor is of DLPack version ", fields.major, ".", fields.minor,
         "; expected major version ", kMajorVersion);
  }
  return fields;
}

}  // namespace
}  // namespace tadpole::c_api

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

tp_error* tp_result_export(const tp_result* result, size_t index, DLManagedTensorVersioned** managed) {
  if (managed != nullptr) *managed = nullptr;
  return guarded([&] {
    non_null(managed, "managed");
    const NDArray& array = array_of(result, index);
    if (!array.has_values()) fail(ErrorCode::kNeedsValues, "an inferred result has no elements to export");
    auto* exported = new Exported{array, {}};
    exported->managed = {.major = kMajorVersion,
                         .minor = 0,
                         .manager = exported,
                         .deleter = delete_exported,
                         .flags = 0,
                         .tensor = to_dlpack(exported->array)};
    if (array.size() == 0) exported->managed.tensor.data = nullptr;  // as DLPack asks
    *managed = reinterpret_cast<DLManagedTensorVersioned*>(&exported->managed);
  });
}

tp_error* tp_managed_as_input(const DLManagedTensorVersioned* managed, DLTensor* input) {
  return guarded([&] { *non_null(input, "input") = readable(managed).tensor; });
}

tp_error* tp_managed_as_output(const DLManagedTensorVersioned* managed, DLTensor* output) {
  return guarded([&] {
    const VersionedTensor& fields = readable(managed);
    if ((fields.flags & kReadOnlyFlag) != 0) {
      fail(ErrorCode::kInvalidArgument, "the tensor is read-only, so it cannot be an output");
    }
    *non_null(output, "output") = fields.tensor;
  });
}

void tp_managed_free(DLManagedTensorVersioned* managed) {
  if (managed != nullptr && fields_of(managed).deleter != nullptr) fields_of(managed).deleter(managed);
}
