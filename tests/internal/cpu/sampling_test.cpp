// Rows made to mislead the sample that topk takes.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "cpu/routines/sorting/integers.hpp"
#include "trine/creation.hpp"
#include "trine/sorting.hpp"

namespace trine::detail::cpu {
namespace {

TEST(Sampling, TopKIsRightWhenTheSampleHoldsOnlyTheBest) {
  for (const std::int64_t length : {5000, 200'000}) {
    std::vector<std::int64_t> values(static_cast<std::size_t>(length));
    std::iota(values.begin(), values.end(), 0);
    const std::int64_t samples = sample_count(length);
    for (std::int64_t i = 0; i < samples; ++i) values[sample_position(i, samples, length)] = -1 - i;
    const Tensor x = array(values, {.device = Device()});
    std::ranges::sort(values);
    // A higher limit is enough for the first, and none in the sample is for the second.
    for (const std::int64_t k : {samples / 4, 2 * samples}) {
      EXPECT_EQ(topk(x, k, 0, {.largest = false}).values.to_vector<std::int64_t>(),
                std::vector(values.begin(), values.begin() + k));
    }
  }
}

}  // namespace
}  // namespace trine::detail::cpu
