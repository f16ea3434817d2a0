#include "io/text/numbered_header.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "io/files.hpp"

namespace trine::detail::io {

namespace {

bool is_bare_integer(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && std::ranges::all_of(cell, is_digit);
}

bool is_year(double number) { return number >= 1800 && number < 2200; }

bool is_truth_value(std::string_view cell) {
  return lower_case(cell) == "true" || lower_case(cell) == "false";
}

// Whole numbers that rise or fall all the way.
struct Series {
  std::vector<double> terms;

  double step() const { return terms.size() > 1 ? terms[1] - terms[0] : 1; }
  bool is_evenly_spaced() const {
    const auto differs = [&](double a, double b) { return b - a != step(); };
    return std::ranges::adjacent_find(terms, differs) == terms.end();
  }
  // Any two numbers are evenly spaced.
  bool is_scale() const { return terms.size() > 2 && is_evenly_spaced(); }
  bool counts_from(double start) const {
    return terms.front() == start && step() == 1 && is_evenly_spaced();
  }
};

// Sets a line's cells in the columns of numbers against the cells below them.
class Comparison {
 public:
  Comparison(const Survey& survey, RecordSpan rows)
      : survey_(survey), first_(rows.front()), columns_(survey.telling_columns(first_)) {
    for (const Record& row : rows.subspan(1)) {
      if (row.cells.size() >= first_.filled() && !row.is_bare()) below_.push_back(&row);
    }
    // pandas, R and pivot tables give the column of the rows' labels no name.
    has_corner_ =
        first_.cells.front().empty() &&
        std::ranges::none_of(below_, [](const Record* row) { return row->cells[0].empty(); });
    if (has_corner_) std::erase(columns_, 0);
  }

  Likeness likeness() const {
    if (columns_.empty() || below_.empty()) return Likeness::none;
    if (has_words() || is_alone_in_quotes() || (has_corner_ && survey_.is_text.front())) {
      return Likeness::likely;
    }
    const std::optional<Series> names = series_in(first_);
    if (!names) return Likeness::none;
    const bool is_several = names->terms.size() > 1;
    if (are_years(*names) || (has_corner_ && (is_several || names->counts_from(0)))) {
      return Likeness::likely;
    }
    const bool is_possible = (is_several && is_unlike_rows(*names)) || has_word_over_dates();
    return is_possible ? Likeness::possible : Likeness::none;
  }

 private:
  template <class Test>
  std::size_t count_in(const Record& row, Test test) const {
    return std::ranges::count_if(columns_,
                                 [&](std::size_t column) { return test(row.cells[column]); });
  }

  template <class Test>
  std::size_t count_below(Test test) const {
    std::size_t count = 0;
    for (const Record* row : below_) count += count_in(*row, test);
    return count;
  }

  std::optional<Series> series_in(const Record& row) const {
    if (count_in(row, is_bare_integer) < columns_.size()) return std::nullopt;
    std::vector<double> terms;
    terms.reserve(columns_.size());
    for (const std::size_t column : columns_) {
      terms.push_back(Notation{}.parse_real<double>(row.cells[column]).value_or(0));
    }
    const bool is_ordered =
        std::ranges::adjacent_find(terms, std::greater_equal()) == terms.end() ||
        std::ranges::adjacent_find(terms, std::less_equal()) == terms.end();
    return is_ordered ? std::optional(Series{terms}) : std::nullopt;
  }

  // Sodium is spelled as a missing value is, and a cross table's classes as truth values are.
  bool has_words() const {
    const auto is_sodium = [](std::string_view cell) { return cell == "Na"; };
    return (count_in(first_, is_sodium) > 0 && count_below(is_sodium) == 0) ||
           (count_in(first_, is_truth_value) == columns_.size() &&
            count_below(is_truth_value) == 0 && count_below(is_number_by_either_mark) > 0);
  }

  // A number that holds a comma may need its quotes.
  bool is_alone_in_quotes() const {
    return std::ranges::all_of(columns_, [&](std::size_t column) {
      const std::string_view cell = first_.cells[column];
      const auto has_quotes = [&](const Record* row) { return row->is_quoted(column); };
      return has_quotes(&first_) && !cell.empty() && !contains(cell, ',') &&
             std::ranges::none_of(below_, has_quotes);
    });
  }

  bool are_years(const Series& names) const {
    if (!std::ranges::all_of(names.terms, is_year)) return false;
    const auto count_numbers = [&](auto test) {
      return count_below([&](std::string_view cell) {
        const std::optional<double> number = survey_.source.notation.parse_real<double>(cell);
        return number && test(*number);
      });
    };
    const std::size_t numbers = count_below(is_number_by_either_mark);
    if (names.is_scale()) return count_numbers(is_year) < numbers;
    // One or two amounts may lie among the years by chance, but then so do others near them.
    const std::size_t near = count_numbers([](double x) { return x >= 1000 && x < 3000; });
    return names.terms.size() > 1 ? 2 * near < numbers : near == 0 && numbers > 0;
  }

  // Rows that begin with a label are no simulation's, whose first row is often round numbers.
  bool is_unlike_rows(const Series& names) const {
    const Record& second = *below_.front();
    if (names.counts_from(0) && count_in(second, is_bare_integer) < columns_.size()) return true;
    const bool has_labels = survey_.has_text_column();
    if (count_below(is_bare_integer) == 0) return has_labels || names.is_scale();
    const std::optional<Series> next = series_in(second);
    return has_labels && names.is_scale() && !(next && next->is_scale());
  }

  bool has_word_over_dates() const {
    const auto is_dated = [](const Record* row) {
      const std::string_view cell = row->cells.front();
      return !cell.empty() && is_digit(cell.front()) &&
             cell.find_first_of("-/:.") != std::string_view::npos;
    };
    const std::string_view cell = first_.cells.front();
    return survey_.is_text.front() && survey_.source.notation.classify(cell) == CellKind::text &&
           std::ranges::none_of(cell, is_digit) && std::ranges::all_of(below_, is_dated);
  }

  const Survey& survey_;
  const Record& first_;
  std::vector<std::size_t> columns_;
  std::vector<const Record*> below_;
  bool has_corner_ = false;
};

}  // namespace

Likeness likeness_to_header(const Survey& survey, RecordSpan rows) {
  if (rows.size() < 2 || !survey.fits(rows.front()) || rows.front().filled() < survey.width) {
    return Likeness::none;
  }
  return Comparison(survey, rows).likeness();
}

bool holds_bare_integers(const Record& record) {
  for (std::size_t column = 0; column < record.cells.size(); ++column) {
    if (record.is_quoted(column) || !is_bare_integer(record.cells[column])) return false;
  }
  return true;
}

}  // namespace trine::detail::io
