#include "io/text/dialect.hpp"

#include <algorithm>
#include <map>

#include "io/files.hpp"
#include "io/text/delimiter.hpp"
#include "io/text/marks.hpp"

namespace trine::detail::io {

namespace {

// A wide table is judged from fewer records.
constexpr std::size_t sample_cells = 20000;
constexpr std::size_t fewest_sample_records = 8;

void check_options(const LoadOptions& options) {
  for (const std::optional<char> mark : {options.decimal, options.thousands}) {
    if (mark && *mark != '.' && *mark != ',') {
      fail<ValueError>("load", "the options decimal and thousands take '.' or ','");
    }
  }
  if (options.decimal && options.decimal == options.thousands) {
    fail<ValueError>("load", "the options decimal and thousands are the same");
  }
  const auto is_reserved = [](char letter) {
    return is_digit(letter) || contains("\"\r\n.+-", letter) || (letter & 0x80) != 0;
  };
  if (options.delimiter && (is_reserved(*options.delimiter) || *options.delimiter == '\0')) {
    fail<ValueError>("load", excerpt({&*options.delimiter, 1}), " cannot be the delimiter");
  }
  if (is_reserved(options.comment)) {
    fail<ValueError>("load", excerpt({&options.comment, 1}), " cannot start a comment");
  }
  if (options.skip_lines < 0 || options.rows.value_or(0) < 0) {
    fail<ValueError>("load", "the options skip_lines and rows must not be negative");
  }
}

// Excel reads the delimiter from a first line such as "sep=;".
std::optional<char> take_delimiter_line(Cursor& cursor) {
  Cursor after = cursor;
  std::string_view line = after.take_line();
  if (line.size() == 7 && line.starts_with('"')) line = line.substr(1, 5);
  if (line.size() != 5 || lower_case(line.substr(0, 4)) != "sep=") return std::nullopt;
  cursor = after;
  return line.back();
}

}  // namespace

std::string Source::describe(const Record& record) const {
  return text_of("line ", record.line, " (", excerpt(cursor.at(record).take_line()), ")");
}

Sample take_sample(const Source& source) {
  Sample sample;
  Records records = source.records();
  std::size_t cells = 0;
  try {
    for (Record record; records.next(record);) {
      sample.records.push_back(record);
      sample.has_number.push_back(std::ranges::any_of(record.cells, is_number_by_either_mark));
      cells += record.cells.size();
      const std::size_t count = sample.records.size();
      if (count == sample_records || (cells > sample_cells && count >= fewest_sample_records))
        break;
    }
  } catch (const FormatError&) {
    sample.has_stray_quote = true;  // Reading the rows reports it.
  }
  const bool has_any_number = std::ranges::count(sample.has_number, true) > 0;
  std::map<std::size_t, int> votes;
  for (std::size_t row = 0; row < sample.records.size(); ++row) {
    const std::vector<std::string_view>& row_cells = sample.records[row].cells;
    if (has_any_number && !sample.has_number[row]) continue;
    // In a short file, a row of nothing but numbers must outweigh a title with a year in it.
    const bool is_all_numbers = std::ranges::all_of(row_cells, is_number_by_either_mark);
    votes[row_cells.size()] += is_all_numbers ? 3 : 2;
    if (votes[row_cells.size()] > votes[sample.width]) sample.width = row_cells.size();
  }
  return sample;
}

Source detect_dialect(const std::string& path, std::string_view text, const LoadOptions& options) {
  check_options(options);
  Source source{path,
                {text},
                {.comment = options.comment, .missing = options.missing},
                {.missing = options.missing}};
  while (source.cursor.line <= options.skip_lines && !source.cursor.rest.empty()) {
    source.cursor.take_line();
  }
  std::optional<char> decimal = options.decimal;
  if (options.thousands) decimal = options.thousands == ',' ? '.' : ',';
  std::optional<char> delimiter = take_delimiter_line(source.cursor);
  if (options.delimiter) delimiter = options.delimiter;
  source.syntax.delimiter = delimiter ? *delimiter : detect_delimiter(source, decimal);
  source.notation.decimal = decimal.value_or('.');
  source.notation.has_thousands = options.thousands.has_value();
  if (!decimal) guess_marks(source);
  return source;
}

}  // namespace trine::detail::io
