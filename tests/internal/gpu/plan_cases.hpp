// Plans that between them use every kind of step. Each function runs one, works out on the host
// what its outputs should hold, and returns them. All values are small integers, exact in any
// dtype.
#pragma once

#include <string>
#include <vector>

#include "host_array.hpp"

namespace trine::detail {

struct PlanCase {
  DType dtype = float32;
  Shape extents;
  std::size_t row_axes = 0;  ///< For a gather, the extent of the axis that it indexes.
  Order first = Order::contiguous;
  Order second = Order::contiguous;
  Order output = Order::contiguous;
};

std::string to_string(const PlanCase& given);

/// max(a, b) + 1 in the dtype, and a < b as bool.
std::vector<HostArray> run_map(Backend& backend, const PlanCase& given);
/// a * b, its sum plus a value for each row, and its argmax.
std::vector<HostArray> run_reduction(Backend& backend, const PlanCase& given);
/// A row plan of three stages. With m = max(a), c = (m - a) * b plus a value for each row, and
/// s = sum(c), it stores s, s - c and argmax(s - c), and overwrites a with m - a.
std::vector<HostArray> run_row_plan(Backend& backend, const PlanCase& given);
/// A row plan that takes from each row of a table the column (max(a) + b) / 2, for each b.
std::vector<HostArray> run_row_gather(Backend& backend, const PlanCase& given);
/// A weighted sum of all 3^n neighbours in one block, added in place to the output.
std::vector<HostArray> run_stencil(Backend& backend, const PlanCase& given);
/// Reverses the last axis, which is unrolled into a load and a store for each of its places.
std::vector<HostArray> run_fields(Backend& backend, const PlanCase& given);
/// Five sums, of a, 2 a and so on. All but the last are stored, and so is the total of the five.
std::vector<HostArray> run_many_sums(Backend& backend, const PlanCase& given);
/// A gather from a, along a new first axis, at indices laid out as b.
std::vector<HostArray> run_gather(Backend& backend, const PlanCase& given);

}  // namespace trine::detail
