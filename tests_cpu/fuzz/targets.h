// What the fuzzer calls, and the tests replay.
#pragma once

#include <string_view>

namespace tadpole::fuzz {

/// Reads the input and uses all that it holds. Returns false if it is cleanly refused, and throws at a fault.
using Target = bool (*)(std::string_view input);

bool try_npy(std::string_view input);

// These ask for the arrays "a" and "b".
bool try_npz(std::string_view input);
bool try_safetensors(std::string_view input);

/// Opens no shard, but checks where each would be sought.
bool try_shard_index(std::string_view input);

bool try_graph_file(std::string_view input);
bool try_graph_json(std::string_view input);

}  // namespace tadpole::fuzz
