// Arrays past a GPU's limits: what one binding holds, what one axis of a grid holds, and on CUDA
// what 32 bits can number.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <string_view>
#include <trine/trine.hpp>
#include <vector>

#include "support/devices.hpp"

namespace trine {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Totals = std::vector<std::int64_t>;

constexpr std::int64_t columns = 4112;

// Enough rows for a table of bytes to pass the device's limit.
std::int64_t rows_past_limit(Device device) {
  const char* profile = std::getenv("TRINE_WEBGPU_PROFILE");
  const bool is_baseline = profile != nullptr && std::string_view(profile) == "baseline";
  const bool binds_more = properties(device).is_gpu && !is_baseline;
  const int bits = device.kind() == "cuda" ? 32 : (binds_more ? 31 : 27);
  return (std::int64_t{1} << bits) / columns + 77;
}

Bytes random_bytes(std::int64_t count, std::uint32_t seed) {
  std::mt19937 random(seed);
  Bytes bytes(static_cast<std::size_t>(count));
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random() % 100);
  return bytes;
}

// The table down[row] + across[column], whose every result the host can work out cheaply.
class Large : public test::DeviceTest {
 protected:
  void SetUp() override {
    rows = rows_past_limit(device());
    down = random_bytes(rows, 1);
    across = random_bytes(columns, 2);
    const TensorOptions options{.device = device()};
    table = array(down, {rows, 1}, options) + array(across, options);
    eval(table);
  }

  void TearDown() override {
    table = {};
    release_cached_memory(device());
  }

  // Expects result[row, column] to be change(table[row, column]).
  template <class Change>
  void expect_table(const Tensor& result, Change change) const {
    std::array<Bytes, 100> kinds;
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      for (const int value : across)
        kinds[kind].push_back(static_cast<std::uint8_t>(change(value + kind)));
    }
    const std::vector<std::byte> found = result.bytes();
    ASSERT_EQ(std::ssize(found), rows * columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      ASSERT_EQ(std::memcmp(&found[row * columns], kinds[down[row]].data(), columns), 0) << row;
    }
  }

  std::int64_t rows = 0;
  Bytes down;
  Bytes across;
  Tensor table;
};

std::vector<Device> gpus() {
  std::vector<Device> chosen = test::devices_under_test();
  std::erase(chosen, Device("cpu"));
  return chosen;
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Large);
INSTANTIATE_TEST_SUITE_P(On, Large, testing::ValuesIn(gpus()), test::device_label);

std::int64_t total_of(const Bytes& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
}

// The sums along the axis of `other`.
Totals sums_along(const Bytes& kept, const Bytes& other) {
  Totals totals(kept.size(), total_of(other));
  for (std::size_t i = 0; i < kept.size(); ++i) totals[i] += kept[i] * std::ssize(other);
  return totals;
}

TEST_P(Large, Maps) {
  expect_table(table * 3 + 1, [](std::size_t value) { return value * 3 + 1; });
}

TEST_P(Large, Sums) {
  EXPECT_EQ(sum(table, 1).to_vector<std::int64_t>(), sums_along(down, across));
  EXPECT_EQ(sum(table, 0).to_vector<std::int64_t>(), sums_along(across, down));
  const std::int64_t total = total_of(down) * columns + total_of(across) * rows;
  EXPECT_EQ(sum(table, all_axes, {.dtype = uint32}).item<std::uint32_t>(),
            static_cast<std::uint32_t>(total));
}

TEST_P(Large, PositionsCountPastTheLimit) {
  table.at(rows - 2, 5) = 250;
  table.at(rows - 1, 3) = 250;
  EXPECT_EQ(argmax(table).item<std::int64_t>(), (rows - 2) * columns + 5);
}

TEST_P(Large, GathersReachEveryElement) {
  const DType integer = supports(device(), int64) ? int64 : int32;
  const auto indices = [&](const Totals& places) { return array(places, {integer, device()}); };
  const std::int64_t size = rows * columns;
  Totals places{0, size - 1, -1, -size};
  for (std::int64_t place = 1; place < size; place += size / 1000) places.push_back(place);
  Bytes expected;
  for (const std::int64_t given : places) {
    const std::int64_t place = (given + size) % size;
    expected.push_back(static_cast<std::uint8_t>(down[place / columns] + across[place % columns]));
  }
  EXPECT_EQ(take(table, indices(places)).to_vector<std::uint8_t>(), expected);
  EXPECT_THROW(take(table, indices({3, size})).bytes(), IndexError);

  const Tensor last_and_first = take(table, indices({rows - 1, 0}), 0);
  EXPECT_EQ(sum(last_and_first, 1).to_vector<std::int64_t>(),
            sums_along({down.back(), down[0]}, across));
}

TEST_P(Large, ViewsSpanTheWholeArray) {
  Bytes expected;
  for (std::int64_t row = rows; row-- > 0;)
    expected.push_back(static_cast<std::uint8_t>(down[row] + across[7]));
  EXPECT_EQ(flip(table(_, 7)).to_vector<std::uint8_t>(), expected);

  table.at(_, 8) = table(_, 7);
  across[8] = across[7];
  expect_table(table, [](std::size_t value) { return value; });
}

// Unaligned bytes are written 1,024 to a group, so this takes more than 65,535 groups.
TEST_P(Large, GridsPassTheLimitOfOneAxis) {
  constexpr std::int64_t length = 66'000 * 1024;
  Tensor bytes = copy(ravel(table)(slice(0, length + 2)));
  eval(bytes);
  bytes.at(slice(1, -1)) = 201;
  const Bytes found = bytes.to_vector<std::uint8_t>();
  Bytes expected(length + 2, 201);
  expected[0] = static_cast<std::uint8_t>(down[0] + across[0]);
  expected.back() =
      static_cast<std::uint8_t>(down[(length + 1) / columns] + across[(length + 1) % columns]);
  EXPECT_TRUE(found == expected);
}

}  // namespace
}  // namespace trine
