// Running rows of the op table through the public API, several to a kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/op_case.hpp"

namespace trine::test {

/// Ops on one dtype that are evaluated together.
struct Batch {
  DType dtype;
  std::vector<const OpCase*> ops;
  /// Counts the batches of a dtype from the dtype's own number, so that whatever it picks in turn
  /// meets every op and every dtype.
  std::size_t turn;
};

/// The chosen rows on each of the dtypes that they take.
std::vector<Batch> batches_of(const std::vector<DType>& dtypes,
                              const std::function<bool(const OpCase&)>& is_chosen);

/// Makes operand `position` of an op from its values.
using Placer = std::function<Tensor(const Exacts& values, std::size_t position)>;

/// Fails the test, with the note, wherever an op has the wrong dtype or values. Returns what was
/// found for each op.
std::vector<Verdict> check_batch(const Batch& batch, Device device, const OperandLists& lists,
                                 const Placer& place, const std::string& note);

}  // namespace trine::test
