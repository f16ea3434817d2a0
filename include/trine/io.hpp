// Reading and writing .npy, .npz, safetensors, Matrix Market and delimited text. A file that cannot
// be opened, read or written throws FileError; one whose content is damaged or ambiguous throws
// FormatError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// A column of a text file, by its name or its position. The first is 0 and the last is -1.
struct TRINE_API Column {
  std::variant<std::int64_t, std::string> key;

  /// From a position, or from a name.
  template <detail::Integer T>
    requires(!detail::OneOf<T, char>)
  Column(T position) : key(AnyInteger(position).value) {}
  Column(std::string name);
  Column(const char* name);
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
  std::optional<std::int64_t> rows{};  ///< The most rows to read. If set, totals are not refused.
  std::vector<std::string> missing{};  ///< More spellings of a missing value, such as "-999".
  char comment = '#';                  ///< '\0' for none.
};

/// The array in a .npy file, the dense form of a Matrix Market file, or the (rows, columns) numbers
/// of a text file, with NaN for missing values. The content tells which it is, and may be
/// compressed with gzip. Throws ValueError for options that make no sense.
TRINE_API Tensor load(const std::string& path, const LoadOptions& options = {});

/// What load_table gives.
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
  std::optional<char> delimiter{};   ///< One of ",;|\t "; any ending of no other format will do.
};

/// Writes a .npy, .csv, .tsv, .txt or .mtx file, as the path's ending says, from which load gives
/// the same values. All but .npy may have .gz added, for gzip. The old file stays whole until the
/// new one is, even if the program is killed.
///
/// Text holds a matrix, or a vector as one column. Throws ValueError for any other shape or ending,
/// and TypeError for a dtype that .npy has no name for.
TRINE_API void save(const std::string& path, const Tensor& x, const SaveOptions& options = {});

/// Tensors by name, in the order in which they were added: what a .npz or safetensors file holds.
class TRINE_API Archive {
 public:
  /// A name and its tensor.
  using Entry = std::pair<std::string, Tensor>;
  /// Text by key.
  using Metadata = std::map<std::string, std::string>;

  Archive() = default;
  /// Throws ValueError if a name repeats.
  Archive(std::initializer_list<Entry> entries);

  /// The tensor of that name. Throws IndexError if there is none.
  Tensor operator[](std::string_view name) const;
  /// Whether there is a tensor of that name.
  bool contains(std::string_view name) const;
  /// Adds a tensor at the end, or replaces the one of that name in its place.
  void set(std::string name, Tensor tensor);

  // It is a range of entries, as a standard container is.
  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  /// Text beside the tensors, for which only safetensors has room.
  Metadata& metadata() { return metadata_; }
  const Metadata& metadata() const { return metadata_; }

 private:
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t, std::less<>> positions_;
  Metadata metadata_;
};

/// The options of load_archive.
struct LoadArchiveOptions {
  /// Tensors of this dtype's kind (bool, integer, floating or complex) are converted to it.
  std::optional<DType> dtype{};
  std::optional<Device> device{};
  /// The entries to read, in this order; by default all. The others may hold anything.
  std::optional<std::vector<std::string>> names{};
  /// Whether tensors on the CPU may lie in the pages of a safetensors file, which no other program
  /// may then overwrite or shorten. Writing to the tensors, or saving to the path, is always safe.
  bool memory_map = true;
};

/// The tensors of a .npz or safetensors file; the content tells which it is. All are checked before
/// memory is allocated for any. Throws ValueError for a name that the file lacks, and TypeError for
/// a dtype that the device lacks.
TRINE_API Archive load_archive(const std::string& path, const LoadArchiveOptions& options = {});

/// The options of save_archive.
struct SaveArchiveOptions {
  bool compressed = false;  ///< For .npz alone.
};

/// Writes a .npz or .safetensors file, as the path's ending says. The old file stays whole until
/// the new one is. Throws ValueError for any other ending and for a name or metadata that the
/// format cannot hold, and TypeError for such a dtype.
TRINE_API void save_archive(const std::string& path, const Archive& archive,
                            const SaveArchiveOptions& options = {});

}  // namespace trine
