// Each routine that can be replaced: its job as a public call, and that one's result as outputs.
#include "trine/extension/routines.hpp"

#include <type_traits>
#include <utility>

#include "backend/convolution.hpp"
#include "backend/fft.hpp"
#include "backend/interception.hpp"
#include "backend/linalg.hpp"
#include "backend/products.hpp"
#include "backend/registry.hpp"
#include "backend/sparse.hpp"
#include "core/text.hpp"
#include "extension/exchange.hpp"
#include "extension/replacements.hpp"
#include "linalg/primitives.hpp"
#include "trine/diagonals.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/selection.hpp"

namespace trine::detail {

namespace {

namespace api = extension;

// A specialisation has the routine's `name`, `describe` and `deliver`.
template <class Job>
struct Adapter;

template <class Job>
bool offer(Backend& backend, const Job& job) {
  using Call = decltype(Adapter<Job>::describe(std::declval<Exchange&>(), job));
  if constexpr (requires { Adapter<Job>::fits(job); }) {
    if (!Adapter<Job>::fits(job)) return false;
  }
  for (const auto& replacer : available_replacers(typeid(Call), backend.device())) {
    const auto& function =
        *static_cast<const api::RoutineFunction<Call>*>(replacer->function.get());
    const bool is_done = run_replacer(*replacer, [&] {
      Exchange exchange(backend, Adapter<Job>::name);
      auto result = function(Adapter<Job>::describe(exchange, job));
      if (!result) return false;
      Adapter<Job>::deliver(exchange, *std::move(result), job);
      return true;
    });
    if (is_done) return true;
  }
  return false;
}

template <>
struct Adapter<Matmul> {
  static constexpr const char* name = "Matmul";
  static api::Matmul describe(Exchange& exchange, const Matmul& job) {
    return {exchange.lend(job.a), exchange.lend(job.b)};
  }
  static void deliver(Exchange& exchange, Tensor product, const Matmul& job) {
    exchange.take("a product", std::move(product), job.out);
  }
};

// Whether a product has an epilogue fused to it is no concern of a user's.
template <>
struct Adapter<Linear> : Adapter<Matmul> {
  static bool fits(const Linear& job) {
    return job.a.dtype == job.out.dtype && job.b.dtype == job.out.dtype;
  }
  static void deliver(Exchange& exchange, Tensor product, const Linear& job) {
    const BufferView sums = exchange.backend().allocate(job.out.dtype, job.out.shape);
    exchange.take("a product", std::move(product), sums);
    run_epilogue(exchange.backend(), job, sums);
  }
};

template <>
struct Adapter<Scan> {
  static constexpr const char* name = "Scan";
  static api::Scan describe(Exchange& exchange, const Scan& job) {
    return {exchange.lend(job.in), job.reduction == Reduction::prod};
  }
  static void deliver(Exchange& exchange, Tensor totals, const Scan& job) {
    exchange.take("totals", std::move(totals), job.out);
  }
};

template <>
struct Adapter<Sort> {
  static constexpr const char* name = "Sort";
  static api::Sort describe(Exchange& exchange, const Sort& job) {
    return {exchange.lend(job.in), job.descending, job.stable, job.values.storage != nullptr,
            job.positions.storage != nullptr};
  }
  static void deliver(Exchange& exchange, api::Sort::Result result, const Sort& job) {
    exchange.take("values", std::move(result.values), job.values);
    exchange.take_indices("indices", std::move(result.indices), job.in.shape[1], job.positions);
  }
};

template <>
struct Adapter<SelectTop> {
  static constexpr const char* name = "TopK";
  static api::TopK describe(Exchange& exchange, const SelectTop& job) {
    return {exchange.lend(job.in), job.values.shape[1], job.largest};
  }
  static void deliver(Exchange& exchange, api::TopK::Result result, const SelectTop& job) {
    exchange.take("values", std::move(result.values), job.values);
    exchange.take_indices("indices", std::move(result.indices), job.in.shape[1], job.positions);
  }
};

template <>
struct Adapter<Fft> {
  static constexpr const char* name = "Fft";
  static api::Fft describe(Exchange& exchange, const Fft& job) {
    const BufferView& signal = job.inverse ? job.out : job.in;
    const auto last = static_cast<std::size_t>(job.axes.back());
    return {exchange.lend(job.in), job.axes, job.inverse, job.scale,
            is_complex(signal.dtype) ? 0 : signal.shape[last]};
  }
  static void deliver(Exchange& exchange, Tensor transform, const Fft& job) {
    exchange.take("a transform", std::move(transform), job.out);
  }
};

template <>
struct Adapter<Convolution> {
  static constexpr const char* name = "Convolution";
  static bool fits(const Convolution& job) { return job.unknown == Convolution::Part::output; }
  static api::Convolution describe(Exchange& exchange, const Convolution& job) {
    const auto [down, across] = job.slides;
    return {exchange.lend(job.first),
            exchange.lend(job.second),
            {down.stride, across.stride},
            {down.padding, across.padding},
            {down.dilation, across.dilation},
            job.groups,
            {job.result.shape[2], job.result.shape[3]}};
  }
  static void deliver(Exchange& exchange, Tensor output, const Convolution& job) {
    exchange.take("an output", std::move(output), job.result);
  }
};

template <>
struct Adapter<SparseMatmul> {
  static constexpr const char* name = "SparseMatmul";
  static bool fits(const SparseMatmul& job) { return job.dense.storage != nullptr; }
  static api::SparseMatmul describe(Exchange& exchange, const SparseMatmul& job) {
    return {exchange.lend(job.values), exchange.lend(job.indices), exchange.lend(job.starts),
            exchange.lend(job.dense)};
  }
  static void deliver(Exchange& exchange, Tensor product, const SparseMatmul& job) {
    exchange.take("a product", std::move(product), job.out);
  }
};

// 1 + the position of each row's first true, or 0.
void write_first_failure(const Tensor& has_failed, const BufferView& status) {
  write_output(where(any(has_failed, -1), argmax(has_failed, -1) + 1, 0), status);
}

template <>
struct Adapter<LuFactor> {
  static constexpr const char* name = "LuFactor";
  static api::LuFactor describe(Exchange& exchange, const LuFactor& job) {
    return {exchange.lend(job.in)};
  }
  static void deliver(Exchange& exchange, api::LuFactor::Result result, const LuFactor& job) {
    const Tensor lu = exchange.checked("lu", std::move(result.lu), job.lu);
    write_first_failure(diagonals_of(lu) == 0, job.status);
    write_output(lu, job.lu);
    exchange.take_indices("pivots", std::move(result.pivots), job.in.shape[1], job.pivots);
  }
};

template <>
struct Adapter<Cholesky> {
  static constexpr const char* name = "Cholesky";
  static api::Cholesky describe(Exchange& exchange, const Cholesky& job) {
    return {exchange.lend(job.in)};
  }
  static void deliver(Exchange& exchange, Tensor result, const Cholesky& job) {
    const Tensor factor = exchange.checked("a factor", std::move(result), job.factor);
    write_first_failure(logical_not(real(diagonals_of(factor)) > 0), job.status);
    write_output(tril(factor), job.factor);
  }
};

template <>
struct Adapter<TriangularSolve> {
  static constexpr const char* name = "SolveTriangular";
  static api::SolveTriangular describe(Exchange& exchange, const TriangularSolve& job) {
    return {exchange.lend(job.a), exchange.lend(job.b), job.is_lower, job.has_unit_diagonal};
  }
  static void deliver(Exchange& exchange, Tensor x, const TriangularSolve& job) {
    exchange.take("a solution", std::move(x), job.x);
  }
};

template <>
struct Adapter<Qr> {
  static constexpr const char* name = "Qr";
  static api::Qr describe(Exchange& exchange, const Qr& job) {
    return {exchange.lend(job.in), job.q.storage ? job.q.shape[2] : 0};
  }
  static void deliver(Exchange& exchange, api::Qr::Result result, const Qr& job) {
    exchange.take("q", std::move(result.q), job.q);
    write_output(triu(exchange.checked("r", std::move(result.r), job.r)), job.r);
  }
};

template <>
struct Adapter<Svd> {
  static constexpr const char* name = "Svd";
  static api::Svd describe(Exchange& exchange, const Svd& job) {
    return {exchange.lend(job.in), job.u.storage != nullptr};
  }
  static void deliver(Exchange& exchange, api::Svd::Result result, const Svd& job) {
    exchange.take("u", std::move(result.u), job.u);
    exchange.take("s", result.s, job.values);
    exchange.take("vh", std::move(result.vh), job.vh);
    write_output(any(isnan(result.s), -1), job.status);
  }
};

template <>
struct Adapter<Eigh> {
  static constexpr const char* name = "Eigh";
  static api::Eigh describe(Exchange& exchange, const Eigh& job) {
    return {exchange.lend(job.in), job.vectors.storage != nullptr};
  }
  static void deliver(Exchange& exchange, api::Eigh::Result result, const Eigh& job) {
    exchange.take("eigenvalues", result.eigenvalues, job.values);
    exchange.take("eigenvectors", std::move(result.eigenvectors), job.vectors);
    write_output(any(isnan(result.eigenvalues), -1), job.status);
  }
};

// Which systems a device solves in one step is no concern of a user's either.
bool solve_by_replaced_steps(Backend& backend, const Solve& job) {
  if (available_replacers(typeid(api::LuFactor), backend.device()).empty() &&
      available_replacers(typeid(api::SolveTriangular), backend.device()).empty()) {
    return false;
  }
  Exchange exchange(backend, "solve");
  auto [factors, status] = call_lu_factor(exchange.lend(job.a));
  Tensor permutation = call_permute_by_pivots(factors.pivots, job.a.shape[1]);
  write_output(lu_solution(std::move(factors.lu), std::move(permutation), exchange.lend(job.b),
                           linalg::Transform::none),
               job.x);
  write_output(std::move(status), job.status);
  return true;
}

template <class... Jobs>
void start_offering() {
  ((interceptor<Jobs> = offer<Jobs>), ...);
}

void start_intercepting() {
  start_offering<Matmul, Linear, Scan, Sort, SelectTop, Fft, Convolution, SparseMatmul, LuFactor,
                 Cholesky, TriangularSolve, Qr, Svd, Eigh>();
  interceptor<Solve> = solve_by_replaced_steps;
}

}  // namespace

}  // namespace trine::detail

namespace trine::extension {

template <class Routine>
Replacement replace_routine(Device device, RoutineFunction<Routine> function,
                            const ReplacementOptions& options) {
  if (!function) detail::fail<ValueError>("replace_routine", "the function is empty");
  detail::backend_of(device);
  detail::start_intercepting();
  Replacement replacement;
  replacement.number_ =
      detail::add_replacer({typeid(Routine), device, options.is_capturable,
                            std::make_shared<RoutineFunction<Routine>>(std::move(function))});
  return replacement;
}

#define TRINE_REPLACEABLE(Routine)                                                          \
  template TRINE_API Replacement replace_routine<Routine>(Device, RoutineFunction<Routine>, \
                                                          const ReplacementOptions&)
TRINE_REPLACEABLE(Matmul);
TRINE_REPLACEABLE(Scan);
TRINE_REPLACEABLE(Sort);
TRINE_REPLACEABLE(TopK);
TRINE_REPLACEABLE(Fft);
TRINE_REPLACEABLE(Convolution);
TRINE_REPLACEABLE(LuFactor);
TRINE_REPLACEABLE(Cholesky);
TRINE_REPLACEABLE(SolveTriangular);
TRINE_REPLACEABLE(Qr);
TRINE_REPLACEABLE(Svd);
TRINE_REPLACEABLE(Eigh);
TRINE_REPLACEABLE(SparseMatmul);
#undef TRINE_REPLACEABLE

void Replacement::remove() const { detail::remove_replacer(number_); }

}  // namespace trine::extension
