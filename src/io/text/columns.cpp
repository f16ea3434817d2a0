#include "io/text/columns.hpp"

#include <algorithm>
#include <numeric>

#include "io/files.hpp"

namespace trine::detail::io {

namespace {

std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  std::string list;
  for (std::size_t column = 0; column < std::min(names.size(), most); ++column) {
    list += text_of(column > 0 ? ", " : "", excerpt(names[column]));
  }
  return names.size() > most ? text_of(list, " and ", names.size() - most, " more") : list;
}

// An exact match wins over those that differ in case or in the blanks round them.
std::size_t find_name(const std::string& path, const std::vector<std::string>& names,
                      const std::string& wanted) {
  if (names.empty()) {
    fail<ValueError>("load", path, " has no header to find ", excerpt(wanted),
                     " in; pick columns by position, or set the header option");
  }
  const bool has_exact = std::ranges::count(names, wanted) > 0;
  const auto matches = [&](const std::string& name) {
    return has_exact ? name == wanted : lower_case(trim(name)) == lower_case(trim(wanted));
  };
  const auto count = std::ranges::count_if(names, matches);
  if (count == 0) {
    fail<ValueError>("load", path, " has no column ", excerpt(wanted), "; it has ",
                     list_names(names));
  }
  if (count > 1) {
    fail<ValueError>("load", path, " has ", count, " columns called ", excerpt(wanted),
                     "; pick one by position");
  }
  return std::ranges::find_if(names, matches) - names.begin();
}

std::size_t find_column(const std::string& path, const Outline& outline, const Column& column) {
  if (const auto* name = std::get_if<std::string>(&column.key)) {
    return find_name(path, outline.names, *name);
  }
  const std::int64_t position = std::get<std::int64_t>(column.key);
  const auto width = static_cast<std::int64_t>(outline.width);
  if (position < -width || position >= width) {
    fail<ValueError>("load", path, " has ", width, " columns, so there is no column ", position);
  }
  return position < 0 ? position + width : position;
}

}  // namespace

std::vector<std::size_t> pick_columns(const std::string& path, const Outline& outline,
                                      const LoadOptions& options, Table& table) {
  std::vector<std::size_t> asked(options.columns.empty() ? outline.width : 0);
  std::iota(asked.begin(), asked.end(), 0);
  for (const Column& column : options.columns) asked.push_back(find_column(path, outline, column));

  std::vector<std::size_t> kept;
  const bool has_names = !outline.names.empty();
  for (const std::size_t column : asked) {
    if (options.numeric_only && outline.is_text[column]) {
      table.left_out.push_back(has_names ? outline.names[column] : text_of(column));
    } else {
      kept.push_back(column);
      if (has_names) table.names.push_back(outline.names[column]);
    }
  }
  if (kept.empty()) reject(path, "no column holds numbers; they are ", list_names(table.left_out));
  return kept;
}

std::string describe_column(const Outline& outline, std::size_t column) {
  if (outline.names.empty()) return text_of("column ", column);
  return text_of("column ", column, " (", excerpt(outline.names[column]), ")");
}

}  // namespace trine::detail::io
