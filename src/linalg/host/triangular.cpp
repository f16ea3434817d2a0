#include "linalg/host/triangular.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace trine::detail::host {

namespace {

constexpr double rounding_step = std::numeric_limits<double>::epsilon();
// The relative size below which half of the digits are equal.
constexpr double half_the_digits = 0x1p-26;

// Within this distance of the identity, Pade approximants of degree 7 give the logarithm and the
// powers to the unit roundoff.
constexpr double pade_reach = 0.25;
constexpr int pade_degree = 7;

// The most by which rounding is taken to have split a negative eigenvalue, relative to its size.
constexpr double beside_the_cut = 0.1;

template <class T>
double largest_column_sum(const Matrix<T>& a) {
  double largest = 0;
  for (int j = 0; j < a.columns; ++j) {
    double total = 0;
    for (int i = 0; i < a.rows; ++i) total += std::abs(a(i, j));
    if (std::isnan(total)) return total;
    largest = std::max(largest, total);
  }
  return largest;
}

// factor * a + shift * identity.
ComplexMatrix affine(ComplexMatrix a, double factor, double shift = 0) {
  for (Complex& value : a.values) value *= factor;
  for (int i = 0; i < a.rows; ++i) a(i, i) += shift;
  return a;
}

Complex exp_minus_one(Complex z) {
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

// t^(1 / 2^count) - 1, for the least count that brings it within pade_reach.
struct RepeatedRoot {
  ComplexMatrix offset;
  int count = 0;
};

RepeatedRoot root_near_identity(const ComplexMatrix& t) {
  ComplexMatrix root = t;
  for (int count = 0; count < std::numeric_limits<double>::max_exponent; ++count) {
    // Subtracting 1 would cancel.
    ComplexMatrix offset = root;
    for (int i = 0; i < t.rows; ++i) {
      offset(i, i) = exp_minus_one(std::log(t(i, i)) * std::ldexp(1.0, -count));
    }
    const double distance = largest_column_sum(offset);
    if (distance <= pade_reach) return {std::move(offset), count};
    if (!std::isfinite(distance)) break;
    root = triangular_sqrt(std::move(root));
  }
  throw Failure("has square roots that overflow");
}

// An element above the diagonal of f, from f t = t f and those left of and below it: Parlett's
// recurrence. Equal eigenvalues are taken to differ by `least_gap`.
Complex commuting_element(const ComplexMatrix& t, const ComplexMatrix& f, int i, int j,
                          double least_gap) {
  Complex total = t(i, j) * (f(j, j) - f(i, i));
  for (int k = i + 1; k < j; ++k) total += t(i, k) * f(k, j) - f(i, k) * t(k, j);
  const Complex gap = t(j, j) - t(i, i);
  return total / (std::abs(gap) > least_gap ? gap : least_gap);
}

ComplexMatrix parlett(const ComplexMatrix& t, const std::vector<Complex>& values) {
  const double least_gap =
      rounding_step * largest_column_sum(t) + std::numeric_limits<double>::min();
  ComplexMatrix f(t.rows, t.rows);
  for (int j = 0; j < t.rows; ++j) {
    f(j, j) = values[j];
    for (int i = j - 1; i >= 0; --i) f(i, j) = commuting_element(t, f, i, j, least_gap);
  }
  return f;
}

// Applies the rotation with first column (c, s) to the rows, and to the columns, k and k + 1.
void rotate_basis(Schur<Complex>& form, int k, Complex c, Complex s) {
  const auto rotate = [](Complex& a, Complex& b, Complex cosine, Complex sine) {
    const Complex first = cosine * a + sine * b;
    b = std::conj(cosine) * b - std::conj(sine) * a;
    a = first;
  };
  auto& [t, z, leading] = form;
  for (int j = k; j < t.rows; ++j) rotate(t(k, j), t(k + 1, j), std::conj(c), std::conj(s));
  for (int i = 0; i <= k + 1; ++i) rotate(t(i, k), t(i, k + 1), c, s);
  for (int i = 0; i < z.rows; ++i) rotate(z(i, k), z(i, k + 1), c, s);
}

// Whether two close eigenvalues that pass the test lie on either side of the negative axis.
template <class Test>
bool has_pair_across_the_cut(const ComplexMatrix& t, const Test& test) {
  for (int i = 0; i < t.rows; ++i) {
    for (int j = 0; j < t.rows && std::signbit(t(i, i).imag()); ++j) {
      if (!std::signbit(t(j, j).imag()) &&
          std::abs(t(i, i) - t(j, j)) < -beside_the_cut * t(i, i).real() && test(i, j)) {
        return true;
      }
    }
  }
  return false;
}

// Makes a real form's pairs real, by a change within rounding. Returns whether there were any.
bool rejoin_negative_pairs(Matrix<double>& t) {
  bool has_changed = false;
  const double negligible = 4 * t.rows * rounding_step * largest_column_sum(t);
  for (int k = 0; k + 1 < t.rows; ++k) {
    const double above = std::abs(t(k, k + 1));
    const double below = std::abs(t(k + 1, k));
    const double most = std::min(negligible, half_the_digits * std::max(above, below));
    // A block has equal entries on its diagonal, and its pair lies sqrt(above below) off the axis.
    const bool is_near_axis = std::sqrt(above) * std::sqrt(below) < -beside_the_cut * t(k, k);
    if (below > 0 && is_near_axis && std::min(above, below) <= most) {
      (below < above ? t(k + 1, k) : t(k, k + 1)) = 0;
      has_changed = true;
    }
  }
  return has_changed;
}

// A complex form's eigenvalues must lie within rounding of the axis.
void rejoin_negative_pairs(ComplexMatrix& t) {
  const double negligible = 4 * t.rows * rounding_step * largest_column_sum(t);
  const auto is_on_axis = [&](int i) {
    return std::abs(t(i, i).imag()) < std::min(negligible, -half_the_digits * t(i, i).real());
  };
  // Those of a diagonal matrix stay on the sides that it gives them.
  const auto is_split = [&](int i, int j) {
    return is_on_axis(i) && is_on_axis(j) && t(std::min(i, j), std::max(i, j)) != 0.0;
  };
  if (!has_pair_across_the_cut(t, is_split)) return;
  for (int i = 0; i < t.rows; ++i) {
    if (is_on_axis(i)) t(i, i).imag(0);
  }
}

ComplexMatrix root_of(Schur<Complex>& form) {
  if (has_zero_on_diagonal(form.t)) gather_clusters(form);
  return triangular_sqrt(form.t);
}

// Whether the root's square is the matrix, but for a few digits, back in the first basis.
bool squares_back(const ComplexMatrix& triangular_root, const Schur<Complex>& form) {
  const ComplexMatrix root = from_schur_basis(triangular_root, form.z);
  ComplexMatrix residual = from_schur_basis(form.t, form.z);
  for (int j = 0; j < root.rows; ++j) {
    for (int k = 0; k < root.rows; ++k) {
      for (int i = 0; i < root.rows; ++i) residual(i, j) -= root(i, k) * root(k, j);
    }
  }
  return largest_column_sum(residual) <= 0x1p-36 * largest_column_sum(form.t);
}

void forbid_crossing_the_cut(Schur<Complex>& form) {
  if (!has_pair_across_the_cut(form.t, [](int, int) { return true; })) return;
  const ComplexMatrix root = root_of(form);
  const double growth = largest_column_sum(root) / std::sqrt(largest_column_sum(form.t));
  if (!(growth * growth * half_the_digits <= 1) && !squares_back(root, form)) {
    throw Failure("is too nearly defective at a negative eigenvalue, where the branch cut is");
  }
}

}  // namespace

template <class T>
Schur<Complex> without_blocks(const Matrix<T>& t, const Matrix<T>& z) {
  Schur<Complex> form{{t.rows, t.rows}, {z.rows, z.rows}};
  std::ranges::copy(t.values, form.t.data());
  std::ranges::copy(z.values, form.z.data());
  for (int k = t.rows - 2; k >= 0; --k) {
    const Complex below = form.t(k + 1, k);
    if (below == 0.0) continue;
    // (shift, below) is an eigenvector of the block. Adding zero picks the upper root.
    const Complex above = form.t(k, k + 1);
    const Complex half = (form.t(k, k) - form.t(k + 1, k + 1)) / 2.0;
    const double scale = std::max({std::abs(below), std::abs(above), std::abs(half)});
    const Complex radicand = (half / scale) * (half / scale) + (above / scale) * (below / scale);
    const Complex shift = half + scale * std::sqrt(radicand + Complex(0, 0));
    const double length = std::hypot(std::abs(shift), std::abs(below));
    rotate_basis(form, k, shift / length, below / length);
    form.t(k + 1, k) = 0;
  }
  return form;
}
template Schur<Complex> without_blocks(const Matrix<double>&, const Matrix<double>&);
template Schur<Complex> without_blocks(const ComplexMatrix&, const ComplexMatrix&);

// A badly scaled matrix looks nearly defective too, but its large root is a true one.
Schur<Complex> form_beside_the_cut(Schur<double> form) {
  Schur<Complex> triangular = without_blocks(form.t, form.z);
  if (rejoin_negative_pairs(form.t) && !squares_back(root_of(triangular), triangular))
    triangular = without_blocks(form.t, form.z);
  forbid_crossing_the_cut(triangular);
  return triangular;
}

Schur<Complex> form_beside_the_cut(Schur<Complex> form) {
  rejoin_negative_pairs(form.t);
  forbid_crossing_the_cut(form);
  return form;
}

void gather_clusters(Schur<Complex>& form) {
  const double near = half_the_digits * largest_column_sum(form.t);
  for (int i = 0; i + 2 < form.t.rows; ++i) {
    for (int j = i + 1; j < form.t.rows; ++j) {
      if (std::abs(form.t(j, j) - form.t(i, i)) > near) continue;
      move_eigenvalue(form, j, i + 1);
      break;
    }
  }
}

bool has_zero_on_diagonal(const ComplexMatrix& t) {
  for (int i = 0; i < t.rows; ++i) {
    if (t(i, i) == 0.0) return true;
  }
  return false;
}

// From r r = t, a column at a time.
ComplexMatrix triangular_sqrt(ComplexMatrix t) {
  const double negligible = t.rows * rounding_step * largest_column_sum(t);
  for (int j = 0; j < t.rows; ++j) {
    t(j, j) = std::sqrt(t(j, j));
    for (int i = j - 1; i >= 0; --i) {
      const Complex both = t(i, i) + t(j, j);
      if (both == 0.0 && std::abs(t(i, j)) > negligible) {
        throw Failure("is singular, and has no square root that is a function of it");
      }
      const Complex element = t(i, j) = both == 0.0 ? 0 : t(i, j) / both;
      for (int k = 0; k < i; ++k) t(k, j) -= t(k, i) * element;
    }
  }
  return t;
}

// Inverse scaling and squaring. The approximant of log(1 + x) is the Gauss-Legendre rule for the
// integral of x / (1 + s x) over s from 0 to 1.
ComplexMatrix triangular_log(const ComplexMatrix& t) {
  constexpr std::array<std::pair<double, double>, pade_degree> nodes_and_weights{
      {{-0.9491079123427585, 0.1294849661688697},
       {-0.7415311855993945, 0.2797053914892767},
       {-0.4058451513773972, 0.3818300505051189},
       {0, 0.4179591836734694},
       {0.4058451513773972, 0.3818300505051189},
       {0.7415311855993945, 0.2797053914892767},
       {0.9491079123427585, 0.1294849661688697}}};
  if (has_zero_on_diagonal(t)) throw Failure("is singular");
  const auto [x, count] = root_near_identity(t);
  ComplexMatrix total(t.rows, t.rows);
  for (const auto& [node, weight] : nodes_and_weights) {
    const ComplexMatrix term =
        triangular_solution(affine(x, (1 + node) / 2, 1), affine(x, std::ldexp(weight, count - 1)));
    std::ranges::transform(total.values, term.values, total.data(), std::plus{});
  }
  for (int i = 0; i < t.rows; ++i) total(i, i) = std::log(t(i, i));
  return total;
}

// The Schur-Pade method: the continued fraction of (1 + x)^p from the bottom up, and then
// squarings, after each of which the diagonal is made exact.
ComplexMatrix triangular_power(const ComplexMatrix& t, double power) {
  const auto coefficient = [power](int k) {
    const int half = k / 2;
    if (k == 1) return power;
    return k % 2 == 0 ? (half - power) / (2 * (k - 1)) : (half + power) / (2 * k);
  };
  const auto [x, count] = root_near_identity(t);
  ComplexMatrix tail = affine(x, coefficient(2 * pade_degree));
  for (int k = 2 * pade_degree - 1; k >= 1; --k) {
    tail = triangular_solution(affine(std::move(tail), 1, 1), affine(x, coefficient(k)));
  }
  ComplexMatrix result = std::move(tail);
  for (int left = count;; --left) {
    for (int i = 0; i < t.rows; ++i) result(i, i) = std::pow(t(i, i), std::ldexp(power, -left));
    if (left == 0) return result;
    result = triangular_product(result, result);
  }
}

// Parlett's recurrence, but between eigenvalues on one side, which may be equal, the element
// comes from s s = 1.
ComplexMatrix triangular_sign(const ComplexMatrix& t) {
  ComplexMatrix s(t.rows, t.rows);
  for (int j = 0; j < t.rows; ++j) {
    if (t(j, j).real() == 0) throw Failure("has an eigenvalue on the imaginary axis");
    s(j, j) = std::copysign(1.0, t(j, j).real());
    for (int i = j - 1; i >= 0; --i) {
      if (s(i, i) != s(j, j)) {
        s(i, j) = commuting_element(t, s, i, j, 0);
        continue;
      }
      Complex total = 0;
      for (int k = i + 1; k < j; ++k) total += s(i, k) * s(k, j);
      s(i, j) = total * (-0.5 * s(j, j).real());
    }
  }
  return s;
}

// The recurrence is linear in the values, so running it on errors of the size of their rounding
// shows what those do to the result. Even an exact zero is unsure, as its eigenvalue is.
ComplexMatrix triangular_function(const ComplexMatrix& t, const std::vector<Complex>& values) {
  constexpr double golden_angle = 2.399963;
  ComplexMatrix f = parlett(t, values);
  std::vector<Complex> errors;
  double largest = 0;
  for (const Complex value : values) {
    errors.push_back(std::polar(rounding_step, golden_angle * static_cast<double>(errors.size())));
    largest = std::max(largest, std::abs(value));
  }
  const double growth = largest > 0 ? largest_column_sum(f) / largest : 1;
  if (!(largest_column_sum(parlett(t, errors)) <= half_the_digits * growth)) {
    throw Failure("is too nearly defective for a function that is known only by its values");
  }
  return f;
}

}  // namespace trine::detail::host
