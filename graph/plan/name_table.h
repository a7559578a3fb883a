#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace tadpole::graph {

/// Numbers names in the order in which they first come. It is one flat array, because large graphs load
/// measurably slower with std::unordered_map or std::map, which allocate a node for each name.
class NameTable {
 public:
  /// It holds up to `capacity` names, which must outlive it.
  explicit NameTable(size_t capacity);

  /// Returns the name's number, and whether it is new.
  std::pair<size_t, bool> add(std::string_view name);

  std::optional<size_t> find(std::string_view name) const;

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  struct Slot {
    uint32_t hash = 0;
    uint32_t number = kEmpty;
  };

  /// Finds the slot that holds the name, or the empty one that it would take.
  size_t slot_of(std::string_view name, uint32_t hash) const;

  std::vector<Slot> slots_;
  std::vector<std::string_view> names_;
};

}  // namespace tadpole::graph
