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

/// Fails the test, with the note, if the result of the op on lists of that dtype has the wrong
/// dtype or values.
Verdict check_result(const OpCase& op, DType dtype, const OperandLists& lists, const Tensor& result,
                     const std::string& note);

/// Makes operand `position` of an op from its values.
using Placer = std::function<Tensor(const Exacts& values, std::size_t position)>;

/// Runs the ops and checks each result.
std::vector<Verdict> check_batch(const Batch& batch, const OperandLists& lists, const Placer& place,
                                 const std::string& note);

}  // namespace trine::test
