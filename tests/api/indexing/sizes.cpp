// Scatters and nonzero at the sizes and spreads that take different paths, against plain loops.
#include <algorithm>
#include <array>
#include <random>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Sizes);

enum class Spread : std::uint8_t { equal, distinct, uniform, skewed };

// `count` items go to `extent` entries in each of `rows` blocks, and each is `width` numbers.
struct Load {
  Spread spread;
  std::int64_t rows;
  std::int64_t extent;
  std::int64_t count;
  std::int64_t width;
  bool rows_share_indices = false;
};

constexpr std::array loads{
    Load{Spread::equal, 1, 3, 200'003, 1},          Load{Spread::equal, 1, 200'003, 70'001, 1},
    Load{Spread::distinct, 1, 200'003, 200'003, 1}, Load{Spread::uniform, 1, 1000, 200'003, 1},
    Load{Spread::skewed, 1, 1'000'003, 30'011, 1},  Load{Spread::uniform, 200'003, 3, 4, 1},
    Load{Spread::equal, 1, 50, 300, 1000},          Load{Spread::distinct, 1, 300, 300, 1000},
    Load{Spread::skewed, 1, 40, 2001, 130},         Load{Spread::uniform, 3, 9000, 5001, 6},
    Load{Spread::skewed, 40, 700, 1500, 3, true},   Load{Spread::uniform, 50'001, 5, 3, 1, true}};

std::vector<int> draw_indices(const Load& load, std::mt19937& random) {
  std::vector<int> indices(
      static_cast<std::size_t>((load.rows_share_indices ? 1 : load.rows) * load.count));
  std::int64_t next = 0;
  for (int& index : indices) {
    std::int64_t drawn =
        load.spread == Spread::distinct ? next++ : static_cast<std::int64_t>(random());
    if (load.spread == Spread::skewed)
      drawn = 1 + load.extent / (1 + drawn % 1000) * (random() % 3);
    index = static_cast<int>(load.spread == Spread::equal ? 2 : drawn % load.extent);
  }
  std::shuffle(indices.begin(), indices.end(), random);
  return indices;
}

// Small whole numbers, whose sums are exact in any order.
class Problem {
 public:
  explicit Problem(const Load& load)
      : load_(load),
        shape_{load.rows, load.extent, load.width},
        items_{load.rows, load.count, load.width} {
    std::mt19937 random(1);
    indices_ = draw_indices(load, random);
    values_.resize(static_cast<std::size_t>(load.rows * load.count * load.width));
    for (int& value : values_) value = static_cast<int>(random() % 101) - 50;
  }

  Tensor target(DType dtype) const { return ones(shape_, {.dtype = dtype}); }
  Tensor indices() const { return broadcast_to(array(indices_, {-1, load_.count, 1}), items_); }
  Tensor values(DType dtype) const { return array(values_, items_, {.dtype = dtype}); }

  testing::AssertionResult gives(const Tensor& result, double (*combine)(double, double)) const {
    std::vector<double> expected(static_cast<std::size_t>(result.size()), 1);
    for (std::int64_t i = 0; i < std::ssize(values_); ++i) {
      const std::int64_t item = i / load_.width;
      const std::int64_t entry =
          item / load_.count * load_.extent + indices_[item % indices_.size()];
      double& place = expected[entry * load_.width + i % load_.width];
      place = combine(place, values_[i]);
    }
    return holds(result, shape_, expected) << " for items " << items_;
  }

 private:
  Load load_;
  Shape shape_;
  Shape items_;
  std::vector<int> indices_;
  std::vector<int> values_;
};

// Leaves the thread count as it found it.
struct Threads {
  explicit Threads(int count) { set_thread_count(count); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() { set_thread_count(before); }

  int before = thread_count();
};

TEST_P(Sizes, TheLastValueStays) {
  const Threads threads(6);
  for (const Load& load : loads) {
    const Problem problem(load);
    for (const DType dtype : {int8, float32}) {
      Tensor x = problem.target(dtype);
      put_along_axis(x, problem.indices(), problem.values(dtype), 1);
      EXPECT_TRUE(problem.gives(x, [](double /*old*/, double value) { return value; })) << dtype;
    }
  }
}

TEST_P(Sizes, EveryValueIsCombined) {
  const Threads threads(6);
  for (const Load& load : loads) {
    const Problem problem(load);
    const auto reduced = [&](DType dtype, ScatterReduction reduction) {
      return scatter_reduce(problem.target(dtype), 1, problem.indices(), problem.values(dtype),
                            reduction);
    };
    const auto add = [](double a, double b) { return a + b; };
    EXPECT_TRUE(problem.gives(reduced(float32, ScatterReduction::sum), add));
    EXPECT_TRUE(problem.gives(reduced(int32, ScatterReduction::sum), add));
    EXPECT_TRUE(problem.gives(reduced(float32, ScatterReduction::min),
                              [](double a, double b) { return std::min(a, b); }));
  }
}

TEST_P(Sizes, SumsHaveTheSameBitsOnAnyNumberOfThreads) {
  for (const Load& load : loads) {
    const Problem problem(load);
    const DType dtype = device().is_cpu() && load.rows == 1 && load.width == 1 ? float64 : float32;
    const auto total = [&](int count) {
      const Threads threads(count);
      return scatter_reduce(problem.target(dtype), 1, problem.indices(), problem.values(dtype) / 7,
                            ScatterReduction::sum)
          .bytes();
    };
    EXPECT_TRUE(total(1) == total(5)) << load.count << " items of width " << load.width;
  }
}

// Added one by one in float32, these would be off by about 0.2%.
TEST_P(Sizes, LongSumsStayAccurate) {
  constexpr int count = 300'000;
  const Tensor indices = ones(count, {.dtype = int32});
  for (const int extent : {2, count, 17 * count}) {
    const Tensor totals =
        scatter_reduce(zeros(extent, {.dtype = float32}), 0, indices, 0.1F, ScatterReduction::sum);
    EXPECT_NEAR(totals(1).item(), count * double{0.1F}, 0.05) << extent;
  }
  const Tensor halves =
      scatter_reduce(zeros(2, {.dtype = float16}), 0, indices, 0.125, ScatterReduction::sum);
  EXPECT_HOLDS(halves, 2, {0, 37504});
}

TEST_P(Sizes, Nonzero) {
  std::mt19937 random(2);
  for (const unsigned in_1000 : {1U, 500U, 1000U}) {
    std::vector<std::uint8_t> flags(100'003);
    std::vector<double> positions;
    std::vector<double> pairs;
    for (int i = 1; i < std::ssize(flags); ++i) {
      flags[i] = random() % 1000 < in_1000 ? 1 + i % 255 : 0;
      if (flags[i] == 0) continue;
      const std::div_t place = std::div(i - 1, 6);
      positions.push_back(i);
      pairs.insert(pairs.end(), {static_cast<double>(place.quot), static_cast<double>(place.rem)});
    }
    const Tensor mask = array(flags);
    EXPECT_HOLDS(nonzero(mask)[0], positions.size(), positions);
    EXPECT_HOLDS(argwhere(reshape(mask(slice(1, _)), {-1, 6})), {positions.size(), 2}, pairs);
  }
}

}  // namespace
}  // namespace trine::test
