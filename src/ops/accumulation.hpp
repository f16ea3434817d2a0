// The dtypes of sums and products.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "core/dtypes.hpp"
#include "ops/map.hpp"

namespace trine::detail {

/// The result's dtype: the user's, or 64 bits for bools and integers, or else x's own.
inline DType total_dtype(std::string_view function, const Tensor& x, std::optional<DType> given) {
  DType natural = x.dtype();
  if (kind_of(natural) <= Kind::integer) natural = is_unsigned_integer(natural) ? uint64 : int64;
  return choose_dtype(function, x.device(), given, natural);
}

/// The user's dtype, or float64 for bools and integers, or else x's own.
inline DType mean_dtype(std::string_view function, const Tensor& x,
                        std::optional<DType> given = {}) {
  return choose_dtype(function, x.device(), given,
                      kind_of(x.dtype()) <= Kind::integer ? float64 : x.dtype());
}

/// x's elements as `dtype` holds them, in the dtype that they then accumulate in.
inline Tensor widen(Tensor x, DType dtype) {
  return convert(convert(std::move(x), dtype), wide_dtype(dtype));
}

/// sum(a * b) over the axes, in the promoted dtype, accumulated as matmul does.
Tensor sum_of_products(std::string_view function, Tensor a, Tensor b, const Axes& axes);

}  // namespace trine::detail
