#include "trine/sparse/construction.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "ops/derivative.hpp"
#include "ops/map.hpp"
#include "sparse/access.hpp"
#include "sparse/canonical.hpp"
#include "sparse/lists.hpp"
#include "trine/error.hpp"
#include "trine/joining.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/sparse/arithmetic.hpp"
#include "trine/views.hpp"

namespace trine::sparse {

using namespace detail;

namespace {

std::int64_t checked_product(std::string_view function, std::int64_t a, std::int64_t b) {
  return checked_size(function, {a, b});
}

struct Diagonal {
  std::int64_t first_row() const { return std::max<std::int64_t>(-offset, 0); }
  std::int64_t length(const Shape& shape) const {
    return std::min(shape[0] - first_row(), shape[1] - std::max<std::int64_t>(offset, 0));
  }

  std::int64_t offset;
  Tensor values;  ///< They broadcast to its length.
};

// The offsets rise, and lie within the shape. A row's entries are those of a run of the diagonals,
// so each entry's position follows from a formula.
Matrix from_diagonals(std::string_view function, const std::vector<Diagonal>& diagonals,
                      const Shape& shape, Format format) {
  const Device device = diagonals[0].values.device();
  std::int64_t total = 0;
  for (const Diagonal& diagonal : diagonals) {
    total += checked_product(function, diagonal.length(shape), 1);
  }
  const DType dtype = position_dtype(function, device, {0, std::max({shape[0], shape[1], total})});
  const Tensor rows = lists::counting(shape[0] + 1, dtype, device);
  Tensor starts = zeros_like(rows);
  for (const Diagonal& diagonal : diagonals) {
    starts += clip(rows - diagonal.first_row(), 0, diagonal.length(shape));
  }
  starts = settled(std::move(starts));
  Tensor next = starts;  // Where each row's next entry goes.
  Tensor columns = zeros({total}, {dtype, device});
  Tensor values = zeros({total}, {diagonals[0].values.dtype(), device});
  for (const Diagonal& diagonal : diagonals) {
    const std::int64_t begin = diagonal.first_row();
    const std::int64_t end = begin + diagonal.length(shape);
    const Tensor positions = lists::part(next, begin, end);
    lists::place(columns, positions,
                 lists::counting(end - begin, dtype, device) + (begin + diagonal.offset));
    lists::place(values, positions, diagonal.values);
    next += (rows >= begin) & (rows < end);
  }
  return canonical_matrix(Format::csr, std::move(values), std::move(columns), std::move(starts),
                          shape)
      .asformat(format);
}

Matrix keep_band(std::string_view function, const Matrix& a, std::int64_t k, bool is_lower) {
  const Tensor offsets = a.col() - a.row();
  k = std::clamp(k, -a.shape(0), a.shape(1));
  return keep_entries(function, a, is_lower ? offsets <= k : offsets >= k);
}

struct PlacedBlock {
  const Matrix& matrix;
  std::size_t row;
  std::size_t column;
};

// Where each row (axis 0) or column of blocks begins, and then where the last ends.
std::vector<std::int64_t> block_starts(std::string_view function,
                                       const std::vector<PlacedBlock>& blocks, int axis) {
  std::vector<std::optional<std::int64_t>> extents;
  for (const PlacedBlock& block : blocks) {
    const std::size_t line = axis == 0 ? block.row : block.column;
    extents.resize(std::max(extents.size(), line + 1));
    if (extents[line] && *extents[line] != block.matrix.shape(axis)) {
      fail<ValueError>(function, "block (", block.row, ", ", block.column, ") has shape ",
                       block.matrix.shape(), ", and those that it lines up with have ",
                       *extents[line], axis == 0 ? " rows" : " columns");
    }
    extents[line] = block.matrix.shape(axis);
  }
  std::vector<std::int64_t> starts{0};
  for (const std::optional<std::int64_t>& extent : extents) {
    if (extent.value_or(0) > INT64_MAX - starts.back()) fail<ValueError>(function, "too large");
    starts.push_back(starts.back() + extent.value_or(0));
  }
  return starts;
}

Matrix join_blocks(std::string_view function, const std::vector<PlacedBlock>& blocks,
                   Format format) {
  if (blocks.empty()) fail<ValueError>(function, "needs at least one matrix");
  const std::vector<std::int64_t> row_starts = block_starts(function, blocks, 0);
  const std::vector<std::int64_t> column_starts = block_starts(function, blocks, 1);
  const Shape shape{row_starts.back(), column_starts.back()};
  const Device device = blocks[0].matrix.device();
  require_sparse_shape(function, shape, device);
  const DType dtype = sparse_index_dtype(shape, 0);
  Tensors rows;
  Tensors columns;
  Tensors values;
  for (const PlacedBlock& block : blocks) {
    require_same_device(function, device, block.matrix.device());
    rows.push_back(convert(block.matrix.row(), dtype) + row_starts[block.row]);
    columns.push_back(convert(block.matrix.col(), dtype) + column_starts[block.column]);
    values.push_back(block.matrix.data());
  }
  return assemble(function, format, concat(std::move(values)), concat(std::move(rows)),
                  concat(std::move(columns)), shape);
}

Matrix join_line(std::string_view function, const std::vector<Matrix>& blocks, std::size_t down,
                 std::size_t across, Format format) {
  std::vector<PlacedBlock> placed;
  placed.reserve(blocks.size());
  for (std::size_t i = 0; i < blocks.size(); ++i)
    placed.push_back({blocks[i], i * down, i * across});
  return join_blocks(function, placed, format);
}

}  // namespace

Matrix eye_array(AnyInteger rows, AnyInteger columns, const EyeOptions& options) {
  constexpr std::string_view function = "eye_array";
  const Shape shape{rows.value, columns.value};
  const Device device = choose_device(options.device);
  require_sparse_shape(function, shape, device);
  Tensor one = ones({}, {choose_dtype(function, device, options.dtype, float64), device});
  return from_diagonals(function, {{std::clamp(options.k, -shape[0], shape[1]), std::move(one)}},
                        shape, options.format);
}

Matrix eye_array(AnyInteger rows, const EyeOptions& options) {
  return eye_array(rows, rows, options);
}

Matrix diags_array(std::vector<Operand> diagonals, const Shape& offsets,
                   const DiagsOptions& options) {
  constexpr std::string_view function = "diags_array";
  if (diagonals.empty() || diagonals.size() != offsets.size()) {
    fail<ValueError>(function, "needs at least one diagonal, and an offset for each, and has ",
                     diagonals.size(), " and ", offsets.size());
  }
  Promoter promoter;
  std::optional<Device> given = options.device;
  for (const Operand& diagonal : diagonals) {
    promoter.add(diagonal);
    if (const Tensor* values = TensorAccess::tensor(diagonal)) {
      if (given) require_same_device(function, *given, values->device());
      given = values->device();
    }
  }
  const Device device = choose_device(given);
  const DType dtype = choose_dtype(function, device, options.dtype, promoter.result());
  std::vector<Diagonal> listed;
  listed.reserve(offsets.size());
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    listed.push_back({offsets[i], as_tensor(function, device, dtype, std::move(diagonals[i]))});
  }
  const auto distance =
      std::abs(std::clamp<std::int64_t>(offsets[0], -INT64_MAX / 2, INT64_MAX / 2));
  const std::int64_t side = listed[0].values.size() + distance;
  const Shape shape = options.shape.value_or(Shape{side, side});
  require_sparse_shape(function, shape, device);

  std::ranges::stable_sort(listed, {}, &Diagonal::offset);
  for (std::size_t i = 0; i < listed.size(); ++i) {
    auto& [offset, values] = listed[i];
    if (offset < -shape[0] || offset > shape[1]) {
      fail<ValueError>(function, "offset ", offset, " is outside shape ", shape);
    }
    if (i > 0 && offset == listed[i - 1].offset) {
      fail<ValueError>(function, "offset ", offset, " is repeated");
    }
    const std::int64_t length = listed[i].length(shape);
    if (values.ndim() > 1 || (values.size() != 1 && values.size() < length)) {
      fail<ValueError>(function, "diagonal ", offset, " of shape ", shape, " has ", length,
                       " elements, and is given shape ", values.shape());
    }
    if (values.size() > 1) values = lists::part(std::move(values), 0, length);
  }
  return from_diagonals(function, listed, shape, options.format);
}

// An entry of a and one of b make a pair. Within a row of the result, the pairs go by a's entry
// and then by b's, so each one's position follows from a formula.
Matrix kron(const Matrix& a, const Matrix& b, Format format) {
  constexpr std::string_view function = "kron";
  if (format == Format::csc) return kron(a.transpose(), b.transpose()).transpose();
  const Device device = a.device();
  const DType result = common_dtype(function, a.data(), b.data());
  const Shape shape{checked_product(function, a.shape(0), b.shape(0)),
                    checked_product(function, a.shape(1), b.shape(1))};
  require_sparse_shape(function, shape, device);
  const std::int64_t total = checked_product(function, a.nnz(), b.nnz());
  if (total == 0) {
    // There are no values, but a backward pass goes through them.
    const Matrix none = csr_array(shape, {result, device}).asformat(format);
    return none.with_data(ravel(expand_dims(a.data(), 1) * b.data()));
  }
  const DType dtype = position_dtype(function, device, {0, std::max({shape[0], shape[1], total})});
  const Matrix left = a.tocsr();
  const Matrix right = b.tocsr();
  const auto down = [dtype](Tensor x) { return expand_dims(convert(std::move(x), dtype), 1); };
  const auto across = [dtype](Tensor x) { return convert(std::move(x), dtype); };
  const auto firsts = [](const Matrix& x) { return lists::pick(x.indptr(), x.row()); };
  const auto lengths = [](const Matrix& x) {
    return lists::pick(lists::steps(x.indptr()), x.row());
  };
  const auto ranks = [&](const Matrix& x) {
    return lists::counting(x.nnz(), dtype, device) - firsts(x);
  };
  const Tensor positions =
      ravel(down(firsts(left)) * b.nnz() + down(lengths(left)) * across(firsts(right)) +
            down(ranks(left)) * across(lengths(right)) + across(ranks(right)));
  const auto arranged = [&](Tensor pairs) {
    Tensor list = zeros({total}, {pairs.dtype(), device});
    lists::place(list, positions, ravel(std::move(pairs)));
    return list;
  };
  return make_matrix(
      format, false,
      make_pattern({shape[0], shape[1],
                    arranged(down(left.col()) * b.shape(1) + across(right.col())), std::nullopt,
                    arranged(down(left.row()) * b.shape(0) + across(right.row()))}),
      arranged(expand_dims(left.data(), 1) * right.data()));
}

Matrix kronsum(const Matrix& a, const Matrix& b, Format format) {
  if (a.shape(0) != a.shape(1) || b.shape(0) != b.shape(1)) {
    fail<ValueError>("kronsum", "the matrices must be square, and the shapes are ", a.shape(),
                     " and ", b.shape());
  }
  const EyeOptions like{.dtype = common_dtype("kronsum", a.data(), b.data()), .device = a.device()};
  return kron(eye_array(b.shape(0), like), a, format) +
         kron(b, eye_array(a.shape(0), like), format);
}

Matrix tril(const Matrix& a, AnyInteger k) { return keep_band("tril", a, k.value, true); }
Matrix triu(const Matrix& a, AnyInteger k) { return keep_band("triu", a, k.value, false); }

Matrix block_array(const std::vector<std::vector<std::optional<Matrix>>>& blocks, Format format) {
  std::vector<PlacedBlock> placed;
  for (std::size_t row = 0; row < blocks.size(); ++row) {
    if (blocks[row].size() != blocks[0].size()) {
      fail<ValueError>("block_array", "row 0 has ", blocks[0].size(), " blocks, and row ", row,
                       " has ", blocks[row].size());
    }
    for (std::size_t column = 0; column < blocks[row].size(); ++column) {
      if (blocks[row][column]) placed.push_back({*blocks[row][column], row, column});
    }
  }
  return join_blocks("block_array", placed, format);
}

Matrix hstack(const std::vector<Matrix>& blocks, Format format) {
  return join_line("hstack", blocks, 0, 1, format);
}

Matrix vstack(const std::vector<Matrix>& blocks, Format format) {
  return join_line("vstack", blocks, 1, 0, format);
}

Matrix block_diag(const std::vector<Matrix>& blocks, Format format) {
  return join_line("block_diag", blocks, 1, 1, format);
}

}  // namespace trine::sparse
