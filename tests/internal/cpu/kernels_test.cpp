// Whole kernels and routines against plain loops, at sizes that reach the CPU's fast paths.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include "support/thread_count.hpp"
#include "trine/trine.hpp"

namespace trine {
namespace {

// A tensor, and its values in row-major order as worked out on the host.
template <class T>
struct Checked {
  Tensor tensor;
  std::vector<T> values;
};

// Whole numbers under a random mix of transposes, steps, flips and broadcasts.
template <class T>
Checked<T> random_view(const Shape& shape, std::mt19937& engine) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (engine() % 4 == 0) std::swap(order[0], order[engine() % order.size()]);
  Strides strides = shape;
  std::int64_t size = 1;
  std::int64_t offset = 0;
  for (const std::size_t axis : order) {
    constexpr std::array steps{1, 1, 1, 1, 1, 0, 0, 2, -1};
    strides[axis] = size * steps[engine() % steps.size()];
    offset -= std::min<std::int64_t>(strides[axis], 0) * (shape[axis] - 1);
    size += std::abs(strides[axis]) * (shape[axis] - 1) + static_cast<int>(engine() % 4 == 0);
  }
  std::vector<T> memory(static_cast<std::size_t>(size));
  for (T& value : memory) value = static_cast<T>(engine() % 19) - 9;
  Checked<T> view{as_strided(array(memory), shape, strides, offset), {}};
  for (std::int64_t flat = 0; flat < view.tensor.size(); ++flat) {
    std::int64_t place = offset;
    std::int64_t rest = flat;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      place += rest % shape[axis] * strides[axis];
    view.values.push_back(memory[place]);
  }
  return view;
}

// Adds a random op on earlier values, most often on the latest.
template <class T>
void extend(std::vector<Checked<T>>& known, std::mt19937& engine) {
  const auto pick = [&]() -> const Checked<T>& {
    return engine() % 3 == 0 ? known.back() : known[engine() % known.size()];
  };
  const Checked<T>& a = pick();
  const Checked<T>& b = pick();
  const Checked<T>& c = pick();
  Checked<T> next{{}, a.values};
  const auto set = [&](Tensor tensor, T (*function)(T, T, T)) {
    next.tensor = std::move(tensor);
    for (std::size_t i = 0; i < a.values.size(); ++i)
      next.values[i] = function(a.values[i], b.values[i], c.values[i]);
  };
  const Tensor& x = a.tensor;
  const Tensor& y = b.tensor;
  switch (engine() % 9) {
    case 0: set(x + y, [](T p, T q, T) { return p + q; }); break;
    case 1: set(x - y, [](T p, T q, T) { return p - q; }); break;
    case 2:
      set(clip(x * y, -50, 50), [](T p, T q, T) { return std::clamp<T>(p * q, -50, 50); });
      break;
    case 3: set(x / (abs(y) + 1), [](T p, T q, T) { return p / (std::abs(q) + 1); }); break;
    case 4: set(3 - sqrt(abs(x)), [](T p, T, T) { return 3 - std::sqrt(std::abs(p)); }); break;
    case 5: set(where(x < y, c.tensor, -x), [](T p, T q, T r) { return p < q ? r : -p; }); break;
    case 6: set(where(c.tensor >= 0, x, 2), [](T p, T, T r) { return r >= 0 ? p : 2; }); break;
    case 7: set(maximum(x, y) / 4, [](T p, T q, T) { return std::max(p, q) / 4; }); break;
    default: set(floor(x), [](T p, T, T) { return std::floor(p); });
  }
  known.push_back(std::move(next));
}

template <class T>
void check_random_programs() {
  const std::vector<Shape> shapes{{5},      {1000},    {9001},   {1001, 3},  {3, 1001},
                                  {37, 64}, {21, 144}, {70, 75}, {6, 9, 80}, {40, 2, 3, 2, 5}};
  const test::ThreadCount threads(3);
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 engine(seed);
    std::vector<Checked<T>> known;
    known.reserve(4);
    for (int input = 0; input < 4; ++input)
      known.push_back(random_view<T>(shapes[seed % shapes.size()], engine));
    for (unsigned step = 0; step <= seed % 23; ++step) extend(known, engine);
    const Checked<T> first = known[4 + engine() % (known.size() - 4)];
    const Checked<T> last = known.back();
    known.clear();
    const Tensor largest = max(last.tensor);
    eval(first.tensor, last.tensor);
    ASSERT_TRUE(first.tensor.template to_vector<T>() == first.values) << "seed " << seed;
    ASSERT_TRUE(last.tensor.template to_vector<T>() == last.values) << "seed " << seed;
    ASSERT_EQ(largest.item<T>(), std::ranges::max(last.values)) << "seed " << seed;
  }
}

TEST(CpuKernels, RandomProgramsOfFloats) { check_random_programs<float>(); }
TEST(CpuKernels, RandomProgramsOfDoubles) { check_random_programs<double>(); }

TEST(CpuKernels, AResultDoesNotDependOnItsNeighbours) {
  for (const DType dtype : {float32, float64}) {
    const Tensor x = linspace(0.01, 80, 4096, {.dtype = dtype});
    const Tensor is_kept = arange(4096) % 4 != 0;
    for (const auto function :
         {+[](Tensor t) { return exp(t); }, +[](Tensor t) { return log(t); },
          +[](Tensor t) { return sin(t); }, +[](Tensor t) { return tan(t); }}) {
      const Tensor among_extremes = function(where(is_kept, x, -1e30));
      EXPECT_EQ(masked_select(among_extremes, is_kept).bytes(),
                masked_select(function(x), is_kept).bytes());
    }
  }
}

template <class T>
void check_exp_down_to_zero(DType dtype) {
  using Range = std::numeric_limits<T>;
  const Tensor x = linspace(std::log(Range::denorm_min()) - 3, std::log(Range::min()) + 3, 20000,
                            {.dtype = dtype});
  const std::vector<T> arguments = x.to_vector<T>();
  const std::vector<T> results = exp(x).to_vector<T>();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const long double exact = std::exp(static_cast<long double>(arguments[i]));
    const long double ulp = std::max<long double>(exact * Range::epsilon(), Range::denorm_min());
    ASSERT_LE(std::abs(results[i] - exact) / ulp, 1.5) << arguments[i];
  }
  const Tensor is_kept = arange(20000) % 3 != 0;
  EXPECT_TRUE(masked_select(exp(where(is_kept, x, 1e4)), is_kept).bytes() ==
              masked_select(exp(x), is_kept).bytes());
}

TEST(CpuKernels, ExpUnderflowsGradually) {
  check_exp_down_to_zero<float>(float32);
  check_exp_down_to_zero<double>(float64);
}

// How many of the elements differ from expected(row, column).
template <class Expected>
std::int64_t count_wrong(const Tensor& matrix, const Expected& expected) {
  const std::vector<double> values = matrix.to_vector<double>();
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  const double* next = values.data();
  std::int64_t wrong = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column)
      wrong += *next++ == static_cast<double>(expected(row, column)) ? 0 : 1;
  }
  return wrong;
}

// These are large enough to be fetched ahead and written past the caches, in rows that do not begin
// cache lines.
TEST(CpuKernels, LargeOutputsAreWhole) {
  const test::ThreadCount threads(3);
  const Tensor numbers = arange(3500000, {.dtype = float64});
  eval(numbers);
  for (const std::int64_t width : {125, 4375}) {
    const Tensor x = reshape(numbers, {-1, width});
    const Tensor stencil = abs(x(slice(1, _), slice(2, _)) * 2 - x(slice(_, -1), slice(_, -2)));
    EXPECT_EQ(count_wrong(stencil, [&](auto i, auto j) { return (i + 2) * width + j + 4; }), 0);
    const Tensor below = abs(x - max(x, 1, keepdims));
    EXPECT_EQ(count_wrong(below, [&](auto, auto j) { return width - 1 - j; }), 0);
  }
}

TEST(CpuKernels, ALargeTranspositionIsWhole) {
  const test::ThreadCount threads(3);
  constexpr std::int64_t rows = 1608;
  constexpr std::int64_t columns = 1001;
  const Tensor x = reshape(arange(rows * columns, {.dtype = float64}), {rows, columns});
  eval(x);
  const Tensor flat = reshape(matrix_transpose(x), {-1});
  EXPECT_EQ(
      count_wrong(reshape(flat, {columns, rows}), [](auto i, auto j) { return j * columns + i; }),
      0);
}

TEST(CpuKernels, RollsOfWideRows) {
  constexpr std::int64_t width = 5003;
  const Tensor x = reshape(arange(9 * width, {.dtype = float64}), {9, width});
  eval(x);
  for (const std::int64_t shift : {1, 16, 256, 2560, 5002}) {
    const auto rolled = [&](auto i, auto j) { return i * width + (j + width - shift) % width; };
    EXPECT_EQ(count_wrong(roll(x, {shift}, 1), rolled), 0) << shift;
  }
}

TEST(CpuKernels, LongRowsReduceEveryElementOnce) {
  constexpr std::int64_t length = 10007;
  const Tensor is_marked = reshape(arange(0, length, 97), {-1, 1}) == arange(length);
  const Tensor ones = astype(is_marked, float32);
  const Tensor nans = where(is_marked, NAN, ones);
  eval(ones, nans);
  EXPECT_TRUE(all(sum(ones, 1) == 1));
  EXPECT_TRUE(all(max(ones, 1) == 1));
  EXPECT_TRUE(all(isnan(min(nans, 1))));
}

TEST(CpuKernels, RowPlansHaveTheSameBitsForAnyThreadCount) {
  const Tensor numbers = sin(arange(240000, {.dtype = float32}));
  eval(numbers);
  const auto results = [&](int threads) {
    const test::ThreadCount count(threads);
    std::vector<std::vector<std::byte>> bytes;
    for (const std::int64_t length : {12, 100, 30000}) {
      for (const int axis : {0, 1}) {
        const Tensor x = reshape(numbers, axis == 0 ? Shape{length, -1} : Shape{-1, length});
        const Tensor e = exp(x - max(x, axis, keepdims));
        bytes.push_back((e / sum(e, axis, keepdims)).bytes());
      }
    }
    return bytes;
  };
  const auto expected = results(1);
  for (const int threads : {2, 5})
    EXPECT_TRUE(results(threads) == expected) << threads << " threads";
}

TEST(CpuKernels, ManyThreadsJoinLongRowsOfPartialResults) {
  const Tensor x = sin(reshape(arange(1301 * 2500, {.dtype = float32}), {1301, 2500}));
  eval(x);
  const auto results = [&](int threads) {
    const test::ThreadCount count(threads);
    return std::vector{sum(x, 0).bytes(), argmax(x, 0).bytes(), mean(x * x, 0).bytes(),
                       matmul(x(slice(0, 300), _), matrix_transpose(x(slice(0, 530), _))).bytes()};
  };
  const auto expected = results(1);
  for (const int threads : {3, 16})
    EXPECT_TRUE(results(threads) == expected) << threads << " threads";
}

TEST(CpuKernels, TheFirstBadIndexIsNamed) {
  const test::ThreadCount threads(4);
  std::vector<std::int64_t> indices(200000, -10);
  indices[120000] = -11;
  std::fill(indices.begin() + 120001, indices.end(), 10);
  try {
    eval(take(arange(10), array(indices)));
    ADD_FAILURE() << "nothing was thrown";
  } catch (const IndexError& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("take: index -11 is out of range"))
        << error.what();
  }
}

TEST(CpuRoutines, ScansAndProductsHaveTheSameBitsForAnyThreadCount) {
  const Tensor x = sin(arange(600000, {.dtype = float32}));
  const auto results = [&](int threads) {
    const test::ThreadCount count(threads);
    std::vector<std::vector<std::byte>> bytes;
    for (const std::int64_t columns : {1, 3, 300, 2000}) {
      const Tensor matrix = reshape(x, {-1, columns});
      bytes.push_back(cumulative_sum(matrix, 0).bytes());
      bytes.push_back(matmul(matrix_transpose(matrix(_, slice(0, 200))), matrix).bytes());
    }
    return bytes;
  };
  const auto expected = results(1);
  for (const int threads : {2, 5})
    EXPECT_TRUE(results(threads) == expected) << threads << " threads";
}

TEST(CpuKernels, ExpAndPowOverflowOnlyPastTheLargestDouble) {
  using Range = std::numeric_limits<double>;
  constexpr double infinity = Range::infinity();
  const std::vector<double> exponents{709.782712, 709.782712893383, 709.782712893385, infinity};
  const auto grown = exp(array(exponents)).to_vector<double>();
  for (std::size_t i = 0; i < grown.size(); ++i) EXPECT_DOUBLE_EQ(grown[i], std::exp(exponents[i]));

  const std::vector<double> x{2, 2, -5.643803e102, -5.643804e102, infinity, -0.0};
  const std::vector<double> y{1023.9999999, 1024, 3, 3, Range::denorm_min(), -1};
  const auto raised = pow(array(x), array(y)).to_vector<double>();
  for (std::size_t i = 0; i < raised.size(); ++i) {
    EXPECT_DOUBLE_EQ(raised[i], std::pow(x[i], y[i])) << i;
    EXPECT_EQ(std::isinf(raised[i]), std::isinf(std::pow(x[i], y[i]))) << i;
  }
}

// Only the pages of the matrix's two rows are ever touched.
TEST(CpuRoutines, MatmulTakesStridesPastThirtyOneBits) {
  constexpr std::int64_t stride = (std::int64_t{1} << 31) + 8;
  constexpr std::int64_t columns = 2000;
  constexpr std::size_t bytes = (stride + columns) * sizeof(float);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "the system does not grant 8 GiB of addresses";
  auto* data = static_cast<float*>(memory);
  std::fill_n(data, columns, 1.0F);
  std::fill_n(data + stride, columns, 2.0F);
  const Tensor a =
      adopt({data, float32, {2, columns}, {stride, 1}}, [=] { munmap(memory, bytes); });
  EXPECT_EQ(matmul(a, matrix_transpose(a)).to_vector<float>(),
            (std::vector<float>{2000, 4000, 4000, 8000}));
  EXPECT_TRUE(all(matmul(matrix_transpose(a(_, slice(0, 50))), a) == 5));
}

}  // namespace
}  // namespace trine
