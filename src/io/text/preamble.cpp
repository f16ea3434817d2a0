#include "io/text/preamble.hpp"

#include <algorithm>

#include "io/files.hpp"

namespace trine::detail::io {

namespace {

// Whether the cell is text that stands where a number could not be given.
bool is_placeholder(std::string_view cell) {
  const auto is_of_word = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '_';
  };
  return std::ranges::none_of(cell, is_of_word) || is_spreadsheet_error(cell) ||
         (contains("<>", cell.front()) && is_number_by_either_mark(cell.substr(1)));
}

// Such as "12.5x" or "~3".
bool begins_as_number(std::string_view cell) {
  const auto first =
      std::ranges::find_if(cell, [](char letter) { return is_letter(letter) || is_digit(letter); });
  return first != cell.end() && is_digit(*first);
}

// It has text where no row could, or nothing in the columns of numbers.
bool is_title(const Survey& survey, const Record& record) {
  const Tally found = survey.tally(record);
  if (found.texts == 0) {
    const auto is_empty = [&](std::size_t column) { return record.cells[column].empty(); };
    return std::ranges::all_of(survey.telling_columns(record), is_empty);
  }
  if (survey.source.syntax.delimiter != ' ') return record.filled() == 1 && survey.width > 1;
  // "New York 1 2" is a ragged row if other rows begin with a name.
  return !survey.fits(record) && found.numbers < (survey.has_text_column() ? 1 : found.texts);
}

// Whether a title that is padded to the table's width could be a row whose numbers are missing.
bool could_be_row(const Survey& survey, const Record& title) {
  const std::string_view cell = title.cells.front();
  return survey.tally(title).texts == 0 || is_placeholder(cell) || begins_as_number(cell);
}

// The first of the records that run on to the one at `index` with no gap.
std::size_t start_of_block(RecordSpan records, std::size_t index) {
  while (index > 0 && adjoins(records[index - 1], records[index])) --index;
  return index;
}

}  // namespace

std::size_t count_titles(const Survey& survey, std::optional<bool> has_header) {
  const RecordSpan records = survey.sample.records;
  std::size_t count = 0;
  while (count + 1 < records.size() && is_title(survey, records[count])) ++count;
  // Bare delimiters at the very top are rows only if the user says that no header is to come.
  const auto is_empty_row = [&](const Record& line) {
    return line.filled() == 0 && survey.fits(line);
  };
  if (has_header == false && std::ranges::all_of(records.first(count), is_empty_row)) return 0;
  for (std::size_t index = start_of_block(records, count); index < count; ++index) {
    const Record& title = records[index];
    if (!survey.fits(title)) continue;
    if (has_header == false) return index;
    if (has_header || !could_be_row(survey, title)) continue;
    reject(survey.source.path, survey.source.describe(title),
           " could be a title or a row with no numbers; set the skip_lines option to ", title.line,
           " to leave it out, or the header option to false to read it");
  }
  return count;
}

void forbid_rows_above(const Survey& survey, RecordSpan lines) {
  const RecordSpan records = survey.sample.records;
  const std::size_t block = start_of_block(records, lines.size());
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const Record& line = lines[index];
    const std::size_t numbers = survey.tally(line).numbers;
    if (numbers == 0 || !survey.fits(line)) continue;
    // A detail of the export, such as "Gain,2", begins with a word, and is short or set apart.
    const std::string_view key = line.cells.front();
    const bool has_key = survey.source.notation.classify(key) == CellKind::text &&
                         !is_placeholder(key) && !begins_as_number(key);
    if (has_key && (index < block || (numbers == 1 && !survey.is_text.front()) ||
                    survey.source.syntax.delimiter == ' ')) {
      continue;
    }
    const Record& header = records[lines.size()];
    reject(survey.source.path, survey.source.describe(line), " could be a row, but line ",
           header.line, " below it could be the header; if it is, set the skip_lines option to ",
           header.line - 1, ", and if not, add the text among the numbers to the missing option");
  }
}

void forbid_placeholders(const Survey& survey, const Record& header) {
  const std::vector<std::size_t> columns = survey.telling_columns(header);
  const auto is_name = [&](std::size_t column) {
    const std::string_view cell = header.cells[column];
    return !survey.source.notation.is_missing(cell) &&
           (header.is_quoted(column) || !is_placeholder(cell));
  };
  // "%" is a fair name beside "country".
  const auto is_unit = [&](std::size_t column) {
    return header.cells[column] == "%" || header.cells[column] == "#" ||
           header.cells[column] == "$";
  };
  if (std::ranges::any_of(columns, is_name) || std::ranges::any_of(columns, is_unit)) return;
  reject(survey.source.path, survey.source.describe(header),
         " could be the header or a row with no numbers; set the header option, or add what stands "
         "for no value to the missing option");
}

}  // namespace trine::detail::io
