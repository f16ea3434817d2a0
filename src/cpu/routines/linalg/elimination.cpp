// LU, Cholesky and triangular systems, blocked over the pool.
#include "cpu/routines/linalg/entries.hpp"
#include "cpu/routines/linalg/matrix.hpp"
#include "cpu/routines/linalg/panels.hpp"

namespace trine::detail::cpu {

namespace {

// c -= a b, or with a's adjoint.
template <class T>
void subtract_product(Matrix<T> a, CBLAS_TRANSPOSE form, Matrix<T> b, Matrix<T> c) {
  if (c.rows == 0) return;
  const T minus_one = -1;
  const T one = 1;
  if (c.columns == 1) {
    const bool is_transposed = form != CblasNoTrans;
    TRINE_BLAS(gemv)(CblasColMajor, form, is_transposed ? b.rows : c.rows,
                     is_transposed ? c.rows : b.rows, blas_factor(minus_one), a.data, a.leading(),
                     b.data, 1, blas_factor(one), c.data, 1);
    return;
  }
  TRINE_BLAS(gemm)(CblasColMajor, form, CblasNoTrans, c.rows, c.columns, b.rows,
                   blas_factor(minus_one), a.data, a.leading(), b.data, b.leading(),
                   blas_factor(one), c.data, c.leading());
}

struct TriangleForm {
  CBLAS_UPLO triangle;
  CBLAS_TRANSPOSE transposition = CblasNoTrans;
  CBLAS_DIAG diagonal = CblasNonUnit;
};

// Replaces x by the solution, on this thread.
template <class T>
void substitute(Matrix<T> a, TriangleForm form, Matrix<T> x) {
  const T one = 1;
  if (x.columns == 1) {
    TRINE_BLAS(trsv)(CblasColMajor, form.triangle, form.transposition, form.diagonal, x.rows,
                     a.data, a.leading(), x.data, 1);
    return;
  }
  TRINE_BLAS(trsm)(CblasColMajor, CblasLeft, form.triangle, form.transposition, form.diagonal,
                   x.rows, x.columns, blas_factor(one), a.data, a.leading(), x.data, x.leading());
}

// Many columns are shared out. For a few, the triangle is halved, and the rows of the product
// between the halves are.
template <class T>
void substitute_on_pool(Matrix<T> a, TriangleForm form, Matrix<T> x) {
  const Slices columns(x.columns, 0.5 * x.rows * x.rows * x.columns);
  if (x.rows <= 256 || 2 * columns.count() > machine_cores()) {
    columns.run([&](int first, int size) { substitute(a, form, x.block(0, first, x.rows, size)); });
    return;
  }
  const bool is_transposed = form.transposition != CblasNoTrans;
  Columns earlier{0, x.rows / 32 * 16};
  Columns later{earlier.end(), x.rows - earlier.end()};
  if ((form.triangle == CblasLower) == is_transposed) std::swap(earlier, later);
  const auto rows_of_x = [&](Columns rows) {
    return x.block(rows.first, 0, rows.count, x.columns);
  };
  const auto solve = [&](Columns half) {
    substitute_on_pool(a.block(half.first, half.first, half.count, half.count), form,
                       rows_of_x(half));
  };
  solve(earlier);
  const double products = (streaming_cost + x.columns) * earlier.count * later.count;
  Slices(later.count, products).run([&](int first, int size) {
    first += later.first;
    subtract_product(is_transposed ? a.block(earlier.first, first, earlier.count, size)
                                   : a.block(first, earlier.first, size, earlier.count),
                     form.transposition, rows_of_x(earlier), rows_of_x({first, size}));
  });
  solve(later);
}

// Makes the swaps of the steps from `begin` to `end`.
template <class T>
void swap_rows(Matrix<T> a, Columns columns, const std::int32_t* pivots, int begin, int end) {
  for (int j = columns.first; j < columns.end(); ++j) {
    T* column = a.at(0, j);
    const T* ahead = a.at(0, std::min(j + 1, columns.end() - 1));
    for (int step = begin; step < end; ++step) {
      __builtin_prefetch(ahead + pivots[step]);
      std::swap(column[step], column[pivots[step]]);
    }
  }
}

// LU, but the rows of L lack the swaps of later panels. Returns the status.
template <class T>
std::int32_t eliminate(Matrix<T> a, std::int32_t* pivots) {
  const int steps = std::min(a.rows, a.columns);
  const auto factorise = [&](Columns panel) {
    TRINE_LAPACK(getrf)(LAPACK_COL_MAJOR, a.rows - panel.first, panel.count,
                        a.at(panel.first, panel.first), a.leading(), pivots + panel.first);
    for (int step = panel.first; step < panel.end(); ++step) {
      // The search for a pivot among NaN may end anywhere.
      pivots[step] = std::clamp(pivots[step] + panel.first - 1, step, a.rows - 1);
    }
  };
  const auto update = [&](Columns panel, Columns columns) {
    swap_rows(a, columns, pivots, panel.first, panel.end());
    const Matrix<T> top = a.block(panel.first, columns.first, panel.count, columns.count);
    substitute(a.block(panel.first, panel.first, panel.count, panel.count),
               {CblasLower, CblasNoTrans, CblasUnit}, top);
    const int below = a.rows - panel.end();
    subtract_product(a.block(panel.end(), panel.first, below, panel.count), CblasNoTrans, top,
                     a.block(panel.end(), columns.first, below, columns.count));
  };
  sweep_panels(a.rows, a.columns, steps, factorise, update);
  for (int step = 0; step < steps; ++step) {
    if (a(step, step) == T{0}) return step + 1;
  }
  return 0;
}

// a = U^H U, in the upper triangle. Returns the status.
template <class T>
std::int32_t factorise_definite(Matrix<T> a) {
  const int width = a.rows < 1024 ? 128 : 256;
  const auto factorise = [&](int first) {
    const int size = std::min(width, a.rows - first);
    const int failure =
        TRINE_LAPACK(potrf)(LAPACK_COL_MAJOR, 'U', size, a.at(first, first), a.leading());
    // OpenBLAS takes NaN for positive.
    for (int step = first; step < first + size; ++step) {
      if (step - first + 1 == failure || !(std::real(a(step, step)) > 0)) return step + 1;
    }
    return 0;
  };
  std::int32_t status = factorise(0);
  for (int next = width; next < a.rows && status == 0; next += width) {
    const int rest = a.rows - next;
    const Matrix<T> top = a.block(next - width, next, width, rest);
    substitute_on_pool(a.block(next - width, next - width, width, width),
                       {CblasUpper, CblasConjTrans}, top);
    const auto update = [&](int first, int size) {
      const Matrix<T> own = top.block(0, first, width, size);
      subtract_product(top, CblasConjTrans, own, a.block(next, next + first, first, size));
      TRINE_BLAS_PAIR(syrk, herk)(CblasColMajor, CblasUpper, CblasConjTrans, size, width, -1,
                                  own.data, own.leading(), 1, a.at(next + first, next + first),
                                  a.leading());
    };
    // The next block on the diagonal goes first, and then the columns from the longest.
    const int head = std::min(width, rest);
    const Slices slices(rest - head, 0.5 * rest * rest * width, 3);
    run_tasks(1 + slices.count(), [&](int task) {
      const int slice = slices.count() - task;
      if (task > 0) return update(head + slices.first(slice), slices.size(slice));
      update(0, head);
      status = factorise(next);
    });
  }
  return status;
}

template <class T>
bool is_column_major(Matrix<T> a) {
  return a.down == 1 && a.across >= a.rows && a.across <= INT32_MAX;
}

}  // namespace

void run_entry(Backend& backend, const LuFactor& job, std::int64_t entry) {
  visit_matrix_type(job.in.dtype, [&]<class T>(T) {
    Workspace workspace(backend);
    const Matrix<T> a = workspace.copy_of(Matrix<T>::of(job.in, entry));
    auto* pivots = entry_of<std::int32_t>(job.pivots, entry);
    *entry_of<std::int32_t>(job.status, entry) = eliminate(a, pivots);
    const int steps = std::min(a.rows, a.columns);
    const int width = panel_width(steps);
    run_tasks((steps - 1) / width, [&](int panel) {
      swap_rows(a, {panel * width, width}, pivots, (panel + 1) * width, steps);
    });
    copy_matrix(a, Matrix<T>::of(job.lu, entry));
  });
}

void run_entry(Backend& backend, const Solve& job, std::int64_t entry) {
  visit_matrix_type(job.a.dtype, [&]<class T>(T) {
    const auto b = Matrix<T>::of(job.b, entry);
    const int n = b.rows;
    Workspace workspace(backend);
    const Matrix<T> both = workspace.matrix<T>(n, n + b.columns);
    const Matrix<T> a = both.block(0, 0, n, n);
    const Matrix<T> x = both.block(0, n, n, b.columns);
    copy_matrix(Matrix<T>::of(job.a, entry), a);
    copy_matrix(b, x);
    *entry_of<std::int32_t>(job.status, entry) = eliminate(both, workspace.take<std::int32_t>(n));
    substitute_on_pool(a, {CblasUpper}, x);
    copy_matrix(x, Matrix<T>::of(job.x, entry));
  });
}

void run_entry(Backend& /*backend*/, const Cholesky& job, std::int64_t entry) {
  visit_matrix_type(job.in.dtype, [&]<class T>(T) {
    const auto factor = Matrix<T>::of(job.factor, entry);
    copy_hermitian(Matrix<T>::of(job.in, entry), factor);
    // The transpose of L is the U of the transposed matrix, and is column-major.
    *entry_of<std::int32_t>(job.status, entry) = factorise_definite(factor.transposed());
  });
}

void run_entry(Backend& backend, const TriangularSolve& job, std::int64_t entry) {
  visit_matrix_type(job.a.dtype, [&]<class T>(T) {
    Workspace workspace(backend);
    auto a = Matrix<T>::of(job.a, entry);
    const bool is_transposed = is_column_major(a.transposed());
    if (is_transposed) a = a.transposed();
    if (!is_column_major(a)) a = workspace.copy_of(a);
    const Matrix<T> x = workspace.copy_of(Matrix<T>::of(job.b, entry));
    substitute_on_pool(a,
                       {job.is_lower != is_transposed ? CblasLower : CblasUpper,
                        is_transposed ? CblasTrans : CblasNoTrans,
                        job.has_unit_diagonal ? CblasUnit : CblasNonUnit},
                       x);
    copy_matrix(x, Matrix<T>::of(job.x, entry));
  });
}

}  // namespace trine::detail::cpu
