// Lays an array out as nested lists.
#include <algorithm>
#include <functional>
#include <numeric>

#include "io/element_text.h"
#include "tadpole/io.h"

namespace tadpole {
namespace {

constexpr int64_t kMaxElements = 1000;
constexpr int64_t kAbridgedLength = 6;
constexpr size_t kLineWidth = 100;

/// How many positions of each axis to show. When three at each end are still too many, the outer axes give up
/// more.
Shape shown_lengths(const Shape& shape) {
  Shape shown = shape;
  const auto fits = [&] {
    return std::accumulate(shown.begin(), shown.end(), int64_t{1}, std::multiplies()) <= kMaxElements;
  };
  if (fits()) return shown;
  for (int64_t& length : shown) length = std::min(length, kAbridgedLength);
  for (const int64_t limit : {2, 1}) {
    for (int64_t& length : shown) {
      if (!fits()) length = std::min(length, limit);
    }
  }
  return shown;
}

/// The length of the part before the decimal point, on which columns are aligned.
size_t whole_width(const std::string& number) {
  const size_t point = number.find('.');
  const bool has_exponent = number.find("e+") != std::string::npos || number.find("e-") != std::string::npos;
  return point != std::string::npos ? point : has_exponent ? number.find('e') : number.size();
}

/// nan and inf have no point to align, so they stand at the right of the column.
bool is_word(const std::string& cell) {
  return cell.ends_with("nan") || cell.ends_with("inf");
}

class Printer {
 public:
  explicit Printer(const NDArray& array) : array_(array), shown_(shown_lengths(array.shape())) {}

  std::string print() {
    collect(0, 0);
    measure();
    write(0);
    return text_;
  }

 private:
  /// How many of the shown positions come before the ellipsis.
  int64_t leading(int axis) const { return (shown_[axis] + 1) / 2; }
  int64_t hidden(int axis) const { return array_.shape()[axis] - shown_[axis]; }

  void collect(int axis, int64_t offset) {
    if (axis == array_.rank()) {
      cells_.push_back(io::element_text(array_, offset));
      return;
    }
    for (int64_t i = 0; i < shown_[axis]; ++i) {
      const int64_t position = i < leading(axis) ? i : i + hidden(axis);
      collect(axis + 1, offset + position * array_.strides()[axis]);
    }
  }

  void measure() {
    size_t widest_whole = 0;
    for (const std::string& cell : cells_) {
      width_ = std::max(width_, cell.size());
      if (is_word(cell)) continue;
      widest_whole = std::max(widest_whole, whole_width(cell));
      fraction_width_ = std::max(fraction_width_, cell.size() - whole_width(cell));
    }
    width_ = std::max(width_, widest_whole + fraction_width_);
  }

  void write(int axis) {
    if (axis == array_.rank()) {
      const std::string& cell = cells_[next_cell_++];
      const size_t after = is_word(cell) ? 0 : fraction_width_ - (cell.size() - whole_width(cell));
      text_.append(width_ - after - cell.size(), ' ').append(cell).append(after, ' ');
      return;
    }
    text_ += '[';
    for (int64_t i = 0; i < shown_[axis]; ++i) {
      if (i > 0) separate(axis);
      write(axis + 1);
      if (i + 1 == leading(axis) && hidden(axis) > 0) {
        separate(axis);
        text_ += "...";
      }
    }
    text_ += ']';
  }

  void separate(int axis) {
    const int inner_axes = array_.rank() - 1 - axis;
    const size_t next_end = text_.size() - line_start_ + width_ + 3;
    if (inner_axes == 0 && next_end <= kLineWidth) {
      text_ += ", ";
      return;
    }
    text_ += inner_axes > 1 ? ",\n\n" : ",\n";
    line_start_ = text_.size();
    text_.append(static_cast<size_t>(axis) + 1, ' ');
  }

  const NDArray& array_;
  Shape shown_;
  std::vector<std::string> cells_;
  size_t next_cell_ = 0;
  size_t width_ = 0;
  size_t fraction_width_ = 0;
  size_t line_start_ = 0;
  std::string text_;
};

}  // namespace

std::string to_string(const NDArray& array) {
  const std::string heading = detail::join_text(array.dtype(), " ", array.shape());
  if (array.device().type != DeviceType::kCpu) return heading + " on " + to_string(array.device());
  if (!array.has_values()) return heading + " without values";
  return heading + "\n" + (array.size() == 0 ? "[]" : Printer(array).print());
}

}  // namespace tadpole
