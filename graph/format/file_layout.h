// What the reader and the writer of graph files agree on, besides graph.fbs. A file is a size-prefixed
// FlatBuffer (the tables), then the constants' elements (the data section).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tadpole::graph {

inline constexpr uint32_t kFormatVersion = 2;  ///< This is the newest version that can be read.
inline constexpr uint64_t kMaxTableBytes = uint64_t{1} << 30;
inline constexpr size_t kDataAlignment = 64;

constexpr uint64_t aligned_offset(uint64_t offset) {
  return (offset + kDataAlignment - 1) / kDataAlignment * kDataAlignment;
}

/// Tells whether the file identifier follows the size prefix and the root's offset.
bool has_graph_identifier(std::string_view start);

}  // namespace tadpole::graph
