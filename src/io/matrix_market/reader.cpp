// Reading the entries of a Matrix Market file.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"
#include "io/files.hpp"
#include "io/host_array.hpp"
#include "io/matrix_market/header.hpp"
#include "io/matrix_market/plain_entries.hpp"
#include "io/text/cells.hpp"
#include "ops/typing.hpp"
#include "trine/creation.hpp"
#include "trine/diagonals.hpp"
#include "trine/elementwise.hpp"
#include "trine/gather.hpp"
#include "trine/joining.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"

namespace trine::detail::io {

namespace {

DType dtype_of_field(MarketField field) {
  if (field == MarketField::integer) return int64;
  if (field == MarketField::unsigned_integer) return uint64;
  return field == MarketField::complex ? complex128 : float64;
}

class EntryReader {
 public:
  EntryReader(const std::string& path, const MarketHeader& header, DType dtype)
      : path_(path), header_(header), dtype_(dtype), lines_(path, header.body, market_syntax) {}

  MarketMatrix read_coordinates() {
    const std::int64_t count = header_.entries;
    const bool is_pattern = header_.field == MarketField::pattern;
    HostArray row_array(int64, count);
    HostArray column_array(int64, count);
    HostArray values(dtype_, is_pattern ? 0 : count);
    auto* rows = reinterpret_cast<std::int64_t*>(row_array.data());
    auto* columns = reinterpret_cast<std::int64_t*>(column_array.data());
    for (std::int64_t entry = 0; entry < count; ++entry) {
      Cursor cursor = lines_.cursor();
      entry = read_plain_entries(cursor, header_, {rows, columns, values.data(), dtype_}, entry);
      lines_.seek(cursor);
      if (entry == count) break;
      take_line(entry);
      rows[entry] = index(0, "row", header_.rows);
      columns[entry] = index(1, "column", header_.columns);
      if (!is_pattern) parse_value(values.data() + entry * itemsize(dtype_));
      if (rows[entry] == columns[entry] && header_.mirroring == Mirroring::skew_symmetric) {
        require_zero(is_pattern ? nullptr : values.data() + entry * itemsize(dtype_));
      }
    }
    require_end();
    if (header_.mirroring != Mirroring::general) forbid_mirrored_pairs(rows, columns);
    if (is_integer(dtype_))
      require_sums_to_fit(rows, columns, is_pattern ? nullptr : values.data());
    return {{header_.rows, header_.columns},
            is_pattern ? ones(count, {dtype_, Device()}) : std::move(values).release(count),
            true,
            std::move(row_array).release(count),
            std::move(column_array).release(count)};
  }

  // The file goes column by column. What it leaves out is zero.
  Tensor read_array() {
    const Shape transposed{header_.columns, header_.rows};
    HostArray values(dtype_, transposed);
    if (values.bytes() > 0) std::memset(values.data(), 0, values.bytes());
    const bool is_general = header_.mirroring == Mirroring::general;
    const int below = header_.mirroring == Mirroring::skew_symmetric ? 1 : 0;
    for (std::int64_t column = 0, entry = 0; entry < header_.entries; ++column) {
      for (std::int64_t row = is_general ? 0 : column + below; row < header_.rows; ++row) {
        take_line(entry++);
        parse_value(values.data() + (column * header_.rows + row) * itemsize(dtype_));
      }
    }
    require_end();
    return matrix_transpose(std::move(values).release(transposed));
  }

 private:
  void take_line(std::int64_t entry) {
    if (!lines_.next(line_)) {
      reject(path_, "the file ends at line ", lines_.cursor().line - 1, ", after ", entry,
             " of the ", header_.entries, " entries that line ", header_.size_line, " promises");
    }
    if (line_.cells.size() == header_.cell_count()) return;
    reject(path_, "line ", line_.line, " (", excerpt(header_.body.at(line_).take_line()), ") has ",
           line_.cells.size(), line_.cells.size() == 1 ? " item" : " items",
           ", but by the banner an entry has ", header_.cell_count());
  }

  void require_end() {
    if (!lines_.next(line_)) return;
    reject(path_, "line ", line_.line, " (", excerpt(header_.body.at(line_).take_line()),
           ") follows the last of the ", header_.entries, " entries that line ", header_.size_line,
           " promises");
  }

  std::int64_t index(std::size_t cell, const char* what, std::int64_t extent) const {
    const std::int64_t number = parse_count(line_.cells[cell]);
    if (number < 1 || number > extent) {
      reject(path_, "line ", line_.line, ": the ", what, ' ', excerpt(line_.cells[cell]),
             " is not a whole number from 1 to ", extent);
    }
    return number - 1;
  }

  void parse_value(std::byte* element) const {
    const DType part = real_dtype(dtype_);
    if (is_complex(dtype_)) std::memset(element, 0, itemsize(dtype_));
    for (std::size_t cell = header_.has_coordinates ? 2 : 0; cell < line_.cells.size(); ++cell) {
      const std::string_view text = line_.cells[cell];
      if (!notation_.parse_element(text, part, element)) {
        reject(path_, "line ", line_.line, ": ", excerpt(text), " is not ",
               notation_.parse_real<double>(text)
                   ? text_of("a value of ", dtype_, "; set the dtype option to a wider one")
                   : "a number");
      }
      if (header_.mirroring == Mirroring::skew_symmetric && is_integer(part) &&
          read_element(part, element).integer() == integer_without_negative(part)) {
        reject(path_, "line ", line_.line, ": the mirror image of ", excerpt(text),
               " is not a value of ", dtype_, "; set the dtype option to a wider one");
      }
      element += itemsize(part);
    }
  }

  void require_zero(const std::byte* element) const {
    if (element != nullptr) {
      const Scalar value = read_element(dtype_, element);
      if (value.real() == 0 && value.imag() == 0) return;
    }
    reject(path_, "line ", line_.line, ": a skew-symmetric matrix has zeros on its diagonal");
  }

  // An entry may lie in either triangle. But with its mirror image listed too, it would be doubled.
  void forbid_mirrored_pairs(const std::int64_t* rows, const std::int64_t* columns) const {
    std::vector<std::tuple<std::int64_t, std::int64_t, std::int64_t>> above;
    for (std::int64_t entry = 0; entry < header_.entries; ++entry) {
      if (rows[entry] < columns[entry]) above.emplace_back(columns[entry], rows[entry], entry);
    }
    std::ranges::sort(above);
    for (std::int64_t entry = 0; entry < header_.entries && !above.empty(); ++entry) {
      const auto found =
          std::ranges::lower_bound(above, std::tuple(rows[entry], columns[entry], std::int64_t{0}));
      if (found == above.end()) continue;
      const auto [row, column, image] = *found;
      if (row != rows[entry] || column != columns[entry]) continue;
      reject(path_, "line ", line_of(entry), " lists (", row + 1, ", ", column + 1, ") and line ",
             line_of(image), " its mirror image, which a ",
             mirroring_words[static_cast<int>(header_.mirroring)],
             " file leaves out; if all entries are listed, end the banner with 'general'");
    }
  }

  // Entries in one place are summed later, where integers would wrap. A pattern has no values.
  void require_sums_to_fit(const std::int64_t* rows, const std::int64_t* columns,
                           const std::byte* values) const {
    __extension__ using Sum = __int128;
    const auto value_of = [&](std::int64_t entry) -> Sum {
      if (values == nullptr) return 1;
      const std::int64_t value = read_element(dtype_, values + entry * itemsize(dtype_)).integer();
      return dtype_ == uint64 ? Sum{static_cast<std::uint64_t>(value)} : Sum{value};
    };
    const Sum most = iinfo(dtype_).max;
    // The mirror image of a skew-symmetric matrix's entry must fit too.
    const Sum least = header_.mirroring == Mirroring::skew_symmetric ? -most : iinfo(dtype_).min;
    Sum bound = 0;
    for (std::int64_t entry = 0; entry < header_.entries; ++entry) {
      const Sum value = value_of(entry);
      bound += value < 0 ? -value : value;
    }
    if (bound <= most) return;

    const auto place_of = [&](std::int64_t entry) {
      return std::pair(rows[entry], columns[entry]);
    };
    std::vector<std::int64_t> order(header_.entries);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, place_of);
    for (auto next = order.begin(); next != order.end();) {
      const std::int64_t first = *next;
      Sum sum = 0;
      for (; next != order.end() && place_of(*next) == place_of(first); ++next)
        sum += value_of(*next);
      if (sum >= least && sum <= most) continue;
      reject(path_, "the entries at (", rows[first] + 1, ", ", columns[first] + 1, "), from line ",
             line_of(first), " to line ", line_of(next[-1]), ", add up to more than ", dtype_,
             " holds; set the dtype option to a wider one");
    }
  }

  std::int64_t line_of(std::int64_t entry) const {
    Records lines(path_, header_.body, market_syntax);
    Record line;
    for (; entry >= 0; --entry) lines.next(line);
    return line.line;
  }

  const std::string& path_;
  const MarketHeader& header_;
  DType dtype_;
  Notation notation_;
  Records lines_;
  Record line_;
};

void add_mirrored_entries(MarketMatrix& matrix, Mirroring mirroring) {
  const Tensor off = nonzero(matrix.rows != matrix.columns).front();
  Tensor rows = concat({matrix.rows, take(matrix.columns, off)});
  matrix.columns = concat({matrix.columns, take(matrix.rows, off)});
  matrix.rows = std::move(rows);
  matrix.values = concat({matrix.values, mirror_images(take(matrix.values, off), mirroring)});
}

Tensor scatter_entries(const MarketMatrix& matrix) {
  Tensor places = matrix.rows * matrix.shape[1] + matrix.columns;
  Tensor elements = ravel(zeros(matrix.shape, {matrix.values.dtype(), Device()}));
  return reshape(scatter_reduce(std::move(elements), 0, std::move(places), matrix.values,
                                ScatterReduction::sum),
                 matrix.shape);
}

}  // namespace

Tensor mirror_images(Tensor values, Mirroring mirroring) {
  if (mirroring == Mirroring::skew_symmetric) return -std::move(values);
  const bool conjugates = mirroring == Mirroring::hermitian && is_complex(values.dtype());
  return conjugates ? conj(std::move(values)) : values;
}

MarketMatrix read_market(const std::string& path, std::string_view text, std::optional<DType> dtype,
                         Device device) {
  const MarketHeader header = read_market_header(path, text);
  const DType chosen = choose_dtype("load", device, dtype, dtype_of_field(header.field));
  if (header.field == MarketField::complex && !is_complex(chosen)) {
    fail<TypeError>("load", path, " holds complex numbers, which ", chosen, " cannot");
  }
  const bool has_signs = is_signed_integer(chosen) || kind_of(chosen) >= Kind::floating;
  if (header.mirroring == Mirroring::skew_symmetric && !has_signs) {
    fail<TypeError>("load", path, " is skew-symmetric, and ", chosen, " has no negative numbers");
  }
  EntryReader reader(path, header, chosen);
  if (header.has_coordinates) {
    MarketMatrix matrix = reader.read_coordinates();
    if (header.mirroring != Mirroring::general) add_mirrored_entries(matrix, header.mirroring);
    return matrix;
  }
  Tensor values = reader.read_array();
  if (header.mirroring != Mirroring::general) {
    const Tensor is_listed = tril(ones(values.shape(), {bool_, Device()}));
    values = where(is_listed, values, mirror_images(matrix_transpose(values), header.mirroring));
  }
  return {{header.rows, header.columns}, std::move(values)};
}

Tensor dense_form(const std::string& path, const MarketMatrix& matrix) {
  if (!matrix.has_coordinates) return matrix.values;
  try {
    if (is_countable(matrix.shape)) return scatter_entries(matrix);
  } catch (const MemoryError&) {  // NOLINT(bugprone-empty-catch): the remedy is named below.
  }
  fail<MemoryError>("load", path, " holds a sparse matrix of shape ", matrix.shape,
                    ", whose dense form does not fit in memory; read it with sparse::load, or in "
                    "Python sparse.load");
}

}  // namespace trine::detail::io
