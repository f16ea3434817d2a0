// Indices for reading, `u(...)`, and for writing, `u.at(...) = `. They follow NumPy's rules.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The type of `whole`.
struct Whole {
  explicit Whole() = default;
};
/// As an index, a whole axis; in a slice, an open end.
inline constexpr Whole whole{};
/// The short name of `whole`.
inline constexpr Whole _{};  // NOLINT(readability-identifier-naming)

/// The type of `ellipsis`.
struct Ellipsis {
  explicit Ellipsis() = default;
};
/// As many whole axes as the other indices leave.
inline constexpr Ellipsis ellipsis{};

/// The type of `newaxis`.
struct NewAxis {
  explicit NewAxis() = default;
};
/// Inserts an axis of length 1.
inline constexpr NewAxis newaxis{};

/// An integer or `_`.
struct SliceBound {
  std::optional<std::int64_t> value;
  /// An open end, or a position.
  constexpr SliceBound(Whole /*open*/) {}
  template <detail::Integer T>
  constexpr SliceBound(T bound) : value(AnyInteger(bound).value) {}
};

/// What `slice` gives. An end that is unset is open.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// Python's `start:stop:step`. Bounds are clipped, and negative ones count from the end.
constexpr Slice slice(SliceBound start, SliceBound stop, SliceBound step = whole) {
  return {start.value, stop.value, step.value.value_or(1)};
}

/// One entry of an index list.
///
/// A tensor or std::vector of integers picks along one axis. One of bools is a mask over as many
/// axes as it has, and stands for the positions where it is true. All of these broadcast together.
/// Their shape takes their place in the result if they and any integers are neighbours in the list,
/// and otherwise comes first.
///
/// A braced list is not an index, since `u({0, 2})` could mean one element or two rows. The rows
/// are `u(std::vector{0, 2})`.
struct TRINE_API Index {
  std::variant<std::int64_t, Slice, Ellipsis, NewAxis, Tensor, std::vector<std::int64_t>,
               std::vector<bool>>
      value;

  // From each kind of index.
  template <detail::Integer T>
  Index(T position) : value(AnyInteger(position).value) {}
  Index(Slice range);
  Index(Whole tag);
  Index(Ellipsis tag);
  Index(NewAxis tag);
  Index(Tensor tensor);
  template <detail::Integer T>
  Index(const std::vector<T>& positions) : value(std::vector<std::int64_t>()) {
    auto& list = std::get<std::vector<std::int64_t>>(value);
    list.reserve(positions.size());
    for (const AnyInteger position : positions) list.push_back(position.value);
  }
  Index(std::vector<bool> mask);
};

/// `x(indices...)` for a list made at run time. Integers and slices give a view. Tensors of
/// integers give a pending result, which fuses into whatever uses it. A mask waits for the device,
/// to learn the length of the result.
///
/// Throws IndexError for a bad index: at the call or, if it is in a tensor on a GPU, by the next
/// read of the result.
TRINE_API Tensor index(Tensor x, std::span<const Index> indices);

/// `x.at(indices...) = value` for a list made at run time. The value broadcasts to the selected
/// shape and converts to x's dtype. Where positions repeat, the last value in row-major order
/// stays.
///
/// The write happens in place unless another tensor shares x's memory. A single value through one
/// mask is a `where`, which fuses; any other write through a mask waits for the device. Throws as
/// `index` does, and x is then unchanged.
TRINE_API void assign(Tensor& x, std::span<const Index> indices, Operand value);

/// The part of a tensor that Tensor::at picked. It can only be assigned to, on the spot. As in
/// NumPy, `+=` and its kin change a repeated position once; scatter_reduce counts every repeat.
class TRINE_API Selection {
 public:
  Selection(const Selection&) = delete;
  Selection(Selection&&) = delete;
  Selection& operator=(const Selection&) = delete;
  Selection& operator=(Selection&&) = delete;
  ~Selection() = default;

  // These write there, as `assign` does.
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): chaining would read the selection.
  void operator=(Operand value) &&;
  void operator+=(Operand value) &&;
  void operator-=(Operand value) &&;
  void operator*=(Operand value) &&;
  void operator/=(Operand value) &&;
  void operator%=(Operand value) &&;
  void operator&=(Operand value) &&;
  void operator|=(Operand value) &&;
  void operator^=(Operand value) &&;
  void operator<<=(Operand value) &&;
  void operator>>=(Operand value) &&;

 private:
  friend class Tensor;
  Selection(Tensor& target, std::vector<Index> indices);

  Tensor& target_;
  std::vector<Index> indices_;
};

template <class... Indices>
Tensor Tensor::operator()(Indices&&... indices) const& {
  return Tensor(*this)(std::forward<Indices>(indices)...);
}

template <class... Indices>
Tensor Tensor::operator()(Indices&&... indices) && {
  const std::array<Index, sizeof...(Indices)> list{Index(std::forward<Indices>(indices))...};
  return index(std::move(*this), list);
}

template <class... Indices>
Selection Tensor::at(Indices&&... indices) & {
  return {*this, std::vector<Index>{Index(std::forward<Indices>(indices))...}};
}

}  // namespace trine
