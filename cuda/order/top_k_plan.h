// How the best of each row are found, as a pure function. Long rows are cut into pieces, and the winners of
// the pieces, which stay in index order, are the rows of the next step.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/runtime/geometry.h"

namespace tadpole::cuda {

enum class TopKMethod : uint8_t {
  kBest,         ///< k is 1: a group of lanes reduces each piece.
  kRounds,       ///< A group of lanes holds a row in registers, and draws one winner in each round.
  kNarrowRadix,  ///< A small block selects by radix.
  kWideRadix,    ///< A large block selects by radix.
  kSort,         ///< The whole device sorts the rows.
};

/// The consecutive elements that a thread takes at once: in a group of lanes, and in radix selection.
inline constexpr int kLaneRun = 8;
inline constexpr int kRadixRun = 16;

inline constexpr int kNarrowRadixThreads = 128;
inline constexpr int kWideRadixThreads = 512;

/// A block sorts up to this many winners for each of its threads.
inline constexpr int kSortedPerThread = 4;

/// Above this k, one block would take longer over a piece than the device takes to sort.
inline constexpr int64_t kMaxSelected = int64_t{1} << 15;

struct TopKProblem {
  int64_t rows;
  int64_t length;
  int64_t k;  ///< 1 to length.
  bool sorted;
  bool runs_across_rows;  ///< Whether neighbours in memory belong to different rows.
};

struct TopKPlan {
  TopKMethod method;
  int64_t pieces = 1;  ///< Of each row. Their lengths differ by 1 at most, and none is shorter than k.
  int lanes = 1;       ///< In a group: a power of two.
  bool is_last = true;

  bool operator==(const TopKPlan&) const = default;
};

constexpr TopKPlan plan_best(const TopKProblem& problem, int64_t resident_threads) {
  constexpr int64_t kMinPerLane = 8 * kLaneRun;
  constexpr int64_t kMaxPiece = int64_t{1} << 30;  // positions within a piece have 32 bits
  const int lanes = problem.runs_across_rows ? 1 : lanes_for(problem.length, 2 * kLaneRun);
  const int64_t to_fill_device = ceil_div(resident_threads, problem.rows * lanes);
  const int64_t pieces = std::max(std::min(to_fill_device, problem.length / (lanes * kMinPerLane)),
                                  ceil_div(problem.length, kMaxPiece));
  return {TopKMethod::kBest, pieces, lanes, pieces == 1};
}

constexpr TopKPlan plan_top_k(const TopKProblem& problem, int64_t resident_threads) {
  const auto [rows, length, k, sorted, runs_across_rows] = problem;
  if (k == 1) return plan_best(problem, resident_threads);

  constexpr int64_t kMaxLaneRounds = 512;  // about the cost of a narrow block
  const int lanes = lanes_for(length, kLaneRun);
  if (length <= lanes * kLaneRun && k * lanes <= kMaxLaneRounds) return {TopKMethod::kRounds, 1, lanes};
  if (k > kMaxSelected) return {TopKMethod::kSort};

  // Tiles start at aligned addresses, so a piece of whole tiles could spill into one more.
  const int64_t longest_piece = round_up(8 * k, kWideRadixThreads * kRadixRun) - kRadixRun;
  if (length > longest_piece) return {TopKMethod::kWideRadix, ceil_div(length, longest_piece), 1, false};

  if (sorted && k > kWideRadixThreads * kSortedPerThread) {
    return length < 2 * k ? TopKPlan{TopKMethod::kSort} : TopKPlan{TopKMethod::kWideRadix, 1, 1, false};
  }
  const int64_t narrow_tiles = rows * kWideRadixThreads > resident_threads ? 2 : 1;
  const bool narrow =
      length <= narrow_tiles * kNarrowRadixThreads * kRadixRun && k <= kNarrowRadixThreads * kSortedPerThread;
  return {narrow ? TopKMethod::kNarrowRadix : TopKMethod::kWideRadix};
}

}  // namespace tadpole::cuda
