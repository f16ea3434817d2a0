#include "cpu/routines/blas.hpp"

#include <complex>
#include <string_view>

#include "backend/interruption.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "cpu/routines/linalg/lapack.hpp"

// The linker sends OpenBLAS's calls to some of its own functions here.
#ifdef TRINE_OWN_OPENBLAS
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
extern int blas_cpu_number;
void __real_dlartg_(void* f, void* g, void* cosine, void* sine, void* r);
void __real_zlartg_(void* f, void* g, void* cosine, void* sine, void* r);

// trine's pool does the threading. Left alone, OpenBLAS starts a thread for each core as it is
// loaded, and they spin for a while.
int __wrap_blas_thread_init() {
  blas_cpu_number = 1;
  return 0;
}

// At exit it would drop its table of kernels, which another thread may still be using.
void __wrap_gotoblas_dynamic_quit() {}

// The QZ method is all rotations, and reaches none of the products that look for an interruption.
void __wrap_dlartg_(void* f, void* g, void* cosine, void* sine, void* r) {
  trine::detail::check_for_interruption();
  __real_dlartg_(f, g, cosine, sine, r);
}
void __wrap_zlartg_(void* f, void* g, void* cosine, void* sine, void* r) {
  trine::detail::check_for_interruption();
  __real_zlartg_(f, g, cosine, sine, r);
}
}
// NOLINTEND(readability-identifier-naming)
#endif

namespace trine::detail::cpu {

namespace {

// A matrix as the BLAS takes it. The stride along an axis of length 1 may be anything.
struct Described {
  Described(const Window& window, std::int64_t rows, std::int64_t columns)
      : is_transposed(columns > 1 && window.column_stride != 1),
        stored_rows(static_cast<blasint>(is_transposed ? columns : rows)),
        stored_columns(static_cast<blasint>(is_transposed ? rows : columns)),
        leading(stored_rows == 1 ? stored_columns
                                 : static_cast<blasint>(is_transposed ? window.column_stride
                                                                      : window.row_stride)) {}

  CBLAS_TRANSPOSE flag(bool flip = false) const {
    return is_transposed != flip ? CblasTrans : CblasNoTrans;
  }

  bool is_transposed;
  blasint stored_rows;
  blasint stored_columns;
  blasint leading;
};

blasint step(std::int64_t stride, std::int64_t length) {
  return length == 1 ? 1 : static_cast<blasint>(stride);
}

template <class T, auto Gemm, auto Gemv>
void multiply(const Product& product) {
  const auto& [out, a, b, m, n, k, onto, finish] = product;
  const auto data = [](const Window& window) { return reinterpret_cast<T*>(window.address); };
  const T one = 1;
  const T keep = onto ? 1 : 0;
  const Described left(a, m, k);
  const Described right(b, k, n);
  if (n == 1) {
    Gemv(CblasRowMajor, left.flag(), left.stored_rows, left.stored_columns, blas_factor(one),
         data(a), left.leading, data(b), step(b.row_stride, k), blas_factor(keep), data(out),
         step(out.row_stride, m));
  } else if (m == 1) {
    Gemv(CblasRowMajor, right.flag(true), right.stored_rows, right.stored_columns, blas_factor(one),
         data(b), right.leading, data(a), step(a.column_stride, k), blas_factor(keep), data(out),
         1);
  } else {
    Gemm(CblasRowMajor, left.flag(), right.flag(), static_cast<blasint>(m), static_cast<blasint>(n),
         static_cast<blasint>(k), blas_factor(one), data(a), left.leading, data(b), right.leading,
         blas_factor(keep), data(out), static_cast<blasint>(out.row_stride));
  }
}

}  // namespace

Multiplier find_blas_multiplier(DType dtype) {
#ifndef TRINE_OWN_OPENBLAS
  lasting([] { return (openblas_set_num_threads(1), true); });
#endif
  switch (dtype) {
    case float32: return multiply<float, cblas_sgemm, cblas_sgemv>;
    case float64: return multiply<double, cblas_dgemm, cblas_dgemv>;
    case complex64: return multiply<std::complex<float>, cblas_cgemm, cblas_cgemv>;
    default: return multiply<std::complex<double>, cblas_zgemm, cblas_zgemv>;
  }
}

std::string describe_blas() {
  const std::string_view configuration = openblas_get_config();
  const std::size_t version_end = configuration.find(' ', configuration.find(' ') + 1);
  return text_of(configuration.substr(0, version_end), " (", openblas_get_corename(), ')');
}

}  // namespace trine::detail::cpu
