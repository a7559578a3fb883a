// Stores that bypass the cache. A TileScope asks for them, so the operands need not be large.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cpu_settings.h"
#include "helpers/cpu/helpers.h"
#include "runtime/tile_scope.h"

namespace tadpole {
namespace {

class Streaming : public support::UnderEverySetting {};

TEST_F(Streaming, ASampleOfEverySuiteMatchesTheOracle) {
  const auto backend = conformance::make_cpu_backend();
  const auto settings = support::settings_for(conformance::Scale::kSmall);
  const auto trial = [&](const conformance::Case& test, conformance::Random& random) {
    const TileScope scope(true);
    conformance::run_case(test, conformance::Scale::kSmall, *backend, settings, random);
  };
  for (const conformance::Suite& suite : conformance::all_suites()) {
    if (suite.scale != conformance::Scale::kSmall) continue;
    const int64_t one_in = suite.name.starts_with("pad") ? 10 : suite.case_count / 4;
    for (const std::string& failure : conformance::try_cases(suite, *backend, one_in, trial))
      ADD_FAILURE() << failure;
  }
}

/// Writes two rows at several places in a cache line, and checks them and the elements around them.
template <typename T>
void expect_right_at_any_offset(int64_t cols, bool streams) {
  constexpr int64_t kMargin = 128;
  constexpr T kUntouched = 0xEE;
  const int64_t size = 2 * cols;
  const NDArray x = NDArray::empty(dtype_of<T>(), {2, cols});
  const NDArray narrow = NDArray::empty(DataType::kInt16, {2, cols});
  const NDArray cond = NDArray::empty(DataType::kUInt8, {2, cols});
  std::vector<uint8_t> bits(size / 8 + 1);
  std::vector<T> plain(size);
  std::vector<T> blended(size);
  for (int64_t i = 0; i < size; ++i) {
    plain[i] = x.data<T>()[i] = narrow.data<int16_t>()[i] = static_cast<uint8_t>(i % 199);
    cond.data<uint8_t>()[i] = i % 7 < 3 ? 1 : 0;
    bits[i / 8] |= cond.data<uint8_t>()[i] << i % 8;
    blended[i] = i % 7 < 3 ? plain[i] : kUntouched;
  }
  std::vector<T> padded = plain;
  padded[0] = padded[cols] = 200;
  T border = 200;
  uint8_t row_mask[] = {1, 0};
  std::vector<T> first_row = plain;
  std::fill(first_row.begin() + cols, first_row.end(), border);

  const NDArray scalar = NDArray::wrap(&border, x.dtype(), {});
  const NDArray borders = NDArray::empty(x.dtype(), x.shape());
  cpu::copy(scalar, borders);
  const NDArray arena = NDArray::empty(x.dtype(), {size + 2 * kMargin});
  const TileScope scope(streams);
  for (const int64_t offset : {0, 1, 4, 15, 63}) {
    const NDArray out = arena.view(x.shape(), x.strides(), 64 + offset);
    const auto expect = [&](const char* name, const std::vector<T>& values, const auto& write) {
      std::vector<T> expected(arena.size(), kUntouched);
      std::ranges::copy(expected, arena.data<T>());
      std::ranges::copy(values, expected.begin() + 64 + offset);
      write();
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), arena.data<T>()))
          << name << " of " << cols << " x " << sizeof(T) << " bytes at " << offset
          << ", streams=" << streams;
    };
    expect("copy", plain, [&] { cpu::copy(x, out); });
    expect("cast", plain, [&] { cpu::copy(narrow, out); });
    expect("fill", std::vector<T>(size, border), [&] { cpu::copy(scalar, out); });
    expect("where in place", blended, [&] { cpu::where(cond, x, out, out); });
    expect("packed where in place", blended, [&] {
      const NDArray words = NDArray::wrap(bits.data(), DataType::kUInt8, {std::ssize(bits)});
      cpu::where_bits(words, 0, x.reshape({size}), out.reshape({size}), out.reshape({size}));
    });
    expect("select", first_row,
           [&] { cpu::select(NDArray::wrap(row_mask, DataType::kUInt8, {2}), x, borders, 0, out); });
    expect("pad", padded, [&] {
      cpu::pad(x.view({2, cols - 1}, x.strides(), 1), {0, 1}, Padding::kConstant, scalar, out);
    });
  }
}

TEST_F(Streaming, LongRunsAreRightWhereverTheyStartAndEnd) {
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    SCOPED_TRACE(setting.name);
    setting.apply();
    for (const bool streams : {false, true}) {
      for (const int64_t bytes : {512, 1028, 4096, 16'424, 35'000}) {
        expect_right_at_any_offset<uint8_t>(bytes, streams);
        expect_right_at_any_offset<uint32_t>(bytes / 4, streams);
      }
    }
  }
}

}  // namespace
}  // namespace tadpole
