#include "sample.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "trine/views.hpp"

namespace trine::test {

namespace {

bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

std::uint64_t low_bits(Exact integer) {
  const Real value = integer.real();
  return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                   : static_cast<std::uint64_t>(value);
}

Strides strides_for(const Shape& shape, Arrangement arrangement) {
  const std::size_t ndim = shape.size();
  Strides strides = shape;
  std::int64_t stride = arrangement == Arrangement::stepped ? 2 : 1;
  for (std::size_t i = 0; i < ndim; ++i) {
    const bool is_swapped = arrangement == Arrangement::swapped && i < 2 && ndim >= 2;
    const std::size_t axis = ndim - 1 - (is_swapped ? 1 - i : i);
    strides[axis] = stride;
    stride *= shape[axis] + (arrangement == Arrangement::padded && i == 0 ? 4 : 0);
  }
  if (arrangement == Arrangement::reversed && ndim > 0) strides[0] = -strides[0];
  return strides;
}

bool is_near(Real actual, Real expected, Real tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected || std::abs(actual - expected) <= tolerance;
}

}  // namespace

std::string name_of(Arrangement arrangement) {
  constexpr std::array names{"contiguous", "misaligned", "swapped",
                             "padded",     "stepped",    "reversed"};
  return names.at(static_cast<std::size_t>(arrangement));
}

Sample::Sample(Exacts elements, const Shape& shape, DType dtype, Device device,
               Arrangement arrangement)
    : values(std::move(elements)) {
  if (arrangement == Arrangement::contiguous || values.empty()) {
    tensor = make_tensor(values, dtype, device, shape);
    return;
  }
  const Strides strides = strides_for(shape, arrangement);
  std::int64_t offset = arrangement == Arrangement::misaligned ? 1 : 0;
  if (!shape.empty() && strides[0] < 0) offset = (1 - shape[0]) * strides[0];
  const Exact unused = is_inexact(dtype) ? std::numeric_limits<Real>::quiet_NaN() : 1;
  Exacts memory;
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto rest = static_cast<std::int64_t>(i);
    std::int64_t place = offset;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      place += rest % shape[axis] * strides[axis];
    }
    const auto index = static_cast<std::size_t>(place);
    if (memory.size() < index + 4) memory.resize(index + 4, unused);
    memory[index] = values[i];
  }
  tensor = as_strided(make_tensor(memory, dtype, device), shape, strides, offset);
}

std::int64_t size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return size;
}

std::size_t broadcast_source(std::int64_t position, const Shape& to, const Shape& from) {
  std::int64_t source = 0;
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const std::int64_t extent = from[from.size() - back];
    source += position % to[to.size() - back] % extent * stride;
    position /= to[to.size() - back];
    stride *= extent;
  }
  return static_cast<std::size_t>(source);
}

Exacts exact_terms(DType dtype, const Shape& shape, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto small = [&] { return static_cast<Real>(random() % 5) - 2; };
  Exacts terms(static_cast<std::size_t>(size_of(shape)));
  for (Exact& term : terms) {
    if (is_inexact(dtype)) {
      term = {small(), is_complex(dtype) ? small() : 0};
    } else {
      // Few bools are true, so that a long sum of their products may be false.
      term = wrap_to(dtype == bool_ ? static_cast<int>(random() % 8 == 0) : random(), dtype);
    }
  }
  return terms;
}

Exacts rounded_terms(DType dtype, const Shape& shape, Real low, Real high, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto next = [&] { return low + (high - low) * static_cast<Real>(random()) * 0x1p-64L; };
  Exacts terms(static_cast<std::size_t>(size_of(shape)));
  for (Exact& term : terms) term = round_to({next(), is_complex(dtype) ? next() : 0}, dtype);
  return terms;
}

Exact add_exactly(Exact a, Exact b, DType dtype) {
  return is_inexact(dtype) ? a + b : static_cast<Real>(low_bits(a) + low_bits(b));
}

Exact multiply_exactly(Exact a, Exact b, DType dtype) {
  if (is_complex(dtype)) return a * b;
  return is_floating(dtype) ? a.real() * b.real() : static_cast<Real>(low_bits(a) * low_bits(b));
}

Exact held_as(Exact value, DType dtype) {
  return is_inexact(dtype) ? round_to(value, dtype) : wrap_to(low_bits(value), dtype);
}

testing::AssertionResult matches(const Tensor& x, const Shape& shape, DType dtype,
                                 const Exacts& expected, const std::vector<Real>& tolerances) {
  if (x.shape() != shape || x.dtype() != dtype) {
    return testing::AssertionFailure()
           << "it is " << x.dtype() << x.shape() << ", not " << dtype << shape;
  }
  const Exacts actual = values_of(x);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Real tolerance = tolerances.empty() ? 0 : tolerances[i];
    if (!is_near(actual[i].real(), expected.at(i).real(), tolerance) ||
        !is_near(actual[i].imag(), expected[i].imag(), tolerance)) {
      return testing::AssertionFailure() << "element " << i << " of " << dtype << shape << " is "
                                         << show(actual[i]) << ", not " << show(expected[i]);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace trine::test
