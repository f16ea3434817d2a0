#include "linalg/host/round_trip.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <new>

#include "backend/capture_rules.hpp"
#include "backend/matrix_names.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "linalg/matrices.hpp"
#include "ops/axis.hpp"
#include "ops/map.hpp"
#include "ops/rules/rules.hpp"
#include "trine/trine.hpp"

namespace trine::detail::host {

namespace {

// What the inputs have in common.
struct Common {
  Shape batch;
  DType dtype;
  Device device;
};

Common common_to(const Problem& problem) {
  const Tensor& first = problem.inputs.front();
  Common common{{}, first.dtype(), first.device()};
  for (const Tensor& x : problem.inputs) {
    require_same_device(problem.function, common.device, x.device());
    if (std::max(row_count(x), column_count(x)) > INT_MAX / 2) {
      fail<ValueError>(problem.function, "matrices of shape ", x.shape(), " are too large");
    }
    broadcast_into(text_of(problem.function, " (batch axes)"), common.batch, batch_shape(x));
    common.dtype = promote_types(common.dtype, x.dtype());
  }
  common.dtype = factoring_dtype(common.dtype, common.device);
  if (problem.needs_complex) common.dtype = promote_types(common.dtype, complex64);
  return common;
}

// The matrices of one input, one after another.
template <class T>
class Fetched {
 public:
  Fetched(const Tensor& x, const Shape& batch)
      : rows_(static_cast<int>(row_count(x))),
        columns_(static_cast<int>(column_count(x))),
        values_(broadcast_to(matrix_transpose(x.to(Device())), joined(batch, {columns_, rows_}))
                    .template to_vector<T>()) {}

  Matrix<T> finite_matrix(std::int64_t entry) const {
    Matrix<T> matrix(rows_, columns_);
    std::copy_n(values_.data() + entry * matrix.values.size(), matrix.values.size(), matrix.data());
    const auto is_finite = [](Complex z) {
      return std::isfinite(z.real()) && std::isfinite(z.imag());
    };
    if (!std::ranges::all_of(matrix.values, is_finite)) {
      throw Failure("has an element that is not finite");
    }
    return matrix;
  }

 private:
  int rows_;
  int columns_;
  std::vector<T> values_;
};

template <class T>
std::vector<Results> solve_entries(const Problem& problem, const Shape& batch,
                                   const Solver<T>& solver) {
  std::vector<Fetched<T>> inputs;
  for (const Tensor& x : problem.inputs) inputs.emplace_back(x, batch);
  const std::int64_t count = element_count(batch);
  const auto rows = static_cast<double>(row_count(problem.inputs.front()));
  const auto columns = static_cast<double>(column_count(problem.inputs.front()));

  std::vector<Results> all(count);
  for_each_entry(count, 1000 + 20 * rows * rows * columns, [&](std::int64_t entry) {
    try {
      Operands<T> operands;
      for (const Fetched<T>& input : inputs) operands.push_back(input.finite_matrix(entry));
      all[entry] = solver(operands);
    } catch (const Failure& failure) {
      fail<LinAlgError>(problem.function, name_matrix(entry, batch), ' ', failure.what());
    }
  });
  return all;
}

// One output of all entries, on the CPU.
template <class T>
Tensor gathered(const std::vector<Results>& all, std::size_t output, const Shape& batch,
                Shape shape) {
  std::vector<T> values;
  for (const Results& entry : all) {
    if (const auto* reals = std::get_if<Matrix<double>>(&entry[output])) {
      values.insert(values.end(), reals->values.begin(), reals->values.end());
    } else {
      const std::vector<T>& own = std::get<Matrix<T>>(entry[output]).values;
      values.insert(values.end(), own.begin(), own.end());
    }
  }
  std::reverse(shape.begin(), shape.end());
  Tensor x = array(values, joined(batch, shape), {.device = Device()});
  return shape.size() == 2 ? matrix_transpose(std::move(x)) : x;
}

Tensor brought_back(const std::vector<Results>& all, std::size_t position, const Output& output,
                    const Common& common) {
  const DType real_kind = real_dtype(common.dtype);
  const DType complex_kind = promote_types(common.dtype, complex64);
  if (all.empty()) {
    return zeros(joined(common.batch, output.shape),
                 {output.is_always_complex ? complex_kind : common.dtype, common.device});
  }
  const bool has_complex = std::ranges::any_of(all, [&](const Results& entry) {
    return std::holds_alternative<ComplexMatrix>(entry[position]);
  });
  Tensor x = has_complex
                 ? gathered<Complex>(all, position, common.batch, output.shape).astype(complex_kind)
                 : gathered<double>(all, position, common.batch, output.shape).astype(real_kind);
  return contiguous(std::move(x)).to(common.device);
}

}  // namespace

Tensors round_trip(Problem problem, const Solver<double>& if_real,
                   const Solver<Complex>& if_complex) {
  forbid_captured_read(problem.function);
  const Common common = common_to(problem);
  Tensors traced;
  for (Tensor& x : problem.inputs) take_if_traced(&x, traced);

  const auto solve = [&] {
    std::vector<Results> all;
    if (std::ranges::all_of(problem.inputs, &Tensor::size)) {
      all = is_complex(common.dtype) ? solve_entries(problem, common.batch, if_complex)
                                     : solve_entries(problem, common.batch, if_real);
    }
    Tensors outputs;
    for (const Output& output : problem.outputs) {
      outputs.push_back(brought_back(all, outputs.size(), output, common));
    }
    return outputs;
  };
  Tensors outputs;
  try {
    outputs = solve();
  } catch (const std::bad_alloc&) {
    // The matrices are in the host's own containers, which know nothing of the cache.
    release_cached_memory(Device());
    outputs = solve();
  }
  return without_derivative(problem.function, std::move(traced), std::move(outputs));
}

}  // namespace trine::detail::host
