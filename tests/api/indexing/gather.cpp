// The functions of gather.hpp, on small written-out cases. The expected values are NumPy's and, for
// scatter_reduce, PyTorch's.
#include <complex>

#include "api/indexing/ints.hpp"
#include "support/checks.hpp"
#include "support/parallel.hpp"

namespace trine::test {
namespace {

using By = ScatterReduction;

TRINE_CORE_SUITE(Gathering);

TEST_P(Gathering, TakeAlongAxis) {
  const Tensor x = counting({2, 3});
  EXPECT_HOLDS(take_along_axis(x, ints({{2, -3}, {1, 1}})), {2, 2}, {2, 0, 4, 4});
  EXPECT_HOLDS(take_along_axis(x, ints({{1, 0, 1}}), 0), {1, 3}, {3, 1, 5});
  EXPECT_HOLDS(take_along_axis(x, ints({{2}})), {2, 1}, {2, 5});
  EXPECT_HOLDS(take_along_axis(x(slice(1, _)), ints({{2}, {0}})), {2, 1}, {5, 3});
  EXPECT_HOLDS(take_along_axis(permute_dims(x), ints({1, -2}), std::nullopt), 2, {3, 2});
  EXPECT_HOLDS(take_along_axis(x(1, 1), ints({0, -1}), std::nullopt), 2, {4, 4});
  EXPECT_HOLDS(take_along_axis(x, zeros({2, 0}, {.dtype = int8})), {2, 0}, {});
  EXPECT_FAILS(ValueError, "as many axes", take_along_axis(x, ints({0})));
  EXPECT_FAILS(ValueError, "along axis 1", take_along_axis(x, ints({{0, 0}}), 0));
  EXPECT_FAILS(TypeError, "must be integers", take_along_axis(x, x));
  EXPECT_FAILS(IndexError, "out of range", take_along_axis(x, ints({{3}})).bytes());
  EXPECT_FAILS(IndexError, "out of range", take_along_axis(permute_dims(x), ints({6}), {}).bytes());
}

TEST_P(Gathering, GatherNdAndEmbedding) {
  const Tensor x = counting({2, 3});
  EXPECT_HOLDS(gather_nd(x, ints({{1, 0}, {0, -1}})), 2, {3, 2});
  EXPECT_HOLDS(gather_nd(x, ints({{{1}}})), {1, 1, 3}, {3, 4, 5});
  EXPECT_HOLDS(gather_nd(x, ints({1, 1})), {}, {4});
  EXPECT_HOLDS(gather_nd(x(0), zeros({2, 0}, {.dtype = int32})), {2, 3}, {0, 1, 2, 0, 1, 2});
  EXPECT_HOLDS(gather_nd(x, zeros({0, 1}, {.dtype = int32})), {0, 3}, {});
  EXPECT_FAILS(ValueError, "last axis", gather_nd(x, ints({0, 0, 0})));
  EXPECT_FAILS(IndexError, "out of range", gather_nd(x, ints({0, 3})).bytes());
  EXPECT_HOLDS(embedding(ints({{1}, {0}}), x), {2, 1, 3}, {3, 4, 5, 0, 1, 2});
  EXPECT_FAILS(ValueError, "must be a matrix", embedding(ints({0}), x(0)));
}

TEST_P(Gathering, PutAlongAxis) {
  Tensor x = counting({2, 3});
  put_along_axis(x, ints({{2, -1}, {0, 1}}), array({8, 9}), 1);
  EXPECT_HOLDS(x, {2, 3}, {0, 1, 9, 8, 9, 5});
  put_along_axis(x, ints({{1}}), -1, -1);
  put_along_axis(x, ints({5}), 7, std::nullopt);
  EXPECT_FAILS(ValueError, "does not broadcast", put_along_axis(x, ints({{0}}), counting(3), 1));
  EXPECT_FAILS(IndexError, "out of range", put_along_axis(x, ints({{0}, {3}}), 9, 1), x.bytes());
  EXPECT_HOLDS(x, {2, 3}, {0, -1, 9, 8, -1, 7});
}

TEST_P(Gathering, Put) {
  Tensor x = permute_dims(counting({2, 3}));
  put(x, ints({{1, -2}, {0, 1}}), array({7, 8, 9}));
  EXPECT_HOLDS(x, {3, 2}, {9, 7, 1, 4, 8, 5});
  put(x, ints(2), array({-1, -2}));
  put(x, ints({3}), zeros(0));
  put(x, zeros(0, {.dtype = int32}), counting(2));
  EXPECT_FAILS(IndexError, "out of range", put(x, ints({0, 6}), 0), x.bytes());
  EXPECT_HOLDS(x, {3, 2}, {9, 7, -1, 4, 8, 5});
  Tensor single = array(1.0F);
  put(single, ints({0, -1}), array({2, 3}));
  EXPECT_HOLDS(single, {}, {3});
}

TEST_P(Gathering, Nonzero) {
  const Tensor x = array({{0.0, -0.0, not_a_number}, {2.0, 0.0, -inf}}, {.dtype = float32});
  const std::vector<Tensor> found = nonzero(x);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_HOLDS(found[0], 3, {0, 1, 1});
  EXPECT_HOLDS(found[1], 3, {2, 0, 2});
  EXPECT_EQ(found[1].dtype(), native(int64));
  EXPECT_HOLDS(argwhere(permute_dims(x)), {3, 2}, {0, 1, 2, 0, 2, 1});
  EXPECT_EQ(argwhere(x).dtype(), native(int64));
  EXPECT_HOLDS(argwhere(array({0, -128, 2}, {.dtype = int8})), {2, 1}, {1, 2});
  EXPECT_HOLDS(nonzero(array({-0.0, 1.0}, {.dtype = float8_e4m3}))[0], 1, {1});
  EXPECT_HOLDS(nonzero(array({0, std::complex(0.0F, 1.0F)}, {.dtype = complex64}))[0], 1, {1});
  EXPECT_HOLDS(nonzero(x > 9)[1], 0, {});
  EXPECT_HOLDS(nonzero(zeros({2, 0}))[1], 0, {});
  EXPECT_HOLDS(argwhere(zeros({2, 0})), {0, 2}, {});
  EXPECT_HOLDS(argwhere(x(1, 0)), {1, 0}, {});
  EXPECT_HOLDS(argwhere(x(0, 0)), {0, 0}, {});
  EXPECT_FAILS(ValueError, "0-d", nonzero(x(0, 0)));
}

TEST_P(Gathering, Bincount) {
  const Tensor x = ints({1, 3, 1, 0});
  EXPECT_HOLDS(bincount(x), 4, {1, 2, 0, 1});
  EXPECT_EQ(bincount(x).dtype(), native(int64));
  EXPECT_HOLDS(bincount(x > 0, {.minlength = 3}), 3, {1, 3, 0});
  const Tensor weighted = bincount(x.astype(uint8), {.weights = counting(4) / 2});
  EXPECT_HOLDS(weighted, 4, {1.5, 1, 0, 0.5});
  EXPECT_EQ(weighted.dtype(), native(float64));
  EXPECT_HOLDS(bincount(x(slice(0, 0))), 0, {});
  EXPECT_HOLDS(bincount(x(slice(0, 0)), {.minlength = 2}), 2, {0, 0});
  EXPECT_FAILS(ValueError, "one is -2", bincount(ints({1, -2})));
  EXPECT_FAILS(ValueError, "minlength", bincount(x, {.minlength = -1}));
  EXPECT_FAILS(ValueError, "one axis", bincount(x(0)));
  EXPECT_FAILS(ValueError, "do not match", bincount(x, {.weights = counting(3)}));
  EXPECT_FAILS(TypeError, "not float32", bincount(counting(2)));
  if (has_64_bits()) {
    EXPECT_FAILS(ValueError, "cannot count", bincount(array({UINT64_MAX})));
  }
}

TEST_P(Gathering, ScatterReduce) {
  const Tensor x = counting(4) + 1;
  const Tensor at = ints({0, 1, 0, 1, -2, 1});
  const Tensor values = counting(6) + 1;
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::sum), 4, {5, 14, 8, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::sum, false), 4, {4, 12, 5, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::prod), 4, {3, 96, 15, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::prod, false), 4, {3, 48, 5, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::mean), 4, {5.0 / 3, 3.5, 4, 4}, 1e-6);
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::mean, false), 4, {2, 4, 5, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, -values, By::max), 4, {1, 2, 3, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, -values, By::max, false), 4, {-1, -2, -5, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::min), 4, {1, 2, 3, 4});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::min, false), 4, {1, 2, 5, 4});
  EXPECT_HOLDS(x, 4, {1, 2, 3, 4});
}

TEST_P(Gathering, ScatterReduceShapes) {
  const Tensor x = zeros({2, 3}, {.dtype = float32});
  const Tensor values = counting({2, 3}) + 1;
  EXPECT_HOLDS(scatter_reduce(x, 0, ints({{1, 0}}), values, By::sum), {2, 3}, {0, 2, 0, 1, 0, 0});
  EXPECT_HOLDS(scatter_reduce(x, -1, ints({{2, 2}, {0, 1}}), 1, By::sum), {2, 3},
               {0, 0, 2, 1, 1, 0});
  EXPECT_HOLDS(scatter_reduce(x, 0, broadcast_to(ints({{1}, {1}}), {2, 3}), values, By::sum),
               {2, 3}, {0, 0, 0, 5, 7, 9});
  EXPECT_HOLDS(scatter_reduce(values(1, 1), 0, ints(-1), 2, By::sum), {}, {7});
  EXPECT_HOLDS(scatter_reduce(values(0), 0, arange(0), 2, By::mean, false), 3, {1, 2, 3});
  EXPECT_FAILS(ValueError, "only axis 1", scatter_reduce(x, 1, ints({{0}, {0}, {0}}), 1, By::sum));
  EXPECT_FAILS(ValueError, "need the axes", scatter_reduce(x, 0, ints({0}), 1, By::sum));
  EXPECT_FAILS(TypeError, "bool", scatter_reduce(x > 0, 0, ints({{0}}), true, By::mean));
  for (const DType dtype : {float32, int32}) {
    EXPECT_FAILS(IndexError, "out of range",
                 scatter_reduce(x.astype(dtype), 1, ints({{0, 3}}), 1, By::sum).bytes());
  }
}

TEST_P(Gathering, ScatterReduceSpecialValues) {
  const Tensor x = array({1.0, not_a_number, 1.0, inf}, {.dtype = float32});
  const Tensor at = ints({0, 0, 1, 2});
  const Tensor values = array({not_a_number, 5.0, 5.0, -inf}, {.dtype = float32});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::max), 4, {not_a_number, not_a_number, 1, inf});
  EXPECT_HOLDS(scatter_reduce(x, 0, at, values, By::min, false), 4, {not_a_number, 5, -inf, inf});
  EXPECT_HOLDS(scatter_reduce(ints({-4, 1}), 0, ints({0, 1}), 1, By::mean), 2, {-2, 1});
  EXPECT_HOLDS(scatter_reduce(ints({INT32_MAX}), 0, ints({0}), 1, By::sum), 1, {INT32_MIN});

  using Complex = std::complex<float>;
  const Tensor z = array(std::vector<Complex>{{1, 2}, {static_cast<float>(inf), 1}});
  const Tensor terms = array(std::vector<Complex>{{1, 3}, {0, 7}});
  const auto first = [&](ScatterReduction reduction) {
    const auto found = scatter_reduce(z, 0, ints({0, 0}), terms, reduction).to_vector<Complex>();
    EXPECT_EQ(found[1], Complex(static_cast<float>(inf), 1));
    return found[0];
  };
  EXPECT_EQ(first(By::prod), Complex(-35, -35));
  EXPECT_EQ(first(By::max), Complex(1, 3));
  EXPECT_EQ(first(By::mean).imag(), 4);
}

TEST_P(Gathering, ScatterReduceWorksForEveryDtype) {
  const Tensor at = ints({0, 1, 0});
  const std::vector<DType> all = dtypes();
  check_in_parallel(all.size(), [&](std::size_t k) {
    const auto result = [&](ScatterReduction reduction, bool include_self) {
      const TensorOptions like{all[k], device()};
      const Tensor reduced = scatter_reduce(array({2, 0, 0}, like), 0, at, array({3, 1, 2}, like),
                                            reduction, include_self);
      EXPECT_EQ(reduced.dtype(), all[k]);
      return is_complex(all[k]) ? real(reduced) : reduced;
    };
    const auto held = [&](double number) { return all[k] == bool_ ? 1 : number; };
    EXPECT_HOLDS(result(By::sum, true), 3, {held(7), 1, 0}) << all[k];
    EXPECT_HOLDS(result(By::prod, true), 3, {held(12), 0, 0}) << all[k];
    EXPECT_HOLDS(result(By::max, false), 3, {held(3), 1, 0}) << all[k];
    EXPECT_HOLDS(result(By::min, false), 3, {held(2), 1, 0}) << all[k];
  });
}

}  // namespace
}  // namespace trine::test
