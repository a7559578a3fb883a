#include "helpers/common/distinct_values.h"
#include "helpers/common/sort_key.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/simd/dispatch.h"

namespace tadpole::cpu {
namespace {

class SortedRuns final : public DistinctValues {
 public:
  explicit SortedRuns(const NDArray& x)
      : values_(NDArray::empty(x.dtype(), {x.size()})),
        first_(NDArray::empty(DataType::kInt64, {x.size()})),
        inverse_(NDArray::empty(DataType::kInt64, x.shape())),
        counts_(NDArray::empty(DataType::kInt64, {x.size()})) {
    const NDArray flat = NDArray::empty(x.dtype(), x.shape());
    copy(x, flat);
    sort(flat.reshape({-1}), 0, false, &values_, &first_);
    const KeyRule rule(x.dtype(), SortOrder::kSmallest);
    kernels::pick_by_width(rule.width, [&]<typename Bits>(Bits) {
      Bits* values = kernels::as<Bits>(values_.bytes());
      auto* first = first_.data<int64_t>();
      for (int64_t n = 0; n < x.size(); ++n) {
        if (n == 0 || rule.key_of(values[n]) != rule.key_of(values[count_ - 1])) {
          values[count_] = values[n];
          first[count_] = first[n];
          counts_.data<int64_t>()[count_++] = 0;
        }
        ++counts_.data<int64_t>()[count_ - 1];
        inverse_.data<int64_t>()[first[n]] = count_ - 1;
      }
    });
  }

  int64_t count() const override { return count_; }

  void write(const NDArray& values, const NDArray& first, const NDArray& inverse,
             const NDArray& counts) const override {
    copy(values_.slice(0, 0, count_), values);
    copy(first_.slice(0, 0, count_), first);
    copy(inverse_, inverse);
    copy(counts_.slice(0, 0, count_), counts);
  }

 private:
  NDArray values_;
  NDArray first_;
  NDArray inverse_;
  NDArray counts_;
  int64_t count_ = 0;
};

}  // namespace

std::shared_ptr<const DistinctValues> find_distinct(const NDArray& x) {
  return std::make_shared<SortedRuns>(x);
}

}  // namespace tadpole::cpu
