#include "io/text/marks.hpp"

#include <optional>
#include <vector>

#include "io/files.hpp"
#include "io/text/columns.hpp"

namespace trine::detail::io {

namespace {

constexpr std::int64_t many_cells = 100;

// What some cells say about the decimal mark.
struct MarkCensus {
  struct Evidence {
    std::int64_t cells = 0;  // That are numbers under this mark alone.
    bool has_thousands = false;
  };
  // A number under either mark, such as "1,234".
  struct Doubt {
    std::string_view cell;
    std::int64_t line;
    std::size_t column;
  };

  Evidence points;
  Evidence commas;
  std::optional<Doubt> doubtful_point;
  std::optional<Doubt> doubtful_comma;

  void add(const Notation& notation, const Record& record, std::size_t column) {
    const std::string_view cell = record.cells[column];
    if (cell.find_first_of(".,") == std::string_view::npos || notation.is_missing(cell)) return;
    const bool by_point = Notation{'.'}.classify(cell) == CellKind::number;
    const bool by_comma = Notation{','}.classify(cell) == CellKind::number;
    if (by_point && by_comma) {
      std::optional<Doubt>& first = contains(cell, ',') ? doubtful_comma : doubtful_point;
      if (!first) first = Doubt{cell, record.line, column};
    } else if (by_point || by_comma) {
      Evidence& side = by_point ? points : commas;
      ++side.cells;
      side.has_thousands = side.has_thousands || contains(cell, by_point ? ',' : '.');
    }
  }

  bool is_empty() const { return points.cells + commas.cells == 0; }
  bool favours_commas() const { return commas.cells > points.cells; }
  // Points are the rule, so a few stray commas do not end the search.
  bool has_many_commas() const { return commas.cells > many_cells && favours_commas(); }

  void apply(Notation& notation) const {
    notation.decimal = favours_commas() ? ',' : '.';
    notation.has_thousands = (favours_commas() ? commas : points).has_thousands;
  }
};

bool may_be_other_than_points(const Source& source, std::string_view text) {
  const char delimiter = source.syntax.delimiter;
  // Between commas, a number holds one only in quotes.
  return contains(text, delimiter == ',' ? '"' : ',') || (delimiter == ';' && contains(text, '.'));
}

}  // namespace

void guess_marks(Source& source) {
  if (!may_be_other_than_points(source, source.cursor.rest)) return;
  MarkCensus census;
  Records records = source.records();
  Record record;
  for (std::size_t count = 0; count < sample_records && records.next(record); ++count) {
    for (std::size_t column = 0; column < record.cells.size(); ++column) {
      census.add(source.notation, record, column);
    }
    if (census.has_many_commas() || census.points.cells > many_cells) break;
  }
  census.apply(source.notation);
}

void settle_marks(Source& source, const Outline& outline, std::span<const std::size_t> columns) {
  MarkCensus wanted;
  MarkCensus others;
  // Semicolons are the delimiter where the comma is the decimal mark. So only there is "1.234" in
  // doubt by itself, and only there do many commas in other columns speak for the wanted ones.
  const bool has_semicolons = source.syntax.delimiter == ';';
  const auto others_decide = [&] {
    return has_semicolons && wanted.is_empty() && others.has_many_commas();
  };
  const auto doubt = [&] {
    const bool doubts_points = has_semicolons || others.favours_commas();
    return wanted.doubtful_comma || !doubts_points ? wanted.doubtful_comma : wanted.doubtful_point;
  };
  const auto is_settled = [&] {
    return wanted.points.cells > 0 || wanted.has_many_commas() || others_decide() ||
           (wanted.is_empty() && others.points.cells > 0 && !doubt());
  };
  if (may_be_other_than_points(source, outline.body.rest)) {
    std::vector<bool> is_wanted(outline.width);
    for (const std::size_t column : columns) is_wanted[column] = true;
    Records records(source.path, outline.body, source.syntax);
    Record record;
    for (std::size_t count = 0; (count < sample_records || !is_settled()) && records.next(record);
         ++count) {
      for (std::size_t column = 0; column < std::min(record.cells.size(), outline.width);
           ++column) {
        if (is_wanted[column]) {
          wanted.add(source.notation, record, column);
        } else if (count < sample_records) {
          others.add(source.notation, record, column);
        }
      }
    }
  }
  if (const auto found = doubt(); found && wanted.is_empty() && !others_decide()) {
    const char mark = contains(found->cell, ',') ? ',' : '.';
    reject(source.path, "line ", found->line, ", ", describe_column(outline, found->column),
           ": the '", mark, "' in ", excerpt(found->cell),
           " could mark decimals or thousands; set the decimal or the thousands option to '", mark,
           "'");
  }
  (others_decide() ? others : wanted).apply(source.notation);
}

}  // namespace trine::detail::io
