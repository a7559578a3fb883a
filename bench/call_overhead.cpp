// The fixed cost of a call: an 8-element float32 `where` through tp_op_run_into.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>

#include "tadpole/tadpole.h"

namespace {

constexpr int kLength = 8;
constexpr int kRounds = 21;
constexpr int kCallsPerRound = 100'000;

bool succeeded(tp_error* error) {
  if (error == nullptr) return true;
  std::fprintf(stderr, "call_overhead: %s\n", tp_error_message(error));
  tp_error_free(error);
  return false;
}

DLTensor vector_tensor(void* data, DLDataType dtype, int64_t* length) {
  return {data, {kDLCPU, 0}, 1, dtype, length, nullptr, 0};
}

}  // namespace

int main() {
  std::array<uint8_t, kLength> cond{1, 0, 0, 1, 1, 0, 1, 0};
  std::array<float, kLength> x{1, 2, 3, 4, 5, 6, 7, 8};
  std::array<float, kLength> y{-1, -2, -3, -4, -5, -6, -7, -8};
  std::array<float, kLength> result{};
  constexpr std::array<float, kLength> kExpected{1, -2, -3, 4, 5, -6, 7, -8};

  int64_t length = kLength;
  constexpr DLDataType kFloat32{kDLFloat, 32, 1};
  const std::array inputs{vector_tensor(cond.data(), {TP_DL_BOOL, 8, 1}, &length),
                          vector_tensor(x.data(), kFloat32, &length),
                          vector_tensor(y.data(), kFloat32, &length)};
  const DLTensor output = vector_tensor(result.data(), kFloat32, &length);
  tp_call call{};
  call.struct_size = sizeof call;
  call.inputs = inputs.data();
  call.num_inputs = inputs.size();

  const tp_op* where = nullptr;
  if (!succeeded(tp_op_find("where", &where)) || !succeeded(tp_op_run_into(where, &call, &output, 1)))
    return 1;
  if (result != kExpected) {
    std::fputs("call_overhead: where gave a wrong result\n", stderr);
    return 1;
  }

  std::array<double, kRounds> nanoseconds{};
  for (double& per_call : nanoseconds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCallsPerRound; ++i) {
      if (!succeeded(tp_op_run_into(where, &call, &output, 1))) return 1;
    }
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    per_call = elapsed.count() / kCallsPerRound;
  }
  std::sort(nanoseconds.begin(), nanoseconds.end());
  std::printf("%d-element where through tp_op_run_into: %.1f ns (median of %d rounds; %.1f to %.1f)\n",
              kLength, nanoseconds[kRounds / 2], kRounds, nanoseconds.front(), nanoseconds.back());
}
