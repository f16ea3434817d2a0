// Tensors computed from their own positions. The arithmetic is NumPy's, so the values are too.
#include <cmath>
#include <complex>
#include <utility>

#include "core/text.hpp"
#include "ops/map.hpp"
#include "trine/creation.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"

namespace trine {

using namespace detail;

namespace {

__extension__ using WideInteger = __int128;  // Holds any int64 or uint64, and their differences.

bool is_whole(const Scalar& number) { return kind_of(number.dtype()) <= Kind::integer; }

WideInteger exact(const Scalar& number) {
  if (number.dtype() == uint64) return static_cast<std::uint64_t>(number.integer());
  return number.integer();
}

// The number that a tensor of the dtype would hold.
Scalar rounded(const Scalar& number, DType dtype) {
  Constant element;
  write_element("arange", number, dtype, element.bytes.data());
  return read_element(dtype, element.bytes.data());
}

Scalar wrapped(WideInteger number, DType dtype) { return read_element(dtype, &number); }

DType promoted(std::initializer_list<Scalar> numbers) {
  Promoter promoter;
  for (const Scalar& number : numbers) promoter.add(number);
  return promoter.result();
}

struct Range {
  Scalar start;
  Scalar stop;
  Scalar step;

  bool has_whole_steps() const { return is_whole(start) && is_whole(step); }

  std::int64_t length() const {
    double count = std::ceil((stop.real() - start.real()) / step.real());
    if (has_whole_steps() && is_whole(stop)) {
      const WideInteger stride = exact(step);
      const WideInteger whole =
          (exact(stop) - exact(start) + stride - (stride > 0 ? 1 : -1)) / stride;
      if (whole >= 0 && whole <= INT64_MAX) return static_cast<std::int64_t>(whole);
    } else if (count == 0 && stop.real() != start.real()) {
      count = std::signbit((stop.real() - start.real()) / step.real()) ? 0 : 1;  // An underflow.
    }
    if (count >= 0x1p62) {
      fail<ValueError>("arange", "there are too many steps of ", step, " from ", start, " to ",
                       stop);
    }
    return count > 0 ? static_cast<std::int64_t>(count) : 0;
  }
};

Tensor integer_range(const Range& range, Tensor positions, DType dtype, bool may_wrap) {
  const std::int64_t length = positions.size();
  const WideInteger first = exact(rounded(range.start, dtype));
  WideInteger step = 1;
  if (length > 1) {
    step = range.has_whole_steps()
               ? exact(range.step)
               : exact(rounded(range.start.real() + range.step.real(), dtype)) - first;
  }
  const WideInteger last = first + step * (length - 1);
  if (!may_wrap && exact(wrapped(last, dtype)) != last) {
    fail<ValueError>("arange", "values up to ", range.stop, " are outside the range of ", dtype);
  }
  return convert(std::move(positions), dtype) * wrapped(step, dtype) + wrapped(first, dtype);
}

// The step is the distance between the first two values, as they are after rounding.
Tensor float_range(const Range& range, Tensor positions, DType dtype) {
  const DType part = real_dtype(dtype);
  const double first = rounded(range.start, part).real();
  const double second = rounded(range.start.real() + range.step.real(), part).real();
  const double step = positions.size() > 1 ? second - first : 0;
  return convert(convert(std::move(positions), wide_dtype(part)) * step + first, dtype);
}

// start + position * (stop - start) / intervals, for one part of the numbers.
Tensor spaced(Tensor positions, double start, double stop, std::int64_t intervals) {
  const double distance = stop - start;
  if (intervals == 0) return std::move(positions) * distance + start;
  const double step = distance / static_cast<double>(intervals);
  const bool underflows = std::abs(step) < finfo(positions.dtype()).smallest_normal;
  if (underflows) return std::move(positions) / intervals * distance + start;
  return std::move(positions) * step + start;
}

}  // namespace

Tensor arange(Scalar start, Scalar stop, Scalar step, const TensorOptions& options) {
  const DType natural = promoted({0, start, stop, step});
  if (is_complex(natural) || options.dtype == bool_) {
    fail<TypeError>("arange", "is not defined for ", is_complex(natural) ? natural : bool_);
  }
  if (!std::isfinite(start.real()) || !std::isfinite(stop.real()) || !std::isfinite(step.real()) ||
      step.real() == 0) {
    fail<ValueError>("arange", "cannot go from ", start, " to ", stop, " in steps of ", step);
  }
  const Device device = choose_device(options.device);
  const DType dtype = choose_dtype("arange", device, options.dtype, natural);
  const Range range{start, stop, step};
  const Shape shape = range.length();
  if (checked_size("arange", shape) == 0) return empty_tensor(shape, dtype, device);
  Tensor positions = iota("arange", {device, shape}, 1);
  return is_integer(dtype)
             ? integer_range(range, std::move(positions), dtype, options.dtype.has_value())
             : float_range(range, std::move(positions), dtype);
}

Tensor arange(Scalar start, Scalar stop, const TensorOptions& options) {
  return arange(start, stop, 1, options);
}

Tensor arange(Scalar stop, const TensorOptions& options) { return arange(0, stop, 1, options); }

Tensor linspace(Scalar start, Scalar stop, AnyInteger num, const LinspaceOptions& options) {
  const std::int64_t length = num.value;
  if (length < 0) fail<ValueError>("linspace", "the number of values is negative: ", length);
  checked_size("linspace", length);
  const DType ends = promoted({start, stop});
  const Device device = choose_device(options.device);
  const DType dtype = choose_dtype("linspace", device, options.dtype,
                                   kind_of(ends) < Kind::floating ? float64 : ends);
  if (is_complex(ends) && !is_complex(dtype)) {
    fail<TypeError>("linspace", "complex ends do not convert to ", dtype);
  }
  if (length == 0) return empty_tensor(length, dtype, device);
  const std::int64_t intervals = options.endpoint ? length - 1 : length;
  const auto part = [&](double from, double to) {
    Tensor positions = iota("linspace", {device, length}, 1);
    Tensor values = spaced(convert(positions, native_dtype(device, float64)), from, to, intervals);
    if (!options.endpoint || length == 1) return values;
    return where(std::move(positions) == intervals, to, std::move(values));
  };
  Tensor values = part(start.real(), stop.real());
  if (is_complex(ends)) values = make_complex(std::move(values), part(start.imag(), stop.imag()));
  if (is_integer(dtype)) values = floor(std::move(values));
  return convert(std::move(values), dtype);
}

Tensor eye(AnyInteger rows, AnyInteger columns, const EyeOptions& options) {
  const Shape shape{rows, columns};
  const Device device = choose_device(options.device);
  const DType dtype = choose_dtype("eye", device, options.dtype, float64);
  if (checked_size("eye", shape) == 0) return empty_tensor(shape, dtype, device);
  return convert(iota("eye", {device, shape}, {-1, 1}) == options.k, dtype);
}

Tensor eye(AnyInteger rows, const EyeOptions& options) { return eye(rows, rows, options); }

}  // namespace trine
