// The blocked reductions of Dongarra, Hammarling and Sorensen. Their time goes to reading the rest
// of the matrix at each step. So for real matrices a step reads it once, and each thread keeps to
// the same columns, which its cache may hold. LAPACK does the last columns, and complex matrices.
#include "cpu/routines/linalg/condensing.hpp"

#include <cmath>
#include <limits>

#include "cpu/loops/matrix_loops.hpp"
#include "cpu/routines/linalg/tasks.hpp"

namespace trine::detail::cpu {

namespace {

constexpr int steps_in_panel = 16;
constexpr int fewest_own_columns = 48;
constexpr int lapack_block = 32;

// The matrix a - left right^T, where the two gain two columns with each step of a panel.
template <class T>
class Condenser {
 public:
  Condenser(Workspace& workspace, Matrix<T> a, Condensed<T> out)
      : loops_(find_matrix_loops(dtype_of<T>)),
        a_(a),
        out_(out),
        left_(workspace.matrix<T>(a.rows, 2 * steps_in_panel)),
        right_(workspace.matrix<T>(a.columns, 2 * steps_in_panel)),
        parts_(workspace.matrix<T>(round_up(a.rows, 16), machine_cores())),
        ones_(workspace.take<T>(machine_cores())) {
    std::fill_n(ones_, machine_cores(), T{1});
  }

  // Returns how many steps it has made.
  int run(bool is_symmetric) {
    int done = 0;
    while (a_.columns - done >= fewest_own_columns) {
      check_for_interruption();
      for (rank_ = 0; rank_ < left_.columns; rank_ += 2, ++done) {
        is_symmetric ? symmetric_step(done) : general_step(done);
      }
      is_symmetric ? update_triangle(done) : update_rectangle(done);
    }
    return done;
  }

 private:
  using Factors = std::array<T, 2 * steps_in_panel>;

  void add(Matrix<T> columns, const T* factors, T* sum) const {
    loops_.add_columns(columns.rows, columns.columns, columns.data, columns.across, factors, sum);
  }
  void dot(Matrix<T> columns, const T* x, T* dots) const {
    loops_.dot_columns(columns.rows, columns.columns, columns.data, columns.across, x, dots);
  }
  static Matrix<T> from_row(Matrix<T> matrix, int row, int columns) {
    return matrix.block(row, 0, matrix.rows - row, columns);
  }
  Factors negated_row(Matrix<T> matrix, int row) const {
    Factors factors{};
    for (int k = 0; k < rank_; ++k) factors[k] = -matrix(row, k);
    return factors;
  }
  Factors negated_dots(Matrix<T> columns, const T* x) const {
    Factors factors{};
    dot(columns, x, factors.data());
    for (T& factor : factors) factor = -factor;
    return factors;
  }
  static T make_reflection(int size, T* x) {
    T weight = 0;
    TRINE_LAPACK(larfg)(size, x, x + 1, 1, &weight);
    return weight;
  }

  // Clears column `step` below the row, and returns the reflection's vector from that row on.
  T* clear_column(int step, int row) {
    add(from_row(left_, step, rank_), negated_row(right_, step).data(), a_.at(step, step));
    out_.left_weights[step] = make_reflection(a_.rows - row, a_.at(row, step));
    out_.diagonal[step] = a_(step, step);
    T* const v = left_.at(row, rank_);
    std::copy_n(a_.at(row, step), a_.rows - row, v);
    v[0] = 1;
    return v;
  }

  // Sets `total` to the sum of what add_part(part, zeros) leaves in the zeros.
  template <class AddPart>
  void sum_parts(int count, int size, T* total, const AddPart& add_part) const {
    parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) {
      for (auto part = static_cast<int>(begin); part < end; ++part) {
        T* const own = count == 1 ? total : parts_.at(0, part);
        std::fill_n(own, size, T{0});
        add_part(part, own);
      }
    });
    if (count == 1) return;
    constexpr int run = 64;
    parallel_for(ceil_divide(size, run), grain_for(4.0 * run * count),
                 [&](std::int64_t begin, std::int64_t end) {
                   const auto first = static_cast<int>(begin * run);
                   const int rows = std::min(static_cast<int>(end * run), size) - first;
                   std::fill_n(total + first, rows, T{0});
                   add(parts_.block(first, 0, rows, count), ones_, total + first);
                 });
  }

  static int triangle_parts(int order) {
    return Slices(order, streaming_cost * order * order / 2).count();
  }
  Slices column_slices(int first) const {
    return {a_.columns - first, streaming_cost * (a_.rows - first) * (a_.columns - first)};
  }

  void symmetric_step(int step) {
    const int next = step + 1;
    const int size = a_.rows - next;
    const T* const v = clear_column(step, next);
    const T weight = out_.left_weights[step];
    out_.beside[step] = a_(next, step);
    T* const w = left_.at(next, rank_ + 1);
    const int parts = triangle_parts(size);
    sum_parts(parts, size, w, [&](int part, T* sum) {
      const int first = triangle_cut(size, part, parts);
      loops_.add_symmetric_product(size - first, triangle_cut(size, part + 1, parts) - first,
                                   a_.at(next + first, next + first), a_.across, v + first,
                                   sum + first);
    });
    add(from_row(left_, next, rank_), negated_dots(from_row(right_, next, rank_), v).data(), w);
    TRINE_BLAS(scal)(size, weight, w, 1);
    T along = 0;
    dot(left_.block(next, rank_, size, 1), w, &along);
    along *= -weight / 2;
    add(left_.block(next, rank_, size, 1), &along, w);
    std::copy_n(w, size, right_.at(next, rank_));
    std::copy_n(v, size, right_.at(next, rank_ + 1));
  }

  // A column's product with v gives its element of the row, and so its factor in the product with
  // that row. The second product then finds the column in the cache (Howell and others, 2008).
  // `x` becomes that product, without the row's first element.
  void reflect_columns(int step, const T* v, T* x) {
    constexpr int together = 8;
    const int next = step + 1;
    const Factors for_y = negated_dots(from_row(left_, step, rank_), v);
    const Factors for_row = negated_row(left_, step);
    const Slices slices = column_slices(next);
    sum_parts(slices.count(), a_.rows - next, x, [&](int part, T* sum) {
      const int first = next + slices.first(part);
      const int count = slices.size(part);
      T* const y = right_.at(first, rank_);
      T* const row = right_.at(first, rank_ + 1);
      std::fill_n(y, count, T{0});
      std::fill_n(row, count, T{0});
      add(right_.block(first, 0, count, rank_), for_y.data(), y);
      add(right_.block(first, 0, count, rank_), for_row.data(), row);
      for (int j = 0; j < count; j += together) {
        const Matrix<T> some =
            a_.block(step, first + j, a_.rows - step, std::min(together, count - j));
        std::array<T, together> factors{};
        dot(some, v, factors.data());
        for (int k = 0; k < some.columns; ++k) {
          y[j + k] = out_.left_weights[step] * (y[j + k] + factors[k]);
          factors[k] = row[j + k] += some(0, k) - y[j + k];
        }
        if (first + j == next) factors[0] = 0;
        add(from_row(some, 1, some.columns), factors.data(), sum);
      }
    });
  }

  void general_step(int step) {
    const int next = step + 1;
    const int rows = a_.rows - next;
    T* const x = left_.at(next, rank_ + 1);
    T* const u = right_.at(next, rank_ + 1);
    reflect_columns(step, clear_column(step, step), x);
    const T head = u[0];
    const T weight = out_.right_weights[step] = make_reflection(a_.columns - next, u);
    const T beside = out_.beside[step] = std::exchange(u[0], 1);
    if (weight == 0) {
      std::fill_n(x, rows, T{0});
      return;
    }
    if (std::abs(beside) > std::sqrt(std::numeric_limits<T>::min())) {
      TRINE_BLAS(scal)(rows, 1 / (head - beside), x, 1);
      add(a_.block(next, next, rows, 1), u, x);
    } else {  // The products with so small a row have underflowed.
      const Slices slices = column_slices(next);
      sum_parts(slices.count(), rows, x, [&](int part, T* sum) {
        const int first = slices.first(part);
        add(a_.block(next, next + first, rows, slices.size(part)), u + first, sum);
      });
    }
    add(from_row(left_, next, rank_ + 1), negated_dots(from_row(right_, next, rank_ + 1), u).data(),
        x);
    TRINE_BLAS(scal)(rows, weight, x, 1);
  }

  void update(int row, int column, int columns) const {
    TRINE_BLAS(gemm)(CblasColMajor, CblasNoTrans, CblasTrans, a_.rows - row, columns, rank_, -1,
                     left_.at(row, 0), left_.leading(), right_.at(column, 0), right_.leading(), 1,
                     a_.at(row, column), a_.leading());
  }

  // It spoils some of what lies above the diagonal.
  void update_triangle(int done) const {
    constexpr int strip = 64;
    const int size = a_.rows - done;
    const int parts = triangle_parts(size);
    parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
      for (auto part = static_cast<int>(begin); part < end; ++part) {
        const int last = done + triangle_cut(size, part + 1, parts);
        for (int j = done + triangle_cut(size, part, parts); j < last; j += strip) {
          update(j, j, std::min(strip, last - j));
        }
      }
    });
  }

  // The rows' vectors go to their places only now, when each thread can write to its own columns.
  void update_rectangle(int done) const {
    const int top = done - steps_in_panel;
    const auto place_vectors = [&](int first, int last) {
      for (int j = first; j < last; ++j) {
        for (int i = top; i < std::min(done, j); ++i) a_(i, j) = right_(j, 2 * (i - top) + 1);
      }
    };
    place_vectors(top, done);
    const Slices slices = column_slices(done);
    parallel_for(slices.count(), 1, [&](std::int64_t begin, std::int64_t end) {
      for (auto part = static_cast<int>(begin); part < end; ++part) {
        const int first = done + slices.first(part);
        place_vectors(first, first + slices.size(part));
        update(done, first, slices.size(part));
      }
    });
  }

  const MatrixLoops& loops_;
  Matrix<T> a_;
  Condensed<T> out_;
  Matrix<T> left_;
  Matrix<T> right_;
  Matrix<T> parts_;
  T* ones_;
  int rank_ = 0;  // The columns of left_ and right_ that are filled.
};

template <class T>
int make_own_steps(Workspace& workspace, Matrix<T> a, Condensed<T> out, bool is_symmetric) {
  if constexpr (!is_complex_type<T>) {
    if (a.columns >= fewest_own_columns) return Condenser<T>(workspace, a, out).run(is_symmetric);
  }
  return 0;
}

}  // namespace

template <class T>
void make_tridiagonal(Workspace& workspace, Matrix<T> a, Condensed<T> out) {
  const int done = make_own_steps(workspace, a, out, true);
  const int spare = (a.rows - done) * lapack_block;
  TRINE_LAPACK_PAIR(sytrd, hetrd)(LAPACK_COL_MAJOR, 'L', a.rows - done, a.at(done, done),
                                  a.leading(), out.diagonal + done, out.beside + done,
                                  out.left_weights + done, workspace.take<T>(spare), spare);
}

template <class T>
void make_bidiagonal(Workspace& workspace, Matrix<T> a, Condensed<T> out) {
  const int done = make_own_steps(workspace, a, out, false);
  const int spare = (a.rows + a.columns - 2 * done) * lapack_block;
  TRINE_LAPACK(gebrd)(LAPACK_COL_MAJOR, a.rows - done, a.columns - done, a.at(done, done),
                      a.leading(), out.diagonal + done, out.beside + done, out.left_weights + done,
                      out.right_weights + done, workspace.take<T>(spare), spare);
}

#define TRINE_CONDENSING(T)                                            \
  template void make_tridiagonal(Workspace&, Matrix<T>, Condensed<T>); \
  template void make_bidiagonal(Workspace&, Matrix<T>, Condensed<T>);

TRINE_CONDENSING(float)
TRINE_CONDENSING(double)
TRINE_CONDENSING(std::complex<float>)
TRINE_CONDENSING(std::complex<double>)

}  // namespace trine::detail::cpu
