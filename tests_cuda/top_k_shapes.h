// Shapes that between them take every way through a sorted top_k on the emulated device.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpu {

struct TopKShape {
  int64_t rows;
  int64_t length;
  int64_t k;
  std::string_view steps;
};

inline constexpr std::array<TopKShape, 17> kTopKShapes{{
    {70, 37, 1, "best"},
    {2, 9000, 1, "best best"},
    {130, 7, 7, "rounds"},
    {9, 64, 33, "rounds"},
    {5, 256, 16, "rounds"},
    {9, 256, 17, "narrow"},
    {2, 2048, 512, "narrow"},  // one tile, or two if the row is not aligned
    {2, 4096, 65, "narrow"},
    {1, 600, 600, "wide"},
    {2, 8176, 100, "wide"},
    {1, 16368, 2048, "wide"},
    {2, 8177, 3, "wide rounds"},
    {2, 17000, 150, "wide narrow"},
    {1, 66000, 1024, "wide wide wide"},
    {2, 9000, 2049, "wide sort"},
    {3, 2100, 2049, "sort"},
    {2, 33000, 32769, "sort"},
}};

}  // namespace gpu
