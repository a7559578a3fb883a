#include "conformance/cases/patterns.h"

#include <algorithm>

#include "conformance/axes.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"

namespace conformance {
namespace {

/// A type's values apart from NaN, numbered from the lowest.
class Ladder {
 public:
  explicit Ladder(Type type) : type_(type) {}

  uint64_t top() const {
    if (type_.kind == Kind::kFloat) return 2 * infinity_bits(type_) + 1;
    return type_ == kBool ? 1 : all_bits(type_);
  }

  uint64_t bits(uint64_t rung) const {
    rung = std::min(rung, top());
    if (type_.kind == Kind::kSigned) return rung ^ sign_bit(type_);
    if (type_.kind != Kind::kFloat) return rung;
    const uint64_t infinity = infinity_bits(type_);
    return rung > infinity ? rung - infinity - 1 : sign_bit(type_) | (infinity - rung);
  }

  uint64_t any_rung(Random& random) const {
    return top() == UINT64_MAX ? random.bits() : random.bits() % (top() + 1);
  }

  /// Climbs from the bottom to the top as `step` goes from 0 to `steps`.
  uint64_t ramp(uint64_t step, uint64_t steps) const {
    return bits(top() >= steps ? top() / steps * step : (top() + 1) * step / steps);
  }

  uint64_t nan(Random& random) const {
    if (type_.kind != Kind::kFloat) return bits(top());
    return std::max((random.bits() & all_bits(type_) & ~sign_bit(type_)) | infinity_bits(type_),
                    infinity_bits(type_) + 1) |
           (random.one_in(2) ? sign_bit(type_) : 0);
  }

 private:
  Type type_;
};

/// What stays the same along one line.
class LineMaker {
 public:
  LineMaker(Random& random, const Tensor& pool, int64_t length)
      : random_(random),
        pool_(pool),
        ladder_(pool.type()),
        length_(length),
        base_(ladder_.any_rung(random)),
        period_(random.pick({2, 3, 8, 16, 64, 100, 256, 1024})),
        rarity_(random.pick<int64_t>({8, length / 3 + 2, length + 2})) {}

  uint64_t at(Pattern pattern, int64_t i) {
    switch (pattern) {
      case Pattern::kAscending:
        return ladder_.ramp(i, length_);
      case Pattern::kDescending:
        return ladder_.ramp(length_ - 1 - i, length_);
      case Pattern::kConstant:
        return pool_.bits(period_ % pool_.size());
      case Pattern::kFewValued:
        return pool_.bits(random_.below(std::min(period_, pool_.size())));
      case Pattern::kMostlyNan:
        return is_rare() ? score() : ladder_.nan(random_);
      case Pattern::kRareNan:
        return is_rare() ? ladder_.nan(random_) : score();
      case Pattern::kZeros:
        return zero_or_neighbour();
      case Pattern::kExtremes:
        return is_rare() ? score() : ladder_.bits(base_ % 2 == 0 ? 0 : ladder_.top());
      case Pattern::kNeighbours:
        return ladder_.bits(base_ ^ random_.below(period_));
      case Pattern::kSawtooth:
        return ladder_.ramp(base_ % 2 == 0 ? i % period_ : period_ - 1 - i % period_, period_);
      case Pattern::kSpikes:
        return is_rare() || ((i == 0 || i == length_ - 1) && random_.one_in(2)) ? score()
                                                                                : ladder_.bits(base_);
      case Pattern::kClustered:
        return is_rare() ? score() : ladder_.bits(base_ ^ random_.below(period_));
      default:
        return score();
    }
  }

 private:
  bool is_rare() { return random_.one_in(rarity_); }
  uint64_t score() { return ladder_.bits(ladder_.any_rung(random_)); }

  uint64_t zero_or_neighbour() {
    const uint64_t magnitude = is_rare() ? 1 : 0;
    if (random_.one_in(2)) return magnitude;
    return pool_.type().kind == Kind::kFloat ? magnitude | sign_bit(pool_.type()) : 0 - magnitude;
  }

  Random& random_;
  const Tensor& pool_;
  Ladder ladder_;
  int64_t length_;
  uint64_t base_;
  int64_t period_;
  int64_t rarity_;
};

}  // namespace

Tensor patterned_values(Random& random, Type type, const Dims& shape, int64_t axis, Pattern pattern) {
  if (pattern == Pattern::kAnyBits || shape.empty()) {
    return type == kBool ? random_mask(random, type, shape, random_density(random))
                         : random_values(random, type, shape);
  }
  const Tensor pool = random_values(random, type, {7});
  const Lines lines(shape, axis);
  Tensor values(type, shape);
  for (int64_t line = 0; line < lines.count; ++line) {
    LineMaker maker(random, pool, lines.length);
    const int64_t start = lines.start(line);
    for (int64_t i = 0; i < lines.length; ++i) values.set_bits(start + i * lines.step, maker.at(pattern, i));
  }
  return values;
}

}  // namespace conformance
