// The kernels of reductions and scans. Each orders its arithmetic by position in the line alone, so its bits
// are the same on every SIMD target, and whichever way a block lies.
#pragma once

#include <cstddef>
#include <cstdint>

#include "helpers/common/reduction.h"

namespace tadpole::kernels {

/// The same stretch of several lines, as contiguous rows. A row is one line, or if the block is `across`, one
/// position of every line.
struct LineBlock {
  int64_t rows() const { return across ? length : lines; }
  int64_t cols() const { return across ? lines : length; }

  /// Whether its lines follow each other, and have a small power of two for their length.
  bool is_packed(int64_t width) const {
    return step == length * width && length >= 4 && length <= 64 && (length & (length - 1)) == 0;
  }

  template <typename T>
  T* row(int64_t index) const {
    return reinterpret_cast<T*>(data + index * step);
  }

  std::byte* data;
  int64_t lines;
  int64_t length;
  int64_t step;  ///< From row to row, in bytes.
  bool across;
};

/// Maps an element's bits one to one to a signed key that is largest for the wanted extreme. It complements
/// the `magnitude` bits if the sign is set, then the `flip` bits, and then subtracts `nans`, which carries
/// the NaNs at the bottom round to the top. A sum of narrow integers uses only `flip`.
struct FoldKeys {
  int64_t magnitude;
  int64_t flip;
  int64_t nans;
};

/// Reduces each line of a block to one element. A sum adds neighbours in pairs, then those sums in pairs, and
/// so on, so a line may be cut at the multiples of any power of two.
class Folder {
 public:
  using Kernel = void (*)(const LineBlock& block, std::byte* results, std::byte* scratch, FoldKeys keys);

  /// A mean gives the sum. That of integers or bools is an int64. That of halves is a float32.
  Folder(Reduction reduction, DataType type);

  /// A quicker maximum of float32 or float64, whose result is any value if the line has a NaN.
  static Folder for_peaks(DataType type);

  /// Enough for any block of at most this size.
  static int64_t scratch_bytes(int64_t lines, int64_t length, bool across, int64_t width);

  /// `results` may be the first row of a block that lies across.
  void operator()(const LineBlock& block, std::byte* results, std::byte* scratch) const {
    kernel_(block, results, scratch, keys_);
  }

 private:
  explicit Folder(Kernel kernel) : kernel_(kernel) {}

  Kernel kernel_;
  FoldKeys keys_{};
};

/// Divides float sums, and gives a sum of zeros the sign that it has when it starts from 0.
using DivideSums = void (*)(std::byte* sums, int64_t count, int64_t divisor);

DivideSums divide_sums_kernel(DataType type);

/// A scan adds this many positions as a tree, and so waits for only one addition between groups.
inline constexpr int64_t kScanGroup = 8;

/// Writes base + (carry + the running sum) for each line, and adds the line's sum to its carry. Bases and
/// carries are float64 for floats, and else of the elements' type. The blocks are disjoint or the same.
using ScanLines = void (*)(const LineBlock& from, const LineBlock& to, const std::byte* bases,
                           std::byte* carries);

/// For integers, float32 or float64.
ScanLines scan_kernel(DataType type);

/// Scans whole lines that follow each other, several in a vector. The two ranges are disjoint or the same.
struct ShortScan {
  void (*scan)(const std::byte* from, std::byte* to, int64_t lines, int64_t length);
  int64_t max_length;  ///< It is 0 for a type that has no such kernel.
};

ShortScan short_scan_kernel(DataType type);

/// Rows that will be needed soon. They need not exist.
struct Upcoming {
  struct Rows {
    uintptr_t at(int64_t row, int64_t byte) const {
      return address + static_cast<uintptr_t>(row * step + byte);
    }

    uintptr_t address;
    int64_t step;
  };

  Rows input;
  Rows output;
};

/// The steps of a softmax. Two blocks are disjoint or the same, and the arrays have an element for each line.
struct SoftmaxKernels {
  /// exp(x - peak), for x of at most the peak. It is 0 for -inf, even if that is the peak.
  void (*exponentiate)(const LineBlock& from, const LineBlock& to, const std::byte* peaks, Upcoming upcoming);

  void (*scale)(const LineBlock& block, const std::byte* factors);

  /// (x - peak) - log.
  void (*subtract)(const LineBlock& from, const LineBlock& to, const std::byte* peaks, const std::byte* logs);

  void (*invert)(std::byte* sums, int64_t count);
  void (*take_logarithms)(std::byte* sums, int64_t count);
};

/// For float32 or float64.
SoftmaxKernels softmax_kernels(DataType type);

}  // namespace tadpole::kernels
