#include "io/text/delimiter.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "io/files.hpp"

namespace trine::detail::io {

namespace {

Sample sample_with(Source source, char delimiter) {
  source.syntax.delimiter = delimiter;
  return take_sample(source);
}

template <class Visitor>
void for_each_cell(const Sample& sample, Visitor visit) {
  for_each_usual_row(sample, [&](const Record& row) { std::ranges::for_each(row.cells, visit); });
}

// The right delimiter leaves the most digits in cells that are numbers.
std::int64_t digits_in_numbers(const Sample& sample) {
  std::int64_t digits = 0;
  for_each_cell(sample, [&](std::string_view cell) {
    if (is_number_by_either_mark(cell)) digits += std::ranges::count_if(cell, is_digit);
  });
  return digits;
}

// True for "1,5 2,5", and false for "1, 5" and "Room 4,5,6".
bool commas_are_within_numbers(const Sample& sample) {
  bool some = false;
  bool all = true;
  for_each_cell(sample, [&](std::string_view cell) {
    if (!contains(cell, ',')) return;
    some = true;
    all = all && is_number_by_either_mark(cell) && !cell.starts_with(',');
  });
  return some && all;
}

// Text is full of blanks, so they must do clearly better than the rival delimiter.
bool parts_at_blanks(const Sample& by_blanks, std::optional<char> rival,
                     std::int64_t rival_digits) {
  if (by_blanks.width < 2) return false;
  if (!rival || (rival == ',' && commas_are_within_numbers(by_blanks))) return true;
  bool has_text = false;
  for_each_cell(by_blanks, [&](std::string_view cell) {
    has_text = has_text || !(is_number_by_either_mark(cell) || Notation{}.is_missing(cell));
  });
  return digits_in_numbers(by_blanks) > rival_digits && (!has_text || rival_digits == 0);
}

// Whether a first line of several cells lies over rows of as many numbers.
bool is_neat_table(const Sample& sample) {
  const std::vector<Record>& records = sample.records;
  if (sample.has_stray_quote || records.size() < 2 || records.front().cells.size() < 2)
    return false;
  return std::all_of(records.begin() + 1, records.end(), [&](const Record& row) {
    return row.cells.size() == records.front().cells.size() &&
           std::ranges::all_of(row.cells, [](std::string_view cell) {
             return is_number_by_either_mark(cell) || Notation{}.is_missing(cell);
           });
  });
}

// The first records as one delimiter splits them.
struct Split {
  char delimiter;
  Sample sample;

  // From the first record of the usual width on.
  std::span<const Record> table() const {
    const auto is_usual = [&](const Record& record) { return record.cells.size() == sample.width; };
    return {std::ranges::find_if(sample.records, is_usual), sample.records.end()};
  }

  bool has_header() const {
    const std::span<const Record> rows = table();
    return rows.size() > 1 && rows.front().filled() > 1 &&
           std::ranges::none_of(rows.front().cells, is_number_by_either_mark);
  }

  // Whether the header has the width of the next row and of most others.
  bool header_fits() const {
    const std::span<const Record> rows = table();
    const auto is_usual = [&](const Record& row) { return row.cells.size() == sample.width; };
    return has_header() && is_usual(rows[1]) &&
           2 * std::ranges::count_if(rows.subspan(1), is_usual) >= std::ssize(rows);
  }

  bool has_prose_for_header() const {
    return header_fits() && table()[0].is_prose_beside(table()[1]);
  }
};

// The rival with a header where the best has none, or null. "1,10;20;30" has more digits in numbers
// between semicolons, but "id,sizes" above it tells more.
const Split* find_better_header(const Source& source, const Split& best,
                                std::span<const Split> rivals) {
  if (best.has_header() || best.table().empty()) return nullptr;
  for (const Split& rival : rivals) {
    if (!rival.header_fits()) continue;
    const std::int64_t line = rival.table().front().line;
    if (line >= best.table().front().line) continue;
    if (!rival.has_prose_for_header()) return &rival;
    reject(source.path, "line ", line, " could be a header with ",
           describe_delimiter(rival.delimiter), " between its names, or a title over rows with ",
           describe_delimiter(best.delimiter), " between their cells; set the delimiter option");
  }
  return nullptr;
}

// Such as "Masse, kg" over "1,5" and "2,25".
void check_is_not_one_column(const Source& source, const Split& split) {
  if (split.delimiter != ',' || split.sample.width != 2 || !split.has_prose_for_header()) return;
  const auto is_one_number = [&](const Record& row) {
    return is_number_by_either_mark(source.cursor.at(row).take_line());
  };
  if (!std::ranges::all_of(split.table().subspan(1), is_one_number)) return;
  reject(source.path, "line ", split.table().front().line,
         " could be two names, or one over numbers with a decimal comma; set the delimiter option "
         "to ',' for two columns, or to ';' for one");
}

}  // namespace

char detect_delimiter(const Source& source, std::optional<char> decimal) {
  const Cursor& cursor = source.cursor;
  // A wrong delimiter splits quoted names, whose digits can outnumber those of a few short rows.
  if (contains(Cursor(cursor).take_line(), '"')) {
    for (const char candidate : {'\t', ';', '|', ',', ' '}) {
      if (candidate == source.syntax.comment || candidate == decimal) continue;
      if (is_neat_table(sample_with(source, candidate))) return candidate;
    }
  }
  std::vector<Split> splits;
  std::optional<char> leader;
  std::int64_t most_digits = -1;
  for (const char candidate : {'\t', ';', '|', ','}) {
    if (candidate == source.syntax.comment || !contains(cursor.rest, candidate)) continue;
    Sample sample = sample_with(source, candidate);
    // With decimal commas, commas part cells only where the numbers are in quotes.
    if (sample.width < 2 || (candidate == decimal && !commas_are_within_numbers(sample))) continue;
    if (const std::int64_t digits = digits_in_numbers(sample); digits > most_digits) {
      leader = candidate;
      most_digits = digits;
    }
    splits.push_back({candidate, std::move(sample)});
  }
  const Split by_blanks{' ', sample_with(source, ' ')};
  const bool has_blanks = parts_at_blanks(by_blanks.sample, leader, most_digits);
  if (!has_blanks && !leader) return decimal == ',' ? ';' : ',';
  const Split& best =
      has_blanks ? by_blanks : *std::ranges::find(splits, leader, &Split::delimiter);
  if (const Split* rival = find_better_header(source, best, splits)) return rival->delimiter;
  if (!decimal) check_is_not_one_column(source, best);
  return best.delimiter;
}

std::string describe_delimiter(char delimiter) {
  if (delimiter == ' ') return "blanks";
  return delimiter == '\t' ? "tabs" : text_of('\'', delimiter, '\'');
}

}  // namespace trine::detail::io
