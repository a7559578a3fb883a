#include "graph/plan/computed_lengths.h"

#include <cstring>

#include "helpers/dispatch.h"

namespace tadpole::graph {

bool is_small(const NDArray& array) {
  int64_t room = int64_t{2} * kMaxRank;
  for (const int64_t length : array.shape()) room /= std::max<int64_t>(length, 1);
  return room != 0;
}

detail::OutputArrays run_into_new(Device device, detail::Execution& execution) {
  detail::OutputArrays results = execution.placeholders();
  const DeviceScope scope(results[0].device() == device ? Device{} : device);  // A call enters its own.
  detail::InlineVector<const NDArray*, detail::kMaxOutputs> outputs;
  for (NDArray& result : results) {
    result = NDArray::empty(result.dtype(), result.shape(), device);
    outputs.push_back(&result);
  }
  execution.run_into_own(outputs);
  return results;
}

NDArray filled_on(Device device, const NDArray& array) {
  const NDArray dense = array.contiguous();
  const DeviceScope scope(device);
  NDArray result = NDArray::empty(array.dtype(), array.shape(), device);
  for (int64_t n = 0; n < array.size(); ++n) {
    uint64_t bits = 0;
    std::memcpy(&bits, dense.bytes() + n * array.item_size(), static_cast<size_t>(array.item_size()));
    helpers::fill(bits, result.view({}, {}, n));
  }
  return result;
}

}  // namespace tadpole::graph
