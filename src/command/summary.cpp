#include "command/summary.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"
#include "trine/elementwise.hpp"
#include "trine/numeric.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/views.hpp"

namespace trine::detail::command {

namespace {

std::string shown_number(const Tensor& x) {
  if (x.dtype() == uint64) return text_of(x.item<std::uint64_t>());
  if (!is_floating(x.dtype())) return text_of(x.item<std::int64_t>());
  const double value = x.item();
  if (value != value) return "nan";
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 6).ptr};
}

}  // namespace

Row with_summary_titles(Row row) {
  row.insert(row.end(), {"min", "max", "mean", "NaN"});
  return row;
}

Row with_summary(Row row, const Tensor& x) {
  const auto wide = [&x] {
    return is_complex(x.dtype()) ? abs(x.astype(complex128)) : x.astype(float64);
  };
  const auto missing = count_nonzero(isnan(wide())).item<std::int64_t>();
  if (missing == x.size()) {
    row.insert(row.end(), {"-", "-", "-", text_of(missing)});
    return row;
  }
  const bool is_whole = is_integer(x.dtype());
  const char* mark = is_complex(x.dtype()) ? "|" : "";
  for (const Tensor& figure :
       {is_whole ? min(x) : nanmin(wide()), is_whole ? max(x) : nanmax(wide()), nanmean(wide())}) {
    row.push_back(text_of(mark, shown_number(figure), mark));
  }
  row.push_back(text_of(missing));
  return row;
}

std::string preview_of(const Tensor& x) {
  constexpr PrintOptions options{.precision = 6, .threshold = 36, .line_width = 100};
  constexpr std::int64_t most_lines = 12;
  if (x.size() == 0) return "[]";
  // Abbreviating each axis does not make an array of many short axes small.
  std::int64_t lines = 1;
  for (int axis = 0; axis + 1 < x.ndim(); ++axis) {
    lines *= std::min<std::int64_t>(x.shape(axis), 2 * options.edge_items);
  }
  if (lines <= most_lines) return to_string(x, options);
  return "as rows:\n" + to_string(reshape(x, {-1, x.shape(-1)}), options);
}

}  // namespace trine::detail::command
