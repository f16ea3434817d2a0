#include "io/text/alignment.hpp"

#include <algorithm>
#include <vector>

#include "io/files.hpp"

namespace trine::detail::io {

namespace {

// Where a cell is shown, with its quotes, in characters from the start of the line.
struct Placing {
  std::size_t gap;  // Before it.
  std::size_t begin;
  std::size_t end;
};

std::vector<Placing> placings_of(const Record& record) {
  constexpr std::size_t tab_stop = 8;
  const char* place = record.start;
  std::size_t shown = 0;
  const auto move_to = [&](const char* target) {
    for (; place < target; ++place) {
      if (*place == '\t') shown += tab_stop - 1 - shown % tab_stop;
      if ((*place & 0xC0) != 0x80) ++shown;  // The others go on with a character of UTF-8.
    }
    return shown;
  };
  std::vector<Placing> placings;
  for (std::size_t column = 0; column < record.cells.size(); ++column) {
    const std::string_view cell = record.cells[column];
    const std::size_t quote = record.is_quoted(column) ? 1 : 0;
    const std::size_t previous_end = shown;
    const std::size_t begin = move_to(cell.data() - quote);
    placings.push_back({begin - previous_end, begin, move_to(cell.data() + cell.size() + quote)});
  }
  return placings;
}

// With the words that one space parts joined into one cell.
Record join_words(const Record& record) {
  Record joined{{}, record.line, record.start};
  const std::vector<Placing> placings = placings_of(record);
  for (std::size_t column = 0; column < placings.size(); ++column) {
    const std::string_view word = record.cells[column];
    if (column > 0 && placings[column].gap == 1 && record.is_after(column, ' ') &&
        !record.is_quoted(column - 1)) {
      joined.cells.back() = {joined.cells.back().data(), word.data() + word.size()};
    } else {
      joined.cells.push_back(word);
    }
  }
  return joined;
}

bool lacks_only_corner(const Survey& survey, const Record& line, const Record& row) {
  if (line.cells.size() + 1 != row.cells.size()) return false;
  const std::vector<Placing> names = placings_of(line);
  const std::vector<Placing> cells = placings_of(row);
  // R quotes names and labels, but no numbers. pandas sets each name flush with its numbers.
  bool is_quoted = row.is_quoted(0);
  bool has_bare_cell = false;
  bool is_flush = survey.source.syntax.delimiter == ' ' && names.front().begin > cells.front().end;
  for (std::size_t column = 0; column < names.size(); ++column) {
    is_quoted = is_quoted && line.is_quoted(column);
    has_bare_cell = has_bare_cell || !row.is_quoted(column + 1);
    is_flush = is_flush && names[column].end == cells[column + 1].end;
  }
  return (is_quoted && has_bare_cell) || is_flush;
}

// The first row with an empty cell, if the line and the rows have as many cells when each space is
// a delimiter, as pandas writes them.
const Record* find_doubled_space(const Survey& survey, const Record& line, RecordSpan rows) {
  const auto count_cells = [&](const Record& record) {
    const std::string_view text = survey.source.cursor.at(record).take_line();
    auto count = std::ranges::count(text, ' ') + 1;
    for (const std::string_view cell : record.cells) count -= std::ranges::count(cell, ' ');
    return count;
  };
  const auto is_indented = [](const Record& record) { return *record.start == ' '; };
  const auto count = count_cells(line);
  const bool has_corner = is_indented(line);
  if (count != std::ssize(line.cells) + (has_corner ? 1 : 0)) return nullptr;
  // Where all rows have the same gaps, those are only spacing, unless the line must be a header.
  const bool is_like_header = adjoins(line, rows.front()) && survey.tally(line).numbers == 0;
  const bool shows_gap =
      has_corner || (is_like_header && join_words(rows.front()).cells.size() > 1);
  const std::vector<Placing> first = placings_of(rows.front());
  const Record* found = nullptr;
  bool is_uniform = true;
  for (const Record& row : rows) {
    if (count_cells(row) != count || (has_corner && is_indented(row))) return nullptr;
    if (found == nullptr && std::ssize(row.cells) != count) found = &row;
    is_uniform =
        is_uniform && std::ranges::equal(placings_of(row), first, {}, &Placing::gap, &Placing::gap);
  }
  return shows_gap || !is_uniform ? found : nullptr;
}

// The first row with a cell clear of the one that the first row has in that column, after a gap
// that differs by room for a cell.
const Record* find_shifted_cell(RecordSpan rows) {
  const std::vector<Placing> first = placings_of(rows.front());
  const auto is_in_line = [](const Placing& a, const Placing& b) {
    return std::max(a.begin, b.begin) <= std::min(a.end, b.end) ||
           std::max(a.gap, b.gap) < std::min(a.gap, b.gap) + 2;
  };
  const auto found = std::ranges::find_if(rows, [&](const Record& row) {
    return row.cells.size() == first.size() &&
           !std::ranges::equal(placings_of(row), first, is_in_line);
  });
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

std::optional<Record> align_header(const Survey& survey, const Record& line, const Record& row) {
  if (lacks_only_corner(survey, line, row)) {
    Record header = line;
    header.cells.insert(header.cells.begin(), std::string_view(line.start, line.start));
    return header;
  }
  if (survey.source.syntax.delimiter != ' ') return std::nullopt;
  const Record joined = join_words(line);
  const bool is_header = joined.cells.size() == survey.width && survey.tally(joined).numbers == 0;
  return is_header ? std::optional(joined) : std::nullopt;
}

bool has_other_columns(const Survey& survey, const Record& line, const Record& row) {
  if (survey.source.syntax.delimiter != ' ' || survey.tally(line).numbers > 0) return false;
  const std::size_t names = join_words(line).cells.size();
  const Record joined = join_words(row);
  return names > survey.width || (names > 1 && names == joined.cells.size() &&
                                  std::ranges::all_of(joined.cells, is_number_by_either_mark));
}

void forbid_empty_cells(const Survey& survey, const Record& line, RecordSpan rows) {
  if (survey.source.syntax.delimiter != ' ' || rows.empty()) return;
  const Record* row = find_doubled_space(survey, line, rows);
  if (row == nullptr && line.cells.size() > survey.width) row = find_shifted_cell(rows);
  if (row == nullptr) return;
  reject(survey.source.path, survey.source.describe(*row), " seems to leave out a cell that line ",
         line.line,
         " names, and blanks do not show which; write NA in the empty cells, or if line ",
         line.line, " is a title, set the skip_lines option to ", rows.front().line - 1);
}

}  // namespace trine::detail::io
