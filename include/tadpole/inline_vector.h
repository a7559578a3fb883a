#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "tadpole/error.h"

namespace tadpole::detail {

/// A vector of bounded length that never allocates, and touches only the slots in use.
template <typename T, size_t Capacity>
class InlineVector {
 public:
  using value_type = T;  // NOLINT(readability-identifier-naming)

  InlineVector() {}  // NOLINT(modernize-use-equals-default): the union needs a body
  InlineVector(std::initializer_list<T> items) { append(items); }
  InlineVector(const InlineVector& other) { append(other); }
  ~InlineVector() { clear(); }

  InlineVector& operator=(const InlineVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  const T* begin() const { return items_; }
  T* end() { return items_ + size_; }
  const T* end() const { return items_ + size_; }
  T& operator[](std::integral auto index) { return items_[index]; }
  const T& operator[](std::integral auto index) const { return items_[index]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  /// Builds the new item in place from what `make` returns.
  template <typename Make>
  T& push_result(Make&& make) {
    require_room(1);
    T* item = ::new (static_cast<void*>(items_ + size_)) T(make());
    ++size_;
    return *item;
  }

  void push_back(const T& item) {
    push_result([&]() -> const T& { return item; });
  }

  void append(std::span<const T> items) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      // Copying shapes is much of a small call: one check, and no call of memcpy for an item or two.
      require_room(items.size());
      T* next = end();
      size_ += items.size();
      for (const T& item : items) {
        ::new (static_cast<void*>(next++)) T(item);
        asm("");  // NOLINT(hicpp-no-assembler)
      }
    } else {
      for (const T& item : items) push_back(item);
    }
  }

  void pop_back() { std::destroy_at(items_ + --size_); }

  void clear() {
    std::destroy(begin(), end());
    size_ = 0;
  }

  bool operator==(const InlineVector& other) const {
    if (size_ != other.size_) return false;
    for (size_t i = 0; i < size_; ++i) {
      if (!(items_[i] == other.items_[i])) return false;
    }
    return true;
  }

 private:
  void require_room(size_t count) const {
    if (count > Capacity - size_)
      fail(ErrorCode::kInvalidArgument, "more than ", Capacity, " axes or operands");
  }

  size_t size_ = 0;
  union {
    T items_[Capacity];  // NOLINT(readability-identifier-naming)
  };
};

}  // namespace tadpole::detail
