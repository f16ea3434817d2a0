#include "sparse/solvers/triangle.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "backend/capture_rules.hpp"
#include "backend/registry.hpp"
#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "linalg/matrices.hpp"
#include "ops/derivative.hpp"
#include "ops/map.hpp"
#include "sparse/inverses.hpp"
#include "sparse/solvers/diagonal.hpp"
#include "trine/creation.hpp"
#include "trine/differentiation.hpp"
#include "trine/error.hpp"
#include "trine/joining.hpp"
#include "trine/operators.hpp"
#include "trine/runtime.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine::detail::solving {

/// The routine's values, for each dtype and direction that has been used.
struct Triangle::PackedValues {
  std::mutex mutex;
  std::map<std::pair<DType, bool>, Tensor> known;
};

namespace {

// a as csr in its factoring_dtype. Throws as TriangularSolver's constructor does.
sparse::Matrix solvable_rows(std::string_view function, const sparse::Matrix& a,
                             const sparse::TriangularOptions& options) {
  forbid_captured_read(function);
  require_square(function, a.shape());
  sparse::Matrix rows = a.tocsr().astype(factoring_dtype(a.dtype(), a.device()));
  if (!options.unit_diagonal) require_nonzero_diagonal(function, rows.diagonal());
  return rows;
}

Triangle in_order(std::string_view function, const sparse::Matrix& rows,
                  const sparse::TriangularOptions& options) {
  return {function, rows,
          std::make_shared<RowOrder>(HostRows::of(function, rows), options.lower, rows.device()),
          options.unit_diagonal};
}

// One solve that leaves the order of the rows to the device. Nothing if it cannot do that.
std::optional<Tensor> solve_without_order(std::string_view function, const sparse::Matrix& rows,
                                          const Tensor& b,
                                          const sparse::TriangularOptions& options) {
  const std::int64_t n = rows.shape(0);
  const auto& routine = backend_of(rows.device()).routines().try_unordered_triangular_solve;
  if (!routine || rows.nnz() == 0 || b.size() != n || is_traced(b) || is_traced(rows.data()) ||
      rows.indices().dtype() != int32) {
    return std::nullopt;
  }
  check_right_side(function, b, n, rows.device());
  const DType dtype = native_dtype(rows.device(), promote_types(rows.dtype(), b.dtype()));
  // The copy of b is aligned, as the library needs.
  const std::array operands{rows.indptr(), rows.indices(), contiguous(convert(rows.data(), dtype)),
                            stored_copy(ravel(convert(b, dtype)))};
  bool is_solved = false;
  Tensor x = call_routine(operands, [&](Backend& backend, std::span<const BufferView> views) {
    BufferView result = backend.allocate(dtype, {n});
    is_solved = routine(
        {views[0], views[1], views[2], views[3], result, options.lower, options.unit_diagonal});
    return result;
  });
  return is_solved ? std::optional(reshape(std::move(x), b.shape())) : std::nullopt;
}

}  // namespace

Triangle Triangle::of(std::string_view function, const sparse::Matrix& a,
                      const sparse::TriangularOptions& options) {
  return in_order(function, solvable_rows(function, a, options), options);
}

Triangle::Triangle(std::string_view function, const sparse::Matrix& a,
                   std::shared_ptr<const RowOrder> order, bool has_unit_diagonal)
    : function_(function),
      a_(a),
      order_(std::move(order)),
      packed_(std::make_shared<PackedValues>()),
      has_unit_diagonal_(has_unit_diagonal) {
  prepare();
}

void Triangle::prepare() const {
  if (a_.shape(0) > 0) packed_values(a_.dtype());
}

Triangle Triangle::adjoint() const {
  Triangle other = *this;
  other.is_adjoint_ = !is_adjoint_;
  return other;
}

Tensor Triangle::packed_values(DType dtype) const {
  const std::lock_guard lock(packed_->mutex);
  const auto found = packed_->known.find({dtype, is_adjoint_});
  if (found != packed_->known.end()) return found->second;
  Tensor values = convert(untraced(a_.data()), dtype);
  if (is_adjoint_) values = conjugate(std::move(values));
  Tensor weights = has_unit_diagonal_ ? ones(a_.shape(0), {dtype, a_.device()})
                                      : reciprocal(a_.with_data(values).diagonal());
  const Tensor packed =
      take(concat({std::move(values), std::move(weights)}), order_->schedule(is_adjoint_).sources);
  eval(packed);
  if (present_capture() == 0) packed_->known.emplace(std::pair(dtype, is_adjoint_), packed);
  return packed;
}

Tensor Triangle::solve_constants(Tensor b) const {
  if (b.size() == 0) return b;
  const Schedule& schedule = order_->schedule(is_adjoint_);
  const Shape shape = b.shape();
  const Tensor values = packed_values(b.dtype());
  const std::array operands{schedule.starts, schedule.columns, values, contiguous(std::move(b)),
                            schedule.level_starts};
  return call_routine(operands, [&](Backend& backend, std::span<const BufferView> views) {
    BufferView x = backend.allocate(values.dtype(), shape);
    SparseTriangularSolve job{views[0], views[1], views[2], views[3], x, schedule.levels, views[4]};
    job.b.shape = job.x.shape = {shape[0], x.size() / shape[0]};
    job.b.strides = job.x.strides = contiguous_strides(job.x.shape);
    backend.routines().sparse_triangular_solve(job);
    return x;
  });
}

Triangle Triangle::traced_as(Tensor values) const {
  Triangle other = *this;
  other.a_ = a_.with_data(std::move(values));
  return other;
}

Tensor Triangle::product_with(Tensor values, Tensor x) const {
  const Tensor depth = order_->is_lower() ? a_.row() - a_.col() : a_.col() - a_.row();
  const LinearOperator part =
      a_.with_data(where(depth >= (has_unit_diagonal_ ? 1 : 0), std::move(values), 0));
  return (is_adjoint_ ? part.options().rmatmat : part.options().matmat)(std::move(x));
}

Tensor Triangle::solve_traced(Tensor b) const {
  const auto plain = std::make_shared<const Triangle>(traced_as(untraced(a_.data())));
  const auto backward = [plain](BackwardPass& pass) {
    const Tensor multiplier = plain->traced_as(pass.input(1)).adjoint().solve(pass.cotangent());
    pass.give(0, multiplier);
    if (!pass.wants(1)) return;
    Tensors list = tensors(pass.input(1));
    const CallTape product(plain->function_, list, [&](Tensors& values) {
      values[0] = plain->product_with(std::move(values[0]), pass.output());
    });
    pass.give(1, product.pull({-multiplier})[0]);
  };
  const auto forward = [plain](ForwardPass& pass) {
    Tensor change = pass.tangent(0);
    if (pass.wants(1)) change = change - plain->product_with(pass.tangent(1), pass.output());
    return tensors(plain->traced_as(pass.input(1)).solve(std::move(change)));
  };
  return differentiate_one(
      {.name = function_,
       .compute =
           [plain](Tensors& in) { return tensors(plain->solve_constants(std::move(in[0]))); },
       .keeps = {.inputs = 2U, .outputs = is_traced(a_.data())},
       .backward = backward,
       .forward = forward},
      tensors(std::move(b), a_.data()));
}

Tensor Triangle::solve(Tensor b) const {
  check_right_side(function_, b, a_.shape(0), a_.device());
  const DType dtype = native_dtype(b.device(), promote_types(a_.dtype(), b.dtype()));
  b = convert(std::move(b), dtype);
  const bool has_derivative = is_traced(b) || is_traced(a_.data());
  return has_derivative ? solve_traced(std::move(b)) : solve_constants(std::move(b));
}

LinearOperator inverse_of(const std::vector<Triangle>& factors) {
  const VectorFunction solve = [factors](Tensor x) {
    for (const Triangle& factor : factors) x = factor.solve(std::move(x));
    return x;
  };
  const VectorFunction solve_adjoint = [factors](Tensor x) {
    for (std::size_t i = factors.size(); i-- > 0;) x = factors[i].adjoint().solve(std::move(x));
    return x;
  };
  return inverse_operator(factors.front().matrix(), RunsOn::device, solve, solve_adjoint);
}

}  // namespace trine::detail::solving

namespace trine::sparse {

TriangularSolver::TriangularSolver(const Matrix& a, const TriangularOptions& options)
    : triangle_(std::make_shared<detail::solving::Triangle>(
          detail::solving::Triangle::of("TriangularSolver", a, options))) {}

Tensor TriangularSolver::solve(Tensor b) const { return triangle_->solve(std::move(b)); }

TriangularSolver::operator LinearOperator() const {
  return detail::solving::inverse_of({*triangle_});
}

Tensor spsolve_triangular(const Matrix& a, Tensor b, const TriangularOptions& options) {
  constexpr std::string_view function = "spsolve_triangular";
  const Matrix rows = detail::solving::solvable_rows(function, a, options);
  if (auto x = detail::solving::solve_without_order(function, rows, b, options))
    return *std::move(x);
  return detail::solving::in_order(function, rows, options).solve(std::move(b));
}

}  // namespace trine::sparse
