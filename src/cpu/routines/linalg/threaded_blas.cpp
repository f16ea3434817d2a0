// The BLAS functions in which LAPACK's reductions spend their time, cut into single-threaded calls
// on trine's pool. A linker finds these before those of OpenBLAS's archive, so LAPACK uses all
// cores and no second pool exists.
#include "cpu/routines/linalg/lapack.hpp"
#include "cpu/routines/linalg/tasks.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

bool is_letter(const char* option, char capital) { return (*option & ~0x20) == capital; }

CBLAS_TRANSPOSE transposition_of(const char* option) {
  if (is_letter(option, 'N')) return CblasNoTrans;
  return is_letter(option, 'T') ? CblasTrans : CblasConjTrans;
}

template <class T>
T* advanced(T* data, std::int64_t steps, std::int64_t stride) {
  return data + steps * stride;
}

template <class T>
void threaded_gemm(const char* a_option, const char* b_option, int m, int n, int k, T alpha,
                   const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc) {
  const CBLAS_TRANSPOSE a_form = transposition_of(a_option);
  const CBLAS_TRANSPOSE b_form = transposition_of(b_option);
  const bool by_rows = m > n;
  Slices(by_rows ? m : n, 1.0 * m * n * k).run([&](int first, int size) {
    const int row = by_rows ? first : 0;
    const int column = by_rows ? 0 : first;
    TRINE_BLAS(gemm)(CblasColMajor, a_form, b_form, by_rows ? size : m, by_rows ? n : size, k,
                     blas_factor(alpha), advanced(a, row, a_form == CblasNoTrans ? 1 : lda), lda,
                     advanced(b, column, b_form == CblasNoTrans ? ldb : 1), ldb, blas_factor(beta),
                     advanced(c + row, column, ldc), ldc);
  });
}

template <class T>
void threaded_gemv(const char* option, int m, int n, T alpha, const T* a, int lda, const T* x,
                   int x_step, T beta, T* y, int y_step) {
  const CBLAS_TRANSPOSE form = transposition_of(option);
  const bool by_rows = form == CblasNoTrans;
  Slices(by_rows ? m : n, y_step < 0 ? 0 : streaming_cost * m * n).run([&](int first, int size) {
    TRINE_BLAS(gemv)(CblasColMajor, form, by_rows ? size : m, by_rows ? n : size,
                     blas_factor(alpha), advanced(a, first, by_rows ? 1 : lda), lda, x, x_step,
                     blas_factor(beta), advanced(y, first, y_step), y_step);
  });
}

// As MatrixLoops::add_symmetric_product.
template <class T>
void add_hermitian_product(int order, int columns, const T* a, int lda, const T* x, T* y) {
  constexpr int strip = 8;  // Its second pass comes from the cache.
  const T one = 1;
  for (int j = 0; j < columns; j += strip) {
    const int width = std::min(strip, columns - j);
    const int below = order - j - width;
    const T* corner = advanced(a + j, j, lda);
    TRINE_BLAS_PAIR(symv, hemv)(CblasColMajor, CblasLower, width, &one, corner, lda, x + j, 1, &one,
                                y + j, 1);
    TRINE_BLAS(gemv)(CblasColMajor, CblasNoTrans, below, width, &one, corner + width, lda, x + j, 1,
                     &one, y + j + width, 1);
    TRINE_BLAS(gemv)(CblasColMajor, CblasConjTrans, below, width, &one, corner + width, lda,
                     x + j + width, 1, &one, y + j, 1);
  }
}

template <class T>
void threaded_hemv(const char* triangle, int n, T alpha, const T* a, int lda, const T* x,
                   int x_step, T beta, T* y, int y_step) {
  const bool is_lower = is_letter(triangle, 'L');
  const int parts = Slices(n, streaming_cost * n * n / 2).count();
  if (parts < 2 || !is_lower || x_step != 1 || y_step != 1 || beta != T{0}) {
    TRINE_BLAS_PAIR(symv, hemv)(CblasColMajor, is_lower ? CblasLower : CblasUpper, n,
                                blas_factor(alpha), a, lda, x, x_step, blas_factor(beta), y,
                                y_step);
    return;
  }
  Scratch scratch;
  T* sums = scratch.take<T>(std::int64_t{parts} * n);
  // Not run_tasks: each thread should meet the columns that its cache holds from the last call.
  parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
    for (auto part = static_cast<int>(begin); part < end; ++part) {
      const int first = triangle_cut(n, part, parts);
      T* own = advanced(sums, part, n) + first;
      std::fill_n(own, n - first, T{0});
      add_hermitian_product(n - first, triangle_cut(n, part + 1, parts) - first,
                            advanced(a + first, first, lda), lda, x + first, own);
    }
  });
  std::fill_n(y, n, T{0});
  for (int part = 0; part < parts; ++part) {
    const int first = triangle_cut(n, part, parts);
    TRINE_BLAS(axpy)(n - first, blas_factor(alpha), advanced(sums, part, n) + first, 1, y + first,
                     1);
  }
}

template <class T>
void threaded_her2k(const char* triangle, const char* option, int n, int k, T alpha, const T* a,
                    int lda, const T* b, int ldb, RealOf<T> beta, T* c, int ldc) {
  const bool is_lower = is_letter(triangle, 'L');
  const CBLAS_TRANSPOSE form = transposition_of(option);
  const int parts = is_lower && form == CblasNoTrans ? Slices(n, 1.0 * n * n * k).count() : 1;
  run_tasks(parts, [&](int part) {
    const int first = triangle_cut(n, part, parts);
    const int last = triangle_cut(n, part + 1, parts);
    TRINE_BLAS_PAIR(syr2k, her2k)(CblasColMajor, is_lower ? CblasLower : CblasUpper, form,
                                  last - first, k, blas_factor(alpha), a + first, lda, b + first,
                                  ldb, beta, advanced(c + first, first, ldc), ldc);
    if (last == n) return;
    const auto add = [&](T factor, const T* left, int left_step, const T* right, int right_step,
                         T keep) {
      TRINE_BLAS(gemm)(CblasColMajor, CblasNoTrans, CblasConjTrans, n - last, last - first, k,
                       blas_factor(factor), left + last, left_step, right + first, right_step,
                       blas_factor(keep), advanced(c + last, first, ldc), ldc);
    };
    add(alpha, a, lda, b, ldb, beta);
    add(conjugate(alpha), b, ldb, a, lda, 1);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define TRINE_THREADED_BLAS(T, gemm, gemv)                                                         \
  extern "C" void gemm(const char* a_option, const char* b_option, const int* m, const int* n,     \
                       const int* k, const T* alpha, const T* a, const int* lda, const T* b,       \
                       const int* ldb, const T* beta, T* c, const int* ldc) {                      \
    threaded_gemm(a_option, b_option, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);       \
  }                                                                                                \
  extern "C" void gemv(const char* option, const int* m, const int* n, const T* alpha, const T* a, \
                       const int* lda, const T* x, const int* x_step, const T* beta, T* y,         \
                       const int* y_step) {                                                        \
    threaded_gemv(option, *m, *n, *alpha, a, *lda, x, *x_step, *beta, y, *y_step);                 \
  }
// Real symmetric matrices have a reduction of their own.
#define TRINE_THREADED_HERMITIAN(T, hemv, her2k)                                                \
  extern "C" void hemv(const char* triangle, const int* n, const T* alpha, const T* a,          \
                       const int* lda, const T* x, const int* x_step, const T* beta, T* y,      \
                       const int* y_step) {                                                     \
    threaded_hemv(triangle, *n, *alpha, a, *lda, x, *x_step, *beta, y, *y_step);                \
  }                                                                                             \
  extern "C" void her2k(const char* triangle, const char* option, const int* n, const int* k,   \
                        const T* alpha, const T* a, const int* lda, const T* b, const int* ldb, \
                        const RealOf<T>* beta, T* c, const int* ldc) {                          \
    threaded_her2k(triangle, option, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);         \
  }

TRINE_THREADED_BLAS(float, sgemm_, sgemv_)
TRINE_THREADED_BLAS(double, dgemm_, dgemv_)
TRINE_THREADED_BLAS(std::complex<float>, cgemm_, cgemv_)
TRINE_THREADED_BLAS(std::complex<double>, zgemm_, zgemv_)
TRINE_THREADED_HERMITIAN(std::complex<float>, chemv_, cher2k_)
TRINE_THREADED_HERMITIAN(std::complex<double>, zhemv_, zher2k_)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace trine::detail::cpu
