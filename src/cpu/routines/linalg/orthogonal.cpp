// QR, and the SVD and eigh as LAPACK's gesdd and heevd compute them: a reduction by reflections,
// then divide and conquer.
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "core/text.hpp"
#include "cpu/routines/linalg/condensing.hpp"
#include "cpu/routines/linalg/entries.hpp"
#include "cpu/routines/linalg/reflectors.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

namespace {

// Ask before the reduction, which takes long at such a size.
int work_size(std::string_view function, std::int64_t count) {
  if (count > INT32_MAX) {
    fail<ValueError>(function, "the vectors of this matrix need a workspace of ", count,
                     " numbers, and LAPACK counts to ", INT32_MAX, "; the values alone need none");
  }
  return static_cast<int>(count);
}

// Scales a by a power of two if its squares could leave the range. Returns the exponent that undoes
// that, or nothing if an element is not finite.
template <class T>
std::optional<int> bring_into_range(Matrix<T> a) {
  using Real = RealOf<T>;
  const std::int64_t length = std::int64_t{a.rows} * (is_complex_type<T> ? 2 : 1);
  const auto column = [&](int j) { return std::span(reinterpret_cast<Real*>(a.at(0, j)), length); };
  Real greatest = 0;
  for (int j = 0; j < a.columns; ++j) {
    for (const Real part : column(j)) {
      if (std::abs(part) <= greatest) continue;
      if (!std::isfinite(part)) return {};
      greatest = std::abs(part);
    }
  }
  const int exponent = greatest == 0 ? 0 : std::ilogb(greatest);
  if (std::abs(exponent) < std::numeric_limits<Real>::max_exponent / 4) return 0;
  for (int j = 0; j < a.columns; ++j) {
    for (Real& part : column(j)) part = std::ldexp(part, -exponent);
  }
  return exponent;
}

// A real matrix as a column-major one of T, with zeros under it.
template <class T, class Corner>
Matrix<T> embedded(Workspace& workspace, Matrix<Corner> corner, int rows) {
  if constexpr (std::is_same_v<T, Corner>) {
    if (rows == corner.rows && corner.down == 1) return corner;
  }
  const Matrix<T> whole = workspace.matrix<T>(rows, corner.columns);
  fill_matrix(whole, corner.across == 1,
              [corner](int i, int j) { return i < corner.rows ? T{corner(i, j)} : T{0}; });
  return whole;
}

template <class T>
void fill_with_nan(const BufferView& batch, std::int64_t entry) {
  if (!batch.storage) return;
  std::fill_n(entry_of<T>(batch, entry), batch.strides[0],
              std::numeric_limits<RealOf<T>>::quiet_NaN());
}

// Runs `iterate`, which returns LAPACK's status, on a tridiagonal or bidiagonal matrix. It can
// stall on elements that are close to underflow. It is then run again without those beside the
// diagonal that rounding hides next to the largest.
template <class Real, class Iterate>
bool converges(Workspace& workspace, int n, Real* diagonal, Real* beside, const Iterate& iterate) {
  Real* const kept = workspace.take<Real>(2 * std::int64_t{n});
  Real* const end = std::copy_n(beside, n - 1, std::copy_n(diagonal, n, kept));
  if (iterate() == 0) return true;
  Real largest = 0;
  for (const Real x : std::span(kept, end)) largest = std::max(largest, std::abs(x));
  std::copy_n(kept, n, diagonal);
  std::transform(kept + n, end, beside, [&](Real x) {
    return std::abs(x) < largest * std::numeric_limits<Real>::epsilon() ? 0 : x;
  });
  return iterate() == 0;
}

// These two return whether they converged.

template <class T>
bool decompose_hermitian(Workspace& workspace, Matrix<T> a, const Eigh& job, std::int64_t entry) {
  using Real = RealOf<T>;
  const int n = a.rows;
  const int reals = job.vectors.storage ? work_size("eigh", 1 + (4 + std::int64_t{n}) * n) : 0;
  Real* values = entry_of<Real>(job.values, entry);
  Real* beside = workspace.take<Real>(n);
  T* weights = workspace.take<T>(n);
  make_tridiagonal(workspace, a, {values, beside, weights});
  if (!job.vectors.storage) {
    return converges(workspace, n, values, beside,
                     [&] { return TRINE_REAL_LAPACK(sterf)(n, values, beside); });
  }

  const Matrix<Real> inner = workspace.matrix<Real>(n, n);
  const int integers = 3 + 5 * n;
  Real* const spare = workspace.take<Real>(reals);
  const auto iterate = [&] {
    return TRINE_REAL_LAPACK(stedc)(LAPACK_COL_MAJOR, 'I', n, values, beside, inner.data,
                                    inner.leading(), spare, reals, workspace.take<int>(integers),
                                    integers);
  };
  if (!converges(workspace, n, values, beside, iterate)) return false;
  const Matrix<T> vectors = embedded<T>(workspace, inner, n);
  Reflectors<T>::adopt(workspace, a.block(1, 0, n - 1, n - 1), false, weights)
      .apply(vectors.block(1, 0, n - 1, n));
  copy_matrix(vectors, Matrix<T>::of(job.vectors, entry));
  return true;
}

template <class T>
bool decompose_tall(Workspace& workspace, Matrix<T> a, const Svd& job, std::int64_t entry) {
  using Real = RealOf<T>;
  const int m = a.rows;
  const int n = a.columns;
  const bool has_vectors = job.u.storage != nullptr;
  const int order = has_vectors ? n : 1;
  const int reals = work_size("svd", (4 + 3 * std::int64_t{order}) * n);
  // QR runs at the speed of matmul, and the reduction does not.
  std::optional<Reflectors<T>> outer;
  if (m > n + n / 2) {
    outer.emplace(Reflectors<T>::factorise(workspace, a));
    const Matrix<T> r = workspace.matrix<T>(n, n);
    copy_upper(a, r);
    a = r;
  }
  Real* values = entry_of<Real>(job.values, entry);
  Real* beside = workspace.take<Real>(n);
  T* left_weights = workspace.take<T>(n);
  T* right_weights = workspace.take<T>(n);
  make_bidiagonal(workspace, a, {values, beside, left_weights, right_weights});

  const Matrix<Real> left = workspace.matrix<Real>(order, order);
  const Matrix<Real> right = workspace.matrix<Real>(order, order);
  Real* const spare = workspace.take<Real>(reals);
  const auto iterate = [&] {
    return TRINE_REAL_LAPACK(bdsdc)(LAPACK_COL_MAJOR, 'U', has_vectors ? 'I' : 'N', n, values,
                                    beside, left.data, left.leading(), right.data, right.leading(),
                                    nullptr, nullptr, spare,
                                    workspace.take<int>(8 * std::int64_t{n}));
  };
  if (!converges(workspace, n, values, beside, iterate)) return false;
  if (!has_vectors) return true;

  const Matrix<T> u = embedded<T>(workspace, left, m);
  Reflectors<T>::adopt(workspace, a, false, left_weights).apply(u.block(0, 0, a.rows, n));
  if (outer) outer->apply(u);
  copy_matrix(u, Matrix<T>::of(job.u, entry));
  const Matrix<T> v = embedded<T>(workspace, right.transposed(), n);
  Reflectors<T>::adopt(workspace, a.block(0, 1, n - 1, n - 1), true, right_weights)
      .apply(v.block(1, 0, n - 1, n));
  fill_matrix(Matrix<T>::of(job.vh, entry), true, [v](int i, int j) { return conjugate(v(j, i)); });
  return true;
}

// Runs `decompose` on a in a safe range, and completes the job's values and status. Returns whether
// all went well.
template <class T, class Job, class Decompose>
bool decompose_in_range(Workspace& workspace, Matrix<T> a, const Job& job, std::int64_t entry,
                        Decompose decompose) {
  const std::optional<int> exponent = bring_into_range(a);
  const bool is_done = exponent && decompose(workspace, a, job, entry);
  *entry_of<std::int32_t>(job.status, entry) = is_done ? 0 : 1;
  if (!is_done) {
    fill_with_nan<RealOf<T>>(job.values, entry);
  } else if (*exponent != 0) {
    auto* values = entry_of<RealOf<T>>(job.values, entry);
    for (int i = 0; i < a.columns; ++i) values[i] = std::ldexp(values[i], *exponent);
  }
  return is_done;
}

}  // namespace

void run_entry(Backend& backend, const Qr& job, std::int64_t entry) {
  visit_matrix_type(job.in.dtype, [&]<class T>(T) {
    Workspace workspace(backend);
    const Matrix<T> a = workspace.copy_of(Matrix<T>::of(job.in, entry));
    const auto reflectors = Reflectors<T>::factorise(workspace, a);
    copy_upper(a, Matrix<T>::of(job.r, entry));
    if (!job.q.storage) return;
    const auto out = Matrix<T>::of(job.q, entry);
    const Matrix<T> q = workspace.matrix<T>(out.rows, out.columns);
    fill_matrix(q, false, [](int i, int j) { return i == j ? T{1} : T{0}; });
    reflectors.apply(q, true);
    copy_matrix(q, out);
  });
}

void run_entry(Backend& backend, const Svd& job, std::int64_t entry) {
  visit_matrix_type(job.in.dtype, [&]<class T>(T) {
    Workspace workspace(backend);
    const Matrix<T> a = workspace.copy_of(Matrix<T>::of(job.in, entry));
    if (decompose_in_range(workspace, a, job, entry, decompose_tall<T>)) return;
    fill_with_nan<T>(job.u, entry);
    fill_with_nan<T>(job.vh, entry);
  });
}

void run_entry(Backend& backend, const Eigh& job, std::int64_t entry) {
  visit_matrix_type(job.in.dtype, [&]<class T>(T) {
    const auto in = Matrix<T>::of(job.in, entry);
    Workspace workspace(backend);
    const Matrix<T> a = workspace.matrix<T>(in.rows, in.rows);
    copy_hermitian(in, a);
    if (decompose_in_range(workspace, a, job, entry, decompose_hermitian<T>)) return;
    fill_with_nan<T>(job.vectors, entry);
  });
}

}  // namespace trine::detail::cpu
