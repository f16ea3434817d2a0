// The loops of factorisations. Small matrices go through LAPACK's unblocked methods, one in each
// lane.
#include "cpu/loops/matrix_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/matrices.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/jacobi-inl.hpp"
#include "cpu/loops/matrix_lanes-inl.hpp"
#include "cpu/loops/matrix_vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Eliminations {
  using V = Vector<T>;
  using Mask = hn::Mask<Tag<T>>;
  using Matrix = LaneMatrix<T>;

  static HWY_INLINE V all(std::int64_t number) { return hn::Set(Tag<T>(), static_cast<T>(number)); }

  static HWY_INLINE V note_failure(V status, Mask has_failed, std::int64_t step) {
    return hn::IfThenElse(hn::And(has_failed, hn::Eq(status, all(0))), all(step + 1), status);
  }

  static HWY_INLINE V find_pivot(const Matrix a, std::int64_t step) {
    V greatest = hn::Abs(a(step, step));
    V row = all(step);
    V pivot = row;
    for (std::int64_t i = step + 1; i < a.rows; ++i) {
      row = row + all(1);
      const Mask is_greater = hn::Gt(hn::Abs(a(i, step)), greatest);
      greatest = hn::IfThenElse(is_greater, hn::Abs(a(i, step)), greatest);
      pivot = hn::IfThenElse(is_greater, row, pivot);
    }
    return pivot;
  }

  // Returns the status. `pivots` may be null.
  static V eliminate(const Matrix a, MatrixGroup group, std::int32_t* pivots) {
    const std::int64_t steps = std::min(a.rows, a.columns);
    V status = all(0);
    for (std::int64_t step = 0; step < steps; ++step) {
      const auto rows = each_lane<T>(find_pivot(a, step));
      for (std::int64_t lane = 0; lane < group.count; ++lane) {
        const auto row = static_cast<std::int32_t>(rows[lane]);
        if (pivots != nullptr) pivots[(group.first + lane) * steps + step] = row;
        if (row == step) continue;
        for (std::int64_t j = pivots != nullptr ? 0 : step; j < a.columns; ++j) {
          std::swap(a.at(step, j)[lane], a.at(row, j)[lane]);
        }
      }
      const Mask is_zero = hn::Eq(a(step, step), all(0));
      status = note_failure(status, is_zero, step);
      const V pivot = hn::IfThenElse(is_zero, all(1), a(step, step));
      for (std::int64_t i = step + 1; i < a.rows; ++i) {
        const V factor = a(i, step) / pivot;
        a.set(i, step, factor);
        subtract_row(a, i, factor, a, step, step + 1);
      }
    }
    return status;
  }

  // Replaces x by the solution for a's lower triangle.
  static void substitute(const Matrix a, const Matrix x, bool has_unit_diagonal) {
    const Matrix sides = x.transposed();
    for (std::int64_t i = 0; i < a.rows; ++i) {
      for (std::int64_t j = 0; j < x.columns; ++j) {
        const V rest = x(i, j) - dot_rows(a, i, sides, j, 0, i);
        x.set(i, j, has_unit_diagonal ? rest : rest / a(i, i));
      }
    }
  }

  static std::uint32_t lu_factor(const LuFactor& job, MatrixGroup group) {
    Scratch scratch;
    const Matrix a = loaded_group<T>(scratch, job.in, group);
    store_status<T>(eliminate(a, group, elements<std::int32_t>(job.pivots.address())), group,
                    job.status);
    store_group(a, group, job.lu);
    return 0;
  }

  static std::uint32_t solve(const Solve& job, MatrixGroup group) {
    const std::int64_t n = job.a.shape[1];
    Scratch scratch;
    const Matrix both = Matrix::make(scratch, n, n + job.b.shape[2]);
    const Matrix a = both.block(0, 0, n, n);
    const Matrix x = both.block(0, n, n, job.b.shape[2]);
    load_group(job.a, group, a);
    load_group(job.b, group, x);
    store_status<T>(eliminate(both, group, nullptr), group, job.status);
    substitute(a.reversed(), x.reversed(), false);
    store_group(x, group, job.x);
    return 0;
  }

  static std::uint32_t triangular_solve(const TriangularSolve& job, MatrixGroup group) {
    Scratch scratch;
    const Matrix a = loaded_group<T>(scratch, job.a, group);
    const Matrix x = loaded_group<T>(scratch, job.b, group);
    substitute(job.is_lower ? a : a.reversed(), job.is_lower ? x : x.reversed(),
               job.has_unit_diagonal);
    store_group(x, group, job.x);
    return 0;
  }

  static std::uint32_t cholesky(const Cholesky& job, MatrixGroup group) {
    Scratch scratch;
    const Matrix a = loaded_group<T>(scratch, job.in, group);
    V status = all(0);
    for (std::int64_t step = 0; step < a.rows; ++step) {
      const V square = a(step, step) - dot_rows(a, step, a, step, 0, step);
      status = note_failure(status, hn::Not(hn::Gt(square, all(0))), step);
      const V pivot = hn::Sqrt(square);
      a.set(step, step, pivot);
      for (std::int64_t i = step + 1; i < a.rows; ++i) {
        a.set(i, step, (a(i, step) - dot_rows(a, i, a, step, 0, step)) / pivot);
        a.set(step, i, all(0));
      }
    }
    store_status<T>(status, group, job.status);
    store_group(a, group, job.factor);
    return 0;
  }

  // In QR, each row of a LaneMatrix is a column. A reflector lies in the row `step`, to the right
  // of the diagonal, on which it has a 1.

  // Returns its weight, and notes the lanes in which a square may have left the range.
  static HWY_INLINE V make_reflector(const Matrix a, std::int64_t step, Mask& is_unsafe) {
    using Limits = std::numeric_limits<T>;
    const V head = a(step, step);
    const V tail = dot_rows(a, step, a, step, step + 1, a.columns);
    const V square = hn::MulAdd(head, head, tail);
    Mask is_needed = hn::MaskFalse(Tag<T>());
    for (std::int64_t j = step + 1; j < a.columns; ++j) {
      is_needed = hn::Or(is_needed, hn::Not(hn::Eq(a(step, j), all(0))));
    }
    const Mask is_in_range = hn::And(
        hn::Gt(square, hn::Set(Tag<T>(), Limits::min() / Limits::epsilon())), hn::IsFinite(square));
    is_unsafe = hn::Or(is_unsafe, hn::AndNot(is_in_range, is_needed));
    const V image = hn::Neg(hn::CopySignToAbs(hn::Sqrt(square), head));
    const V factor = hn::IfThenElseZero(is_needed, all(1) / (head - image));
    for (std::int64_t j = step + 1; j < a.columns; ++j) a.set(step, j, a(step, j) * factor);
    a.set(step, step, hn::IfThenElse(is_needed, image, head));
    return hn::IfThenElseZero(is_needed, (image - head) / image);
  }

  static void reflect(const Matrix a, std::int64_t step, V weight, const Matrix target,
                      std::int64_t first) {
    for (std::int64_t i = first; i < target.rows; ++i) {
      const V along =
          weight * (target(i, step) + dot_rows(a, step, target, i, step + 1, a.columns));
      target.set(i, step, target(i, step) - along);
      subtract_row(target, i, along, a, step, step + 1);
    }
  }

  static std::uint32_t qr(const Qr& job, MatrixGroup group) {
    const std::int64_t steps = job.r.shape[1];
    Scratch scratch;
    const Matrix a = Matrix::make(scratch, job.in.shape[2], job.in.shape[1]);
    load_group(job.in, group, a.transposed());
    const Matrix weights = Matrix::make(scratch, steps, 1);
    Mask is_unsafe = hn::MaskFalse(Tag<T>());
    for (std::int64_t step = 0; step < steps; ++step) {
      weights.set(step, 0, make_reflector(a, step, is_unsafe));
      reflect(a, step, weights(step, 0), a, step + 1);
    }
    if (job.q.storage) {
      const Matrix q = Matrix::identity(scratch, job.q.shape[2], a.columns);
      for (std::int64_t step = steps; step-- > 0;) reflect(a, step, weights(step, 0), q, step);
      store_group(q.transposed(), group, job.q);
    }
    for (std::int64_t i = 0; i < steps; ++i) {
      for (std::int64_t j = i + 1; j < steps; ++j) a.set(i, j, all(0));
    }
    store_group(a.block(0, 0, a.rows, steps).transposed(), group, job.r);
    return lane_bits<T>(is_unsafe);
  }
};

template <class T>
constexpr MatrixLoops matrix_loops_of{lanes<T>,
                                      Eliminations<T>::lu_factor,
                                      Eliminations<T>::solve,
                                      Eliminations<T>::cholesky,
                                      Eliminations<T>::triangular_solve,
                                      Eliminations<T>::qr,
                                      Jacobi<T>::svd,
                                      Jacobi<T>::eigh,
                                      add_symmetric_product<T>,
                                      add_columns<T>,
                                      dot_columns<T>};

const MatrixLoops* matrix_loops(DType dtype) {
  return dtype == float32 ? &matrix_loops_of<float> : &matrix_loops_of<double>;
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(matrix_loops);

const MatrixLoops& find_matrix_loops(DType dtype) {
  return *HWY_DYNAMIC_DISPATCH(matrix_loops)(dtype);
}

}  // namespace trine::detail::cpu
#endif
