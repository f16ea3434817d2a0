// The product of two sparse matrices. The CPU has a routine for it, and a GPU has one for short
// rows. Otherwise a GPU lists the terms of a band of rows, sorts them and sums those that meet, so
// that it never holds more than a band's terms.
#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "backend/capture_rules.hpp"
#include "backend/registry.hpp"
#include "backend/sparse.hpp"
#include "core/text.hpp"
#include "ops/derivative.hpp"
#include "ops/map.hpp"
#include "sparse/access.hpp"
#include "sparse/canonical.hpp"
#include "sparse/lists.hpp"
#include "trine/error.hpp"
#include "trine/joining.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"
#include "trine/sorting.hpp"
#include "trine/sparse/arithmetic.hpp"
#include "trine/views.hpp"

namespace trine::sparse {

using namespace detail;

namespace {

// The factors of these functions are csr, have entries, and have one wide_dtype.

Matrix multiply_on_host(const Matrix& a, const Matrix& b) {
  const Shape shape{a.shape(0), b.shape(1)};
  // The routine needs a slot for each column, so those with no entry are left out if they are many.
  if (shape[1] / 16 > b.nnz()) {
    const UniqueInverseResult used = unique_inverse(b.indices());
    const Matrix narrow =
        multiply_on_host(a, canonical_matrix(Format::csr, b.data(), used.inverse_indices,
                                             b.indptr(), {b.shape(0), used.values.size()}));
    return canonical_matrix(Format::csr, narrow.data(), lists::pick(used.values, narrow.indices()),
                            narrow.indptr(), shape);
  }
  const DType dtype = promote_types(pattern_of(a).dtype(), pattern_of(b).dtype());
  const std::array operands{convert(a.indptr(), dtype), convert(a.indices(), dtype), a.data(),
                            convert(b.indptr(), dtype), convert(b.indices(), dtype), b.data()};
  Tensor starts;
  Tensor indices = empty_tensor(0, dtype, a.device());
  Tensor values = call_routine(operands, [&](Backend& backend, std::span<const BufferView> in) {
    SparseProduct job{{in[0], in[1], in[2]},
                      {in[3], in[4], in[5]},
                      shape[1],
                      backend.allocate(int64, {shape[0] + 1})};
    backend.routines().sparse_product(job);
    starts = wrap(backend, job.starts);
    const std::int64_t total =
        reinterpret_cast<const std::int64_t*>(job.starts.address())[shape[0]];
    if (total == 0) return BufferView{nullptr, a.dtype(), {0}, {1}};
    job.indices = backend.allocate(dtype, {total});
    job.values = backend.allocate(a.dtype(), {total});
    backend.routines().sparse_product(job);
    indices = wrap(backend, job.indices);
    return job.values;
  });
  return canonical_matrix(Format::csr, std::move(values), std::move(indices), std::move(starts),
                          shape);
}

// Nothing if the routine does not take these, or one of its threads would hold up the rest.
std::optional<Matrix> merge_short_rows(const Matrix& a, const Matrix& b) {
  constexpr std::int64_t most_terms_in_row = 2048;
  const Device device = a.device();
  const std::int64_t rows = a.shape(0);
  const auto room = static_cast<std::int64_t>(backend_of(device).limits().largest_shared_block /
                                              std::max<std::size_t>(itemsize(a.dtype()), 8));
  if (pattern_of(a).dtype() != int32 || pattern_of(b).dtype() != int32 ||
      std::max({rows, a.nnz(), b.nnz()}) >= room) {
    return std::nullopt;
  }
  const std::vector<std::int64_t> longest =
      stack({max(lists::steps(a.indptr())), max(lists::steps(b.indptr()))})
          .to_vector<std::int64_t>();
  if (longest[0] > SparseProduct::longest_gpu_row || longest[0] * longest[1] > most_terms_in_row ||
      a.nnz() * longest[1] > INT32_MAX) {
    return std::nullopt;
  }
  const Tensor sides = lists::counting(2, int32, device);
  const Tensor ranges = lists::pick(b.indptr(), ravel(expand_dims(a.indices(), 1) + sides));
  const auto run = [&](const Tensor& starts, const auto& allocate_results) {
    const std::array operands{a.indptr(), ranges, a.data(), b.indices(), b.data(), starts};
    return call_routine(operands, [&](Backend& backend, std::span<const BufferView> in) {
      SparseProduct job{{in[0], {}, in[2]}, {{}, in[3], in[4]}, b.shape(1), in[5]};
      job.ranges = in[1];
      job.longest_row = static_cast<std::uint32_t>(longest[0]);
      BufferView result = allocate_results(backend, job);
      backend.routines().sparse_product(job);
      return result;
    });
  };
  Tensor starts = lists::offsets(run(a.indptr(),
                                     [&](Backend& backend, SparseProduct& job) {
                                       return job.lengths = backend.allocate(int32, {rows});
                                     }),
                                 int32);
  const auto total = starts(-1).item<std::int64_t>();
  if (total == 0 || total >= room) return std::nullopt;
  BufferView indices;
  Tensor values = run(starts, [&](Backend& backend, SparseProduct& job) {
    indices = job.indices = backend.allocate(int32, {total});
    return job.values = backend.allocate(a.dtype(), {total});
  });
  return canonical_matrix(Format::csr, std::move(values), wrap(backend_of(device), indices),
                          std::move(starts), {rows, b.shape(1)});
}

// Where to cut a's entries, between rows, so that each band has about `budget` terms, or those of
// one row. `lengths` are the terms of each entry.
std::vector<std::int64_t> cut_into_bands(const Matrix& a, const Tensor& lengths,
                                         std::int64_t budget) {
  // Floats cannot overflow, and need not be exact here.
  const Tensor ends = cumulative_sum(lists::sum_segments(convert(lengths, float32), a.indptr()));
  const auto bands = static_cast<std::int64_t>(ends(-1).item() / static_cast<double>(budget)) + 1;
  std::vector<std::int64_t> cuts{0};
  if (bands > 1) {
    const Tensor targets = lists::counting(bands, float32, a.device()) * budget;
    cuts = lists::pick(a.indptr(), searchsorted(ends, targets)).to_vector<std::int64_t>();
  }
  cuts.push_back(a.nnz());
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  return cuts;
}

Matrix multiply_in_bands(const Matrix& a, const Matrix& b) {
  const Shape shape{a.shape(0), b.shape(1)};
  const Device device = a.device();
  const std::int64_t budget = std::clamp<std::int64_t>(a.nnz() + b.nnz(), 1 << 18, 1 << 23);
  const DType dtype = position_dtype("matmul", device, {0, 4 * budget + b.nnz()});
  const Tensor firsts = lists::pick(b.indptr(), a.indices());
  const Tensor lengths = lists::pick(b.indptr(), a.indices() + 1) - firsts;
  const std::vector<std::int64_t> cuts = cut_into_bands(a, lengths, budget);
  Tensors rows;
  Tensors columns;
  Tensors values;
  for (std::size_t band = 1; band < cuts.size(); ++band) {
    const Tensor starts = lists::offsets(lists::part(lengths, cuts[band - 1], cuts[band]), dtype);
    const auto [owners, right] =
        lists::runs_from(lists::part(firsts, cuts[band - 1], cuts[band]), starts);
    const Tensor left = convert(owners, pattern_of(a).dtype()) + cuts[band - 1];
    const Matrix part =
        assemble("matmul", Format::csr, lists::pick(a.data(), left) * lists::pick(b.data(), right),
                 lists::pick(a.row(), left), lists::pick(b.indices(), right), shape);
    eval(part.data());
    if (cuts.size() == 2) return part;
    rows.push_back(part.row());
    columns.push_back(part.col());
    values.push_back(part.data());
  }
  return make_matrix(Format::csr, false,
                     make_pattern({shape[0], shape[1], concat(std::move(columns)), std::nullopt,
                                   concat(std::move(rows))}),
                     concat(std::move(values)));
}

Matrix multiply_sparse(const Matrix& a, const Matrix& b);

// The result's places are left in `places`.
Rule sparse_product_rule(const Matrix& a, const Matrix& b,
                         const std::shared_ptr<SharedPattern>& places) {
  const Matrix left = a.with_data(zeros_like(a.data()));
  const Matrix right = b.with_data(zeros_like(b.data()));
  const auto product = [=](const Tensor& x, const Tensor& y) {
    return multiply_sparse(left.with_data(x), right.with_data(y));
  };
  const auto compute = [=](Tensors& in) {
    const Matrix result = product(in[0], in[1]);
    if (*places == nullptr) *places = SparseAccess::state(result)->pattern;
    return tensors(result.data());
  };
  const auto backward = [=](BackwardPass& pass) {
    const Matrix cotangent = make_matrix(Format::csr, false, *places, pass.take_cotangent());
    if (pass.wants(0)) {
      const Matrix whole = matmul(cotangent, conj(right.with_data(pass.input(1))).transpose());
      pass.give(0, elements_in_range(whole, left.row(), left.col()));
    }
    if (pass.wants(1)) {
      const Matrix whole = matmul(conj(left.with_data(pass.input(0))).transpose(), cotangent);
      pass.give(1, elements_in_range(whole, right.row(), right.col()));
    }
  };
  const auto forward = [=](ForwardPass& pass) {
    const auto by_left = [&] { return product(pass.tangent(0), pass.input(1)).data(); };
    const auto by_right = [&] { return product(pass.input(0), pass.tangent(1)).data(); };
    if (pass.wants(0) && pass.wants(1)) return tensors(by_left() + by_right());
    return tensors(pass.wants(0) ? by_left() : by_right());
  };
  return {.name = "matmul",
          .compute = compute,
          .keeps = {.inputs = Keeps::all},
          .backward = backward,
          .forward = forward};
}

// These may have no entries.
Matrix multiply_sparse(const Matrix& a, const Matrix& b) {
  if (is_traced(a.data()) || is_traced(b.data())) {
    const auto places = std::make_shared<SharedPattern>();
    Tensor values =
        differentiate_one(sparse_product_rule(a, b, places), tensors(a.data(), b.data()));
    return make_matrix(Format::csr, false, *places, std::move(values));
  }
  if (a.nnz() == 0 || b.nnz() == 0) {
    return csr_array({a.shape(0), b.shape(1)}, {a.dtype(), a.device()});
  }
  if (a.device().is_cpu()) return multiply_on_host(a, b);
  const std::optional<Matrix> merged = merge_short_rows(a, b);
  return merged ? *merged : multiply_in_bands(a, b);
}

}  // namespace

Matrix matmul(const Matrix& a, const Matrix& b) {
  const DType dtype = common_dtype("matmul", a.data(), b.data());
  if (a.shape(1) != b.shape(0)) {
    fail<ValueError>("matmul", "inner sizes differ: ", a.shape(), " has ", a.shape(1), " columns, ",
                     b.shape(), " has ", b.shape(0), " rows");
  }
  forbid_captured_dynamic_shape("matmul of two sparse matrices");
  const auto factor = [&](const Matrix& given) {
    return given.tocsr().astype(dtype).astype(wide_dtype(dtype));
  };
  // The transposes' product has its entries in the order that csc wants.
  const Matrix product =
      a.format() == Format::csc
          ? multiply_sparse(factor(b.transpose()), factor(a.transpose())).transpose()
          : multiply_sparse(factor(a), factor(b));
  return product.astype(dtype).asformat(a.format());
}

}  // namespace trine::sparse
