// Every op, on every dtype and device, against the references of support/op_table.cpp.
#include <gtest/gtest.h>

#include <map>

#include "api/elementwise/batch.hpp"
#include "support/devices.hpp"
#include "support/layouts.hpp"
#include "support/parallel.hpp"
#include "support/sweep.hpp"
#include "trine/trine.hpp"

namespace trine::test {

namespace {

TRINE_DEVICE_SUITE(OpTable);

bool any_op(const OpCase& /*op*/) { return true; }

// No vector width divides a row or the whole.
constexpr std::int64_t columns = 61;
constexpr std::size_t edge_and_random_count = 61 * columns;
constexpr std::size_t small_count = 5 * columns;

// The layouts, then one arrangement with a different layout for each operand and a broadcast axis.
constexpr std::size_t arrangements = all_layouts.size() + 1;

void check_arranged(const Batch& batch, Device device, const OperandLists& lists,
                    std::size_t arrangement) {
  const bool mixed = arrangement == all_layouts.size();
  const auto place = [&](const Exacts& values, std::size_t position) {
    const Layout layout = all_layouts.at(mixed ? 2 * position : arrangement);
    const Tensor matrix = make_matrix(values, batch.dtype, device, columns, layout);
    return mixed && position == 0 ? broadcast_to(matrix, {2, matrix.shape(0), columns}) : matrix;
  };
  check_batch(batch, lists, place,
              std::string(mixed ? "mixed" : name(all_layouts.at(arrangement))));
}

// A GPU compiles a kernel for each arrangement, so there each batch gets one, in turn.
TEST_P(OpTable, MatchesTheReference) {
  std::map<DType, OperandLists> lists;
  for (const DType dtype : dtypes()) lists[dtype] = operand_lists(dtype, edge_and_random_count);
  const std::vector<Batch> batches = batches_of(dtypes(), any_op);
  check_in_parallel(batches.size(), [&, target = device()](std::size_t index) {
    const Batch& batch = batches[index];
    check_arranged(batch, target, lists.at(batch.dtype), batch.turn % arrangements);
    if (!target.is_cpu()) return;
    const OperandLists few = operand_lists(batch.dtype, small_count);
    for (std::size_t other = 1; other < arrangements; ++other) {
      check_arranged(batch, target, few, (batch.turn + other) % arrangements);
    }
  });
}

TEST_P(OpTable, InexactOpsStayWithinTheirUlpInASweep) {
  std::vector<DType> swept;
  std::map<DType, OperandLists> lists;
  for (const DType dtype : dtypes()) {
    if (dtype < float32) continue;
    swept.push_back(dtype);
    lists[dtype] = operand_lists(dtype, sweep_size(40000) / (is_complex(dtype) ? 4 : 1));
  }
  const std::vector<Batch> batches = batches_of(
      swept, [](const OpCase& op) { return op.ulps + op.complex_ulps + op.webgpu_ulps > 0; });
  check_in_parallel(batches.size(), [&, target = device()](std::size_t index) {
    const Batch& batch = batches[index];
    const auto place = [&](const Exacts& values, std::size_t) {
      return make_tensor(values, batch.dtype, target);
    };
    const std::vector<Verdict> verdicts = check_batch(batch, lists.at(batch.dtype), place, "sweep");
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      report_sweep(target.kind(), *batch.ops[i], batch.dtype, verdicts[i]);
    }
  });
}

void check_with_number(const Batch& batch, Device device, bool number_is_first) {
  const DType dtype = batch.dtype;
  Scalar number = true;
  if (is_integer(dtype)) number = 3;
  if (is_floating(dtype)) number = 2.5;
  if (is_complex(dtype)) number = std::complex(2.5, -1.0);
  const Exacts values = operand_lists(dtype, 2 * small_count)[0];
  const Exacts constant{{number.real(), number.imag()}};
  const OperandLists lists =
      number_is_first ? OperandLists{constant, values} : OperandLists{values, constant};
  const Tensor shared = make_tensor(values, dtype, device);
  std::vector<Tensor> results;
  for (const OpCase* op : batch.ops) {
    const bool changes = number_is_first && needs_natural_exponents(*op, dtype);
    const Tensor x =
        changes ? make_tensor(operands_for(*op, dtype, lists)[1], dtype, device) : shared;
    results.push_back(number_is_first ? op->binary(number, x) : op->binary(x, number));
  }
  eval(results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    check_result(*batch.ops[i], dtype, operands_for(*batch.ops[i], dtype, lists), results[i],
                 "number");
  }
}

TEST_P(OpTable, ANumberMayStandOnEitherSide) {
  const std::vector<Batch> batches =
      batches_of(device().is_cpu() ? dtypes() : std::vector{int32, float16, float32, complex64},
                 [](const OpCase& op) { return op.binary != nullptr; });
  check_in_parallel(2 * batches.size(), [&, target = device()](std::size_t index) {
    check_with_number(batches[index / 2], target, index % 2 == 0);
  });
}

TEST_P(OpTable, EmptyTensorsGiveEmptyResults) {
  for (const Batch& batch : batches_of(dtypes(), any_op)) {
    const auto place = [&](const Exacts&, std::size_t) {
      return make_tensor({}, batch.dtype, device(), {3, 0});
    };
    check_batch(batch, {}, place, "empty");
  }
}

TEST_P(OpTable, TensorsWithNoAxesWork) {
  const std::vector<Batch> batches =
      batches_of(device().is_cpu() ? dtypes() : std::vector{int16}, any_op);
  check_in_parallel(batches.size(), [&, target = device()](std::size_t index) {
    const Batch& batch = batches[index];
    const auto place = [&](const Exacts& values, std::size_t) {
      return make_tensor(values, batch.dtype, target, Shape{});
    };
    const auto one = [&](Real value) { return Exacts{convert(value, float64, batch.dtype)}; };
    check_batch(batch, {one(3), one(2), one(1)}, place, "no axes");
  });
}

TEST_P(OpTable, OtherDtypesAreRefusedByName) {
  for (const DType dtype : dtypes()) {
    const Tensor x = make_tensor({1, 0}, dtype, device());
    for (const OpCase& op : op_cases()) {
      if (signature_of(op, dtype, true)) continue;
      try {
        op.call(x, x, x, op.parameter.value_or(0));
        ADD_FAILURE() << op.name << " took " << dtype;
      } catch (const TypeError& error) {
        const std::string message = error.what();
        EXPECT_TRUE(op.name.starts_with(message.substr(0, message.find(':')))) << message;
        EXPECT_NE(message.find(name(dtype)), std::string::npos) << message;
      }
    }
  }
}

}  // namespace

}  // namespace trine::test
