#include "io/text/reader.hpp"

#include <algorithm>
#include <limits>

#include "core/dtypes.hpp"
#include "io/host_array.hpp"
#include "io/text/columns.hpp"
#include "io/text/delimiter.hpp"
#include "io/text/marks.hpp"
#include "io/text/plain_rows.hpp"
#include "io/text/totals.hpp"

namespace trine::detail::io {

namespace {

// Writes cells as elements of one dtype.
class Converter {
 public:
  Converter(const Notation& notation, DType dtype) : notation_(notation), dtype_(dtype) {
    for (const std::string& spelling : notation.missing) {
      // A program spells a number with a point, whatever the file does.
      std::optional<double> value = Notation{}.parse_real<double>(spelling);
      if (!value) value = notation.parse_real<double>(spelling);
      if (value) sentinels_.push_back(*value);
    }
  }

  // Returns false if the cell has no value in the dtype.
  bool convert(std::string_view cell, std::byte* element) const {
    if (!is_sentinel(cell)) {
      if (notation_.parse_element(cell, dtype_, element)) return true;
      if (!notation_.is_missing(cell)) return false;
    }
    if (kind_of(dtype_) < Kind::floating) return false;
    write_element("load", std::numeric_limits<double>::quiet_NaN(), dtype_, element);
    return true;
  }

  // Why convert failed, and what to do about it.
  std::string explain(std::string_view cell, bool is_text_column,
                      const std::string& ways_round) const {
    if (is_sentinel(cell) || notation_.is_missing(cell)) {
      return text_of("is a missing value, which ", dtype_, " cannot hold; use a floating dtype");
    }
    if (notation_.classify(cell) == CellKind::number) return explain_number(cell);
    const char other_mark = notation_.decimal == '.' ? ',' : '.';
    if (!is_text_column && Notation{other_mark}.classify(cell) == CellKind::number) {
      return text_of("does not go with the decimal mark '", notation_.decimal,
                     "'; mend the cell, or set the decimal option");
    }
    if (is_text_column) {
      return "is text; pick columns of numbers with the columns option, or set numeric_only";
    }
    return text_of("is not a number; add it to the missing option, leave the column out with the ",
                   "columns option, or ", ways_round);
  }

 private:
  // With "-999" among the missing values, "-999.0" is one too.
  bool is_sentinel(std::string_view cell) const {
    if (sentinels_.empty()) return false;
    const std::optional<double> value = notation_.parse_real<double>(cell);
    return value && (std::ranges::count(sentinels_, *value) > 0 ||
                     std::ranges::count(notation_.missing, cell) > 0);
  }

  std::string explain_number(std::string_view cell) const {
    if (notation_.parse_real<double>(cell) ||
        (is_complex(dtype_) && notation_.parse_complex<double>(cell))) {
      return text_of("is not a value of ", dtype_, "; set the dtype option to a wider one");
    }
    if (notation_.parse_complex<double>(cell)) {
      return "is complex; set the dtype option to complex128";
    }
    const char mark = notation_.decimal == '.' ? ',' : '.';
    return text_of("has a '", mark, "' although the decimal mark is '", notation_.decimal,
                   "'; if that marks thousands, set the thousands option to '", mark, "'");
  }

  const Notation& notation_;
  DType dtype_;
  std::vector<double> sentinels_;
};

class RowReader {
 public:
  RowReader(const Source& source, const Outline& outline, std::vector<std::size_t> columns,
            DType dtype, std::optional<std::int64_t> most_rows)
      : source_(source),
        outline_(outline),
        columns_(std::move(columns)),
        converter_(source.notation, dtype),
        dtype_(dtype),
        element_bytes_(itemsize(dtype)),
        keeps_padding_(most_rows.has_value()),
        capacity_(std::min(most_rows.value_or(std::numeric_limits<std::int64_t>::max()),
                           row_bound(outline))),
        array_(dtype, {capacity_, columns_.size()}) {}

  // It is called once.
  Tensor read() {
    Records records(source_.path, outline_.body, source_.syntax);
    // Bare delimiters are a row of missing values within the table, and padding below it, unless
    // the user counts the rows.
    Record bare;
    std::int64_t bare_count = 0;
    PlainRows plain(source_, outline_.width, columns_, dtype_);
    for (Record record;;) {
      if (bare_count == 0) {
        Cursor cursor = records.cursor();
        const std::int64_t count = plain.read(cursor, next_row(), capacity_ - rows_);
        if (count > 0) last_row_ = plain.last_row();
        rows_ += count;
        records.seek(cursor);
      }
      if (rows_ == capacity_ || !records.next(record)) break;
      if (record.is_bare()) {
        if (record.cells.size() >= outline_.width && bare_count++ == 0) bare = record;
        continue;
      }
      for (; bare_count > 0 && rows_ < capacity_; --bare_count) add(bare);
      if (rows_ < capacity_) add(record);
    }
    for (; keeps_padding_ && bare_count > 0 && rows_ < capacity_; --bare_count) add(bare);
    return std::move(array_).release({rows_, columns_.size()});
  }

  Cursor last_row() const { return last_row_; }

 private:
  // More than the rows that the text can hold, so that a short row at its end is still looked at.
  static std::int64_t row_bound(const Outline& outline) {
    const std::string_view text = outline.body.rest;
    std::size_t line_ends = 0;
    for (const char mark : {'\n', '\r'}) {
      for (std::size_t at = text.find(mark); at != std::string_view::npos;
           at = text.find(mark, at)) {
        ++at;
        if (mark == '\n' || at == text.size() || text[at] != '\n') ++line_ends;
      }
    }
    return static_cast<std::int64_t>(std::min(line_ends, text.size() / outline.width + 1) + 1);
  }

  std::byte* next_row() const { return array_.data() + rows_ * columns_.size() * element_bytes_; }

  void add(const Record& record) {
    if (record.cells.size() != outline_.width) check_width(record);
    std::byte* element = next_row();
    last_row_ = outline_.body.at(record);
    for (const std::size_t column : columns_) {
      const std::string_view cell = record.cells[column];
      if (!converter_.convert(cell, element)) {
        reject(source_.path, "line ", record.line, ", ", describe_column(outline_, column), ": ",
               excerpt(cell), ' ',
               converter_.explain(cell, outline_.is_text[column], ways_round(record)));
      }
      element += element_bytes_;
    }
    ++rows_;
  }

  // How to leave a line out. One with no number may be the header, below details of the export.
  std::string ways_round(const Record& record) const {
    if (rows_ == 0 && outline_.names.empty()) {
      return text_of("start the table below it: set the skip_lines option to ", record.line);
    }
    std::string ending = text_of("end the table before it: set the rows option to ", rows_);
    if (std::ranges::any_of(record.cells, is_number_by_either_mark)) return ending;
    return text_of(ending, "; if the line is the header, set the skip_lines option to ",
                   record.line - 1);
  }

  void check_width(const Record& record) const {
    const bool is_short = record.cells.size() < outline_.width;
    if (!is_short && record.filled() <= outline_.width) return;
    const std::size_t count = is_short ? record.cells.size() : record.filled();
    reject(source_.path, source_.describe(record), " has ", count, count == 1 ? " cell" : " cells",
           " when split at ", describe_delimiter(source_.syntax.delimiter), ", but the table has ",
           outline_.width, "; mend the line, or set the delimiter, skip_lines or rows option");
  }

  const Source& source_;
  const Outline& outline_;
  std::vector<std::size_t> columns_;
  Converter converter_;
  DType dtype_;
  std::size_t element_bytes_;
  bool keeps_padding_;
  std::int64_t capacity_;
  HostArray array_;
  std::int64_t rows_ = 0;
  Cursor last_row_;
};

}  // namespace

Table read_text(const std::string& path, const std::string& text, DType dtype,
                const LoadOptions& options) {
  Source source = detect_dialect(path, text, options);
  const Outline outline = find_outline(source, options.header);
  Table table;
  std::vector<std::size_t> columns = pick_columns(path, outline, options, table);
  if (!options.decimal && !options.thousands) settle_marks(source, outline, columns);
  RowReader reader(source, outline, std::move(columns), dtype, options.rows);
  table.values = reader.read();
  if (!options.rows) forbid_closing_totals(source, outline, reader.last_row(), table.values);
  return table;
}

}  // namespace trine::detail::io
