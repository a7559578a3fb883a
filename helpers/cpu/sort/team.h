#pragma once

#include <algorithm>

#include "runtime/parallel.h"

namespace tadpole::cpu {

/// The threads that share the passes over one row. It allocates nothing.
class Team {
 public:
  /// This bounds the tables that a pass keeps on the stack.
  static constexpr int kMaxSize = 64;

  /// The calling thread alone.
  Team() = default;

  /// As many as repay waking them to sort so many elements.
  static Team for_sorting(int64_t count) {
    return Team(std::min(split_work(count, saturating_product(count, 16)).workers, kMaxSize));
  }

  int size() const { return size_; }

  /// Where a member's share of `count` items begins.
  int64_t share_start(int64_t count, int64_t member) const {
    return count / size_ * member + std::min(member, count % size_);
  }

  /// Calls run(task) for each task below `tasks`.
  template <typename Run>
  void for_each_task(int64_t tasks, const Run& run) const {
    parallel_for({tasks, 1, size_}, [&](int64_t begin, int64_t end, int /*worker*/) {
      for (int64_t task = begin; task < end; ++task) run(task);
    });
  }

  /// Calls run(begin, end, member) for each member's share of `count` items.
  template <typename Run>
  void for_each_share(int64_t count, const Run& run) const {
    if (size_ == 1) return run(int64_t{0}, count, int64_t{0});
    for_each_task(size_, [&](int64_t member) {
      run(share_start(count, member), share_start(count, member + 1), member);
    });
  }

 private:
  explicit Team(int size) : size_(size) {}

  int size_ = 1;
};

}  // namespace tadpole::cpu
