#include "bindings/c/deferred.h"
#include "bindings/c/errors.h"
#include "bindings/c/tensors.h"
#include "helpers/transfer.h"

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

tp_error* tp_copy(const DLTensor* from, DLDevice device, void* stream, tp_result** result) {
  return give_result(result, [&] {
    const StreamScope scope(stream);
    const NDArray source = from_dlpack(*non_null(from, "from"));
    const Device target = from_dlpack(device);
    return target == source.device() ? source.copy() : source.to(target);
  });
}

tp_error* tp_copy_into(const DLTensor* from, const DLTensor* to, void* stream) {
  return guarded([&] {
    const StreamScope scope(stream);
    const NDArray source = from_dlpack(*non_null(from, "from"));
    helpers::transfer(source, from_dlpack(*non_null(to, "to")));
  });
}

tp_error* tp_synchronize(DLDevice device, void* stream) {
  return guarded([&] {
    const StreamScope scope(stream);
    synchronize(from_dlpack(device));
  });
}

tp_error* tp_deferred_create(DLDevice device, tp_deferred** deferred) {
  if (deferred != nullptr) *deferred = nullptr;
  return guarded([&] {
    non_null(deferred, "deferred");
    *deferred = new tp_deferred{DeferredErrors(from_dlpack(device))};
  });
}

tp_error* tp_deferred_check(tp_deferred* deferred, void* stream) {
  return guarded([&] {
    const StreamScope scope(stream);
    non_null(deferred, "deferred")->errors.check();
  });
}

void tp_deferred_free(tp_deferred* deferred) {
  delete deferred;
}
