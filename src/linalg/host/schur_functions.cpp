// Functions of a matrix by way of its Schur form: f(z t z^H) = z f(t) z^H.
#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "backend/capture_rules.hpp"
#include "core/text.hpp"
#include "linalg/host/round_trip.hpp"
#include "linalg/host/triangular.hpp"
#include "linalg/matrices.hpp"
#include "trine/linalg/host.hpp"
#include "trine/trine.hpp"

namespace trine::detail::host {

namespace {

enum class BranchCut : std::uint8_t { none, negative_axis };

// A real matrix goes by its real form, which is quicker and tells which eigenvalues are real.
template <class T>
Schur<Complex> triangular_form(Matrix<T> a, BranchCut cut = BranchCut::none) {
  Schur<T> form = schur_form(std::move(a));
  if (cut == BranchCut::none) return without_blocks(form.t, form.z);
  return form_beside_the_cut(std::move(form));
}

// Whether an eigenvalue lies within that angle of the negative axis.
bool has_negative_eigenvalue(const ComplexMatrix& t, double angle) {
  for (int i = 0; i < t.rows; ++i) {
    if (t(i, i).real() < 0 && std::abs(t(i, i).imag()) <= -angle * t(i, i).real()) return true;
  }
  return false;
}

// Of a function with a branch cut, at a real matrix. Rounding may have taken a repeated negative
// eigenvalue just off the cut, and the imaginary parts are then needed all the same.
bool is_real_beside_cut(const ComplexMatrix& t, const ComplexMatrix& value) {
  if (has_negative_eigenvalue(t, 0)) return false;
  if (!has_negative_eigenvalue(t, 1e-3)) return true;
  double largest = 0;
  double largest_imaginary = 0;
  for (const Complex element : value.values) {
    largest = std::max(largest, std::abs(element));
    largest_imaginary = std::max(largest_imaginary, std::abs(element.imag()));
  }
  return largest_imaginary <= 0x1p-26 * largest;
}

// `of_triangle` may reorder the form. The function must be real on the real axis, but for the cut.
Tensor through_schur_form(std::string_view function, Tensor a, BranchCut cut,
                          const std::function<ComplexMatrix(Schur<Complex>&)>& of_triangle) {
  a = as_square_matrices(function, std::move(a));
  const Shape shape{row_count(a), row_count(a)};
  return round_trip({function, tensors(std::move(a)), {{shape}}}, [&]<class T>(Operands<T>& in) {
    Schur<Complex> form = triangular_form(std::move(in[0]), cut);
    const ComplexMatrix triangle = of_triangle(form);
    ComplexMatrix value = from_schur_basis(triangle, form.z);
    const bool stays_real =
        std::is_same_v<T, double> && (cut == BranchCut::none || is_real_beside_cut(form.t, value));
    return stays_real ? results(real_part(value)) : results(std::move(value));
  })[0];
}

ComplexMatrix whole_power(ComplexMatrix t, double power) {
  ComplexMatrix product(t.rows, t.rows);
  for (int i = 0; i < t.rows; ++i) product(i, i) = 1;
  if (power < 0) t = triangular_solution(t, product);
  power = std::abs(power);
  while (power > 0) {
    if (std::fmod(power, 2) == 1) product = triangular_product(t, std::move(product));
    if (power > 1) t = triangular_product(t, t);
    power = std::floor(power / 2);
  }
  return product;
}

ComplexMatrix power_of_triangle(Schur<Complex>& form, double power) {
  const bool is_singular = has_zero_on_diagonal(form.t);
  if (is_singular && power < 0) throw Failure("is singular");
  const double whole = std::trunc(power);
  if (whole == power) return whole_power(form.t, power);
  if (!is_singular) {
    return triangular_product(triangular_power(form.t, power - whole), whole_power(form.t, whole));
  }
  // No number of square roots brings a zero near 1.
  gather_clusters(form);
  std::vector<Complex> values(form.t.rows);
  for (int i = 0; i < form.t.rows; ++i) {
    if (form.t(i, i) != 0.0) values[i] = std::pow(form.t(i, i), power);
  }
  return triangular_function(form.t, values);
}

// Whether the imaginary parts of all the matrices are no more than triangular_function's error.
bool are_real_but_for_rounding(const Tensor& x) {
  const Axes matrix{-2, -1};
  return x.size() == 0 ||
         all(max(abs(imag(x)), matrix) <= 1e-10 * max(abs(x), matrix)).item<bool>();
}

}  // namespace

}  // namespace trine::detail::host

namespace trine::linalg {

using namespace detail;
using host::BranchCut;

Tensor sqrtm(Tensor a) {
  return host::through_schur_form("sqrtm", std::move(a), BranchCut::negative_axis, [](auto& form) {
    if (host::has_zero_on_diagonal(form.t)) host::gather_clusters(form);
    return host::triangular_sqrt(form.t);
  });
}

Tensor logm(Tensor a) {
  return host::through_schur_form("logm", std::move(a), BranchCut::negative_axis,
                                  [](auto& form) { return host::triangular_log(form.t); });
}

Tensor fractional_matrix_power(Tensor a, double power) {
  if (!std::isfinite(power)) fail<ValueError>("fractional_matrix_power", "the power is ", power);
  const BranchCut cut = std::trunc(power) == power ? BranchCut::none : BranchCut::negative_axis;
  return host::through_schur_form(
      "fractional_matrix_power", std::move(a), cut,
      [power](auto& form) { return host::power_of_triangle(form, power); });
}

Tensor signm(Tensor a) {
  return host::through_schur_form("signm", std::move(a), BranchCut::none,
                                  [](auto& form) { return host::triangular_sign(form.t); });
}

Tensor funm(Tensor a, const std::function<Tensor(Tensor)>& function) {
  forbid_captured_read("funm");
  if (!function) fail<ValueError>("funm", "the function is empty");
  a = as_square_matrices("funm", std::move(a));
  const host::Output square{{row_count(a), row_count(a)}, true};
  const Tensor precise = a.to(Device()).astype(promote_types(a.dtype(), float64));
  const Tensors form = host::round_trip({"funm", {precise}, {square, square}}, [](auto& in) {
    auto parts = host::triangular_form(std::move(in[0]));
    host::gather_clusters(parts);
    return host::results(std::move(parts.t), std::move(parts.z));
  });

  const Tensor eigenvalues = trine::diagonal(form[0], 0, -2, -1);
  const Tensor values = function(eigenvalues);
  if (values.shape() != eigenvalues.shape()) {
    fail<ValueError>("funm", "the function made eigenvalues of shape ", eigenvalues.shape(),
                     " into ", values.shape());
  }
  Tensor result = host::round_trip(
      {"funm", {form[0], form[1], expand_dims(values.to(Device()), -1)}, {square}}, {},
      [](host::Operands<host::Complex>& in) {
        const host::ComplexMatrix triangle = host::triangular_function(in[0], in[2].values);
        return host::results(host::from_schur_basis(triangle, in[1]));
      })[0];
  if (!is_complex(a.dtype()) && host::are_real_but_for_rounding(result)) {
    return real(std::move(result)).astype(a.dtype()).to(a.device());
  }
  return std::move(result).astype(promote_types(a.dtype(), complex64)).to(a.device());
}

}  // namespace trine::linalg
