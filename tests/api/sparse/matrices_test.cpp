// Sparse matrices from C++, with their derivatives and inside captures. tests/python/test_sparse.py
// compares their values with SciPy's.
#include <sstream>
#include <thread>
#include <vector>

#include "support/checks.hpp"
#include "support/gradients.hpp"
#include "support/thread_count.hpp"
#include "trine/sparse/arithmetic.hpp"
#include "trine/sparse/construction.hpp"
#include "trine/sparse/indexing.hpp"
#include "trine/sparse/reductions.hpp"
#include "trine/sparse/structured.hpp"

namespace trine::test {
namespace {

using sparse::Format;
using sparse::Matrix;

TRINE_CORE_SUITE(SparseMatrices);

bool is_software_gpu(Device device) { return !device.is_cpu() && !properties(device).is_gpu; }

// Two (3, 4) matrices of five values. The first has an empty row and an empty column.
Matrix first_of(const Tensor& values) {
  return sparse::csr_array(values, array({0, 1, 3, 0, 3}), array({0, 3, 3, 5}), {3, 4});
}
Matrix second_of(const Tensor& values) {
  return sparse::csc_array(values, array({0, 1, 0, 2, 2}), array({0, 2, 2, 4, 5}), {3, 4});
}

// The first row is full, and the others have three entries.
Matrix with_a_long_row(std::int64_t side) {
  const Matrix band =
      sparse::diags_array({1.0, 1.0, 1.0}, {0, 1, 2}, {.shape = Shape{side - 2, side}});
  const Tensor rest = band.indptr() + side;
  const Tensor indices = concat({arange(side, {.dtype = int32}), band.indices()});
  return sparse::csr_array(sin(arange(indices.size(), {.dtype = float32})), indices,
                           concat({zeros({1}, {.dtype = int32}), rest}), {side - 1, side});
}

TEST_P(SparseMatrices, AreValuesWithOperators) {
  const Matrix a =
      sparse::coo_array(array({2.0, 1.0, 3.0}), array({0, 1, 0}), array({1, 0, 1}), {2, 2});
  EXPECT_HOLDS(matmul(a, array({1.0, 10.0})), {2}, {50, 1});
  Matrix b = a.tocsc();
  b = 2 * b + matmul(a, a) - a * a / 5;
  EXPECT_EQ(b.format(), Format::csc);
  EXPECT_HOLDS(b.toarray(), {2, 2}, {5, 5, 1.8, 5}, 1e-6);
  EXPECT_HOLDS(ones({2}) - (-a), {2, 2}, {1, 6, 2, 1});
  EXPECT_HOLDS(a.data(), {2}, {5, 1});
  EXPECT_FAILS(ValueError, "tocsr", a.indptr());
  std::ostringstream text;
  text << Matrix();
  EXPECT_EQ(text.str(), "<csr_array of shape (0, 0) and dtype float64 on cpu, with 0 entries>");
  if (!device().is_cpu()) {
    EXPECT_FAILS(ValueError, "device", matmul(a.to(Device()), ones({2})));
    EXPECT_FAILS(ValueError, "device", a + a.to(Device()));
  }
}

TEST_P(SparseMatrices, PartsAreChosenByAnyIndex) {
  const Matrix a = first_of(array({1.0, 2.0, 3.0, 4.0, 5.0}));
  EXPECT_HOLDS(submatrix(a, std::vector{-1, 0}, slice(1, _)).toarray(), {2, 3}, {0, 0, 5, 2, 0, 3});
  EXPECT_HOLDS(submatrix(a, std::vector{true, false, true}, -1).toarray(), {2, 1}, {3, 5});
  EXPECT_HOLDS(elements_at(a, array({{0}, {2}}), array({0, 2})), {2, 2}, {1, 0, 4, 0});
  EXPECT_FAILS(IndexError, "axis 1", submatrix(a, _, std::vector<std::int64_t>{1LL << 32U}));
  EXPECT_FAILS(IndexError, "two axes", submatrix(a, newaxis));
  const auto inside = [&](Tensor x) { return submatrix(a.with_data(std::move(x)), 0).data(); };
  EXPECT_FAILS(CaptureError, "submatrix", capture(inside)(a.data()));
}

TEST_P(SparseMatrices, ProductsHaveDerivatives) {
  EXPECT_DERIVATIVES(({sample(5), sample(4, 1)}), matmul(first_of(x[0]), x[1]));
  EXPECT_DERIVATIVES(({sample(5), sample({2, 3}, 1)}), matmul(x[1], first_of(x[0])));
  EXPECT_DERIVATIVES(({sample(5), sample(5, 1)}),
                     matmul(first_of(x[0]), second_of(x[1]).transpose()).toarray());
  if (is_software_gpu(device())) return;  // The rest have the same kernels in other dtypes.
  EXPECT_DERIVATIVES(({complex_sample(5), complex_sample({2, 4, 2}, 1)}),
                     matmul(second_of(x[0]), x[1]));
  EXPECT_DERIVATIVES(({sample(5), complex_sample(4, 1)}), matmul(first_of(x[0]), x[1]));
  EXPECT_DERIVATIVES(({complex_sample(5), complex_sample(5, 1)}),
                     matmul(second_of(x[0]).transpose(), first_of(x[1])).toarray());
}

TEST_P(SparseMatrices, EverythingElseHasDerivatives) {
  EXPECT_DERIVATIVES(({sample(5), sample(5, 1)}),
                     sum(first_of(x[0]) - second_of(x[1]) * first_of(x[1]), 0));
  if (is_software_gpu(device())) return;  // The rest are composed from the same parts.
  const Tensor rows = array({2, 0, 2, 1, 0}, {.dtype = int32, .device = Device()});
  EXPECT_DERIVATIVES(({sample(5)}), sparse::coo_array(x[0], rows.to(x[0].device()),
                                                      rows.to(x[0].device()) % 2, {3, 2})
                                        .tocsc()
                                        .toarray());
  EXPECT_DERIVATIVES(({sample({3, 3})}), triu(sparse::csc_array(x[0])).diagonal(1));
  EXPECT_DERIVATIVES(({sample(5), sample({3, 4}, 1, 1, 2)}),
                     mean(add_to_entries(first_of(x[0]) / x[1], x[1](0)), 1));
  EXPECT_DERIVATIVES(({sample(5)}),
                     submatrix(first_of(x[0]), std::vector{2, 0, 2}, slice(_, _, -1)).data());
  EXPECT_DERIVATIVES(({sample(5), sample(5, 1)}),
                     max(minimum(first_of(x[0]), second_of(x[1])), 0) + min(first_of(x[0])));
  for (const double p : {1.0, 2.0, 3.0, inf}) {
    EXPECT_DERIVATIVES(({complex_sample(5)}), norm(first_of(x[0]), 0, {.ord = p}));
  }
  EXPECT_DERIVATIVES(({sample(5)}), norm(first_of(x[0])) * norm(first_of(x[0]), {}, {.ord = 1}));
  EXPECT_DERIVATIVES(({sample(5)}), equilibrate(second_of(x[0])).matrix.data());
  EXPECT_DERIVATIVES(
      ({sample(5), sample(2, 1)}),
      sparse::block_diag(
          {kron(first_of(x[0]), sparse::diags_array({x[1], x[0](0)}, {1, 0})), second_of(x[0])})
          .data());
  EXPECT_DERIVATIVES(({sample({2, 8}), sample({8, 2}, 1)}),
                     matmul(sparse::prune_two_four(x[0]), x[1]) *
                         matmul(sparse::prune_two_four(x[0]), x[1](_, 0)));
}

TEST_P(SparseMatrices, ACaptureLeavesOutWhatFollowsFromConstants) {
  const Matrix a = first_of(array({1.0, 2.0, 3.0, 4.0, 5.0}));
  const auto step = capture([&](Tensor x) { return matmul(a.transpose(), std::move(x)); });
  EXPECT_HOLDS(step(array({1.0, 1.0, 1.0})), {4}, {5, 2, 0, 8});
  const Tensor x = array({1.0, 0.0, 10.0});
  EXPECT_EQ(cost_of([&] { step(x); }).launches, 1);
  EXPECT_HOLDS(step(x), {4}, {41, 2, 0, 53});
  EXPECT_HOLDS(matmul(x, a), {4}, {41, 2, 0, 53});
}

TEST_P(SparseMatrices, ACaptureFollowsValuesAndMatricesOfItsOwn) {
  const auto step = capture([](Tensor values) {
    const Matrix a = sparse::diags_array({values, 1.0}, {1, 0});
    return matmul(a.transpose(), sum(a, 1)) + sum(a.diagonal(1));
  });
  EXPECT_HOLDS(step(array({0.0, 0.0})), {3}, {1, 1, 1});
  EXPECT_HOLDS(step(array({2.0, 3.0})), {3}, {8, 15, 18});

  const Matrix a = first_of(ones({5}));
  const auto inside = [](const auto& function) { return capture(function)(ones({5})); };
  EXPECT_FAILS(CaptureError, "with_data", inside([](Tensor x) { return first_of(x).data(); }));
  EXPECT_FAILS(CaptureError, "two sparse matrices",
               inside([&](Tensor x) { return matmul(a.with_data(x), a.transpose()).data(); }));
  EXPECT_FAILS(CaptureError, "add",
               inside([&](Tensor x) { return (a.with_data(x) + sparse::eye_array(3, 4)).data(); }));
}

// On CUDA it is large enough for the vendor's library.
TEST_P(SparseMatrices, LargeProductsRepeatTheirBits) {
  const std::int64_t side = is_software_gpu(device()) ? 20'000 : 100'000;
  const Matrix a = with_a_long_row(side);
  const Tensor x = cos(arange(side, {.dtype = float32}));
  const Tensor y = matmul(a, x);
  const std::vector<double> terms = (a.data() * take(x, a.indices())).to_vector<double>();
  std::vector<double> wanted(static_cast<std::size_t>(side - 1));
  for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
    wanted[static_cast<std::size_t>(i < side ? 0 : 1 + (i - side) / 3)] += terms[i];
  }
  EXPECT_HOLDS(y, {side - 1}, wanted, 1e-3);

  const auto replayed = capture([&](Tensor given) { return matmul(a, std::move(given)); });
  replayed(full({side}, not_a_number, {.dtype = float32}));
  const ThreadCount three(3);
  EXPECT_EQ(matmul(a, x).bytes(), y.bytes());
  EXPECT_EQ(replayed(x).bytes(), y.bytes());
}

TEST_P(SparseMatrices, AProductNeverHoldsAllItsTerms) {
  const std::int64_t side = is_software_gpu(device()) ? 66 : 250;
  const Tensor dense = counting({side, side}) % 5 + 1;
  const Matrix a = sparse::csr_array(dense);
  const std::size_t before = memory_stats(device()).bytes_in_use;
  reset_peak_memory(device());
  const Matrix product = matmul(a, a);
  EXPECT_LT(memory_stats(device()).peak_bytes_in_use - before, 32U << 20U);
  EXPECT_EQ(product.nnz(), side * side);
  EXPECT_EQ(product.toarray().bytes(), matmul(dense, dense).bytes());
}

TEST(SparseThreads, ResultsDoNotDependOnTheirNumber) {
  const TensorOptions indices{int32, Device()};
  const Tensor numbers = arange(100'000, indices);
  const auto results = [&](int threads) {
    const ThreadCount count(threads);
    const Matrix a = sparse::coo_array(sin(numbers.astype(float32)), numbers * 37 % 4001,
                                       numbers % 4099 * (numbers % 89) % 4001, {4001, 4001});
    const Tensor dense = reshape(numbers(slice(0, 4001 * 9)), {4001, 9}).astype(float32);
    return concat({a.tocsc().data(), matmul(a, a).data(), ravel(matmul(a, dense))}).bytes();
  };
  EXPECT_EQ(results(1), results(3));
}

TEST(SparseThreads, MayMeetInAFirstConversion) {
  const Tensor x = ones({500}, {.device = Device()});
  for (int round = 0; round < 10; ++round) {
    const Matrix a = sparse::eye_array(500, {.k = 1, .device = Device()});
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&] { EXPECT_HOLDS(sum(matmul(x, a)), {}, {499}); });
    }
  }
}

}  // namespace
}  // namespace trine::test
