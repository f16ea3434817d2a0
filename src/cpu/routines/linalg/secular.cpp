// The step that joins two halves in LAPACK's divide and conquer, on all of trine's threads: laed3
// for eigenvalues and lasd3 for singular values, with the arguments that LAPACK documents. A linker
// finds these before those of OpenBLAS's archive.
//
// LAPACK finds each root of the secular equation. The vectors are then those of the nearby problem
// whose roots these are exactly, which makes them orthogonal (Gu and Eisenstat, 1995).
#include <atomic>
#include <cmath>
#include <initializer_list>

#include "cpu/routines/linalg/matrix.hpp"
#include "cpu/routines/linalg/panels.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void slaed4_(const int* count, const int* which, const float* poles, const float* z, float* gaps,
             const float* rho, float* root, int* status);
void dlaed4_(const int* count, const int* which, const double* poles, const double* z, double* gaps,
             const double* rho, double* root, int* status);
void slasd4_(const int* count, const int* which, const float* poles, const float* z, float* gaps,
             const float* rho, float* root, float* sums, int* status);
void dlasd4_(const int* count, const int* which, const double* poles, const double* z, double* gaps,
             const double* rho, double* root, double* sums, int* status);
}
// NOLINTEND(readability-identifier-naming)

namespace trine::detail::cpu {

namespace {

// Calls the body on ranges whose bounds do not depend on the thread count.
template <class Body>
void for_each_range(int count, int width, double cycles_each, const Body& body) {
  parallel_for(ceil_divide(count, width), grain_for(width * cycles_each),
               [&](std::int64_t begin, std::int64_t end) {
                 for (auto first = static_cast<int>(begin * width); first < end * width;
                      first += width) {
                   body(Columns{first, std::min(width, count - first)});
                 }
               });
}

// `solve(j, scratch)` finds root j, and returns LAPACK's status.
template <class T, class Solve>
bool find_roots(int count, const Solve& solve) {
  std::atomic<bool> has_failed = false;
  for_each_range(count, 8, 40.0 * count, [&](Columns roots) {
    Scratch scratch;
    T* const spare = scratch.take<T>(count);
    for (int j = roots.first; j < roots.end(); ++j) {
      if (solve(j, spare) != 0) has_failed = true;
    }
  });
  return !has_failed;
}

// Loewner's formula, up to a common factor. gaps(i, j) is pole i less root j, and `apart` gives a
// pole less another. Each root is paired with the pole beyond it, so every ratio is below 1.
template <class T, class Apart>
void fit_weights(Matrix<T> gaps, const Apart& apart, T* z) {
  constexpr int together = 32;
  const int count = gaps.rows;
  for_each_range(count, together, 6.0 * count, [&](Columns poles) {
    std::array<T, together> squares{};
    std::copy_n(gaps.at(poles.first, count - 1), poles.count, squares.begin());
    for (int j = 0; j < count - 1; ++j) {
      for (int i = poles.first; i < poles.end(); ++i) {
        squares[i - poles.first] *= gaps(i, j) / apart(i, j < i ? j : j + 1);
      }
    }
    for (int i = poles.first; i < poles.end(); ++i) {
      z[i] = std::copysign(std::sqrt(std::abs(squares[i - poles.first])), z[i]);
    }
  });
}

// Column j of `to` becomes the unit vector along x, in the order of the one-based `places`.
template <class T>
void place_unit_vector(const T* x, const int* places, Matrix<T> to, int j) {
  const T inverse = 1 / TRINE_REAL_BLAS(nrm2)(to.rows, x, 1);
  for (int i = 0; i < to.rows; ++i) to(i, j) = x[places[i] - 1] * inverse;
}

// target = basis @ factors, where the basis is zero outside these columns. The target and the basis
// are both column-major or both row-major.
template <class T>
void combine(Matrix<T> basis, std::initializer_list<Columns> parts, Matrix<T> factors,
             Matrix<T> target, bool by_rows = false) {
  const auto leading = [&](Matrix<T> x) {
    return std::max(static_cast<int>(by_rows ? x.down : x.across), 1);
  };
  T keep = 0;
  for (const Columns part : parts) {
    TRINE_BLAS(gemm)(by_rows ? CblasRowMajor : CblasColMajor, CblasNoTrans,
                     by_rows ? CblasTrans : CblasNoTrans, target.rows, target.columns, part.count,
                     1, basis.at(0, part.first), leading(basis), factors.at(part.first, 0),
                     factors.leading(), std::exchange(keep, 1), target.data, leading(target));
  }
}

// Calls body(roots, room for a vector of each, room for one more vector).
template <class T, class Body>
void for_each_block_of_roots(int count, const Body& body) {
  const int width = std::min(Slices(count, 1.0 * count * count * count).width, 256);
  for_each_range(count, width, 0.1 * count * count, [&](Columns roots) {
    Scratch scratch;
    const Matrix<T> factors{scratch.take<T>(std::int64_t{count} * roots.count), count, roots.count,
                            1, count};
    body(roots, factors, scratch.take<T>(count));
  });
}

// `halves` has the vectors that reach into the upper rows, and then those that reach into the lower
// ones. `kinds` counts those that reach only up, both ways, and only down.
template <class T>
bool join_eigenproblems(Matrix<T> q, int upper, T rho, const T* poles, T* halves, const int* places,
                        const int* kinds, T* z, T* roots) {
  const int count = q.columns;
  const int lower = q.rows - upper;
  const auto solve = [&](int j, T* /*spare*/) {
    const int which = j + 1;
    int status = 0;
    form_for<T>(slaed4_, dlaed4_, nullptr, nullptr)(&count, &which, poles, z, q.at(0, j), &rho,
                                                    roots + j, &status);
    return status;
  };
  if (!find_roots<T>(count, solve)) return false;
  const bool has_gaps = count > 2;  // Otherwise LAPACK has given the vectors themselves.
  if (has_gaps) {
    fit_weights(q.block(0, 0, count, count), [&](int i, int j) { return poles[i] - poles[j]; }, z);
  }
  const Matrix<T> above{halves, upper, kinds[0] + kinds[1], 1, upper};
  const Matrix<T> below{above.at(0, above.columns), lower, kinds[1] + kinds[2], 1, lower};
  for_each_block_of_roots<T>(count, [&](Columns some, Matrix<T> factors, T* x) {
    for (int j = 0; j < some.count; ++j) {
      const T* const gaps = q.at(0, some.first + j);
      for (int i = 0; i < count; ++i) x[i] = has_gaps ? z[i] / gaps[i] : gaps[i];
      place_unit_vector(x, places, factors, j);
    }
    combine(above, {{0, above.columns}}, factors, q.block(0, some.first, upper, some.count));
    combine(below, {{0, below.columns}}, factors.block(kinds[0], 0, below.columns, some.count),
            q.block(upper, some.first, lower, some.count));
  });
  return true;
}

// The first of the old vectors is that of the row between the halves. `kinds` counts the others:
// those that reach only up, only down, and both ways. v and old_v are row-major.
template <class T>
bool join_singular_problems(Matrix<T> u, Matrix<T> v, Matrix<T> old_u, Matrix<T> old_v, int upper,
                            const T* poles, const int* given_places, const int* kinds, T* z,
                            T* roots) {
  const int count = u.columns;
  const T norm = TRINE_REAL_BLAS(nrm2)(count, z, 1);
  const T rho = norm * norm;
  for (int i = 0; i < count; ++i) z[i] /= norm;
  const auto solve = [&](int j, T* sums) {
    const int which = j + 1;
    int status = 0;
    form_for<T>(slasd4_, dlasd4_, nullptr, nullptr)(&count, &which, poles, z, u.at(0, j), &rho,
                                                    roots + j, sums, &status);
    // The equation is in the squares.
    for (int i = 0; i < count; ++i) u(i, j) = count == 1 ? -rho : u(i, j) * sums[i];
    return status;
  };
  if (!find_roots<T>(count, solve)) return false;
  const auto apart = [&](int i, int j) { return (poles[i] - poles[j]) * (poles[i] + poles[j]); };
  fit_weights(u.block(0, 0, count, count), apart, z);

  std::vector<int> places(given_places, given_places + count);
  places[0] = 1;
  const Columns up{0, 1 + kinds[0]};
  const Columns down{up.end(), kinds[1] + kinds[2]};
  const Columns both{up.end() + kinds[1], kinds[2]};
  const auto spread = [&](Matrix<T> old, Matrix<T> factors, Matrix<T> target, bool by_rows) {
    const int cut = upper + 1;
    combine(old, {up, both}, factors, target.block(0, 0, cut, target.columns), by_rows);
    combine(old.block(cut, 0, old.rows - cut, count), {{0, 1}, down}, factors,
            target.block(cut, 0, old.rows - cut, target.columns), by_rows);
  };
  for_each_block_of_roots<T>(count, [&](Columns some, Matrix<T> factors, T* x) {
    for (const bool is_right : {true, false}) {
      for (int j = 0; j < some.count; ++j) {
        const T* const gaps = u.at(0, some.first + j);
        for (int i = 0; i < count; ++i) x[i] = z[i] / gaps[i] * (is_right ? 1 : poles[i]);
        if (!is_right) x[0] = -1;
        place_unit_vector(x, places.data(), factors, j);
      }
      const Matrix<T> target = is_right ? v : u;
      spread(is_right ? old_v : old_u, factors,
             target.block(0, some.first, target.rows, some.count), is_right);
    }
  });
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define TRINE_SECULAR(T, laed3, lasd3)                                                           \
  extern "C" void laed3(const int* count, const int* order, const int* upper, T* roots, T* q,    \
                        const int* q_step, const T* rho, const T* poles, T* halves,              \
                        const int* places, const int* kinds, T* z, T* /*spare*/, int* status) {  \
    const bool has_converged = join_eigenproblems<T>(                                            \
        {q, *order, *count, 1, *q_step}, *upper, *rho, poles, halves, places, kinds, z, roots);  \
    *status = has_converged ? 0 : 1;                                                             \
  }                                                                                              \
  extern "C" void lasd3(const int* upper, const int* lower, const int* extra, const int* count,  \
                        T* roots, T* /*spare*/, const int* /*spare_step*/, const T* poles, T* u, \
                        const int* u_step, T* old_u, const int* old_u_step, T* v,                \
                        const int* v_step, T* old_v, const int* old_v_step, const int* places,   \
                        const int* kinds, T* z, int* status) {                                   \
    const int rows = *upper + 1 + *lower;                                                        \
    const bool has_converged = join_singular_problems<T>(                                        \
        {u, rows, *count, 1, *u_step}, {v, rows + *extra, *count, *v_step, 1},                   \
        {old_u, rows, *count, 1, *old_u_step}, {old_v, rows + *extra, *count, *old_v_step, 1},   \
        *upper, poles, places, kinds, z, roots);                                                 \
    *status = has_converged ? 0 : 1;                                                             \
  }

TRINE_SECULAR(float, slaed3_, slasd3_)
TRINE_SECULAR(double, dlaed3_, dlasd3_)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace trine::detail::cpu
