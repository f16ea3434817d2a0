#include "samples.hpp"

#include <cmath>
#include <random>
#include <utility>

namespace trine::test {

Exacts tame_values(DType dtype, std::int64_t count, double zeros) {
  std::mt19937_64 engine(static_cast<std::uint64_t>(count));
  const auto uniform = [&] { return static_cast<Real>(engine() >> 11U) * 0x1p-53L; };
  Exacts values(static_cast<std::size_t>(count));
  for (Exact& value : values) {
    if (uniform() < zeros) continue;
    if (dtype == bool_ || is_integer(dtype)) {
      // 48 bits at most, so that a square fits in a float32.
      value = wrap_to(static_cast<WideInteger>(engine() >> 16U | 1U) -
                          (is_signed_integer(dtype) ? 1LL << 47 : 0),
                      dtype);
      continue;
    }
    const Real size = std::exp2(uniform() / 2 - 0.25L);
    const Real turn = uniform();
    value = round_to(
        is_complex(dtype) ? std::polar(size, 7 * turn) : Exact(turn < 0.3L ? -size : size), dtype);
  }
  return values;
}

Exacts small_integers(std::int64_t count) {
  std::mt19937 engine(static_cast<std::uint32_t>(count));
  Exacts values(static_cast<std::size_t>(count));
  for (Exact& value : values) value = static_cast<Real>(engine() % 101) - 50;
  return values;
}

Sample make_sample(Exacts values, DType dtype, Device device, const Shape& shape, Layout layout) {
  Tensor tensor = reshape(make_matrix(values, dtype, device, shape.back(), layout), shape);
  return {std::move(tensor), std::move(values)};
}

std::int64_t size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return size;
}

}  // namespace trine::test
