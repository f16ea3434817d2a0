// Choosing a file's format.
#include "trine/io.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string_view>

#include "io/npy.hpp"
#include "io/npy_header.hpp"
#include "io/text/reader.hpp"
#include "io/text/writer.hpp"
#include "ops/typing.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;
using namespace detail::io;

namespace {

struct Signature {
  std::string_view start;
  const char* meaning;
};

constexpr std::array<Signature, 8> foreign_formats{{
    {"PK\3\4", "a zip archive, such as .npz or .xlsx; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
    {"\x1F\x8B", "compressed with gzip; unpack it"},
    {"\x80\x04\x95", "a Python pickle, which is never read"},
    {"\x80\x05\x95", "a Python pickle, which is never read"},
    {"\x89HDF", "an HDF5 file; save the array as .npy"},
    {"PAR1\x15", "a Parquet file; save the table as CSV"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the content with `git lfs pull`"},
}};

bool has_ending(const std::string& path, std::string_view ending) {
  return lower_case(path).ends_with(ending);
}

bool holds_npy(const InputFile& file) {
  const std::string start = file.peek(32);
  if (start.starts_with(npy_magic)) return true;
  if (start.empty()) reject(file.path(), "the file is empty");
  for (const Signature& format : foreign_formats) {
    if (start.starts_with(format.start)) reject(file.path(), "this is ", format.meaning);
  }
  if (has_ending(file.path(), ".npy")) reject(file.path(), "this does not start as .npy files do");
  return false;
}

bool has_text_options(const LoadOptions& options) {
  return !options.columns.empty() || options.delimiter || options.decimal || options.thousands ||
         options.header || options.skip_lines != 0 || options.rows || !options.missing.empty();
}

Table read_table(const std::string& path, const LoadOptions& options, Device device) {
  const DType text_dtype = choose_dtype("load", device, options.dtype, float64);
  InputFile file(path);
  if (!holds_npy(file)) return read_text(file, text_dtype, options);
  if (has_text_options(options)) {
    fail<ValueError>("load", path,
                     " is a .npy file, which takes only the options dtype and device");
  }
  Tensor x = read_npy(file, options.dtype);
  if (options.dtype) x = std::move(x).astype(*options.dtype);
  if (!supports(device, x.dtype())) {
    fail<TypeError>("load", path, " holds ", x.dtype(), ", which ", device,
                    " lacks; set the dtype option to ", native_dtype(device, x.dtype()));
  }
  return {std::move(x), {}, {}};
}

Table load_any(const std::string& path, const LoadOptions& options) {
  const Device device = choose_device(options.device);
  try {
    Table table = read_table(path, options, device);
    table.values = table.values.to(device);
    return table;
  } catch (const std::bad_alloc&) {
    fail<MemoryError>("load", "the host's memory does not hold ", path);
  }
}

char delimiter_for(const std::string& path) {
  if (has_ending(path, ".csv")) return ',';
  if (has_ending(path, ".tsv")) return '\t';
  if (has_ending(path, ".txt")) return ' ';
  fail<ValueError>("save", "the name ", path,
                   " does not tell the format; end it with .npy, .csv, .tsv or .txt");
}

}  // namespace

Tensor load(const std::string& path, const LoadOptions& options) {
  return load_any(path, options).values;
}

Table load_table(const std::string& path, const LoadOptions& options) {
  Table table = load_any(path, options);
  if (table.values.ndim() == 1) table.values = expand_dims(std::move(table.values), 1);
  if (table.values.ndim() != 2) {
    fail<FormatError>("load_table", path, ": shape ", table.values.shape(), " is not a table's");
  }
  return table;
}

void save(const std::string& path, const Tensor& x, const SaveOptions& options) {
  if (!has_ending(path, ".npy")) {
    write_text(path, x, options.names,
               options.delimiter ? *options.delimiter : delimiter_for(path));
  } else if (options.names.empty() && !options.delimiter) {
    write_npy(path, x);
  } else {
    fail<ValueError>("save", "a .npy file has no names or delimiter; save ", path, " as .csv");
  }
}

}  // namespace trine
