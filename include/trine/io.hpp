// Reading and writing .npy files and delimited text. A file that cannot be opened, read or written
// throws FileError; one whose content is damaged or ambiguous throws FormatError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// A column of a text file, by its name or its position. The first is 0 and the last is -1.
struct Column {
  std::variant<std::int64_t, std::string> key;

  template <detail::Integer T>
    requires(!detail::OneOf<T, char>)
  Column(T position) : key(AnyInteger(position).value) {}
  Column(std::string name) : key(std::move(name)) {}
  Column(const char* name) : key(std::string(name != nullptr ? name : "")) {}
};

/// Whatever is unset is worked out from the file. All but the first two are for text alone.
struct LoadOptions {
  std::optional<DType> dtype{};  ///< By default a .npy file's own, and float64 for text.
  std::optional<Device> device{};
  std::vector<Column> columns{};       ///< The columns to read, in this order; by default all.
  bool numeric_only = false;           ///< Leave out columns that hold mostly text or dates.
  std::optional<char> delimiter{};     ///< ' ' stands for any run of spaces and tabs.
  std::optional<char> decimal{};       ///< '.' or ','.
  std::optional<char> thousands{};     ///< '.' or ','; the other one is then the decimal mark.
  std::optional<bool> header{};        ///< Whether the table's first line names the columns.
  std::int64_t skip_lines = 0;         ///< Lines to pass over at the top, of any kind.
  std::optional<std::int64_t> rows{};  ///< The most rows to read.
  std::vector<std::string> missing{};  ///< More spellings of a missing value, such as "-999".
  char comment = '#';                  ///< '\0' for none.
};

/// The array in a .npy file, or the (rows, columns) numbers of a text file, with NaN for missing
/// values. The content tells which it is. Throws ValueError for options that make no sense.
TRINE_API Tensor load(const std::string& path, const LoadOptions& options = {});

struct Table {
  Tensor values;                      ///< (rows, columns)
  std::vector<std::string> names;     ///< One for each column, or none if there is no header.
  std::vector<std::string> left_out;  ///< The columns that numeric_only dropped.
};

/// load, with the names of the columns. In a .npy file, a vector counts as one column, and any
/// other array that is not a matrix throws FormatError.
TRINE_API Table load_table(const std::string& path, const LoadOptions& options = {});

/// These are for text alone.
struct SaveOptions {
  std::vector<std::string> names{};  ///< A header, with one name for each column.
  std::optional<char> delimiter{};   ///< One of ",;|\t "; it makes any path but .npy a text file.
};

/// Writes a .npy, .csv, .tsv or .txt file, as the path's ending says, from which load gives the
/// same values. The old file stays whole until the new one is, even if the program is killed.
///
/// Text holds a matrix, or a vector as one column. Throws ValueError for any other shape or ending,
/// and TypeError for a dtype that .npy has no name for.
TRINE_API void save(const std::string& path, const Tensor& x, const SaveOptions& options = {});

}  // namespace trine
