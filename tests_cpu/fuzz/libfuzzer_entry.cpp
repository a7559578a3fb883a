// libFuzzer's hooks. The first argument names the target, as in --target=npy.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "tests_cpu/fuzz/targets.h"

namespace tadpole::fuzz {
namespace {

Target chosen_target = nullptr;

Target target_of(std::string_view flag) {
  if (flag == "--target=npy") return try_npy;
  if (flag == "--target=npz") return try_npz;
  if (flag == "--target=safetensors") return try_safetensors;
  if (flag == "--target=shard_index") return try_shard_index;
  if (flag == "--target=graph_file") return try_graph_file;
  if (flag == "--target=graph_json") return try_graph_json;
  std::fputs(
      "The first argument must be --target=npy, npz, safetensors, shard_index, graph_file or graph_json\n",
      stderr);
  std::_Exit(2);
}

/// Replaces one number with an awkward one. Most changes to JSON's bytes only break its syntax.
void change_number(std::string& text, std::minstd_rand& random) {
  constexpr std::array<int64_t, 14> kNumbers = {
      0, 1, 2, 3, -1, -2, 65, 1000, 1 << 20, INT32_MAX, 1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN};
  constexpr std::string_view kNumerals = "-0123456789";
  const size_t inside = text.find_first_of(kNumerals, random() % (text.size() + 1));
  if (inside == std::string::npos) return;
  const size_t first = text.find_last_not_of(kNumerals, inside) + 1;
  const size_t length = text.find_first_not_of(kNumerals, inside) - first;
  text.replace(first, length, std::to_string(kNumbers[random() % kNumbers.size()]));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's own names
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  chosen_target = target_of(*count > 1 ? (*arguments)[1] : "");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_target({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (chosen_target != try_graph_json || random() % 3 != 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(reinterpret_cast<const char*>(data), size);
  change_number(text, random);
  return text.copy(reinterpret_cast<char*>(data), max_size);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tadpole::fuzz
