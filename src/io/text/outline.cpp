#include "io/text/outline.hpp"

#include <algorithm>

#include "io/files.hpp"
#include "io/text/alignment.hpp"
#include "io/text/numbered_header.hpp"
#include "io/text/preamble.hpp"

namespace trine::detail::io {

namespace {

class Outliner {
 public:
  Outliner(const Source& source, std::optional<bool> has_header)
      : source_(source),
        survey_(source),
        records_(survey_.sample.records),
        has_header_(has_header) {}

  Outline outline() const {
    if (std::ranges::all_of(records_, [](const Record& record) { return record.filled() == 0; })) {
      reject(source_.path, "the file holds no table");
    }
    if (has_header_ != false) {
      if (const std::optional<Record> header = choose_header()) {
        forbid_rows_above(survey_, above(*header));
        if (!has_header_) forbid_placeholders(survey_, *header);
        return with_header(*header, after(*header));
      }
    }
    const RecordSpan rows = records_.subspan(count_titles(survey_, has_header_));
    for (const Record& title : above(rows.front())) forbid_empty_cells(survey_, title, rows);
    const Cursor body = source_.cursor.at(rows.front());
    if (has_header_ != false) {
      if (const std::optional<Record> header = commented_header(rows)) {
        return with_header(*header, body);
      }
      if (has_header_) {
        check_is_only_header(rows);
        return with_header(rows.front(), after(rows.front()));
      }
      check_first_row(rows);
    }
    return {body, full_width(body), {}, survey_.is_text};
  }

 private:
  RecordSpan above(const Record& record) const {
    return {records_.begin(), std::ranges::find(records_, record.start, &Record::start)};
  }
  RecordSpan below(const Record& record) const {
    return records_.subspan(above(record).size() + 1);
  }

  // The nearest line above that is not empty, or null.
  const Record* title_above(const Record& record) const {
    const Record* title = nullptr;
    for (const Record& line : above(record)) title = line.filled() > 0 ? &line : title;
    return title;
  }

  // A spreadsheet pads a title with delimiters, so the first cell alone does not make a header.
  bool could_be_header(const Record& record) const {
    const Tally found = survey_.tally(record);
    if (found.texts == 0 || found.numbers > 0) return false;
    if (source_.syntax.delimiter == ' ') return survey_.fits(record);
    return record.cells.size() >= survey_.width && (record.filled() > 1 || survey_.width == 1);
  }

  // The line that shows itself to be the header, if one does.
  std::optional<Record> choose_header() const {
    const auto is_clean = [&](const Record& record) { return survey_.is_clean_row(record); };
    const RecordSpan rows(std::ranges::find_if(records_, is_clean), records_.end());
    std::optional<Record> header = last_line_of_names(rows);
    if (header) {
      forbid_empty_cells(survey_, *header, below(*header));
    } else {
      header = aligned_header();
    }
    // Words that leave the last columns without names may be a title over the years that name them.
    if ((!header || header->filled() < survey_.width) &&
        likeness_to_header(survey_, rows) == Likeness::likely) {
      if (has_header_) return rows.front();
      if (!is_as_saved()) reject_numbered_header(rows.front());
    }
    return header;
  }

  // Above `rows`, which begin with the first good row.
  std::optional<Record> last_line_of_names(RecordSpan rows) const {
    const Record* header = nullptr;
    for (const Record& record : records_.first(records_.size() - rows.size())) {
      if (!could_be_header(record)) continue;
      if (header != nullptr && survey_.fits(*header) && header->filled() >= record.filled()) {
        // With no good row to go by, the fault lies in the rows, and shows when they are read.
        if (rows.empty()) break;
        check_is_set_apart(record, *header);
      }
      header = &record;
    }
    return header != nullptr ? std::optional(*header) : std::nullopt;
  }

  void check_is_set_apart(const Record& record, const Record& earlier) const {
    if (!adjoins(above(record).back(), record)) return;
    reject(source_.path, "lines ", earlier.line, " and ", record.line,
           " could each be the header; set the skip_lines option to ", record.line - 1,
           " to use the second, or if its ", excerpt(record.cells[record.filled() - 1]),
           " stands for no value, add that to the missing option");
  }

  // The line above the first that fits, if its layout makes up for its count of cells.
  std::optional<Record> aligned_header() const {
    const auto row =
        std::ranges::find_if(records_, [&](const Record& record) { return survey_.fits(record); });
    if (row == records_.begin() || row == records_.end()) return std::nullopt;
    const Record& line = *(row - 1);
    if (!adjoins(line, *row) || survey_.tally(*row).texts > 0 || survey_.tally(line).texts == 0) {
      return std::nullopt;
    }
    forbid_empty_cells(survey_, line, below(line));
    std::optional<Record> header = align_header(survey_, line, *row);
    if (!header && has_other_columns(survey_, line, *row)) reject_width(line);
    return header;
  }

  // The comment on the line above, split into cells.
  std::optional<Record> comment_above(const Record& record) const {
    std::string_view line;
    for (Cursor cursor = source_.cursor; cursor.rest.data() < record.start;) {
      line = trim(cursor.take_line());
    }
    if (!line.starts_with(source_.syntax.comment) || contains(line, '"')) return std::nullopt;
    Record comment;
    const bool has_cells =
        Records(source_.path, {line.substr(1), record.line - 1}, source_.syntax).next(comment);
    return has_cells ? std::optional(comment) : std::nullopt;
  }

  // numpy.savetxt writes its header as a comment. Between blanks, any remark of the right length
  // would pass for one, so there it has to be asked for.
  std::optional<Record> commented_header(RecordSpan rows) const {
    const Record& first = rows.front();
    const bool is_distinct = source_.syntax.delimiter != ' ' && survey_.width > 1;
    if (survey_.tally(first).texts > 0 || !(has_header_ || is_distinct)) return std::nullopt;
    std::optional<Record> comment = comment_above(first);
    if (!comment || !survey_.fits(*comment) || !could_be_header(*comment)) return std::nullopt;
    const Likeness likeness = likeness_to_header(survey_, rows);
    if (likeness == Likeness::likely) return std::nullopt;
    // Where the comment needs no option, setting one points to the line below it.
    const bool is_in_doubt =
        likeness == Likeness::possible ||
        (is_distinct && survey_.fits(first) &&
         (comment->is_prose_beside(first) ||
          (rows.size() > 1 && holds_bare_integers(first) && !holds_bare_integers(rows[1]))));
    if (has_header_ && is_in_doubt) {
      reject(source_.path, "lines ", comment->line, " and ", first.line,
             " could each be the header; set the skip_lines option to ", comment->line,
             " to use the second, or ",
             is_distinct ? "leave the header option unset" : "take the first out of its comment");
    }
    return comment;
  }

  // With the header option set, a line of values is no header if the words above it could be.
  void check_is_only_header(RecordSpan rows) const {
    const Record& first = rows.front();
    const bool begins_with_name = !survey_.is_text.front() &&
                                  source_.notation.classify(first.cells.front()) == CellKind::text;
    if (begins_with_name || !survey_.fits(first) ||
        likeness_to_header(survey_, rows) == Likeness::likely)
      return;
    const std::optional<Record> comment = comment_above(first);
    const Record* words = comment ? &*comment : title_above(first);
    if (words == nullptr) return;
    reject(source_.path, "line ", words->line, " does not name the ", survey_.width,
           " columns, and line ", first.line, " could be a row; set the skip_lines option to ",
           first.line - 1, ", and the header option to whether line ", first.line,
           " is the header");
  }

  // Throws unless the table surely has no header.
  void check_first_row(RecordSpan rows) const {
    const Record& first = rows.front();
    for (const std::size_t column : survey_.telling_columns(first)) {
      if (source_.notation.classify(first.cells[column]) != CellKind::text) continue;
      if (!survey_.fits(first)) reject_width(first);
      if (rows.size() == 1) break;
      reject(source_.path, "line ", first.line, " has ", excerpt(first.cells[column]),
             " over a column of numbers; if the line is a header, set the header option, and if it "
             "is a row, mend the cell or add it to the missing option");
    }
    if (likeness_to_header(survey_, rows) != Likeness::none && !is_as_saved()) {
      reject_numbered_header(first);
    }
    const Record* title = title_above(first);
    if (title != nullptr && title->cells.size() == 1 &&
        above(first).back().line + 1 == first.line &&
        std::ranges::all_of(rows, [&](const Record& row) { return could_be_one_number(row); })) {
      reject(source_.path, "line ", title->line, " has one name, but the rows have ", survey_.width,
             " cells; if each row is one number, set the delimiter option to ';', and if not, ",
             "the header option to false");
    }
  }

  // save writes integers with nothing round them, and any of those must come back.
  bool is_as_saved() const {
    return records_.front().line == 1 && std::ranges::all_of(records_, holds_bare_integers);
  }

  [[noreturn]] void reject_numbered_header(const Record& line) const {
    reject(source_.path, source_.describe(line),
           " could be a row or a header whose names look like values; set the header option");
  }

  [[noreturn]] void reject_width(const Record& line) const {
    reject(source_.path, "line ", line.line, " has ", line.filled(), " cells, but the rows have ",
           survey_.width, "; if it is no part of the table, set the skip_lines option to ",
           line.line);
  }

  // As "1,5", "1,234.5" and "1 234" could, whose marks were taken for delimiters.
  bool could_be_one_number(const Record& row) const {
    const std::string_view line = source_.cursor.at(row).take_line();
    return row.cells.size() == 1 || Notation{'.'}.classify(line) == CellKind::number ||
           Notation{','}.classify(line) == CellKind::number;
  }

  // A last column that is empty at first may fill further down.
  std::size_t full_width(Cursor body) const {
    std::size_t width = survey_.width;
    Records rows(source_.path, body, source_.syntax);
    for (Record row; width < survey_.sample.width && rows.next(row);) {
      width = std::max(width, std::min(row.filled(), survey_.sample.width));
    }
    return width;
  }

  Cursor after(const Record& header) const {
    Records rest(source_.path, source_.cursor.at(header), source_.syntax);
    Record record;
    rest.next(record);
    return rest.cursor();
  }

  Outline with_header(const Record& header, Cursor body) const {
    Outline result{body, header.filled(), {}, survey_.is_text};
    if (Record row; result.width < header.cells.size() &&
                    Records(source_.path, body, source_.syntax).next(row)) {
      result.width = std::clamp(full_width(body), result.width, header.cells.size());
    }
    for (std::size_t column = 0; column < result.width; ++column) {
      result.names.push_back(decode_name(header.cells[column]));
    }
    result.is_text.resize(result.width);
    return result;
  }

  const Source& source_;
  Survey survey_;
  RecordSpan records_;
  std::optional<bool> has_header_;
};

}  // namespace

Outline find_outline(Source& source, std::optional<bool> has_header) {
  // A sample ends quietly at a quote that is never closed, which must not pass for an empty file.
  Record first;
  source.records().next(first);
  const Survey survey(source);
  // What look like comments may be rows that begin with a label such as "#12".
  source.syntax.comment_may_start_cell =
      survey.is_text.front() || std::ranges::count(survey.sample.has_number, true) == 0;
  source.syntax.width = survey.sample.width;
  Outline outline = Outliner(source, has_header).outline();
  source.syntax.is_within_table = true;
  return outline;
}

}  // namespace trine::detail::io
