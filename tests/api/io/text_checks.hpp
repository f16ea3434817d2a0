// Loading text from a string, for the tests of the text reader.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/io/scratch.hpp"

namespace trine::test {

template <class ErrorType = FormatError>
void expect_refusal(std::string_view content, const std::vector<std::string_view>& phrases,
                    const LoadOptions& options = {}) {
  const Scratch scratch;
  const std::string path = scratch.write("table.csv", content);
  EXPECT_TRUE(refuses<ErrorType>([&] { load(path, options); }, phrases)) << content;
}

/// That the text loads as the rows, of which there is at least one, under the names.
inline void expect_rows(std::string_view content, const std::vector<std::vector<double>>& rows,
                        const std::vector<std::string>& names = {},
                        const LoadOptions& options = {}) {
  SCOPED_TRACE(content);
  std::vector<double> values;
  for (const std::vector<double>& row : rows) values.insert(values.end(), row.begin(), row.end());
  const Scratch scratch;
  try {
    const Table table = load_table(scratch.write("table.csv", content), options);
    EXPECT_TRUE(holds(table.values, {rows.size(), rows.front().size()}, values));
    EXPECT_EQ(table.names, names);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

}  // namespace trine::test
