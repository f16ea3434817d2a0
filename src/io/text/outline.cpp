#include "io/text/outline.hpp"

#include <algorithm>
#include <span>

#include "io/files.hpp"

namespace trine::detail::io {

namespace {

using Rows = std::span<const Record>;

bool is_all_digits(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, is_digit);
}

// Whether the cells count up from 0 or through years, as pandas and statistics offices label
// columns, and the next row is unlike them.
bool looks_like_labels(const Record& first, const Record& second) {
  const std::size_t from = is_all_digits(first.cells.front()) ? 0 : 1;
  if (first.filled() < from + 2 || second.filled() < first.filled()) return false;
  const std::string_view start = first.cells[from];
  const bool is_year = start.size() == 4 && is_all_digits(start) && start >= "18" && start < "22";
  if (start != "0" && !is_year) return false;
  bool is_unlike = first.cells.front().empty();
  for (std::size_t column = from; column < first.filled(); ++column) {
    if (first.cells[column] != text_of(std::stoul(std::string(start)) + column - from))
      return false;
    const std::string_view below = second.cells[column];
    is_unlike = is_unlike || !is_all_digits(below.substr(below.starts_with('-') ? 1 : 0));
  }
  return is_unlike;
}

// A name may be a number and a row may hold text, so only the columns of numbers tell the two
// apart. What is passed over as a title has text where no row could.
class Outliner {
 public:
  explicit Outliner(const Source& source) : source_(source), sample_(take_sample(source)) {
    const Notation by_other_mark{source.notation.decimal == '.' ? ',' : '.'};
    std::vector<Tally> columns(sample_.width);
    for_each_usual_row(sample_, [&](const Record& row) {
      width_ = std::max(width_, row.filled());
      for (std::size_t column = 0; column < sample_.width; ++column) {
        // A column with the other decimal mark is to be reported, and not left out as text.
        const std::string_view cell = row.cells[column];
        const CellKind kind = source.notation.classify(cell);
        columns[column].add(kind == CellKind::text ? by_other_mark.classify(cell) : kind);
      }
    });
    if (width_ == 0) width_ = sample_.width;
    for (const Tally& tally : columns) is_text_.push_back(tally.texts > tally.numbers);
  }

  // Whether what look like comments may be rows that begin with a label such as "#12".
  bool may_hide_rows() const {
    return is_text_.front() || std::ranges::count(sample_.has_number, true) == 0;
  }

  Outline outline(std::optional<bool> has_header) const {
    Rows rows = sample_.records;
    while (!rows.empty() && rows.front().filled() == 0) rows = rows.subspan(1);
    if (rows.empty()) reject(source_.path, "the file holds no table");
    if (const Record* header = has_header == false ? nullptr : find_header(rows)) {
      return with_header(*header, after(*header));
    }
    const Record* title = nullptr;
    for (; rows.size() > 1 && is_title(rows.front()); rows = rows.subspan(1)) title = &rows.front();
    const Cursor body = source_.cursor.at(rows.front());
    if (has_header != false) {
      const std::optional<Record> header = commented_header(rows.front(), has_header.has_value());
      if (header) return with_header(*header, body);
      if (has_header) return with_header(rows.front(), after(rows.front()));
      check_first_row(rows, title);
    }
    return {body, full_width(body), {}, is_text_};
  }

 private:
  struct Tally {
    std::size_t numbers = 0;
    std::size_t texts = 0;

    void add(CellKind kind) {
      if (kind == CellKind::number) ++numbers;
      if (kind == CellKind::text) ++texts;
    }
  };

  bool fits(const Record& record) const {
    return record.cells.size() >= width_ && record.filled() <= sample_.width;
  }

  // The record's cells in the columns of numbers, or all of them if it does not fit the table.
  Tally tally(const Record& record) const {
    Tally found;
    const bool is_aligned = fits(record);
    for (std::size_t column = 0; column < record.filled(); ++column) {
      if (!is_aligned || !is_text_[column])
        found.add(source_.notation.classify(record.cells[column]));
    }
    return found;
  }

  // The first cell that tally counts as text, in a record that fits.
  std::string_view first_text(const Record& record) const {
    for (std::size_t column = 0; column < record.filled(); ++column) {
      const std::string_view cell = record.cells[column];
      if (!is_text_[column] && source_.notation.classify(cell) == CellKind::text) return cell;
    }
    return {};
  }

  bool is_clean_row(const Record& record) const {
    const Tally found = tally(record);
    return found.numbers > 0 && found.texts == 0;
  }

  // A spreadsheet pads a title with delimiters, so the first cell alone does not make a header.
  bool could_be_header(const Record& record) const {
    const Tally found = tally(record);
    if (found.texts == 0 || found.numbers > 0) return false;
    if (source_.syntax.delimiter == ' ') return fits(record);
    return record.cells.size() >= width_ && (record.filled() > 1 || width_ == 1);
  }

  bool is_title(const Record& record) const {
    const Tally found = tally(record);
    if (found.texts == 0) return record.filled() == 0;
    if (source_.syntax.delimiter != ' ') return record.filled() == 1 && width_ > 1;
    // "New York 1 2" is a ragged row if other rows begin with a name.
    const bool has_text_column = std::ranges::count(is_text_, true) > 0;
    return !fits(record) && found.numbers < (has_text_column ? 1 : found.texts);
  }

  // The last line of names before the first good row, or null.
  const Record* find_header(Rows rows) const {
    const Record* header = nullptr;
    for (const Record& record : rows) {
      if (is_clean_row(record)) break;
      if (!could_be_header(record)) continue;
      if (header != nullptr && fits(*header) && header->filled() >= record.filled()) {
        // With no good row to go by, the fault lies in the rows, and shows when they are read.
        if (std::ranges::none_of(rows, [&](const Record& row) { return is_clean_row(row); })) break;
        check_is_set_apart(record, *header);
      }
      header = &record;
    }
    return header;
  }

  void check_is_set_apart(const Record& record, const Record& earlier) const {
    const Record& previous = *(&record - 1);
    if (previous.filled() == 0 || previous.line + 1 < record.line) return;
    reject(source_.path, "lines ", earlier.line, " and ", record.line,
           " could each be the header; set the skip_lines option to ", record.line - 1,
           " to use the second, or if its ", excerpt(record.cells[record.filled() - 1]),
           " stands for no value, add that to the missing option");
  }

  // numpy.savetxt writes its header as a comment. Between blanks, any remark of the right length
  // would pass for one, so there it has to be asked for.
  std::optional<Record> commented_header(const Record& first, bool is_wanted) const {
    const bool is_distinct = source_.syntax.delimiter != ' ' && width_ > 1;
    if (tally(first).texts > 0 || !(is_wanted || is_distinct)) return std::nullopt;
    std::string_view line;
    for (Cursor cursor = source_.cursor; cursor.rest.data() < first.start;) {
      line = trim(cursor.take_line());
    }
    if (!line.starts_with(source_.syntax.comment) || line.find('"') != std::string_view::npos) {
      return std::nullopt;
    }
    Record record;
    Records(source_.path, {line.substr(1), first.line - 1}, source_.syntax).next(record);
    return fits(record) && could_be_header(record) ? std::optional(record) : std::nullopt;
  }

  // Throws unless the table surely has no header.
  void check_first_row(Rows rows, const Record* title) const {
    const Record& first = rows.front();
    const bool has_text = tally(first).texts > 0;
    if (has_text && !fits(first)) {
      reject(source_.path, "line ", first.line, " has ", first.filled(),
             " cells, but the rows have ", width_,
             "; if it is no part of the table, set the skip_lines option to ", first.line);
    }
    if (rows.size() > 1 && has_text) {
      reject(source_.path, "line ", first.line, " has ", excerpt(first_text(first)),
             " over a column of numbers; if the line is a header, set the header option, and if it "
             "is a row, mend the cell or add it to the missing option");
    }
    if (rows.size() > 1 && looks_like_labels(first, rows[1])) {
      reject(source_.path, "line ", first.line,
             " could be a row or a header with numbers for names; set the header option");
    }
    if (title != nullptr && title->cells.size() == 1 && title->line + 1 == first.line &&
        std::ranges::all_of(rows, [&](const Record& row) { return could_be_one_number(row); })) {
      reject(source_.path, "line ", title->line, " has one name, but the rows have ", width_,
             " cells; if each row is one number, set the delimiter option to ';', and if not, ",
             "the header option to false");
    }
  }

  // As "1,5", "1,234.5" and "1 234" could, whose marks were taken for delimiters.
  bool could_be_one_number(const Record& row) const {
    const std::string_view line = source_.cursor.at(row).take_line();
    return row.cells.size() == 1 || Notation{'.'}.classify(line) == CellKind::number ||
           Notation{','}.classify(line) == CellKind::number;
  }

  // A last column that is empty at first may fill further down.
  std::size_t full_width(Cursor body) const {
    std::size_t width = width_;
    Records rows(source_.path, body, source_.syntax);
    for (Record row; width < sample_.width && rows.next(row);) {
      width = std::max(width, std::min(row.filled(), sample_.width));
    }
    return width;
  }

  Cursor after(const Record& header) const {
    Records rest(source_.path, source_.cursor.at(header), source_.syntax);
    Record record;
    rest.next(record);
    return rest.next(record) ? source_.cursor.at(record) : Cursor{};
  }

  Outline with_header(const Record& header, Cursor body) const {
    Outline result{body, header.filled(), {}, is_text_};
    if (result.width < header.cells.size() && !body.rest.empty()) {
      result.width = std::clamp(full_width(body), result.width, header.cells.size());
    }
    for (std::size_t column = 0; column < result.width; ++column) {
      result.names.push_back(decode_name(header.cells[column]));
    }
    result.is_text.resize(result.width);
    return result;
  }

  const Source& source_;
  Sample sample_;
  std::vector<bool> is_text_;
  std::size_t width_ = 0;  // Of the rows, without trailing empty cells.
};

}  // namespace

Outline find_outline(Source& source, std::optional<bool> has_header) {
  // A sample ends quietly at a quote that is never closed, which must not pass for an empty file.
  Record first;
  source.records().next(first);
  source.syntax.comment_may_start_cell = Outliner(source).may_hide_rows();
  return Outliner(source).outline(has_header);
}

}  // namespace trine::detail::io
