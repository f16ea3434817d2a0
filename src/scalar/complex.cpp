// Complex arithmetic and the square root.
#include "scalar/complex.hpp"

#include <cmath>

#include "scalar/floats.hpp"
#include "scalar/math.hpp"

namespace trine::detail::scalar {

namespace {

// A factor that moves z away from both ends of the range, or else 1; or that to a power.
Value range_factor(const Complex& z, double power = 1) {
  const FloatLimits format = limits(z.real);
  const Value size = max(abs(z.real), abs(z.imag));
  const Value tiny = size < format.smallest_normal / format.epsilon;
  const Value up = select(tiny, std::pow(format.epsilon, -2 * power), size.like(1));
  return select(size > format.largest / 16, std::pow(16.0, -power), up);
}

Complex scaled(const Complex& z, Value factor) {
  return {opaque(z.real * factor), opaque(z.imag * factor)};
}

// By Smith's method (CACM algorithm 116), 1 / z is (p - i q) / size, where p or q is 1.
struct Inverse {
  Value p;
  Value q;
  Value size;
};

Inverse inverse_in_range(const Complex& z) {
  const Value real_leads = abs(z.real) >= abs(z.imag);
  const Value lead = select(real_leads, z.real, z.imag);
  const Value trail = select(real_leads, z.imag, z.real);
  const Value ratio = trail / lead;
  return {select(real_leads, 1, ratio), select(real_leads, ratio, 1), lead + trail * ratio};
}

}  // namespace

Complex operator-(const Complex& z) { return {-z.real, -z.imag}; }
Complex operator+(const Complex& a, const Complex& b) { return {a.real + b.real, a.imag + b.imag}; }
Complex operator-(const Complex& a, const Complex& b) { return {a.real - b.real, a.imag - b.imag}; }
Complex operator*(const Complex& z, Value factor) { return {z.real * factor, z.imag * factor}; }

Complex operator*(const Complex& a, const Complex& b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

Complex operator/(const Complex& a, const Complex& b) {
  const Value a_factor = range_factor(a);
  const Value b_factor = range_factor(b);
  const auto [x, y] = scaled(a, a_factor);
  const auto [p, q, size] = inverse_in_range(scaled(b, b_factor));
  const Complex quotient{opaque((x * p + y * q) / size), opaque((y * p - x * q) / size)};
  return select((b.real == 0) & (b.imag == 0), a * a.real.like(infinity),
                quotient * (b_factor / a_factor));
}

Complex select(Value condition, const Complex& if_true, const Complex& if_false) {
  return {select(condition, if_true.real, if_false.real),
          select(condition, if_true.imag, if_false.imag)};
}

Complex reciprocal(const Complex& z) {
  const Value factor = range_factor(z);
  const auto [p, q, size] = inverse_in_range(scaled(z, factor));
  return Complex{opaque(p / size), opaque(-q / size)} * factor;
}

Complex one_over(const Complex& z) {
  return Complex{opaque(z.real.like(1)), opaque(z.real.like(0))} / z;
}

Value abs(const Complex& z) { return hypot(z.real, z.imag); }
Value arg(const Complex& z) { return atan2(z.imag, z.real); }

Complex sign(const Complex& z) {
  const Complex w = scaled(z, range_factor(z));
  const Value size = abs(w);
  const Value zero = size.like(0);
  const Value one = size.like(1);
  const Complex finite = select(size == 0, {zero, zero}, {w.real / size, w.imag / size});
  const Value real_infinite = is_inf(z.real);
  const Value imag_infinite = is_inf(z.imag);
  const Complex along_real{select(imag_infinite, not_a_number, copysign(one, z.real)),
                           select(imag_infinite, not_a_number, zero)};
  return select(real_infinite, along_real,
                select(imag_infinite, {zero, copysign(one, z.imag)}, finite));
}

// Kahan, "Branch cuts for complex elementary functions" (1987).
Complex sqrt(const Complex& z) {
  const Complex w = scaled(z, range_factor(z));
  const Value root = opaque(sqrt((abs(w.real) + abs(w)) * 0.5)) * range_factor(z, -0.5);
  const Value other = select(root == 0, 0, abs(z.imag) / opaque(root + root));
  const Value left = z.real < 0;
  const Value imag_infinite = is_inf(z.imag);
  return {select(imag_infinite, infinity, select(left, other, root)),
          copysign(select(imag_infinite, infinity, select(left, root, other)), z.imag)};
}

}  // namespace trine::detail::scalar
