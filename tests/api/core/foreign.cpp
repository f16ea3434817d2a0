// Adopted and borrowed host memory.
#include <array>
#include <optional>
#include <span>
#include <stdexcept>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TEST(Adopting, WritesInPlaceAndReleasesOnceNothingNeedsTheMemory) {
  std::array<float, 3> memory{1, 2, 3};
  int releases = 0;
  Tensor x = adopt(memory.data(), 3, [&] { ++releases; });
  x.at(0) = 9;
  EXPECT_EQ(memory[0], 9);
  const Tensor doubled = x * 2;
  x = Tensor();
  EXPECT_EQ(releases, fusion_enabled() ? 0 : 1);
  EXPECT_HOLDS(doubled, 3, {18, 4, 6});
  EXPECT_EQ(releases, 1);
}

TEST(Adopting, TheReleaseFunctionMayUseTheLibraryOrThrow) {
  std::array<float, 1> memory{1};
  double seen = 0;
  eval(adopt(memory.data(), 1, [&] { seen = sum(ones(4)).item(); }) + 1);
  EXPECT_EQ(seen, 4);
  EXPECT_NO_THROW(adopt(memory.data(), 1, [] { throw std::runtime_error("release"); }));
}

TEST(Adopting, BadMemoryStaysTheCallers) {
  alignas(8) std::array<std::byte, 16> memory{};
  int releases = 0;
  const auto release = [&] { ++releases; };
  EXPECT_FAILS(ValueError, "not aligned", adopt({memory.data() + 1, float32, 2}, release));
  EXPECT_FAILS(ValueError, "null", adopt({nullptr, float32, 2}, release));
  EXPECT_FAILS(ValueError, "negative", adopt({memory.data(), float32, -2}, release));
  EXPECT_FAILS(ValueError, "one entry", adopt({memory.data(), float32, 2, {1, 1}}, release));
  EXPECT_EQ(releases, 0);
  EXPECT_EQ(adopt({nullptr, float32, {0, 2}}, release).shape(), Shape({0, 2}));
  EXPECT_EQ(releases, 1);
}

TEST(Borrowing, CopiesNothingAndNeverWrites) {
  const std::array<int, 6> memory{0, 1, 2, 3, 4, 5};
  const Stats cost = cost_of([&] {
    const Borrow loan = borrow(memory.data() + 2, {3, 2}, {-1, 3});
    EXPECT_HOLDS(loan.tensor(), {3, 2}, {2, 5, 1, 4, 0, 3});
  });
  EXPECT_EQ(cost.bytes_allocated, 0);
  const Borrow loan = borrow(memory.data(), 6);
  Tensor x = loan.tensor();
  x.at(0) = 7;
  EXPECT_EQ(memory[0], 0);
  EXPECT_HOLDS(x(slice(_, 2)), 2, {7, 1});
  EXPECT_TRUE(shares_memory(loan.tensor(), borrow(memory.data() + 5, 1).tensor()));
  EXPECT_FALSE(shares_memory(loan.tensor()(slice(_, 5)), borrow(memory.data() + 5, 1).tensor()));
}

TEST(Borrowing, EverythingOutlivesTheLoan) {
  Tensor view;
  Tensor total;
  Tensor table;
  std::optional<Accessor<const double, 1>> snapshot;
  {
    std::vector<double> memory{1, 2, 3};
    Borrow loan = borrow(memory.data(), 3);
    view = loan.tensor()(slice(1, _));
    total = sum(loan.tensor());
    table = loan.tensor()(_, newaxis) * loan.tensor();
    snapshot = loan.tensor().read<double, 1>();
    loan.end();
    memory.assign(3, 0);
  }
  EXPECT_HOLDS(view, 2, {2, 3});
  EXPECT_HOLDS(total, {}, {6});
  EXPECT_HOLDS(table, {3, 3}, {1, 2, 3, 2, 4, 6, 3, 6, 9});
  EXPECT_EQ((*snapshot)(2), 3);
}

TEST(Borrowing, AResultMayBeCopiedOverItsOwnInput) {
  std::vector<float> memory(5000);
  std::vector<float> expected(memory.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    memory[i] = static_cast<float>(i);
    expected[i] = static_cast<float>(memory.size() - i);
  }
  const Borrow loan = borrow(memory.data(), memory.size());
  (flip(loan.tensor()) + 1).copy_to(std::span(memory));
  EXPECT_EQ(memory, expected);
}

TEST(Borrowing, WithNoRoomToKeepTheMemoryReadsThrow) {
  const std::vector<float> memory(1 << 16, 1);
  Tensor kept;
  {
    const Borrow loan = borrow(memory.data(), memory.size());
    kept = loan.tensor();
    set_memory_limit(Device(), 0);
  }
  set_memory_limit(Device(), std::nullopt);
  EXPECT_FAILS(MemoryError, "borrowed memory", sum(kept).item());
}

}  // namespace
}  // namespace trine::test
