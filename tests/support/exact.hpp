// Elements of any dtype as exact host numbers. Nothing here uses trine's own conversions, so it can
// serve as a reference for them.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "trine/tensor.hpp"

namespace trine::test {

using Real = long double;
/// Holds every value of every dtype.
using Exact = std::complex<Real>;
using Exacts = std::vector<Exact>;
/// Holds every value of every integer dtype.
__extension__ using WideInteger = __int128;

/// Whether both parts are finite.
bool is_finite(Exact x);

/// The dtype of a complex number's parts; any other dtype is returned as it is.
DType part_dtype(DType dtype);

/// The facts of a floating dtype, or of a complex one's parts.
struct Format {
  int digits;  ///< With the leading one.
  Real smallest_normal;
  Real largest;
  bool has_infinity = true;
};
const Format& format_of(DType dtype);

/// The gap between neighbouring values of a floating or complex dtype at this magnitude.
Real ulp_at(Real magnitude, DType dtype);

/// What astype gives for a value of the dtype `from`.
Exact convert(Exact value, DType from, DType to);
/// The nearest value of a floating or complex dtype, ties to even.
Exact round_to(Exact value, DType dtype);
/// The integer modulo the range of an integer dtype; for bool, whether it is nonzero.
Exact wrap_to(WideInteger value, DType dtype);

/// The stored form of values that the dtype holds, and its inverse.
std::vector<std::byte> encode_values(const Exacts& values, DType dtype);
Exacts decode_values(std::span<const std::byte> bytes, DType dtype);

/// A tensor of values that the dtype holds.
Tensor make_tensor(const Exacts& values, DType dtype, Device device, const Shape& shape = -1);
/// The elements in row-major order.
Exacts values_of(const Tensor& x);

/// With enough digits to tell any two doubles apart.
std::string show(Exact value);

}  // namespace trine::test
