#include "support/samples.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace trine::test {

namespace {

using Random = std::mt19937_64;
constexpr Real half_pi = std::numbers::pi_v<Real> / 2;

Real uniform(Random& random) { return std::ldexp(static_cast<Real>(random()), -64); }

int between(Random& random, int lowest, int highest) {
  return lowest + static_cast<int>(random() % static_cast<std::uint64_t>(highest - lowest + 1));
}

Real with_exponent(Random& random, int lowest, int highest) {
  const Real fraction = 1 + uniform(random);
  return std::ldexp(fraction, between(random, lowest, highest));
}

Real random_sign(Random& random) { return random() % 2 == 0 ? 1 : -1; }

Real random_magnitude(Random& random, DType dtype) {
  const Format& format = format_of(dtype);
  const int top = std::ilogb(format.largest);
  switch (random() % 10) {
    case 0:
    case 1: return with_exponent(random, std::ilogb(ulp_at(0, dtype)), top);
    case 2: return with_exponent(random, -std::min(30, top), std::min(30, top));
    case 3: {
      const Real sign = random_sign(random);
      return 1 + sign * with_exponent(random, -format.digits, -2);
    }
    case 4: return std::floor(with_exponent(random, 0, std::min(24, top))) * half_pi;
    case 5: return between(random, 0, 40) * 0.5L;
    case 6: return uniform(random) * std::log(format.largest) * 1.2L;
    case 7: return uniform(random) * 8;
    default: return uniform(random) * 1.25L;
  }
}

Real random_float(Random& random, DType dtype) {
  const Real sign = random_sign(random);
  return sign * random_magnitude(random, dtype);
}

Exact random_value(Random& random, DType dtype) {
  if (dtype == bool_) return static_cast<Real>(random() % 2);
  if (is_integer(dtype)) {
    const int width = 8 * static_cast<int>(itemsize(dtype));
    const int shift = 64 - (random() % 3 == 0 ? width : between(random, 1, width));
    const WideInteger size = random() >> shift;
    return wrap_to(is_signed_integer(dtype) && random() % 2 == 0 ? -size : size, dtype);
  }
  if (is_complex(dtype) && random() % 8 == 0) {
    return round_to(std::polar(1.0L, 4 * half_pi * uniform(random)), dtype);
  }
  return round_to({random_float(random, dtype), random_float(random, dtype)}, dtype);
}

Exacts integer_edges(DType dtype) {
  const WideInteger half = WideInteger{1} << (8 * itemsize(dtype) - 1);
  Exacts values;
  for (const int value : {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 100, -1, -2, -3, -7, -64}) {
    values.push_back(wrap_to(value, dtype));
  }
  for (const int step : {-2, -1, 0, 1}) values.push_back(wrap_to(half + step, dtype));
  return values;
}

std::vector<Real> float_edges(DType dtype) {
  const Format& format = format_of(dtype);
  const Real epsilon = ulp_at(1, dtype);
  std::vector<Real> sizes{0,
                          0.5,
                          1,
                          2,
                          3,
                          std::log(format.largest) + 0.5L,
                          ulp_at(0, dtype),
                          format.smallest_normal,
                          format.largest,
                          std::numeric_limits<Real>::infinity()};
  if (!is_complex(dtype)) {
    // The last two are the float and the double that come closest to a multiple of pi / 2.
    sizes.insert(sizes.end(),
                 {0.1L, 1 - epsilon / 2, 1 + epsilon, 1.5, 2.5, 10, epsilon, 1 / epsilon + 1,
                  std::sqrt(format.largest) * 2,
                  dtype == float64 ? 6381956970095103 * 0x1p797L : 16367173 * 0x1p72L});
  }
  std::vector<Real> values{std::numeric_limits<Real>::quiet_NaN()};
  for (const Real size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

}  // namespace

Exacts edge_values(DType dtype) {
  if (dtype == bool_) return {0, 1};
  if (is_integer(dtype)) return integer_edges(dtype);
  const std::vector<Real> parts = float_edges(dtype);
  Exacts values;
  for (const Real imag : is_complex(dtype) ? parts : std::vector<Real>{0}) {
    for (const Real real : parts) values.push_back(round_to({real, imag}, dtype));
  }
  return values;
}

Exacts random_values(DType dtype, std::size_t count, std::uint64_t seed) {
  Random random(seed);
  Exacts values(count);
  for (Exact& value : values) value = random_value(random, dtype);
  return values;
}

Exacts all_values(DType dtype) {
  if (dtype == bool_) return edge_values(dtype);
  std::vector<std::byte> bytes;
  for (unsigned code = 0; code < 1U << (8 * itemsize(dtype)); ++code) {
    bytes.push_back(static_cast<std::byte>(code));
    if (itemsize(dtype) == 2) bytes.push_back(static_cast<std::byte>(code >> 8));
  }
  return decode_values(bytes, dtype);
}

OperandLists operand_lists(DType dtype, std::size_t count) {
  OperandLists lists{random_values(dtype, count, 1), random_values(dtype, count, 2),
                     random_values(dtype, count, 3)};
  auto& [a, b, c] = lists;
  const Exacts edges = edge_values(dtype);
  const std::size_t edge_pairs = std::min(edges.size() * edges.size(), count / 2);
  const bool all_pairs_fit = edge_pairs == edges.size() * edges.size();
  Random random(4);
  for (std::size_t i = 0; i < edge_pairs; ++i) {
    a[i] = edges[i % edges.size()];
    b[i] = edges[all_pairs_fit ? i / edges.size() : random() % edges.size()];
    c[i] = edges[random() % edges.size()];
  }
  for (std::size_t i = edge_pairs; i < count; ++i) {
    if (i % 32 == 0) b[i] = a[i];
    if (i % 32 == 1 && is_complex(dtype)) b[i] = {std::round(std::fmod(b[i].real(), 12)), 0};
    if (i % 4 == 2 && is_floating(dtype)) c[i] = round_to(-a[i].real() * b[i].real(), dtype);
  }
  return lists;
}

}  // namespace trine::test
