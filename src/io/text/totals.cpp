#include "io/text/totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/dtypes.hpp"
#include "io/files.hpp"
#include "io/host_array.hpp"

namespace trine::detail::io {

namespace {

bool is_summary_label(std::string_view cell) {
  constexpr std::array<std::string_view, 8> labels{"total", "totals",  "grand total", "subtotal",
                                                   "sum",   "average", "mean",        "overall"};
  cell = trim(cell);
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::count(labels, lower_case(cell)) > 0;
}

// The rows at a table's end that have such labels, with the rows of bare delimiters above them.
struct ClosingRows {
  Record first_labelled{};
  std::int64_t count = 0;
  bool is_category = false;  // Whether earlier rows have the last one's label too.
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
      if (!first) first = row;
    } else {
      closing.count = 0;
      first.reset();
    }
  }
  closing.first_labelled = first.value_or(last);
  ++closing.count;
  return closing;
}

// Whether each number in the last row is the sum of those above it, and there are too many terms
// for that to be chance, as it is in 1, 2, 3.
bool ends_with_sums(const Tensor& values) {
  constexpr std::int64_t fewest_in_column = 3;
  constexpr std::int64_t fewest_in_all = 6;
  const HostArray elements(values);
  const std::int64_t last = values.shape(0) - 1;
  const std::int64_t width = values.shape(1);
  const DType dtype = values.dtype();
  const auto at = [&](std::int64_t row, std::int64_t column) {
    return read_element(dtype, elements.data() + (row * width + column) * itemsize(dtype)).real();
  };
  std::int64_t all_terms = 0;
  for (std::int64_t column = 0; column < width; ++column) {
    const double claimed = at(last, column);
    if (std::isnan(claimed)) continue;
    double sum = 0;
    std::int64_t terms = 0;
    for (std::int64_t row = 0; row < last; ++row) {
      if (const double term = at(row, column); term != 0 && !std::isnan(term)) {
        sum += term;
        ++terms;
      }
    }
    if (!(std::abs(sum - claimed) <= 1e-6 * std::abs(sum))) return false;
    if (claimed != 0 && terms >= fewest_in_column) all_terms += terms;
  }
  return all_terms >= fewest_in_all;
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
  const bool is_labelled = std::ranges::any_of(row.cells, is_summary_label);
  if (!is_labelled && !(std::ranges::any_of(row.cells, could_be_label) && ends_with_sums(values))) {
    return;
  }
  const ClosingRows closing = find_closing_rows(source, outline, row);
  if (closing.is_category || closing.count == rows) return;
  const Record& first = closing.first_labelled;
  reject(source.path, "line ", first.line, " (", excerpt(outline.body.at(first).take_line()),
         ") seems to sum up the rows above it; set the rows option to ", rows - closing.count,
         " to leave it out, or to ", rows, " to read it as a row");
}

}  // namespace trine::detail::io
