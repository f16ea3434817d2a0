#include "api/elementwise/batch.hpp"

#include <gtest/gtest.h>

#include "support/accuracy.hpp"
#include "trine/runtime.hpp"

namespace trine::test {

std::vector<Batch> batches_of(const std::vector<DType>& dtypes,
                              const std::function<bool(const OpCase&)>& is_chosen) {
  constexpr std::size_t batch_size = 12;
  std::vector<Batch> batches;
  for (const DType dtype : dtypes) {
    std::size_t count = 0;
    for (const OpCase& op : op_cases()) {
      if (!is_chosen(op) || !signature_of(op, dtype, true)) continue;
      if (count % batch_size == 0) {
        batches.push_back({dtype, {}, static_cast<std::size_t>(dtype) + count / batch_size});
      }
      batches.back().ops.push_back(&op);
      ++count;
    }
  }
  return batches;
}

Verdict check_result(const OpCase& op, DType dtype, const OperandLists& lists, const Tensor& result,
                     const std::string& note) {
  const Signature signature = *signature_of(op, dtype, supports(result.device(), float64));
  EXPECT_EQ(result.dtype(), signature.result) << note << " " << op.name << " of " << dtype;
  Verdict verdict = judge(op, signature, lists, values_of(result), may_flush(result.device()));
  EXPECT_TRUE(verdict.failure.empty()) << note << " " << verdict.failure;
  return verdict;
}

std::vector<Verdict> check_batch(const Batch& batch, const OperandLists& lists, const Placer& place,
                                 const std::string& note) {
  const std::array shared{place(lists[0], 0), place(lists[1], 1), place(lists[2], 2)};
  std::vector<Tensor> results;
  for (const OpCase* op : batch.ops) {
    const Tensor second = needs_natural_exponents(*op, batch.dtype)
                              ? place(operands_for(*op, batch.dtype, lists)[1], 1)
                              : shared[1];
    results.push_back(op->call(shared[0], second, shared[2], op->parameter.value_or(0)));
  }
  eval(results);

  std::vector<Verdict> verdicts;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const OpCase& op = *batch.ops[i];
    EXPECT_EQ(results[i].shape(), shared[0].shape()) << op.name;
    verdicts.push_back(
        check_result(op, batch.dtype, operands_for(op, batch.dtype, lists), results[i], note));
  }
  return verdicts;
}

}  // namespace trine::test
