// Inspecting delimited text and Matrix Market.
#include <algorithm>

#include "command/inspection.hpp"
#include "command/summary.hpp"
#include "io/matrix_market/header.hpp"
#include "io/text/encoding.hpp"
#include "io/text/reader.hpp"
#include "trine/indexing.hpp"

namespace trine::detail::command {

namespace {

void inspect_table(std::ostream& output, const std::string& path, const std::string& text,
                   const InspectOptions& options) {
  const Table table = io::read_text(path, text, options.load.dtype.value_or(float64), options.load);
  const Tensor& values = table.values;
  output << escaped(path)
         << text_of(": delimited text, ", values.dtype(), ' ', values.shape(), '\n');

  constexpr std::int64_t most_columns = 100;
  const std::int64_t shown =
      options.is_full ? values.shape(1) : std::min(values.shape(1), most_columns);
  const Row titles{"column"};
  std::vector<Row> rows{options.is_brief ? titles : with_summary_titles(titles)};
  for (std::int64_t column = 0; column < shown; ++column) {
    const auto position = static_cast<std::size_t>(column);
    const Row row{table.names.empty() ? text_of(column) : shown_name(table.names[position])};
    rows.push_back(options.is_brief ? row : with_summary(row, values(whole, column)));
  }
  print_rows(output, rows, "  ");
  if (shown < values.shape(1)) {
    output << "  and " << values.shape(1) - shown << " more, which --full shows\n";
  }
  for (const std::string& name : table.left_out) {
    output << (&name == table.left_out.data() ? "\nnot numbers, and left out: " : ", ")
           << shown_name(name) << (&name == &table.left_out.back() ? "\n" : "");
  }
  if (!options.is_brief) output << '\n' << preview_of(values) << '\n';
}

void print_first_entries(std::ostream& output, const io::MarketMatrix& matrix) {
  const std::int64_t shown = std::min<std::int64_t>(matrix.values.size(), 6);
  if (shown == 0) return;
  std::vector<Row> rows;
  rows.reserve(shown + 1);
  for (std::int64_t entry = 0; entry < shown; ++entry) {
    rows.push_back({text_of('(', matrix.rows(entry).item<std::int64_t>(), ", ",
                            matrix.columns(entry).item<std::int64_t>(), ')'),
                    to_string(matrix.values(entry))});
  }
  if (shown < matrix.values.size()) rows.push_back({"..."});
  output << "\nentries, with places counted from 0:\n";
  print_rows(output, rows, "  ");
}

void inspect_market(std::ostream& output, const std::string& path, const std::string& text,
                    const InspectOptions& options) {
  const io::MarketHeader header = io::read_market_header(path, text);
  const io::MarketMatrix matrix = io::read_market(path, text, options.load.dtype, Device());
  output << escaped(path) << ": Matrix Market, "
         << (header.has_coordinates ? "sparse, " : "dense, ")
         << io::mirroring_words[static_cast<std::size_t>(header.mirroring)]
         << (header.field == io::MarketField::pattern ? ", pattern\n" : "\n");
  Row titles{"dtype", "shape"};
  Row row{text_of(matrix.values.dtype()), text_of(matrix.shape)};
  if (matrix.has_coordinates) {
    titles.emplace_back("entries");
    row.push_back(text_of(matrix.values.size()));
  }
  if (options.is_brief) return print_rows(output, {titles, row}, "  ");
  print_rows(output, {with_summary_titles(titles), with_summary(row, matrix.values)}, "  ");
  if (matrix.has_coordinates) {
    print_first_entries(output, matrix);
  } else {
    output << '\n' << preview_of(matrix.values) << '\n';
  }
}

}  // namespace

void inspect_text(Invocation& call, io::InputFile& file, const InspectOptions& options) {
  const std::string text = io::read_characters(file);
  const bool is_market = io::starts_as_market(text) || io::has_market_ending(file.path());
  (is_market ? inspect_market : inspect_table)(call.output(), file.path(), text, options);
}

}  // namespace trine::detail::command
