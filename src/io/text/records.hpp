// Splitting text into records and cells, by RFC 4180 and the ways in which people stray from it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trine::detail::io {

/// A line of the table, or several if a quoted cell holds line ends.
struct Record {
  /// Without their quotes and the blanks round them. A quote inside a quoted cell is still doubled.
  std::vector<std::string_view> cells;
  std::int64_t line = 0;
  const char* start = nullptr;  ///< Where the line begins in the text.

  /// The number of cells up to the last one that is not empty.
  std::size_t filled() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }
  /// Whether it is nothing but delimiters.
  bool is_bare() const { return cells.size() > 1 && filled() == 0; }
  /// Whether the letter stands right before the cell.
  bool is_after(std::size_t column, char letter) const {
    return std::string_view(start, cells[column].data()).ends_with(letter);
  }
  bool is_quoted(std::size_t column) const { return is_after(column, '"'); }
  /// Whether a space follows its first delimiter, as in prose, and none does in the row.
  bool is_prose_beside(const Record& row) const {
    return is_after(1, ' ') && !row.is_after(1, ' ');
  }
};

/// A place in the text at which a line begins.
struct Cursor {
  std::string_view rest;
  std::int64_t line = 1;

  /// Passes one line, and returns it without its end, which is LF, CRLF or CR.
  std::string_view take_line();
  /// This cursor moved on to a record that lies ahead of it.
  Cursor at(const Record& record) const {
    return {rest.substr(record.start - rest.data()), record.line};
  }
};

struct Syntax {
  char delimiter = ',';  ///< ' ' stands for any run of spaces and tabs.
  char comment = '#';
  /// Whether a line such as "#12,3.5" is a row, because the first column holds text.
  bool comment_may_start_cell = false;
  std::span<const std::string> missing{};  ///< Cells such as "#NV" that the user has named.
  std::size_t width = 0;                   ///< Of a row, once it is known.
  bool is_within_table = false;            ///< Above it, "#RATE,100" is a remark.
};

/// Gives the records in turn, passing over blank lines and comments.
class Records {
 public:
  /// `path` is for messages, and must outlive this object.
  Records(const std::string& path, Cursor cursor, Syntax syntax);

  /// Returns false at the end. Throws FormatError for a quote that is never closed.
  bool next(Record& record);

  Cursor cursor() const { return {{place_, end_}, line_}; }
  /// Goes on from another place in the same text.
  void seek(Cursor cursor) {
    place_ = cursor.rest.data();
    line_ = cursor.line;
  }

 private:
  enum class Role : std::uint8_t { plain, blank, delimiter, comment, line_end };

  Role role(const char* place) const {
    return place == end_ ? Role::line_end : roles_[static_cast<unsigned char>(*place)];
  }
  bool at_comment() const { return role(place_) == Role::comment && !at_tagged_cell(); }
  std::string_view word_at(const char* place) const;
  bool at_tagged_cell() const;
  bool at_spoilt_row() const;
  bool starts_record() const;
  void skip_blanks();
  void skip_line();
  std::string_view take_cell();
  std::string_view take_unquoted(const char* start);

  const std::string& path_;
  Syntax syntax_;
  const char* place_;
  const char* end_;
  std::int64_t line_;
  std::array<Role, 256> roles_{};
};

}  // namespace trine::detail::io
