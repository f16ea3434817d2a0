#include "io/text/survey.hpp"

#include <algorithm>

namespace trine::detail::io {

Survey::Survey(const Source& text) : source(text), sample(take_sample(text)) {
  const Notation by_other_mark{source.notation.decimal == '.' ? ',' : '.'};
  std::vector<Tally> columns(sample.width);
  for_each_usual_row(sample, [&](const Record& row) {
    width = std::max(width, row.filled());
    for (std::size_t column = 0; column < sample.width; ++column) {
      // A column with the other decimal mark is to be reported, and not left out as text.
      const std::string_view cell = row.cells[column];
      const CellKind kind = source.notation.classify(cell);
      columns[column].add(kind == CellKind::text ? by_other_mark.classify(cell) : kind);
    }
  });
  if (width == 0) width = sample.width;
  for (const Tally& column : columns) is_text.push_back(column.texts > column.numbers);
}

bool Survey::has_text_column() const { return std::ranges::count(is_text, true) > 0; }

std::vector<std::size_t> Survey::telling_columns(const Record& record) const {
  std::vector<std::size_t> columns;
  const bool is_aligned = fits(record);
  const std::size_t filled = record.filled();
  for (std::size_t column = 0; column < filled; ++column) {
    if (!is_aligned || !is_text[column]) columns.push_back(column);
  }
  return columns;
}

Tally Survey::tally(const Record& record) const {
  Tally found;
  for (const std::size_t column : telling_columns(record)) {
    found.add(source.notation.classify(record.cells[column]));
  }
  return found;
}

bool Survey::is_clean_row(const Record& record) const {
  const Tally found = tally(record);
  return found.numbers > 0 && found.texts == 0;
}

}  // namespace trine::detail::io
