// Summing the products of two tiles along one axis, without storing the products.
#pragma once

#include "cpu/loops/loops.hpp"

namespace trine::detail::cpu {

/// As a Fold of values * factors, each product rounded. The factors' column stride is 1 or 0.
using ProductFold = void (*)(std::byte* results, const Window& values, const Window& factors,
                             Tile tile, bool onto);
struct ProductFolds {
  ProductFold each_row;
  ProductFold each_column;
};
/// For f32 and f64.
ProductFolds find_product_folds(scalar::Type type);

}  // namespace trine::detail::cpu
