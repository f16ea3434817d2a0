#include <random>

#include "sample.hpp"
#include "support/devices.hpp"
#include "support/parallel.hpp"
#include "trine/trine.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(MaskedSelect);

using enum Arrangement;

// A uint8 mask has values other than 1.
Sample random_mask(const Shape& shape, DType dtype, Device device, unsigned percent,
                   Arrangement layout = contiguous) {
  std::mt19937_64 random(percent);
  Exacts flags(static_cast<std::size_t>(size_of(shape)));
  for (Exact& flag : flags) {
    if (random() % 100 < percent) flag = wrap_to(1 + random() % 255, dtype);
  }
  return {flags, shape, dtype, device, layout};
}

// Unlike exact_terms, few of these are equal, so one that is out of place shows.
Sample varied(const Shape& shape, DType dtype, Device device, Arrangement layout = contiguous) {
  const bool is_exact = dtype == bool_ || is_integer(dtype);
  return {is_exact ? exact_terms(dtype, shape, 1) : rounded_terms(dtype, shape, -100, 100, 1),
          shape, dtype, device, layout};
}

testing::AssertionResult selects(const Sample& x, const Sample& mask) {
  Exacts chosen;
  for (std::int64_t i = 0; i < x.tensor.size(); ++i) {
    if (mask.values[broadcast_source(i, x.tensor.shape(), mask.tensor.shape())] != Exact(0)) {
      chosen.push_back(x.values[static_cast<std::size_t>(i)]);
    }
  }
  return matches(masked_select(x.tensor, mask.tensor), chosen.size(), x.tensor.dtype(), chosen);
}

TEST_P(MaskedSelect, EveryDtypeAndLayout) {
  const Shape shape{67, 75};
  const std::vector<DType> held = dtypes();
  check_in_parallel(held.size(), [&](std::size_t number) {
    const Sample mask = random_mask(shape, number % 2 == 0 ? bool_ : uint8, device(), 40);
    for (const Arrangement layout : {contiguous, misaligned, swapped}) {
      EXPECT_TRUE(selects(varied(shape, held[number], device(), layout), mask)) << name_of(layout);
    }
  });
  for (const Arrangement layout : arrangements) {
    for (const DType dtype : {bool_, uint8}) {
      EXPECT_TRUE(selects(varied(shape, float32, device(), layout),
                          random_mask(shape, dtype, device(), 40, layout)))
          << name_of(layout);
    }
  }
}

TEST_P(MaskedSelect, EveryLengthAndDensity) {
  for (const int length : {0, 1, 7, 8, 9, 2047, 2048, 2049, 150'001}) {
    const Sample x = varied(length, int32, device());
    for (const unsigned percent : {0U, 1U, 50U, 100U}) {
      EXPECT_TRUE(selects(x, random_mask(length, bool_, device(), percent))) << percent << '%';
    }
  }
}

TEST_P(MaskedSelect, BroadcastsTheMask) {
  const Sample x = varied({4, 5, 6}, float32, device());
  for (const Shape& shape : {Shape{6}, Shape{5, 1}, Shape{4, 1, 6}}) {
    EXPECT_TRUE(selects(x, random_mask(shape, bool_, device(), 50))) << shape;
  }
  for (const unsigned percent : {0U, 100U}) {
    const Sample mask = random_mask({}, bool_, device(), percent);
    EXPECT_TRUE(selects(x, mask));
    EXPECT_TRUE(selects(varied({}, float32, device()), mask));
  }
}

TEST_P(MaskedSelect, KeepsEveryBit) {
  // A signalling NaN, a NaN with a payload, a subnormal number and -0.
  const std::array<std::uint32_t, 4> bits{0x7F800001, 0xFFC12345, 0x00000001, 0x80000000};
  const Tensor x = from_bytes(std::as_bytes(std::span(bits)), float32, -1, {.device = device()});
  EXPECT_EQ(masked_select(x, ones(4, {bool_, device()})).bytes(), x.bytes());
}

TEST_P(MaskedSelect, TakesOneTensorAsValuesAndMask) {
  const Sample mask = random_mask(3000, uint8, device(), 50);
  EXPECT_TRUE(selects(mask, mask));
}

TEST_P(MaskedSelect, RefusesABadMask) {
  const Tensor x = ones({2, 3}, {.device = device()});
  EXPECT_THROW(masked_select(x, ones(2, {bool_, device()})), ValueError);
  EXPECT_THROW(masked_select(x, ones({2, 2, 3}, {bool_, device()})), ValueError);
  EXPECT_THROW(masked_select(x, x), TypeError);
}

}  // namespace
}  // namespace trine::test
