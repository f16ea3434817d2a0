#include <cmath>
#include <limits>

#include "sample.hpp"
#include "support/devices.hpp"
#include "support/parallel.hpp"
#include "trine/trine.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(Matmul);

using enum Arrangement;

struct Product {
  Shape shape;
  Exacts values;
};

Shape batch_of(Shape shape) {
  shape.resize(shape.size() < 2 ? 0 : shape.size() - 2);
  return shape;
}

Product reference_product(const Sample& a, const Sample& b) {
  const DType dtype = a.tensor.dtype();
  const auto extent = [](const Tensor& x, int axis) {
    return static_cast<std::size_t>(x.ndim() < 2 ? 1 : x.shape(axis));
  };
  const std::size_t rows = extent(a.tensor, -2);
  const std::size_t columns = extent(b.tensor, -1);
  const auto depth = static_cast<std::size_t>(a.tensor.shape(-1));
  const Shape batch = broadcast_shapes(batch_of(a.tensor.shape()), batch_of(b.tensor.shape()));
  Product product{batch, {}};
  if (a.tensor.ndim() > 1) product.shape.push_back(a.tensor.shape(-2));
  if (b.tensor.ndim() > 1) product.shape.push_back(b.tensor.shape(-1));
  for (std::int64_t matrix = 0; matrix < size_of(batch); ++matrix) {
    const std::size_t in_a = broadcast_source(matrix, batch, batch_of(a.tensor.shape())) * rows;
    const std::size_t in_b = broadcast_source(matrix, batch, batch_of(b.tensor.shape())) * depth;
    for (std::size_t i = 0; i < rows * columns; ++i) {
      Exact sum = 0;
      for (std::size_t step = 0; step < depth; ++step) {
        const Exact term = multiply_exactly(a.values[(in_a + i / columns) * depth + step],
                                            b.values[(in_b + step) * columns + i % columns], dtype);
        sum = add_exactly(sum, term, dtype);
      }
      product.values.push_back(held_as(sum, dtype));
    }
  }
  return product;
}

testing::AssertionResult multiplies_exactly(const Sample& a, const Sample& b) {
  const Product expected = reference_product(a, b);
  return matches(matmul(a.tensor, b.tensor), expected.shape, a.tensor.dtype(), expected.values);
}

struct Case {
  Shape a;
  Shape b;
  Arrangement a_layout = contiguous;
  Arrangement b_layout = contiguous;
};

void check(const std::vector<Case>& cases, const std::vector<DType>& dtypes, Device device) {
  check_in_parallel(cases.size() * dtypes.size(), [&](std::size_t number) {
    const Case& one = cases[number / dtypes.size()];
    const DType dtype = dtypes[number % dtypes.size()];
    EXPECT_TRUE(
        multiplies_exactly({exact_terms(dtype, one.a, 1), one.a, dtype, device, one.a_layout},
                           {exact_terms(dtype, one.b, 2), one.b, dtype, device, one.b_layout}))
        << name_of(one.a_layout) << ' ' << one.a << " @ " << name_of(one.b_layout) << ' ' << one.b;
  });
}

TEST_P(Matmul, EveryDtype) {
  check({{{2, 36, 35}, {2, 35, 68}, swapped, padded},
         {{19, 37}, {37, 21}, misaligned, swapped},
         {{13, 700}, {700, 13}, contiguous, swapped},
         {{33, 50}, {50}},
         {{50, 3, 3}, {50, 3, 3}, reversed, swapped}},
        dtypes(), device());
}

TEST_P(Matmul, EveryPairOfLayouts) {
  std::vector<Case> cases;
  for (const Arrangement a : arrangements) {
    for (const Arrangement b : arrangements) {
      cases.push_back({{2, 68, 20}, {2, 20, 72}, a, b});
      cases.push_back({{9, 4, 5}, {9, 5, 3}, a, b});
      cases.push_back({{21, 17}, {17, 35}, a, b});
      cases.push_back({{2, 24, 40}, {2, 40, 1}, a, b});
    }
  }
  check(cases, {float32}, device());
}

TEST_P(Matmul, RaggedEdges) {
  std::vector<Case> cases;
  for (const int rows : {1, 2, 16, 33, 65, 129}) {
    for (const int depth : {1, 16, 17}) {
      for (const int columns : {1, 7, 32, 63, 131}) {
        cases.push_back({{rows, depth}, {depth, columns}});
      }
    }
  }
  check(cases, {float32}, device());
}

TEST_P(Matmul, LargeTiles) {
  check({{{64, 129, 17}, {64, 17, 68}, reversed, reversed},
         {{256, 68, 9}, {256, 9, 33}, swapped, swapped}},
        {float32}, device());
  check({{{256, 65, 3}, {256, 3, 36}}}, {bfloat16, int8}, device());
}

TEST_P(Matmul, SkinnyAndLong) {
  check({{{3, 300}, {300, 1001}},
         {{1001, 300}, {300, 3}},
         {{5001, 3}, {3, 3}},
         {{12, 9001}, {9001, 12}, swapped},
         {{2, 70, 531}, {2, 531, 35}},
         {{3, 20'001}, {20'001, 3}, swapped},
         {{100'003}, {100'003}}},
        {float32, bfloat16}, device());
}

TEST_P(Matmul, VectorsAndBroadcastBatches) {
  check({{{7}, {7}},
         {{7}, {7, 300}},
         {{7}, {2, 3, 7, 300}},
         {{2, 3, 300, 7}, {7}},
         {{300, 7}, {20, 7, 1}},
         {{5, 1, 7}, {5, 7, 200}},
         {{14, 7}, {3, 7, 15}},
         {{3, 14, 7}, {7, 15}, padded},
         {{3, 14, 7}, {1, 7, 15}, swapped},
         {{2, 3, 14, 7}, {2, 1, 7, 15}},
         {{2, 1, 14, 7}, {3, 7, 15}},
         {{2, 1, 300, 20}, {3, 20, 1}},
         {{2, 1, 3, 1, 14, 7}, {4, 1, 2, 7, 15}, reversed},
         {{20, 3, 40}, {20, 40, 3}},
         {{2, 1, 3, 2, 2}, {4, 1, 2, 2}},
         {{70'001, 2, 2}, {70'001, 2, 1}}},
        {float32, int32}, device());
}

// Enough work for a vendor's library to take the outer batch axis one entry at a time.
TEST_P(Matmul, LargeBroadcastBatches) {
  if (!properties(device()).is_gpu)
    return check({{{2, 1, 40, 9}, {3, 9, 40}}}, {float32}, device());
  check({{{2, 1, 256, 512}, {2, 512, 256}}}, {float32}, device());
}

TEST_P(Matmul, EmptyOperands) {
  check({{{0, 3}, {3, 4}}, {{3, 0}, {0, 4}}, {{3, 4}, {4, 0}}, {{0}, {0}}, {{0, 2, 3}, {3, 4}}},
        dtypes(), device());
}

TEST_P(Matmul, KeepsNanAndInfinityToTheirRowsAndColumns) {
  for (const Shape& size : {Shape{19, 21, 23}, Shape{1, 21, 23}}) {
    Exacts a = exact_terms(float32, {size[0], size[1]}, 1);
    Exacts b = exact_terms(float32, {size[1], size[2]}, 2);
    a.back() = std::numeric_limits<Real>::infinity();
    b.back() = std::numeric_limits<Real>::quiet_NaN();
    b[b.size() - 2] = -std::numeric_limits<Real>::infinity();
    EXPECT_TRUE(multiplies_exactly({a, {size[0], size[1]}, float32, device()},
                                   {b, {size[1], size[2]}, float32, device()}));
  }
}

// The terms are positive, so rounding errors of a sum in the wide dtype add up like a random walk.
// Sums in a narrow dtype, or products in TF32, would be off by far more.
TEST_P(Matmul, IsAccurateAndRepeats) {
  constexpr int depth = 1100;
  for (const DType dtype : dtypes()) {
    if (!is_floating(dtype) && !is_complex(dtype)) continue;
    const Real top = itemsize(dtype) == 1 ? 0.5 : 1;
    const Sample a(rounded_terms(dtype, {13, depth}, 0, top, 1), {13, depth}, dtype, device());
    const Sample b(rounded_terms(dtype, {depth, 13}, 0, top, 2), {depth, 13}, dtype, device(),
                   swapped);
    const Product expected = reference_product(a, b);
    std::vector<Real> tolerances;
    for (const Exact value : expected.values) {
      tolerances.push_back(ulp_at(std::abs(value), dtype) * (itemsize(dtype) < 4 ? 1 : 32));
    }
    const Tensor product = matmul(a.tensor, b.tensor);
    EXPECT_TRUE(matches(product, expected.shape, dtype, expected.values, tolerances));
    EXPECT_EQ(product.bytes(), matmul(a.tensor, b.tensor).bytes());
  }
}

TEST_P(Matmul, RoundsToTf32OnlyWhenAsked) {
  const TensorOptions options{.dtype = float32, .device = device()};
  const auto corner = [&] {
    return matmul(full({256, 256}, 1 + 0x1p-20, options), eye(256, {0, float32, device()}))(0, 0)
        .item();
  };
  EXPECT_EQ(corner(), 1 + 0x1p-20);
  set_tf32_enabled(true);
  const double allowed = corner();
  set_tf32_enabled(false);
  const bool may_round = device().kind() == "cuda" && vendor_routines_enabled();
  EXPECT_NEAR(allowed, 1 + 0x1p-20, may_round ? 0x1p-20 : 0);
  EXPECT_EQ(corner(), 1 + 0x1p-20);
}

TEST_P(Matmul, PromotesItsOperands) {
  const Tensor a = array({{1, 2}, {3, 4}}, {.dtype = int8, .device = device()});
  const Tensor b = array({0.5, -1.0}, {.dtype = float16, .device = device()});
  EXPECT_TRUE(matches(matmul(a, b), 2, float16, {-1.5, -2.5}));
}

TEST_P(Matmul, TakesOneTensorOnBothSides) {
  const Sample a(exact_terms(float32, {20, 20}, 1), {20, 20}, float32, device());
  EXPECT_TRUE(multiplies_exactly(a, a));
}

// The CPU computes half of such a result. The same values in other memory take the usual way.
TEST_P(Matmul, MirrorsAProductWithItsOwnTranspose) {
  std::vector<Shape> shapes{{97, 33}};
  std::vector<DType> dtypes{float32};
  if (device().is_cpu()) {
    shapes.insert(shapes.end(), {{96, 9000}, {2, 150, 40}, {401, 130}, {830, 101}});
    dtypes.insert(dtypes.end(), {float64, int32, float16});
  }
  for (const Shape& shape : shapes) {
    for (const DType dtype : dtypes) {
      for (const Arrangement layout : {padded, swapped}) {
        const Sample a(exact_terms(dtype, shape, 1), shape, dtype, device(), layout);
        const Sample twin(a.values, shape, dtype, device());
        EXPECT_EQ(matmul(a.tensor, matrix_transpose(a.tensor)).bytes(),
                  matmul(a.tensor, matrix_transpose(twin.tensor)).bytes())
            << dtype << ' ' << name_of(layout) << ' ' << shape;
      }
    }
  }
  // Both start at one address, but only the first pair is symmetric.
  const Sample stack(exact_terms(float32, {2, 100, 40}, 1), {2, 100, 40}, float32, device());
  const Tensor first = matrix_transpose(stack.tensor(0));
  EXPECT_EQ(matmul(stack.tensor, first)(1).bytes(), matmul(stack.tensor(1), first).bytes());
}

TEST_P(Matmul, RefusesShapesThatDoNotFit) {
  const auto of = [](const Shape& shape) { return ones(shape, {.device = device()}); };
  EXPECT_THROW(matmul(of({}), of(3)), ValueError);
  EXPECT_THROW(matmul(of(3), of({})), ValueError);
  EXPECT_THROW(matmul(of({3, 4}), of({5, 2})), ValueError);
  EXPECT_THROW(matmul(of({2, 3, 4}), of({5, 4, 2})), ValueError);
  EXPECT_EQ(matmul(of(3), of(3)).item(), 3);
}

}  // namespace
}  // namespace trine::test
