#include "io/text/records.hpp"

#include <algorithm>

#include "io/files.hpp"
#include "io/text/cells.hpp"

namespace trine::detail::io {

std::string_view Cursor::take_line() {
  const std::string_view content = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(content.size());
  if (rest.starts_with('\r')) rest.remove_prefix(1);
  if (rest.starts_with('\n')) rest.remove_prefix(1);
  ++line;
  return content;
}

Records::Records(const std::string& path, Cursor cursor, Syntax syntax)
    : path_(path),
      syntax_(syntax),
      place_(cursor.rest.data()),
      end_(place_ + cursor.rest.size()),
      line_(cursor.line) {
  roles_[static_cast<unsigned char>(syntax.comment)] = Role::comment;
  roles_[' '] = roles_['\t'] = Role::blank;
  if (syntax.delimiter != ' ') {
    roles_[static_cast<unsigned char>(syntax.delimiter)] = Role::delimiter;
  }
  roles_['\n'] = roles_['\r'] = Role::line_end;
}

bool Records::next(Record& record) {
  for (;; skip_line()) {
    if (place_ == end_) return false;
    record.start = place_;
    skip_blanks();
    if (starts_record()) break;
  }
  record.line = line_;
  record.cells.clear();
  for (;;) {
    record.cells.push_back(take_cell());
    const Role following = role(place_);
    if (following == Role::line_end || at_comment()) break;
    if (following == Role::delimiter) ++place_;
    skip_blanks();
  }
  skip_line();
  return true;
}

std::string_view Records::word_at(const char* place) const {
  const char* end = place;
  while (role(end) == Role::plain || role(end) == Role::comment) ++end;
  return {place, end};
}

// Whether the comment character begins a cell such as #N/A, and not a remark such as "#NB! Old".
bool Records::at_tagged_cell() const {
  const auto skip_to_next = [&](std::string_view cell) {
    const char* next = place_ + cell.size();
    while (role(next) == Role::blank) ++next;
    return next;
  };
  const auto is_here = [&](std::string_view cell) {
    if (cell.empty() || !std::string_view(place_, end_).starts_with(cell)) return false;
    const Role following =
        role(syntax_.delimiter == ' ' ? place_ + cell.size() : skip_to_next(cell));
    return following != Role::plain;
  };
  if (std::ranges::any_of(syntax_.missing, is_here)) return true;
  const std::string_view word = word_at(place_);
  if (!is_here(word)) return false;
  if (Notation{}.is_missing(word)) return true;
  // Between blanks, a remark goes on with words. The view is cut short, as a line may be very long.
  const char* const next = skip_to_next(word);
  Cursor ahead{std::string_view(next, end_).substr(0, 200)};
  return is_spreadsheet_error(word) &&
         (role(next) != Role::plain || Notation{}.classify(word_at(next)) != CellKind::text ||
          std::ranges::any_of(ahead.take_line(), is_digit));
}

// Whether the line is a row but for a first cell such as "####", or an error in words that a remark
// could have too. A row that was commented out has a value after the comment character.
bool Records::at_spoilt_row() const {
  const std::string_view word = word_at(place_);
  const bool is_overflow = word.size() > 2 && word.find_first_not_of('#') == std::string_view::npos;
  const bool may_be_error = syntax_.is_within_table && syntax_.delimiter != ' ' &&
                            is_tagged_word(word) &&
                            Notation{}.classify(word.substr(1)) == CellKind::text;
  if (syntax_.width == 0 || !(is_overflow || may_be_error)) return false;
  const std::string_view line = Cursor{{place_, end_}}.take_line();
  Record row;
  try {
    Records(path_, {line}, {.delimiter = syntax_.delimiter, .comment = '\0'}).next(row);
  } catch (const FormatError&) {
    return false;
  }
  if (row.cells.front() != word || row.cells.size() < syntax_.width ||
      row.filled() > syntax_.width) {
    return false;
  }
  const auto is_no_value = [&](std::string_view cell) {
    return cell == word || Notation{}.is_missing(cell);
  };
  return std::ranges::any_of(row.cells, is_number_by_either_mark) ||
         (syntax_.delimiter != ' ' && row.cells.size() > 1 &&
          std::ranges::all_of(row.cells, is_no_value));
}

bool Records::starts_record() const {
  if (!at_comment()) return role(place_) != Role::line_end;
  const std::string_view line = Cursor{{place_, end_}}.take_line();
  return (syntax_.comment_may_start_cell && role(place_ + 1) == Role::plain &&
          contains(line, syntax_.delimiter)) ||
         at_spoilt_row();
}

void Records::skip_blanks() {
  while (role(place_) == Role::blank) ++place_;
}

void Records::skip_line() {
  while (role(place_) != Role::line_end) ++place_;
  if (place_ != end_ && *place_ == '\r') ++place_;
  if (place_ != end_ && *place_ == '\n') ++place_;
  ++line_;
}

// Stops at a delimiter, a line end, a comment, or the next cell if blanks are the delimiter.
std::string_view Records::take_cell() {
  const char* const start = place_;
  if (place_ == end_ || *place_ != '"') return take_unquoted(start);
  const char* quote = std::find(start + 1, end_, '"');
  while (end_ - quote > 1 && quote[1] == '"') quote = std::find(quote + 2, end_, '"');
  if (quote == end_) reject(path_, "line ", line_, ": a quote is opened and never closed");
  for (const char* letter = start; letter != quote; ++letter) {
    if (*letter == '\n' || (*letter == '\r' && letter[1] != '\n')) ++line_;
  }
  place_ = quote + 1;
  skip_blanks();
  const Role following = role(place_);
  const bool is_parted = place_ != quote + 1 && syntax_.delimiter == ' ';
  if (following == Role::delimiter || following == Role::line_end || is_parted) {
    return {start + 1, quote};
  }
  // Two stray quotes would otherwise swallow the rows between them.
  if (std::string_view(start, quote).find_first_of("\r\n") != std::string_view::npos) {
    reject(path_, "line ", line_, ": text follows the quote that closes ", excerpt({start, quote}));
  }
  return take_unquoted(start);
}

std::string_view Records::take_unquoted(const char* start) {
  for (;;) {
    while (role(place_) == Role::plain || role(place_) == Role::comment) ++place_;
    const std::string_view cell(start, place_);
    skip_blanks();
    const Role following = role(place_);
    if (following == Role::delimiter || following == Role::line_end) return cell;
    // A comment may follow a number, but "Room #4" is one cell.
    if (syntax_.delimiter == ' ' || (at_comment() && is_digit(cell.back()))) return cell;
  }
}

}  // namespace trine::detail::io
