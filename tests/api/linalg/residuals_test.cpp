// LAPACK's scaled residuals and orthogonality ratios, at sizes on both sides of each block size.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "api/linalg/host_matrix.hpp"
#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(LinalgResiduals);

struct Problem {
  std::int64_t rows;
  std::int64_t columns;
  DType dtype;
};

// Each kernel costs a software adapter up to a second to compile.
bool is_emulated() {
  return properties(default_device()).name.find("llvmpipe") != std::string::npos;
}

// The largest is last.
std::vector<Problem> problems(bool only_square) {
  using Sizes = std::vector<std::pair<int, int>>;
  const Sizes all{{1, 1},   {2, 2},   {3, 3},   {7, 7},   {16, 16}, {17, 17},
                  {32, 32}, {33, 33}, {65, 65}, {1, 5},   {5, 1},   {9, 4},
                  {32, 16}, {15, 33}, {40, 33}, {33, 70}, {150, 20}};
  const Sizes large{{64, 64}, {128, 128}, {129, 129}, {257, 257}};
  const Sizes few{{1, 1}, {7, 7}, {32, 32}, {67, 67}, {9, 4}, {35, 70}};
  std::vector<Problem> found;
  for (const DType dtype : {float32, float64, complex64, complex128}) {
    if (!supports(default_device(), dtype) ||
        (is_emulated() && dtype != float32 && dtype != complex64))
      continue;
    Sizes sizes = is_emulated() ? few : all;
    if (!is_emulated() && dtype == float64) sizes.insert(sizes.end(), large.begin(), large.end());
    for (const auto& [rows, columns] : sizes) {
      if (!only_square || rows == columns) found.push_back({rows, columns, dtype});
    }
  }
  const auto area = [](const Problem& problem) { return problem.rows * problem.columns; };
  std::swap(*std::ranges::max_element(found, {}, area), found.back());
  return found;
}

using Check = std::function<void(const Problem&)>;

void check_each(std::span<const Problem> chosen, const Check& check) {
  for (const Problem& problem : chosen) {
    SCOPED_TRACE(testing::Message()
                 << problem.rows << " x " << problem.columns << ' ' << problem.dtype);
    check(problem);
  }
}

void for_each_problem(bool only_square, const Check& check) {
  check_each(problems(only_square), check);
}

// Jacobi's method is tested in these parts, which can run side by side under a sanitizer.
enum class Part : std::uint8_t { real, complex, largest };

void for_part(Part part, bool only_square, const Check& check) {
  std::vector<Problem> chosen = problems(only_square);
  if (part == Part::largest) return check_each(std::span(chosen).last(1), check);
  chosen.pop_back();
  std::erase_if(chosen, [&](const Problem& problem) {
    return is_complex(problem.dtype) != (part == Part::complex);
  });
  check_each(chosen, check);
}

// Large problems get only the first family.
HostMatrices examples(const Problem& problem,
                      std::vector<Family> families = {Family::random, Family::graded,
                                                      Family::rank_deficient, Family::hilbert,
                                                      Family::repeated, Family::zero}) {
  if (problem.rows * problem.columns > 100 * 100) families.resize(1);
  HostMatrices all;
  for (const Family family : families)
    all.push_back(example(family, problem.rows, problem.columns, problem.dtype));
  return all;
}

HostMatrices regular_examples(const Problem& problem) {
  return examples(problem, {Family::random, Family::graded, Family::repeated});
}

// The lower triangle stands for the matrix. `above` is what the rest is multiplied by.
HostMatrices mirrored(HostMatrices all, double above = 1) {
  for (HostMatrix& a : all) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
      a(i, i) = a(i, i).real();
      for (std::int64_t j = 0; j < i; ++j) a(j, i) = std::conj(a(i, j)) * above;
    }
  }
  return all;
}

bool is_upper_triangular(const HostMatrix& a) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t j = 0; j < std::min(i, a.columns); ++j) {
      if (a(i, j) != 0.0) return false;
    }
  }
  return true;
}

void expect_equal(const HostMatrix& product, const HostMatrix& a, DType dtype, std::size_t entry) {
  EXPECT_LT(error_ratio(product - a, a.norm(), dtype), ratio_limit) << "entry " << entry;
}

void expect_solutions(const HostMatrices& a, const Tensor& solutions, const HostMatrices& b) {
  const HostMatrices x = matrices_of(solutions);
  ASSERT_EQ(x.size(), a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    EXPECT_LT(error_ratio(a[i] * x[i] - b[i], a[i].norm() * x[i].norm(), solutions.dtype()),
              ratio_limit)
        << "entry " << i;
  }
}

HostMatrices right_sides(const HostMatrices& a, std::int64_t columns, DType dtype) {
  return {a.size(), example(Family::random, a[0].rows, columns, dtype)};
}

HostMatrices adjoints(HostMatrices all) {
  for (HostMatrix& a : all) a = a.adjoint();
  return all;
}

TEST_P(LinalgResiduals, Lu) {
  for_each_problem(false, [](const Problem& problem) {
    const HostMatrices a = examples(problem);
    const linalg::LuResult factors = linalg::lu(batch_of(a, problem.dtype));
    const HostMatrices p = matrices_of(factors.p);
    const HostMatrices l = matrices_of(factors.l);
    const HostMatrices u = matrices_of(factors.u);
    for (std::size_t i = 0; i < a.size(); ++i) {
      expect_equal(p[i] * (l[i] * u[i]), a[i], problem.dtype, i);
      EXPECT_EQ(p[i].norm() + p[i].adjoint().norm(), 2);
      EXPECT_TRUE(std::ranges::all_of(l[i].values, [](auto z) { return std::abs(z) < 1.42; }));
    }
  });
}

TEST_P(LinalgResiduals, SolveAndInverse) {
  for_each_problem(true, [](const Problem& problem) {
    const HostMatrices a = regular_examples(problem);
    const Tensor matrices = batch_of(a, problem.dtype);
    const linalg::LuFactors factors = linalg::lu_factor(matrices);
    for (const std::int64_t columns : {1, 5, 33}) {
      const HostMatrices b = right_sides(a, columns, problem.dtype);
      const Tensor sides = batch_of(b, problem.dtype);
      expect_solutions(a, linalg::solve(matrices, sides), b);
      if (columns != 5) continue;
      expect_solutions(a, linalg::lu_solve(factors, sides), b);
      expect_solutions(adjoints(a), linalg::lu_solve(factors, sides, linalg::Transform::adjoint),
                       b);
    }
    expect_solutions(a, linalg::inv(matrices),
                     {a.size(), HostMatrix(problem.rows, problem.rows, 1)});
  });
}

TEST_P(LinalgResiduals, CholeskyAndTriangles) {
  for_each_problem(true, [](const Problem& problem) {
    HostMatrices a = mirrored(examples(problem));
    for (HostMatrix& one : a) one = one - HostMatrix(one.rows, one.rows, -1.01 * one.norm() - 0.01);
    const Tensor factor = linalg::cholesky(batch_of(mirrored(a, not_a_number), problem.dtype));
    const HostMatrices l = matrices_of(factor);
    for (std::size_t i = 0; i < a.size(); ++i) {
      expect_equal(l[i] * l[i].adjoint(), a[i], problem.dtype, i);
      EXPECT_TRUE(is_upper_triangular(l[i].adjoint()));
    }
    const Tensor littered = batch_of(mirrored(l, not_a_number), problem.dtype);
    for (const std::int64_t columns : {1, 33}) {
      const HostMatrices b = right_sides(a, columns, problem.dtype);
      const Tensor sides = batch_of(b, problem.dtype);
      expect_solutions(a, linalg::cho_solve(factor, sides), b);
      expect_solutions(l, linalg::solve_triangular(littered, sides, {linalg::Triangle::lower}), b);
      expect_solutions(adjoints(l),
                       linalg::solve_triangular(
                           littered, sides, {linalg::Triangle::lower, linalg::Transform::adjoint}),
                       b);
    }
  });
}

TEST_P(LinalgResiduals, Qr) {
  for_each_problem(false, [](const Problem& problem) {
    const HostMatrices a = examples(problem);
    const Tensor matrices = batch_of(a, problem.dtype);
    const HostMatrices alone = matrices_of(linalg::qr_r(matrices));
    for (const linalg::Basis basis : {linalg::Basis::reduced, linalg::Basis::complete}) {
      if (basis == linalg::Basis::complete && problem.rows <= problem.columns) continue;
      const linalg::QrResult factors = linalg::qr(matrices, basis);
      const HostMatrices q = matrices_of(factors.q);
      const HostMatrices r = matrices_of(factors.r);
      for (std::size_t i = 0; i < a.size(); ++i) {
        expect_equal(q[i] * r[i], a[i], problem.dtype, i);
        expect_equal(alone[i], r[i], problem.dtype, i);
        EXPECT_LT(orthogonality_ratio(q[i], problem.dtype), ratio_limit) << "entry " << i;
        EXPECT_TRUE(is_upper_triangular(r[i]));
      }
    }
  });
}

void expect_values(const HostMatrix& values, const HostMatrix& alone, double scale, DType dtype,
                   double direction) {
  EXPECT_LT(error_ratio(values - alone, scale, dtype), ratio_limit);
  EXPECT_TRUE(
      std::ranges::is_sorted(values.values, {}, [&](auto z) { return direction * z.real(); }));
}

void check_svd(const Problem& problem) {
  const HostMatrices a = examples(problem);
  const Tensor matrices = batch_of(a, problem.dtype);
  const linalg::SvdResult factors = linalg::svd(matrices);
  const HostMatrices u = matrices_of(factors.u);
  const HostMatrices s = rows_of(factors.s);
  const HostMatrices vh = matrices_of(factors.vh);
  const HostMatrices alone = rows_of(linalg::svdvals(matrices));
  for (std::size_t i = 0; i < a.size(); ++i) {
    expect_equal(u[i] * diagonal_matrix(s[i], problem.rows, problem.columns) * vh[i], a[i],
                 problem.dtype, i);
    EXPECT_LT(orthogonality_ratio(u[i], problem.dtype), ratio_limit) << "entry " << i;
    EXPECT_LT(orthogonality_ratio(vh[i], problem.dtype), ratio_limit) << "entry " << i;
    expect_values(s[i], alone[i], a[i].norm(), problem.dtype, -1);
    EXPECT_GE(s[i].values.back().real(), 0);
  }
}

TEST_P(LinalgResiduals, SvdOfRealMatrices) { for_part(Part::real, false, check_svd); }
TEST_P(LinalgResiduals, SvdOfComplexMatrices) { for_part(Part::complex, false, check_svd); }
TEST_P(LinalgResiduals, SvdOfTheLargestMatrix) { for_part(Part::largest, false, check_svd); }

void check_eigh(const Problem& problem) {
  const HostMatrices a = mirrored(examples(problem));
  const Tensor matrices = batch_of(mirrored(a, not_a_number), problem.dtype);
  const linalg::EighResult factors = linalg::eigh(matrices);
  const HostMatrices w = rows_of(factors.eigenvalues);
  const HostMatrices v = matrices_of(factors.eigenvectors);
  const HostMatrices alone = rows_of(linalg::eigvalsh(matrices));
  for (std::size_t i = 0; i < a.size(); ++i) {
    expect_equal(v[i] * diagonal_matrix(w[i], problem.rows, problem.rows) * v[i].adjoint(), a[i],
                 problem.dtype, i);
    EXPECT_LT(orthogonality_ratio(v[i], problem.dtype), ratio_limit) << "entry " << i;
    expect_values(w[i], alone[i], a[i].norm(), problem.dtype, 1);
  }
}

TEST_P(LinalgResiduals, EighOfRealMatrices) { for_part(Part::real, true, check_eigh); }
TEST_P(LinalgResiduals, EighOfComplexMatrices) { for_part(Part::complex, true, check_eigh); }
TEST_P(LinalgResiduals, EighOfTheLargestMatrix) { for_part(Part::largest, true, check_eigh); }

}  // namespace
}  // namespace trine::test
