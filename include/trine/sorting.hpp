// Order and sets. NaN sorts last in either direction, -0 equals +0, and complex numbers go by real,
// then imaginary part, all as in NumPy. Positions are int64, or int32 on a device without it. A bad
// axis or shape throws ValueError.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The options of sort and argsort.
struct SortOptions {
  bool descending = false;
  bool stable = false;  ///< Whether equal elements must keep their order, in either direction.
};

/// x sorted along an axis, or with std::nullopt flattened and sorted.
TRINE_API Tensor sort(Tensor x, std::optional<Axis> axis = -1, const SortOptions& options = {});
/// The positions along the axis that sort x. A 0-d tensor counts as a vector of one.
TRINE_API Tensor argsort(Tensor x, std::optional<Axis> axis = -1, const SortOptions& options = {});

/// The options of topk.
struct TopKOptions {
  bool largest = true;
};
/// What topk gives.
struct TopKResult {
  Tensor values;
  Tensor indices;

  auto tie() { return std::tie(values, indices); }
};
/// The k largest (or smallest) entries along an axis, the most extreme first, and the lowest
/// position first among equals. NaN counts as the largest. Throws ValueError unless k is from 0 to
/// the length of the axis.
TRINE_API TopKResult topk(Tensor x, AnyInteger k, Axis axis = -1, const TopKOptions& options = {});

/// Which end of a run of equal entries.
enum class Side : std::uint8_t { left, right };
/// The options of searchsorted.
struct SearchOptions {
  Side side = Side::left;          ///< Before or after equal entries.
  std::optional<Tensor> sorter{};  ///< The positions that sort `sorted`, if it is not in order.
};
/// For each value, the position at which inserting it keeps the vector sorted. Integers of any two
/// dtypes compare exactly. The sorter is checked as the indices of `take` are.
TRINE_API Tensor searchsorted(Tensor sorted, Operand values, const SearchOptions& options = {});

// The unique functions look at the flattened tensor and give its distinct values in rising order.
// Each NaN is distinct. They wait for the device, to learn the length.

/// What unique_counts gives.
struct UniqueCountsResult {
  Tensor values;
  Tensor counts;

  auto tie() { return std::tie(values, counts); }
};
/// What unique_inverse gives.
struct UniqueInverseResult {
  Tensor values;
  Tensor inverse_indices;  ///< Of x's shape: where each element is among the values.

  auto tie() { return std::tie(values, inverse_indices); }
};
/// What unique_all gives.
struct UniqueAllResult {
  Tensor values;
  Tensor indices;  ///< The first position of each value.
  Tensor inverse_indices;
  Tensor counts;

  auto tie() { return std::tie(values, indices, inverse_indices, counts); }
};
TRINE_API Tensor unique_values(Tensor x);
TRINE_API UniqueCountsResult unique_counts(Tensor x);
TRINE_API UniqueInverseResult unique_inverse(Tensor x);
TRINE_API UniqueAllResult unique_all(Tensor x);
/// As unique_values, but with at most one NaN, as NumPy's `unique` gives.
TRINE_API Tensor unique(Tensor x);

// Membership.

/// Whether each element equals one of the candidates, or with `invert` none of them.
TRINE_API Tensor isin(Operand elements, Operand candidates, bool invert = false);

}  // namespace trine
