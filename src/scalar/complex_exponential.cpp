// The complex exponential and the functions that are made from it.
#include <cmath>
#include <numbers>

#include "scalar/complex.hpp"
#include "scalar/floats.hpp"
#include "scalar/math.hpp"

namespace trine::detail::scalar {

namespace {

// A product in which zero beats infinity and NaN.
Value times(Value a, Value b) {
  return select((a == 0) | (b == 0), flip_sign(copysign(a.like(0), a), b), a * b);
}

Complex unit(Value angle) {
  const SineAndCosine both = sin_and_cos(angle);
  return {both.cosine, both.sine};
}

// Whether exp(x) is so large that it should be taken as the square of exp(x / 2): it may overflow
// where its product with a sine does not.
Value nears_overflow(Value x, double log_of_base = 1) {
  return x > (std::log(limits(x).largest) - 1) / log_of_base;
}

// power(z.real) times a direction, which is NaN if z.imag is not finite.
Complex from_polar(const Complex& z, const Complex& direction, Value (*power)(Value),
                   double log_of_base) {
  const Value halved = nears_overflow(z.real, log_of_base);
  const Value size = power(select(halved, z.real * 0.5, z.real));
  const Value again = select(halved, size, 1);
  const Complex usual{opaque(size * direction.real) * again, opaque(size * direction.imag) * again};
  const Value aimless = is_inf(z.real) & !is_finite(z.imag);
  const Value imag = select(aimless & (z.real < 0), copysign(size, z.imag), usual.imag);
  return {select(aimless, size, usual.real), select(z.imag == 0, z.imag, imag)};
}

// sinh(z) if `odd`, otherwise cosh(z).
Complex hyperbolic(const Complex& z, bool odd) {
  const Value halved = nears_overflow(abs(z.real));
  const Value x = select(halved, z.real * 0.5, z.real);
  const Value sinh_x = sinh(x);
  const Value cosh_x = cosh(x);
  const Value again = select(halved, cosh_x * 2, 1);
  const Complex direction = unit(z.imag);
  const Value real = opaque(times(odd ? sinh_x : cosh_x, direction.real)) * again;
  const Value imag = times(opaque(times(odd ? cosh_x : sinh_x, direction.imag)), again);
  return {select(is_inf(z.real) & !is_finite(z.imag), infinity, real), imag};
}

// By squaring, for a whole count below 128. It never multiplies by 1, which would make NaN of the
// other part of an infinity.
Complex whole_power(const Complex& base, Value count) {
  const Value unstarted = count.builder().constant(Type::boolean, true);
  const Values result = count.builder().loop(
      {count, unstarted, base.real, base.imag, base.real, base.imag}, 7,
      [](const Values& state) { return state[0] > 0; },
      [](const Values& state) -> Values {
        const Complex product{state[2], state[3]};
        const Complex factor{state[4], state[5]};
        const Value skips = (state[0] & 1) == 0;
        const Complex next = select(state[1], factor, select(skips, product, product * factor));
        const Complex square = factor * factor;
        return {state[0] >> 1, state[1] & skips, next.real, next.imag, square.real, square.imag};
      });
  return {result[2], result[3]};
}

}  // namespace

Complex exp(const Complex& z) { return from_polar(z, unit(z.imag), exp, 1); }

Complex exp2(const Complex& z) {
  const Pair angle = pair_like(z.imag, log_two) * z.imag;
  const Complex direction = unit(angle.high) * unit(select(is_finite(angle.low), angle.low, 0));
  return from_polar(z, direction, exp2, std::numbers::ln2);
}

Complex expm1(const Complex& z) {
  const Complex direction = unit(z.imag);
  const Complex power = from_polar(z, direction, exp, 1);
  const auto [cosine, sine] = direction;
  const Value versine = sine * sine / (cosine + 1);
  const Value is_zero = (z.real == 0) & (z.imag == 0);  // The Array API wants +0 there.
  const Value cancels = (abs(z.real) < 1) & (cosine > 0) & !is_zero;
  return {select(cancels, expm1(z.real) * cosine - versine, power.real - 1), power.imag};
}

Complex sinh(const Complex& z) { return hyperbolic(z, true); }
Complex cosh(const Complex& z) { return hyperbolic(z, false); }

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
Complex tanh(const Complex& z) {
  constexpr double saturated = 20;
  const auto [cosine, sine] = unit(z.imag);
  const Value sinh_x = sinh(z.real);
  const Value square = sinh_x * sinh_x;
  const Value divisor = multiply_add(cosine, cosine, square);
  const Value one = copysign(z.real.like(1), z.real);
  const Value real = sinh_x * opaque(sqrt(square + 1)) / divisor;
  const Value is_one = is_inf(z.real) | ((abs(z.real) > saturated) & is_finite(z.imag));
  const Value vanishes = (z.imag == 0) | is_inf(z.real);
  return {select(z.real == 0, z.real, select(is_one, one, real)),
          select(vanishes, copysign(z.real.like(0), z.imag), sine * cosine / divisor)};
}

Complex sin(const Complex& z) { return swap_parts(sinh(swap_parts(z))); }
Complex cos(const Complex& z) { return cosh(Complex{-z.imag, z.real}); }
Complex tan(const Complex& z) { return swap_parts(tanh(swap_parts(z))); }

Complex pow(const Complex& a, const Complex& b) {
  const Value whole = (b.imag == 0) & (trunc(b.real) == b.real) & (abs(b.real) < 100);
  const Complex product = whole_power(a, convert(select(whole, abs(b.real), 0), Type::i32));
  const Complex repeated = select(b.real < 0, one_over(product), product);
  const Values general = whole.builder().branch(!whole, {repeated.real, repeated.imag}, [&] {
    const Complex power = exp(b * log(a));
    return Values{power.real, power.imag};
  });
  const Value of_zero = select(b.real > 0, 0, a.real.like(not_a_number));
  const Complex result =
      select((a.real == 0) & (a.imag == 0), {of_zero, of_zero}, {general[0], general[1]});
  return select((b.real == 0) & (b.imag == 0), {a.real.like(1), a.real.like(0)}, result);
}

}  // namespace trine::detail::scalar
