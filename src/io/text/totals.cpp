#include "io/text/totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/dtypes.hpp"
#include "io/files.hpp"
#include "io/host_array.hpp"

namespace trine::detail::io {

namespace {

// What a cell says of its row. The words for a sum and a mean also name methods and ratings.
enum class Label : std::uint8_t { none, total, sum, mean };

Label label_of(std::string_view cell) {
  constexpr std::array<std::string_view, 5> totals{"total", "totals", "grand total", "subtotal",
                                                   "overall"};
  cell = trim(cell);
  if (cell.ends_with(':')) cell.remove_suffix(1);
  const std::string word = lower_case(cell);
  if (word == "sum") return Label::sum;
  if (word == "mean" || word == "average") return Label::mean;
  return std::ranges::count(totals, word) > 0 ? Label::total : Label::none;
}

bool is_summary_label(std::string_view cell) { return label_of(cell) != Label::none; }

// The rows at a table's end that have such labels, with the rows of bare delimiters above them.
struct ClosingRows {
  Record first_labelled{};
  std::int64_t count = 0;
  bool is_category = false;  // Whether earlier rows have the last one's label too.
  bool has_total = false;    // Above the last.
};

ClosingRows find_closing_rows(const Source& source, const Outline& outline, const Record& last) {
  const std::size_t column =
      std::ranges::find_if(last.cells, is_summary_label) - last.cells.begin();
  const auto has_last_label = [&](const Record& row) {
    return column < std::min(last.cells.size(), row.cells.size()) &&
           row.cells[column] == last.cells[column];
  };
  ClosingRows closing;
  std::optional<Record> first;
  Records records(source.path, outline.body, source.syntax);
  for (Record row; records.next(row) && row.start != last.start;) {
    closing.is_category = closing.is_category || has_last_label(row);
    if (row.is_bare()) {
      closing.count += row.cells.size() >= outline.width ? 1 : 0;
    } else if (std::ranges::any_of(row.cells, is_summary_label)) {
      ++closing.count;
      closing.has_total =
          closing.has_total || std::ranges::count(row.cells, Label::total, label_of) > 0;
      if (!first) first = row;
    } else {
      closing.count = 0;
      closing.has_total = false;
      first.reset();
    }
  }
  closing.first_labelled = first.value_or(last);
  ++closing.count;
  return closing;
}

// A column's number in the last row, and what is known of the numbers above it.
struct ColumnSums {
  double claimed = 0;
  double sum = 0;
  double largest = 0;  // In size.
  double latest = 0;
  bool doubles = false;  // Whether the latest is twice the one before.
  std::int64_t count = 0;
  std::int64_t nonzero = 0;
};

// Over the first `rows` rows of the columns that have a number in the last row.
std::vector<ColumnSums> sum_columns(const Tensor& values, std::int64_t rows) {
  const HostArray elements(values);
  const std::int64_t last = values.shape(0) - 1;
  const std::int64_t width = values.shape(1);
  const DType dtype = values.dtype();
  std::vector<ColumnSums> columns(static_cast<std::size_t>(width));
  const std::byte* element = elements.data();
  for (std::int64_t row = 0; row <= last; ++row) {
    for (ColumnSums& column : columns) {
      const double number = read_element(dtype, element).real();
      element += itemsize(dtype);
      if (row == last) {
        column.claimed = number;
      } else if (row < rows && !std::isnan(number)) {
        column.sum += number;
        column.largest = std::max(column.largest, std::abs(number));
        column.doubles = number == 2 * column.latest;
        column.latest = number;
        ++column.count;
        column.nonzero += number != 0 ? 1 : 0;
      }
    }
  }
  std::erase_if(columns, [](const ColumnSums& column) { return std::isnan(column.claimed); });
  return columns;
}

bool are_close(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

// Whether `shown` is the number, rounded to as many decimals as it has.
bool is_rounded_from(double shown, double number) {
  double scale = 1;
  while (scale < 1e15 && !are_close(std::round(shown * scale), shown * scale)) scale *= 10;
  return std::abs(shown - number) * scale <= 0.5 + 1e-6 * std::abs(number) * scale;
}

// Whether at least half of the last row's numbers are what its label says.
bool bears_out(Label label, const std::vector<ColumnSums>& columns) {
  const auto agrees = [&](const ColumnSums& column) {
    const double divisor = label == Label::mean ? static_cast<double>(column.count) : 1;
    return is_rounded_from(column.claimed, column.sum / divisor);
  };
  return !columns.empty() && 2 * std::ranges::count_if(columns, agrees) >= std::ssize(columns);
}

// Whether each number in the last row is the sum of those above it, and not by chance: as it is
// with few terms, with small ones of both signs, and in a series that doubles.
bool ends_with_sums(const std::vector<ColumnSums>& columns) {
  constexpr std::int64_t fewest_in_column = 3;
  constexpr std::int64_t fewest_in_all = 6;
  std::int64_t terms = 0;
  for (const ColumnSums& column : columns) {
    if (!are_close(column.claimed, column.sum)) return false;
    if (column.nonzero >= fewest_in_column && std::abs(column.claimed) > column.largest &&
        !(column.doubles && are_close(column.claimed, 2 * column.latest))) {
      terms += column.nonzero;
    }
  }
  return terms >= fewest_in_all;
}

}  // namespace

void forbid_closing_totals(const Source& source, const Outline& outline, Cursor last,
                           const Tensor& values) {
  const std::int64_t rows = values.shape(0);
  if (rows < 2) return;
  Record row;
  Records(source.path, last, source.syntax).next(row);
  row.cells.resize(outline.width);
  const auto could_be_label = [&](std::string_view cell) {
    return cell.empty() || source.notation.classify(cell) == CellKind::text;
  };
  const auto labelled = std::ranges::find_if(row.cells, is_summary_label);
  const Label label = labelled != row.cells.end() ? label_of(*labelled) : Label::none;
  if (label == Label::none && !(std::ranges::any_of(row.cells, could_be_label) &&
                                ends_with_sums(sum_columns(values, rows - 1)))) {
    return;
  }
  const ClosingRows closing = find_closing_rows(source, outline, row);
  if (closing.is_category || closing.count == rows) return;
  if (label == Label::sum || label == Label::mean) {
    // Under a row of totals it is one more. Otherwise its numbers must agree.
    if (!closing.has_total && !bears_out(label, sum_columns(values, rows - closing.count))) return;
  }
  reject(source.path, source.describe(closing.first_labelled),
         " seems to sum up the rows above it; set the rows option to ", rows - closing.count,
         " to leave it out, or to ", rows, " to read it as a row");
}

}  // namespace trine::detail::io
