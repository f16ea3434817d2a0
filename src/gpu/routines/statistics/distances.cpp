// The tiles of a matrix product, with a measure's terms in place of products.
#include <algorithm>
#include <string>

#include "core/text.hpp"
#include "gpu/routines/statistics/routines.hpp"
#include "gpu/routines/tile_product.hpp"
#include "gpu/routines/views.hpp"
#include "scalar/math.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

// Each is also right for the zeros that pad a panel.
Value add_distance_term(Measure measure, Value total, Value a, Value b, Value p) {
  const Value difference = a - b;
  switch (measure) {
    case Measure::cityblock: return total + abs(difference);
    case Measure::chebyshev: return select(abs(difference) > total, abs(difference), total);
    case Measure::powers: return total + scalar::exp(p * scalar::log(abs(difference)));
    case Measure::hamming: return select(a == b, total, total + 1);
    case Measure::maxima: return total + max(a, b);
    default: return multiply_add(difference, difference, total);
  }
}

Value finish_distance(Measure measure, Value total, Value depth) {
  switch (measure) {
    case Measure::euclidean: return sqrt(total);
    case Measure::cosine: return scalar::minimum(total * 0.5, total.like(2));
    case Measure::hamming: return total / convert(depth, total.type());
    default: return total;
  }
}

// Past the last row it repeats that one, so that no load needs a branch.
TileOperand rows_operand(const Buffer& data, Value count, Value depth, Value first) {
  return {data.dtype(), true, first, [=](Value across) -> PackReader {
            return [=](Value step) {
              Elements pack;
              for (std::uint32_t lane = 0; lane < matmul_lanes(data.dtype()); ++lane) {
                pack.push_back(data.load(min(across + lane, count - 1U) * depth + step));
              }
              return pack;
            };
          }};
}

enum class ResultForm : std::uint8_t { matrix, matrix_in_packs, condensed };

// All that the kernel's code depends on.
struct DistanceKernel {
  std::string name() const {
    return text_of("distances_", static_cast<int>(measure), '_', dtype, '_', tiling.rows, '_',
                   static_cast<int>(form), is_unrolled ? "_unrolled" : "");
  }

  void build(KernelBuilder& builder) const {
    const Buffer a = builder.input(dtype);
    const Buffer b = builder.input(dtype);
    const Buffer out = builder.output(dtype);
    const Value rows = builder.argument(Type::u32);
    const Value columns = builder.argument(Type::u32);
    const Value depth = builder.argument(Type::u32);
    // The rest of a condensed result is itself condensed, so a launch counts rows and columns from
    // the diagonal's entry in its first row.
    const Value skipped = builder.argument(Type::u32);
    const Value pitch = builder.argument(Type::u32);
    const Value p = builder.argument(scalar::register_type(dtype));
    const Divisor::Result tile = builder.divisor().divide(builder.group());
    const Value first_row = tile.quotient * tiling.rows;
    const Value first_column = tile.remainder * tiling.columns;

    const TileMethod method{
        tiling, {}, is_unrolled, [&](const Element& total, const Element& u, const Element& v) {
          return Element{dtype, add_distance_term(measure, total.real, u.real, v.real, p)};
        }};
    const std::uint32_t side = tiling.thread_side;
    const std::uint32_t together = form == ResultForm::matrix_in_packs ? matmul_lanes(dtype) : 1;
    const auto write_tile = [&] {
      const ThreadSums found =
          multiply_tile(builder, method, rows_operand(a, rows, depth, first_row),
                        rows_operand(b, columns, depth, first_column), depth);
      for (std::uint32_t i = 0; i < side * side; i += together) {
        const Value row = found.rows[i / side];
        const Value column = found.columns[i % side];
        Value exists = (row < rows) & (column < columns);
        Value place = row * pitch + column;
        if (form == ResultForm::condensed) {
          exists = exists & (column + skipped > row);
          place = place + skipped - (row + 1U) * (row + 2U) / 2U;
        }
        builder.when(exists, [&] {
          Elements pack;
          for (std::uint32_t lane = 0; lane < together; ++lane) {
            pack.push_back({dtype, finish_distance(measure, found.sums[i + lane].real, depth)});
          }
          out.store_pack(place / together, pack);
        });
      }
    };
    if (form != ResultForm::condensed) return write_tile();
    builder.when(first_column + skipped + tiling.columns > first_row, write_tile);
  }

  DType dtype;
  Measure measure;
  Tiling tiling;
  ResultForm form;
  bool is_unrolled;
};

// Measures some rows of a with some rows of b.
void measure_piece(GpuBackend& backend, const Distances& job, std::int64_t row, std::int64_t rows,
                   std::int64_t column, std::int64_t columns) {
  const DType dtype = job.a.dtype;
  const std::int64_t depth = job.a.shape[1];
  const bool is_costly = job.measure == Measure::powers;
  const bool is_large = dtype == float32 && !is_costly && rows > 64 && rows * columns >= 1 << 21;
  DistanceKernel kernel{dtype, job.measure, is_large ? Tiling{128, 64, 8} : Tiling{64, 64, 4},
                        ResultForm::condensed,
                        backend.properties().is_gpu && depth >= 16 && !is_costly};
  BufferView out;
  if (job.is_condensed()) {
    out = sliced(job.out, 0, job.row_origin(row) + row + 1,
                 job.row_origin(row + rows - 1) + job.b.shape[0]);
  } else {
    out = sliced(sliced(job.out, 0, row, row + rows), 1, column, column + columns);
    kernel.form =
        is_packed(out, 1, matmul_lanes(dtype)) ? ResultForm::matrix_in_packs : ResultForm::matrix;
  }
  const std::int64_t corner = job.is_condensed() ? row : 0;
  const std::int64_t across = ceil_divide<std::int64_t>(columns, kernel.tiling.columns);
  backend.launch(
      backend.kernel(kernel.name(), kernel.tiling.group_size(),
                     [&](KernelBuilder& builder) { kernel.build(builder); }),
      ceil_divide<std::int64_t>(rows, kernel.tiling.rows) * across,
      {sliced(job.a, 0, row, row + rows), sliced(job.b, 0, column, column + columns), out},
      {rows, columns, depth, column - corner, job.b.shape[0] - corner, job.p, across});
}

}  // namespace

void distances(GpuBackend& backend, const Distances& job) {
  const std::int64_t span = max_span(backend, job.a.dtype);
  const std::int64_t depth = job.a.shape[1];
  if (depth > span) {
    fail<DeviceError>("distances", "rows of ", depth, " are too long for ", backend.device(),
                      ", which takes up to ", span, " of ", job.a.dtype);
  }
  const std::int64_t all_columns = job.b.shape[0];
  const std::int64_t all_rows = job.a.shape[0] - (job.is_condensed() ? 1 : 0);
  const std::int64_t most_rows = std::max<std::int64_t>(span / std::max(depth, all_columns), 1);
  const std::int64_t most_columns = span / depth;
  for (std::int64_t row = 0; row < all_rows; row += most_rows) {
    for (std::int64_t column = job.is_condensed() ? row : 0; column < all_columns;
         column += most_columns) {
      measure_piece(backend, job, row, std::min(most_rows, all_rows - row), column,
                    std::min(most_columns, all_columns - column));
    }
  }
}

}  // namespace trine::detail::gpu
