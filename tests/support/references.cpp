#include "support/references.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numbers>

namespace trine::test::reference {

namespace {

constexpr Real open = std::numeric_limits<Real>::quiet_NaN();
constexpr Real log_two = std::numbers::ln2_v<Real>;

bool has_extreme_part(Exact x) {
  const auto is_extreme = [](Real part) {
    return std::isnormal(part) && std::abs(std::ilogb(part)) > 60;
  };
  return is_extreme(x.real()) || is_extreme(x.imag());
}

bool is_small_whole_number(Exact y) {
  return y.imag() == 0 && y.real() == std::trunc(y.real()) && std::abs(y.real()) < 100;
}

}  // namespace

WideInteger floor_divide_integers(WideInteger x, WideInteger y) {
  if (y == 0) return 0;
  return x / y - static_cast<int>(x % y != 0 && (x < 0) != (y < 0));
}

WideInteger multiply(WideInteger x, WideInteger y) {
  const std::uint64_t product = static_cast<std::uint64_t>(x) * static_cast<std::uint64_t>(y);
  return product;
}

WideInteger pow(WideInteger x, WideInteger y) {
  if (y == 0) return 1;
  const WideInteger root = pow(x, y / 2);
  return multiply(multiply(root, root), y % 2 == 0 ? 1 : x);
}

WideInteger shift(WideInteger x, WideInteger count, bool left) {
  if (count < 0 || count >= 64) return left || x >= 0 ? 0 : -1;
  return left ? multiply(x, WideInteger{1} << count) : x >> count;
}

Real fma(Real x, Real y, Real z, DType dtype) {
  if (dtype == float64) {
    return std::fma(static_cast<double>(x), static_cast<double>(y), static_cast<double>(z));
  }
  // The product is exact. Where the sum is not, an odd last bit keeps it off every tie.
  const Real product = x * y;
  const Real sum = product + z;
  const Real lost = std::abs(product) > std::abs(z) ? z - (sum - product) : product - (sum - z);
  const Real neighbour = std::nextafter(sum, lost * std::numeric_limits<Real>::infinity());
  const bool on_a_grid = std::isfinite(sum) && lost != 0 && sum == static_cast<double>(sum);
  return on_a_grid ? neighbour : sum;
}

Real nextafter(Real x, Real y, DType dtype) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  if (x == y) return y;
  if (std::isinf(x)) return std::copysign(format_of(dtype).largest, x);
  const Real step = ulp_at(std::nextafter(x, y), dtype);
  return std::copysign(x < y ? x + step : x - step, x == 0 ? y : x);
}

Real logaddexp(Real x, Real y) {
  if (x == y) return x + log_two;
  return (x > y ? x : y) + std::log1p(std::exp(-std::abs(x - y)));
}

Real sigmoid(Real x) { return 1 / (1 + std::exp(-x)); }
Real gated(Real x, Real weight) { return weight == 0 ? std::copysign(weight, x) : x * weight; }

Real gelu_argument(Real x) {
  return 2 * std::sqrt(2 / std::numbers::pi_v<Real>) * (x + 0.044715L * x * x * x);
}

bool has_nan(Exact x) { return std::isnan(x.real()) || std::isnan(x.imag()); }

bool less(Exact x, Exact y) {
  if (has_nan(x) || has_nan(y)) return false;
  return x.real() != y.real() ? x.real() < y.real() : x.imag() < y.imag();
}

Exact maximum(Exact x, Exact y) { return !has_nan(x) && (has_nan(y) || less(x, y)) ? y : x; }
Exact minimum(Exact x, Exact y) { return !has_nan(x) && (has_nan(y) || less(y, x)) ? y : x; }

Exact sign(Exact x) {
  if (std::isinf(x.real()) && std::isinf(x.imag())) return {open, open};
  if (std::isinf(x.real())) return {std::copysign(1.0L, x.real()), 0};
  if (std::isinf(x.imag())) return {0, std::copysign(1.0L, x.imag())};
  return x == Exact(0) ? Exact(0) : x / std::abs(x);
}

// Unlike std::complex, NumPy recovers no infinity from NaN parts, here or in a quotient.
Exact multiply(Exact x, Exact y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

// These two are NumPy's formulas, which decide its signs of zero and its NaNs.
Exact divide(Exact x, Exact y) {
  if (y == Exact(0)) return x / std::abs(y);
  if (std::abs(y.real()) >= std::abs(y.imag())) {
    const Real ratio = y.imag() / y.real();
    return multiply(x, {1, -ratio}) / (y.real() + y.imag() * ratio);
  }
  const Real ratio = y.real() / y.imag();
  return multiply(x, {ratio, -1}) / (y.imag() + y.real() * ratio);
}

Exact reciprocal(Exact x) {
  const bool real_leads = std::abs(x.real()) >= std::abs(x.imag());
  const Exact scaled = x / (real_leads ? x.real() : x.imag());
  if (real_leads) return Exact(1, -scaled.imag()) / (x.real() + x.imag() * scaled.imag());
  return Exact(scaled.real(), -1) / (x.imag() + x.real() * scaled.real());
}

Exact exp2(Exact x) {
  if (!is_finite(x) || std::abs(x.real()) > 10000) return std::exp(x * log_two);
  return std::polar(std::exp2(x.real()), x.imag() * log_two);
}

Exact expm1(Exact x) {
  const Exact power = std::exp(x);
  if (!(std::abs(x.real()) < 1) || x == Exact(0)) return power - 1.0L;
  const Real half_sine = std::sin(x.imag() / 2);
  return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine, power.imag()};
}

Exact log1p(Exact x) {
  const Exact plain = std::log(1.0L + x);
  if (!(std::abs(x) < 0.5)) return plain;
  return {std::log1p(2 * x.real() + std::norm(x)) / 2, plain.imag()};
}

Exact pow(Exact x, Exact y) {
  if (y == Exact(0)) return 1;
  if (x == Exact(0)) return y.real() > 0 ? Exact(0) : Exact(open, open);
  if (!is_small_whole_number(y)) return std::exp(multiply(y, std::log(x)));
  Exact power = x;
  for (int i = 1; i < std::abs(static_cast<int>(y.real())); ++i) power = multiply(x, power);
  return y.real() < 0 ? divide(1, power) : power;
}

// Whether a product of two parts overflows to infinity or NaN depends on contraction.
Exact tanh(Exact x) {
  const Exact result = std::tanh(x);
  return std::isinf(x.real()) ? Exact(result.real(), std::copysign(Real{0}, x.imag())) : result;
}

Exact tan(Exact x) {
  const Exact swapped = tanh({x.imag(), x.real()});
  return {swapped.imag(), swapped.real()};
}

Real product_scale(Exact x, Exact y, Exact addend, DType dtype) {
  if (!is_complex(dtype)) return 0;
  const auto finite_size = [](Exact z) {
    return std::hypot(std::isfinite(z.real()) ? z.real() : 0,
                      std::isfinite(z.imag()) ? z.imag() : 0);
  };
  const Real size = finite_size(x) * finite_size(y);
  return size > format_of(dtype).largest ? open : size + finite_size(addend);
}

// The angle x.imag * log(2) has twice the dtype's precision, and the reference has less than that.
Real exp2_scale(Exact x, DType dtype) {
  if (!is_complex(dtype) || !std::isfinite(x.imag())) return 0;
  const Real angle_error = std::abs(x.imag()) / 1024;
  const bool may_overflow = std::exp2(x.real()) > format_of(dtype).largest;
  if (angle_error * ulp_at(1, dtype) > (may_overflow ? 1e-6 : 1e-2)) return open;
  return std::isfinite(x.real()) ? std::exp2(x.real()) * (1 + angle_error) : 0;
}

// The error of y log(x) becomes a relative error of the power. As in NumPy, what a power becomes
// past the ends of the range depends on the way that it got there.
Real pow_scale(Exact x, Exact y, DType dtype) {
  if (!is_complex(dtype) || x == Exact(0) || y == Exact(0) || y == Exact(1)) return 0;
  if (!is_finite(x) || !is_finite(y)) {
    return is_small_whole_number(y) || has_extreme_part(x) || has_extreme_part(y) ? open : 0;
  }
  const Exact logarithm = multiply(y, std::log(x));
  const Real loss = 1 + (is_small_whole_number(y) ? std::abs(y) : std::abs(logarithm));
  const bool in_range = std::abs(logarithm.real()) < -std::log(format_of(dtype).smallest_normal);
  return in_range && loss * ulp_at(1, dtype) < 1e-2 ? std::exp(logarithm.real()) * loss : open;
}

// The larger operand and the logarithm may cancel, and exp magnifies the rounding of their gap.
Real logaddexp_scale(Real x, Real y) {
  if (!std::isfinite(x - y)) return 0;
  const Real gap = std::abs(x - y);
  return std::abs(std::max(x, y)) + std::exp(-gap) * (1 + gap);
}

// An infinity times a ratio of y's parts is NaN if the ratio underflows.
Real quotient_scale(Exact x, Exact y, DType dtype) {
  return is_complex(dtype) && !is_finite(x) && has_extreme_part(y) ? open : 0;
}

// The weight of x is subnormal, or flushed, a little before their product is.
Real gated_scale(Real x, DType dtype) {
  const DType computed = dtype == float64 ? float64 : float32;
  const Real size = x < 0 ? std::min(-x, 1000.0L) : 0;
  return 4 * size * format_of(computed).smallest_normal / ulp_at(1, dtype);
}

// In the lower tail, exp magnifies the rounding of its argument.
Real gelu_tanh_scale(Real x, DType dtype) {
  if (!(x < 0) || std::isinf(x)) return 0;
  return -x * sigmoid(gelu_argument(x)) * (1 - gelu_argument(x) / 2) + gated_scale(x, dtype);
}

}  // namespace trine::test::reference
