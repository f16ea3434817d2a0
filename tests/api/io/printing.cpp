// Printing. numpy.cpp compares thousands of further cases with NumPy itself.
#include <sstream>

#include "api/io/scratch.hpp"
#include "support/devices.hpp"

namespace trine::test {
namespace {

TEST(Printing, ColumnsLineUp) {
  std::ostringstream stream;
  stream << array({{1.5, -20.0}, {nan, 0.125}});
  EXPECT_EQ(stream.str(), "[[  1.5   -20.   ]\n [    nan   0.125]]");
  EXPECT_EQ(to_string(array({1e-5, 1.5})), "[1.0e-05 1.5e+00]");
  EXPECT_EQ(to_string(array({true, false})), "[ True False]");
  EXPECT_EQ(to_string(array(0.1F)), "0.1");
  EXPECT_EQ(to_string(zeros({2, 0})), "[]");
  EXPECT_EQ(to_string(Tensor()), "[]");
}

TEST(Printing, FloatsThatNumPyLacksGetTheirFewestDigits) {
  EXPECT_EQ(to_string(array({0.1, 3.14159, 100.0}, {.dtype = bfloat16})), "[  0.1    3.14 100.  ]");
  EXPECT_EQ(to_string(array({0.5, 448.0, nan}, {.dtype = float8_e4m3})), "[  0.5 448.    nan]");
  EXPECT_EQ(to_string(array(-inf, {.dtype = float8_e5m2})), "-inf");
}

TEST(Printing, BadOptionsThrow) {
  EXPECT_THROW(to_string(ones(2), {.precision = -1}), ValueError);
  EXPECT_THROW(to_string(ones(2), {.edge_items = 0}), ValueError);
}

TRINE_DEVICE_SUITE(Summary);

TEST_P(Summary, OnlyTheCornersAreRead) {
  const Tensor x = reshape(arange(1'000'000, {.dtype = int32, .device = device()}), {1000, 1000});
  eval(x);
  const Stats before = stats();
  EXPECT_EQ(to_string(x, {.edge_items = 1}), "[[     0 ...    999]\n ...\n [999000 ... 999999]]");
  EXPECT_LT((stats() - before).bytes_allocated, 4096);
}

TEST_P(Summary, AViewLargerThanAnyMemoryPrints) {
  const Tensor x = broadcast_to(array({1, 2}, {.dtype = int32, .device = device()}),
                                {std::int64_t{1} << 40U, 2});
  EXPECT_EQ(to_string(x, {.edge_items = 1}), "[[1 2]\n ...\n [1 2]]");
}

}  // namespace
}  // namespace trine::test
