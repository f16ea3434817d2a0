// The order of sort and topk, as that of unsigned integers which every device makes alike.
#pragma once

#include <cstdint>

#include "backend/routines.hpp"
#include "core/dtypes.hpp"

namespace trine::detail {

/// Turns the bits of a real number into a key of as many bits. Equal numbers get equal keys, -0 and
/// +0 included, and so do all NaNs:
///
///     magnitude = bits & ~sign
///     key = magnitude > largest ? nan : ((bits & sign ? -magnitude : magnitude) ^ flip) & all
///
/// A complex number has two keys, which are compared in turn. Without a NaN they are those of its
/// parts. Otherwise the first is `nan ^ 2` if only the imaginary part is NaN, `nan ^ 1` if only the
/// real part is, and `nan` if both are, and the second is that of the part that is left.
struct KeyRule {
  std::uint64_t all = 0;   ///< Every bit of a key.
  std::uint64_t sign = 0;  ///< 0 unless the dtype is floating or complex.
  std::uint64_t flip = 0;
  std::uint64_t largest = 0;
  std::uint64_t nan = 0;

  constexpr std::uint64_t key(std::uint64_t bits) const {
    const std::uint64_t magnitude = bits & ~sign;
    const std::uint64_t negative = 0 - std::uint64_t{magnitude != bits};
    return magnitude > largest ? nan : (((magnitude ^ negative) - negative) ^ flip) & all;
  }
};

/// The rule for a dtype, or for a complex one's parts. NaN goes last unless `nan_first`.
constexpr KeyRule key_rule(DType dtype, bool descending, bool nan_first) {
  const DType part = real_dtype(dtype);
  const std::uint64_t top = std::uint64_t{1} << (8 * itemsize(part) - 1);
  const std::uint64_t all = top | (top - 1);
  const std::uint64_t reversal = descending ? all : 0;
  // Any nonzero byte is true, just as any large magnitude is NaN.
  if (part == bool_) return {.all = all, .flip = reversal, .nan = all ^ reversal};
  if (is_integer(part)) {
    return {.all = all, .flip = (is_signed_integer(part) ? top : 0) ^ reversal, .largest = all};
  }
  const FloatFormat format = float_format(part);
  const std::uint64_t nans =
      format.has_infinity ? (std::uint64_t{1} << format.mantissa_bits) - 1 : 1;
  return {all, top, top ^ reversal, top - 1 - nans, nan_first ? 0 : all};
}

inline KeyRule key_rule(const Sort& job) { return key_rule(job.in.dtype, job.descending, false); }
inline KeyRule key_rule(const SelectTop& job) {
  return key_rule(job.in.dtype, job.largest, job.largest);
}

}  // namespace trine::detail
