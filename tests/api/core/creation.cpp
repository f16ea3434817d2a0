// Making tensors and reading them back.
#include <array>
#include <complex>
#include <cstring>
#include <span>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Creation);
TRINE_CORE_SUITE(Reading);

TEST_P(Creation, FromLists) {
  EXPECT_HOLDS(array({{1.0, 2}, {3, 4}}), {2, 2}, {1, 2, 3, 4});
  EXPECT_HOLDS(array(7), {}, {7});
  EXPECT_HOLDS(array({7}), 1, {7});
  EXPECT_HOLDS(array({{}, {}}), {2, 0}, {});
  EXPECT_EQ(array({1, 2}).dtype(), native(int64));
  EXPECT_EQ(array({true, 2.5}).dtype(), native(float64));
  EXPECT_EQ(array({1.5F, 2}).dtype(), float32);
  EXPECT_EQ(array({true}).dtype(), bool_);
  EXPECT_EQ(array({1.0}).device(), device());
  EXPECT_FAILS(ValueError, "ragged", array({{1, 2}, {3}}));
  EXPECT_FAILS(ValueError, "ragged", array({1, {2, 3}}));
  EXPECT_FAILS(ValueError, "300 is outside the range of int8", array({300}, {.dtype = int8}));
  EXPECT_FAILS(ValueError, "nan is outside", array({not_a_number}, {.dtype = int32}));
  EXPECT_FAILS(TypeError, "complex", array({std::complex(1.0, 2.0)}, {.dtype = float32}));
}

TEST_P(Creation, FromRangesAndBytes) {
  const std::vector<std::int16_t> values{1, -2, 3, -4, 5, -6};
  EXPECT_HOLDS(array(values, {2, -1}), {2, 3}, {1, -2, 3, -4, 5, -6});
  EXPECT_HOLDS(array(std::span(values).first(2), {.dtype = float16}), 2, {1, -2});
  EXPECT_HOLDS(array(std::vector<bool>{true, false}), 2, {1, 0});
  EXPECT_HOLDS(array(std::vector<float>{}), 0, {});
  const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
  EXPECT_HOLDS(from_bytes(bytes.subspan(1, 2), uint16), 1, {0xFE00});  // Not aligned.
  EXPECT_FAILS(ValueError, "6 elements do not fill shape (4,)", array(values, {4}));
  EXPECT_FAILS(ValueError, "not a whole number", from_bytes(bytes.first(3), int16));
}

TEST_P(Creation, AnyNonzeroByteIsTrue) {
  const std::array<std::uint8_t, 3> bytes{0, 2, 255};
  const Tensor flags = from_bytes(std::as_bytes(std::span(bytes)), bool_);
  EXPECT_HOLDS(sum(flags), {}, {2});
  EXPECT_EQ(flags.to_vector<bool>(), std::vector<bool>({false, true, true}));
  EXPECT_EQ(flags.bytes(), std::vector({std::byte{0}, std::byte{1}, std::byte{1}}));
  EXPECT_TRUE((flags.read<bool, 1>()(2)));
}

TEST_P(Creation, Filled) {
  std::vector<Tensor> tensors;
  for (const DType dtype : dtypes()) tensors.push_back(full({2, 3}, 1, {.dtype = dtype}));
  eval(tensors);
  for (const Tensor& x : tensors) EXPECT_TRUE(holds_only(x, 1)) << x.dtype();
  EXPECT_HOLDS(zeros({}), {}, {0});
  EXPECT_HOLDS(ones({0, 3}), {0, 3}, {});
  EXPECT_EQ(zeros(1).dtype(), native(float64));
  EXPECT_EQ(full(1, 3).dtype(), native(int64));
  EXPECT_EQ(empty({4, 5}, {.dtype = int8}).shape(), Shape({4, 5}));

  const Tensor model = counting({1, 2}, int16);
  EXPECT_HOLDS(full_like(model, 2.9), {1, 2}, {2, 2});
  EXPECT_EQ(zeros_like(model).dtype(), int16);
  EXPECT_EQ(empty_like(model).device(), device());
  EXPECT_EQ(ones_like(model, {.dtype = float32, .device = "cpu"}).device(), Device());
}

TEST_P(Creation, BadShapesAreRefused) {
  EXPECT_FAILS(ValueError, "zeros: shape (2, -1) has a negative extent", zeros({2, -1}));
  EXPECT_FAILS(ValueError, "too many elements", ones({1L << 40, 1L << 40}));
  EXPECT_FAILS(ValueError, "too many elements", empty(SIZE_MAX));
  EXPECT_FAILS(ValueError, "at most 64 axes", zeros(std::vector<int>(65, 1)));
  EXPECT_FAILS(MemoryError, "allocate", empty(1L << 50));
  EXPECT_FAILS(MemoryError, "read", broadcast_to(ones(1), 1L << 50).to_vector<float>());
  EXPECT_HOLDS(ones(std::vector<int>(64, 1)) + 1, std::vector<int>(64, 1), {2});
}

TEST_P(Creation, Arange) {
  EXPECT_HOLDS(arange(3), 3, {0, 1, 2});
  EXPECT_HOLDS(arange(5, -2, -3), 3, {5, 2, -1});
  EXPECT_HOLDS(arange(3, 3), 0, {});
  EXPECT_HOLDS(arange(3, 0), 0, {});
  EXPECT_HOLDS(arange(2.5), 3, {0, 1, 2});
  EXPECT_HOLDS(arange(1, 1.3, 0.1), 4, {1, 1.1, 1.2, 1.3}, 1e-6);  // NumPy includes 1.3 too.
  EXPECT_HOLDS(arange(0, 1e-300, 1e300), 1, {0});
  EXPECT_HOLDS(arange(5, 0, -2, {.dtype = uint8}), 3, {5, 3, 1});
  EXPECT_HOLDS(arange(-3, -1, 0.5, {.dtype = int32}), 4, {-3, -2, -1, 0});
  EXPECT_EQ(arange(3).dtype(), native(int64));
  EXPECT_EQ(arange(0, 1, 0.5F).dtype(), float32);
  if (has_64_bits()) {
    EXPECT_EQ(arange(INT64_MIN, INT64_MAX, INT64_MAX).to_vector<std::int64_t>(),
              std::vector<std::int64_t>({INT64_MIN, -1, INT64_MAX - 1}));
  }
  EXPECT_FAILS(ValueError, "in steps of 0", arange(0, 1, 0));
  EXPECT_FAILS(ValueError, "to inf", arange(inf));
  EXPECT_FAILS(ValueError, "too many", arange(0, 1e300));
  EXPECT_FAILS(TypeError, "bool", arange(2, {.dtype = bool_}));
}

TEST_P(Creation, Linspace) {
  EXPECT_HOLDS(linspace(0, 1, 5), 5, {0, 0.25, 0.5, 0.75, 1});
  EXPECT_HOLDS(linspace(0, 1, 4, {.endpoint = false}), 4, {0, 0.25, 0.5, 0.75});
  EXPECT_HOLDS(linspace(3, 9, 1), 1, {3});
  EXPECT_HOLDS(linspace(3, 9, 0), 0, {});
  EXPECT_HOLDS(linspace(-1, 1, 5, {.dtype = int8}), 5, {-1, -1, 0, 0, 1});
  EXPECT_HOLDS(linspace(0.1F, 0.7F, 50)(-1), {}, {0.7F});
  EXPECT_HOLDS(imag(linspace(0, std::complex(2.0, -4.0), 3)), 3, {0, -2, -4});
  EXPECT_FAILS(ValueError, "negative", linspace(0, 1, -1));
}

TEST_P(Creation, Eye) {
  EXPECT_HOLDS(eye(2), {2, 2}, {1, 0, 0, 1});
  EXPECT_EQ(eye(2, {}).shape(), Shape({2, 2}));
  EXPECT_HOLDS(eye(2, 3, {.k = 1}), {2, 3}, {0, 1, 0, 0, 0, 1});
  EXPECT_HOLDS(eye(3, 2, {.k = -2}), {3, 2}, {0, 0, 0, 0, 1, 0});
  EXPECT_HOLDS(eye(1, {.k = INT64_MIN}), {1, 1}, {0});
  EXPECT_HOLDS(eye(0), {0, 0}, {});
  EXPECT_FAILS(ValueError, "negative", eye(-1));
}

TEST_P(Reading, Item) {
  const Tensor x = array({{-2.75F}});
  EXPECT_EQ(x.item(), -2.75);
  EXPECT_EQ(x.item<float>(), -2.75F);
  EXPECT_EQ(x.item<int>(), -2);
  EXPECT_EQ(x.item<std::complex<double>>(), std::complex(-2.75, 0.0));
  EXPECT_EQ(static_cast<float>(x.item<Float16>()), -2.75F);
  EXPECT_EQ(counting(7, int8)(5).item<int>(), 5);
  EXPECT_TRUE(x < 0);
  EXPECT_FALSE(x > 0);
  EXPECT_TRUE(array(std::complex(0.0F, 1.0F)));
  EXPECT_FAILS(ValueError, "2 elements, not one; use any or all", static_cast<bool>(ones(2)));
  EXPECT_FAILS(ValueError, "0 elements", Tensor().item());
}

TEST_P(Reading, CopyToConvertsAndFollowsStrides) {
  const Tensor x = counting({2, 3}) + 1;
  std::array<int, 8> target{};
  x.copy_to(target.data() + 4, {-4, 1});
  EXPECT_EQ(target, (std::array{4, 5, 6, 0, 1, 2, 3, 0}));
  permute_dims(x).copy_to(std::span(target).first(6));
  EXPECT_EQ(target, (std::array{1, 4, 2, 5, 3, 6, 3, 0}));
  EXPECT_FAILS(ValueError, "room for 8", x.copy_to(std::span(target)));
  EXPECT_FAILS(ValueError, "may share a place", x.copy_to(target.data(), {1, 1}));
  EXPECT_FAILS(ValueError, "one entry for each axis", x.copy_to(target.data(), {1}));
  EXPECT_FAILS(ValueError, "one entry for each axis", x.copy_to(target.data(), {}));
  EXPECT_FAILS(ValueError, "null", x.copy_to(static_cast<float*>(nullptr), {3, 1}));
}

TEST_P(Reading, ATemporaryGoesStraightIntoTheVector) {
  const Tensor x = counting({2, 3});
  const Tensor y = permute_dims(x) + 1;
  const std::vector<float> expected{1, 4, 2, 5, 3, 6};
  const Stats cost = cost_of([&] { EXPECT_EQ(ravel(y).to_vector<float>(), expected); });
  EXPECT_EQ(cost.bytes_allocated, device().is_cpu() ? 0 : 24);
  EXPECT_EQ(Tensor(y).to_vector<float>(), expected);
  EXPECT_EQ(cost_of([&] { EXPECT_EQ(y.to_vector<float>(), expected); }).launches, 0);
}

TEST_P(Reading, BytesRoundTripForEveryDtype) {
  for (const DType dtype : dtypes()) {
    const Tensor x = counting(5, dtype);
    const std::vector<std::byte> bytes = x.bytes();
    ASSERT_EQ(bytes.size(), 5 * itemsize(dtype));
    EXPECT_EQ(from_bytes(bytes, dtype)(slice(1, 4)).bytes(),
              std::vector(bytes.begin() + itemsize(dtype), bytes.end() - itemsize(dtype)));
  }
}

TEST_P(Reading, AccessorsReadASnapshotAndWriteThrough) {
  Tensor x = permute_dims(counting({2, 3}));
  const Tensor before = x;
  const auto snapshot = x.read<float, 2>();
  x.write<float, 2>([](const auto& m) { m(2, 0) += m(1, 1); });
  EXPECT_HOLDS(x, {3, 2}, {0, 3, 1, 4, 6, 5});
  EXPECT_HOLDS(before, {3, 2}, {0, 3, 1, 4, 2, 5});
  EXPECT_EQ(snapshot(2, 0), 2);
  EXPECT_EQ(x.device(), device());

  Tensor repeated = broadcast_to(counting(1), 3);
  repeated.write<float, 1>([](const auto& v) { v(1) = 9; });
  EXPECT_HOLDS(repeated, 3, {0, 9, 0});
  EXPECT_FAILS(TypeError, "read: the tensor is float32, not int32", x.read<int, 2>());
  EXPECT_FAILS(ValueError, "has 2 axes, not 1", x.read<float, 1>());
}

TEST_P(Reading, ViewsTravelBetweenDevices) {
  const Tensor x = counting({3, 4}, int16);
  for (const Device other : devices_under_test()) {
    const auto there_and_back = [&](const Tensor& view) {
      return view.to(Device()).to(other).to(device());
    };
    EXPECT_HOLDS(there_and_back(flip(x(slice(1, _), _))), {2, 4}, {11, 10, 9, 8, 7, 6, 5, 4});
    EXPECT_HOLDS(there_and_back(x(_, 1)), 3, {1, 5, 9});
    EXPECT_HOLDS(there_and_back(broadcast_to(x(2, 3), 2)), 2, {11, 11});
    EXPECT_EQ(x(slice(0, 0)).to(other).device(), other);
  }
}

}  // namespace
}  // namespace trine::test
