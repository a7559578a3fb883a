#include "blas/search/row_sums.h"

#include <bit>

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "blas/search/row_sums.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::blas::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::as;
using kernels::HWY_NAMESPACE::kLanes;
using kernels::HWY_NAMESPACE::kLanesOf;

template <typename Wide>
using SumOf = std::conditional_t<std::is_same_v<Wide, float>, float, int32_t>;

#if TADPOLE_HAS_VECTORS

/// So many queries' sums with a group of items fill half of the registers.
constexpr int64_t kBatch = TADPOLE_HAS_AVX512 || HWY_ARCH_ARM_A64 ? 4 : 2;

template <typename Item>
using StoredAs = std::conditional_t<std::is_class_v<Item>, uint16_t, Item>;

template <typename Item, class D, class V>
HWY_INLINE hn::Vec<D> widened(D d, V stored) {
  if constexpr (std::is_same_v<Item, hn::TFromD<D>>) {
    return stored;
  } else if constexpr (std::is_same_v<Item, Float16>) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), stored));
  } else if constexpr (std::is_same_v<Item, BFloat16>) {
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), stored)));
  } else if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), stored));
  } else {
    return hn::PromoteTo(d, stored);
  }
}

/// A vector from element i on. The last, partial one has zeros in its spare lanes, and stays within the row.
template <typename Item, bool IsPartial, class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* row, int64_t i, int64_t depth) {
  const hn::Rebind<StoredAs<Item>, D> stored;
  const auto* from = as<StoredAs<Item>>(row);
  if constexpr (!IsPartial) {
    return widened<Item>(d, hn::LoadU(stored, from + i));
  } else if constexpr (TADPOLE_HAS_AVX512) {
    const auto within = hn::FirstN(stored, static_cast<size_t>(depth - i));
    return widened<Item>(d, hn::MaskedLoad(within, stored, from + i));
  } else {
    const auto seen = hn::FirstN(d, static_cast<size_t>(i + kLanesOf<D> - depth));
    return hn::IfThenZeroElse(seen, widened<Item>(d, hn::LoadU(stored, from + depth - kLanesOf<D>)));
  }
}

/// GCC would otherwise keep an integer sum under two types, and copy it in every step.
template <class V>
HWY_INLINE V in_one_register(V sums) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  asm("" : "+v"(sums.raw));
#endif
  return sums;
}

template <Term Kind, class DSum, class V>
HWY_INLINE hn::Vec<DSum> add_terms(DSum d, V query, V item, hn::Vec<DSum> sums) {
  if constexpr (Kind == Term::kDifferingBits) {
    return in_one_register(
        hn::Add(sums, hn::BitCast(d, hn::SumsOf8(hn::PopulationCount(hn::Xor(query, item))))));
  } else if constexpr (Kind == Term::kDifferingBitsOfWords) {
    // Highway has this only in a further target, for which every kernel of the library would be built again.
    V bits = hn::Xor(query, item);
#if TADPOLE_HAS_AVX512
    asm("vpopcntd %0, %0" : "+v"(bits.raw));
#endif
    return in_one_register(hn::Add(sums, hn::BitCast(d, bits)));
  } else if constexpr (Kind == Term::kSquaredDifference) {
    const V difference = hn::Sub(query, item);
    return hn::MulAdd(difference, difference, sums);
  } else if constexpr (std::is_same_v<hn::TFromD<DSum>, float>) {
    return hn::MulAdd(query, item, sums);
  } else {
    // On x86 this is pmaddwd, which leaves `rest` at zero.
    auto rest = hn::Zero(d);
    const auto most = hn::ReorderWidenMulAccumulate(d, query, item, sums, rest);
    return in_one_register(hn::Add(most, rest));
  }
}

template <class D>
HWY_INLINE void store_folded(D d, hn::Vec<D> quads, hn::TFromD<D>* out) {
  if constexpr (kLanesOf<D> == kItemsPerGroup) {
    hn::StoreU(quads, d, out);
  } else {
    const hn::Half<D> half;
    store_folded(half, hn::Add(hn::LowerHalf(half, quads), hn::UpperHalf(half, quads)), out);
  }
}

/// Stores the total of each vector's lanes.
template <class D>
HWY_INLINE void store_totals(D d, const hn::Vec<D> (&sums)[kItemsPerGroup], hn::TFromD<D>* out) {
  const hn::Repartition<uint64_t, D> pairs;
  const auto first = hn::BitCast(
      pairs, hn::Add(hn::InterleaveLower(d, sums[0], sums[1]), hn::InterleaveUpper(d, sums[0], sums[1])));
  const auto second = hn::BitCast(
      pairs, hn::Add(hn::InterleaveLower(d, sums[2], sums[3]), hn::InterleaveUpper(d, sums[2], sums[3])));
  store_folded(d,
               hn::Add(hn::BitCast(d, hn::InterleaveLower(pairs, first, second)),
                       hn::BitCast(d, hn::InterleaveUpper(pairs, first, second))),
               out);
}

/// The sums of a few queries with one group of items.
template <Term Kind, typename Wide, typename Item, int64_t Queries>
struct Group {
  using Sum = SumOf<Wide>;
  using Sums = hn::ScalableTag<Sum>;

  /// An implicit constructor would lack the target's attributes, which NEON's vectors need.
  HWY_INLINE Group() {}  // NOLINT(modernize-use-equals-default,cppcoreguidelines-pro-type-member-init)

  template <bool IsPartial>
  HWY_INLINE void add(const RowSums& task, int64_t i) {
    const hn::ScalableTag<Wide> d;
    hn::Vec<decltype(d)> queries[Queries];
#pragma GCC unroll 4
    for (int64_t query = 0; query < Queries; ++query) {
      queries[query] =
          load<Wide, IsPartial>(d, task.queries + query * task.depth * int64_t{sizeof(Wide)}, i, task.depth);
    }
#pragma GCC unroll 4
    for (int64_t row = 0; row < kItemsPerGroup; ++row) {
      if constexpr (Queries == 1) __builtin_prefetch(as<Item>(later_rows[row]) + i);
      auto item = load<Item, IsPartial>(d, rows[row], i, task.depth);
      if constexpr (Kind == Term::kSquaredDifference)
        item = hn::Mul(item, hn::Set(d, task.scales[places[row]]));
      if constexpr (Kind == Term::kProductAndSquare)
        squares[row] = add_terms<Kind>(Sums(), item, item, squares[row]);
#pragma GCC unroll 4
      for (int64_t query = 0; query < Queries; ++query) {
        sums[query][row] = add_terms<Kind>(Sums(), queries[query], item, sums[query][row]);
      }
    }
  }

  HWY_INLINE void store(const hn::Vec<Sums> (&lanes)[kItemsPerGroup], Sum* out) const {
    if constexpr (Queries > 1) return store_totals(Sums(), lanes, out + places[0]);
    Sum totals[kItemsPerGroup];
    store_totals(Sums(), lanes, totals);
#pragma GCC unroll 4
    for (int64_t row = 0; row < kItemsPerGroup; ++row) out[places[row]] = totals[row];
  }

  int64_t places[kItemsPerGroup];  ///< In the list of items.
  const std::byte* rows[kItemsPerGroup];
  const std::byte* later_rows[kItemsPerGroup];
  hn::Vec<Sums> sums[Queries][kItemsPerGroup];
  hn::Vec<Sums> squares[kItemsPerGroup];
};

template <Term Kind, typename Wide, typename Item, int64_t Queries>
void sum_rows(const RowSums& shared_task) {
  using Sum = SumOf<Wide>;
  const hn::ScalableTag<Sum> d;
  const RowSums task = shared_task;
  const int64_t whole = task.depth - task.depth % kLanes<Wide>;
  const int64_t groups = (task.count + kItemsPerGroup - 1) / kItemsPerGroup;
  for (int64_t n = 0; n < groups; ++n) {
    Group<Kind, Wide, Item, Queries> group;
#pragma GCC unroll 4
    for (int64_t row = 0; row < kItemsPerGroup; ++row) {
      // One query waits for memory, which serves four distant streams faster than one.
      const int64_t place = Queries == 1 ? row * groups + n : n * kItemsPerGroup + row;
      group.places[row] = place;
      group.rows[row] = task.table + task.items[place] * task.row_step;
      group.later_rows[row] = task.table + task.items[place + task.ahead] * task.row_step;
      group.squares[row] = hn::Zero(d);
#pragma GCC unroll 4
      for (auto& sums : group.sums) sums[row] = hn::Zero(d);
    }
    for (int64_t i = 0; i < whole; i += kLanes<Wide>) group.template add<false>(task, i);
    if (whole < task.depth) group.template add<true>(task, whole);
    if constexpr (Queries == 1) {
      // A row that does not start on a cache line ends in one more.
#pragma GCC unroll 4
      for (const std::byte* row : group.later_rows) __builtin_prefetch(as<Item>(row) + task.depth - 1);
    }
#pragma GCC unroll 4
    for (int64_t query = 0; query < Queries; ++query) {
      group.store(group.sums[query], as<Sum>(task.sums) + query * task.sums_pitch);
    }
    if constexpr (Kind == Term::kProductAndSquare) group.store(group.squares, as<Sum>(task.squares));
  }
}

#else

constexpr int64_t kBatch = 1;

template <Term Kind, typename Wide, typename Item, int64_t /*Queries*/>
void sum_rows(const RowSums& task) {
  using Sum = SumOf<Wide>;
  const Wide* query = as<Wide>(task.queries);
  for (int64_t n = 0; n < task.count; ++n) {
    const Item* item = as<Item>(task.table + task.items[n] * task.row_step);
    Sum sum = 0;
    Sum square = 0;
    for (int64_t i = 0; i < task.depth; ++i) {
      if constexpr (Kind == Term::kDifferingBits) {
        sum += std::popcount(static_cast<uint8_t>(query[i] ^ item[i]));
      } else if constexpr (Kind == Term::kSquaredDifference) {
        const float difference = query[i] - item[i] * task.scales[n];
        sum += difference * difference;
      } else {
        sum += query[i] * item[i];
        square += item[i] * item[i];
      }
    }
    as<Sum>(task.sums)[n] = sum;
    if constexpr (Kind == Term::kProductAndSquare) as<Sum>(task.squares)[n] = square;
  }
}

#endif

template <Term Kind, typename Wide>
RowSumKernel one_query_kernel(DataType items) {
  if (items == dtype_of<Wide>()) return sum_rows<Kind, Wide, Wide, 1>;
  // The oldest CPUs do without, which saves building these for them.
  constexpr bool kWidens = TADPOLE_HAS_VECTORS && (TADPOLE_HAS_F16C || !HWY_ARCH_X86);
  if constexpr (kWidens && sizeof(Wide) > 1) {
    if (items == DataType::kInt8) return sum_rows<Kind, Wide, int8_t, 1>;
    if (items == DataType::kUInt8) return sum_rows<Kind, Wide, uint8_t, 1>;
  }
  if constexpr (kWidens && std::is_same_v<Wide, float>) {
    if (items == DataType::kBFloat16) return sum_rows<Kind, Wide, BFloat16, 1>;
    if constexpr (TADPOLE_HAS_F16C) {
      if (items == DataType::kFloat16) return sum_rows<Kind, Wide, Float16, 1>;
    }
  }
  return nullptr;
}

template <Term Kind, typename Wide>
RowSumKernels kernels_for(DataType items) {
  RowSumKernels result{.one_query = one_query_kernel<Kind, Wide>(items),
                       .one_query_wide = sum_rows<Kind, Wide, Wide, 1>,
                       .batch_wide = nullptr,
                       .batch = kBatch,
                       .min_depth = TADPOLE_HAS_AVX512 ? 1 : kLanes<Wide>};
  // Queries share no part of counting bits.
  if constexpr (!std::is_same_v<Wide, uint8_t>) {
    result.batch_wide =
        sum_rows<(Kind == Term::kProductAndSquare ? Term::kProduct : Kind), Wide, Wide, kBatch>;
  }
  return result;
}

RowSumKernels pick_row_sum_kernels(Term term, DataType queries, DataType items) {
#if TADPOLE_HAS_AVX512
  if (term == Term::kDifferingBits && __builtin_cpu_supports("avx512vpopcntdq"))
    return kernels_for<Term::kDifferingBitsOfWords, uint8_t>(items);
#endif
  if (term == Term::kDifferingBits) return kernels_for<Term::kDifferingBits, uint8_t>(items);
  if (term == Term::kSquaredDifference) return kernels_for<Term::kSquaredDifference, float>(items);
  if (queries == DataType::kInt16) {
    return term == Term::kProduct ? kernels_for<Term::kProduct, int16_t>(items)
                                  : kernels_for<Term::kProductAndSquare, int16_t>(items);
  }
  return term == Term::kProduct ? kernels_for<Term::kProduct, float>(items)
                                : kernels_for<Term::kProductAndSquare, float>(items);
}

}  // namespace
}  // namespace tadpole::blas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::blas {

HWY_EXPORT(pick_row_sum_kernels);

RowSumKernels row_sum_kernels(Term term, DataType queries, DataType items) {
  return TADPOLE_DISPATCH(pick_row_sum_kernels)(term, queries, items);
}

}  // namespace tadpole::blas
#endif
