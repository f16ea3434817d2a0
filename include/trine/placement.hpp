// Views that stay tied to their base, for bindings to languages whose arrays alias. Such a view
// keeps a Placement and no tensor, so it never makes a write copy the base. as_strided reads it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// Where a view lies among the row-major elements of its base: the arguments of as_strided.
struct Placement {
  Shape shape{};
  Strides strides{};
  std::int64_t offset = 0;

  friend bool operator==(const Placement& a, const Placement& b) = default;
};

/// Where `view` lies in `base`, or nothing if it is empty or does not view that memory. Evaluates
/// nothing. Throws ValueError unless the base is contiguous.
TRINE_API std::optional<Placement> locate(const Tensor& view, const Tensor& base);

/// Calls `edit` with that part of x, and makes what it writes or assigns there part of x, at the
/// cost of the same write to x itself. `edit` must not use x or keep the part. If it throws before
/// it writes, x is unchanged. Throws ValueError if the part reaches outside x or may overlap
/// itself, or if `edit` gives it another shape, dtype or device; that may leave x empty.
TRINE_API void edit_strided(Tensor& x, const Placement& part,
                            const std::function<void(Tensor&)>& edit);

}  // namespace trine
