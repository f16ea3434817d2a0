// The complex logarithm and the inverse circular and hyperbolic functions. The inverses follow
// Kahan, "Branch cuts for complex elementary functions" (1987).
#include <numbers>

#include "scalar/complex.hpp"
#include "scalar/floats.hpp"
#include "scalar/math.hpp"

namespace trine::detail::scalar {

namespace {

Value has_infinite_part(const Complex& z) { return is_inf(z.real) | is_inf(z.imag); }

// Whether 1 is nothing beside z.
Value is_huge(const Complex& z) {
  const double threshold = 1 / limits(z.real).epsilon;
  return (abs(z.real) > threshold) | (abs(z.imag) > threshold);
}

// log |z + nudge| for a real nudge below the last place of z.real, or none. The square of the
// modulus is summed to twice the precision, as its logarithm is near 0 on the unit circle.
Value log_modulus(const Complex& z, Value nudge = {}) {
  const Scaling scaling = scaling_for_squares(max(abs(z.real), abs(z.imag)));
  const Value x = opaque(z.real * scaling.factor);
  const Value y = opaque(z.imag * scaling.factor);
  const Pair x_square = exact_product(x, x);
  const Pair y_square = exact_product(y, y);
  const Pair sum = exact_sum(x_square.high, y_square.high);
  Value low = sum.low + opaque(x_square.low + y_square.low);
  if (nudge.is_set()) low = multiply_add(x + x, opaque(nudge * scaling.factor), low);
  const Pair square = exact_ordered_sum(sum.high, opaque(low));
  const Value twice = log(square.high) + select(square.high > 0, square.low / square.high, 0);
  const Value result = multiply_add(scaling.exponent, x.like(std::numbers::ln2), twice * 0.5);
  return select(has_infinite_part(z), infinity, result);
}

// asin(z) is atan2(z.real, adjacent) + i height, and acos(z) is atan2(adjacent, z.real) - i height.
struct Arcsine {
  Value adjacent;
  Value height;  ///< Without its sign, which is that of z.imag.
};

Arcsine arcsine(const Complex& z) {
  const Value x = abs(z.real);
  const Value y = abs(z.imag);
  // The conjugate of sqrt(1 - z), and sqrt(1 + z), for z in the first quadrant.
  const Complex a = sqrt(Complex{1 - x, y});
  const Complex b = sqrt(Complex{1 + x, y});
  const Value huge = is_huge(z);
  const Value half_modulus = hypot(x * 0.5, y * 0.5);
  const Value height = opaque(asinh(select(huge, half_modulus, a.real * b.imag + a.imag * b.real)));
  const Value adjacent = select(huge, y, a.real * b.real + a.imag * b.imag);
  // On the imaginary axis the angle is known even if z.imag is NaN.
  return {select(x == 0, 1, adjacent), select(huge, height + std::numbers::ln2, height)};
}

}  // namespace

Complex log(const Complex& z) { return {log_modulus(z), arg(z)}; }
Complex log2(const Complex& z) { return log(z) * z.real.like(std::numbers::log2e); }
Complex log10(const Complex& z) { return log(z) * z.real.like(std::numbers::log10e); }

Complex log1p(const Complex& z) {
  const Pair sum = exact_sum(z.real, z.real.like(1));
  const Complex w{sum.high, z.imag};
  return {log_modulus(w, sum.low), arg(w)};
}

Complex asin(const Complex& z) {
  const Arcsine parts = arcsine(z);
  return {atan2(z.real, parts.adjacent), copysign(parts.height, z.imag)};
}

Complex acos(const Complex& z) {
  const Arcsine parts = arcsine(z);
  return {atan2(parts.adjacent, z.real), copysign(parts.height, -z.imag)};
}

Complex acosh(const Complex& z) {
  const Complex angle = acos(z);
  return {abs(angle.imag), copysign(angle.real, z.imag)};
}

// The real part is log1p(4 x / |1 - z|^2) / 4, and the imaginary part is half the argument of
// (1 + z) (1 - conj(z)).
Complex atanh(const Complex& z) {
  const Value x = abs(z.real);
  const Value y = abs(z.imag);
  const Value gap = opaque(1 - x);
  // Beside the pole y^2 underflows, and the real part is log(2 / y) / 2.
  const double epsilon = limits(x).epsilon;
  const Value at_pole = (gap == 0) & (y < epsilon * epsilon);
  const Value ratio = select(at_pole, std::numbers::sqrt2, x * 4) /
                      select(at_pole, sqrt(y), multiply_add(gap, gap, y * y));
  const Value real = opaque(log1p(ratio)) * select(at_pole, 1, x.like(0.25));
  const Value imag = atan2(y + y, gap * opaque(1 + x) - y * y) * 0.5;

  const Value far_real = select(has_infinite_part(z), 0, reciprocal({x, y}).real);
  const Value far_imag =
      select(is_nan(y) | (is_nan(x) & is_finite(y)), not_a_number, y.like(half_pi.high));
  const Complex result = select(is_huge(z), {far_real, far_imag}, {real, imag});
  return {copysign(select(x == 0, x, result.real), z.real), copysign(result.imag, z.imag)};
}

Complex asinh(const Complex& z) { return swap_parts(asin(swap_parts(z))); }
Complex atan(const Complex& z) { return swap_parts(atanh(swap_parts(z))); }

}  // namespace trine::detail::scalar
