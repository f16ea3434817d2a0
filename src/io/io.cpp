// Choosing a file's format.
#include "trine/io.hpp"

#include <new>

#include "io/archives/npz.hpp"
#include "io/formats.hpp"
#include "io/matrix_market/market.hpp"
#include "io/npy.hpp"
#include "io/text/encoding.hpp"
#include "io/text/reader.hpp"
#include "io/text/writer.hpp"
#include "ops/typing.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;
using namespace detail::io;

namespace {

bool has_text_options(const LoadOptions& options) {
  return !options.columns.empty() || options.delimiter || options.decimal || options.thousands ||
         options.header || options.skip_lines != 0 || options.rows || !options.missing.empty();
}

void forbid_text_options(const std::string& path, const char* kind, const LoadOptions& options) {
  if (!has_text_options(options)) return;
  fail<ValueError>("load", path, " is a ", kind,
                   " file, which takes only the options dtype and device");
}

Table read_table(const std::string& path, const LoadOptions& options, Device device) {
  const DType text_dtype = choose_dtype("load", device, options.dtype, float64);
  InputFile file(path);
  const Format format = identify(file);
  if (format == Format::text) {
    const std::string text = read_characters(file);
    // Without its banner, such a file would pass for a table of three columns.
    if (!starts_as_market(text) && !has_market_ending(path))
      return read_text(path, text, text_dtype, options);
    forbid_text_options(path, "Matrix Market", options);
    return {dense_form(path, read_market(path, text, options.dtype, device)), {}, {}};
  }
  if (format == Format::zip) reject_foreign_zip(path, read_zip_directory(file));
  if (format != Format::npy) {
    reject(path, "this is ", format == Format::zip ? "a zip archive" : "a safetensors file",
           ", which may hold several tensors; read it with load_archive");
  }
  forbid_text_options(path, ".npy", options);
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
  const std::string_view name(path.data(), path.size() - (has_ending(path, ".gz") ? 3 : 0));
  if (has_ending(name, ".csv")) return ',';
  if (has_ending(name, ".tsv")) return '\t';
  if (has_ending(name, ".txt")) return ' ';
  fail<ValueError>("save", "the name ", path,
                   " does not tell the format; end it with .npy, .csv, .tsv, .txt or .mtx");
}

void save_as_market(const std::string& path, const Tensor& x) {
  if (x.ndim() != 1 && x.ndim() != 2) {
    fail<ValueError>("save", "Matrix Market holds one or two axes, not shape ", x.shape(),
                     "; reshape it, or save it as .npy");
  }
  const Tensor matrix = x.ndim() == 1 ? expand_dims(x, 1) : x;
  write_market(path, {matrix.shape(), matrix});
}

}  // namespace

Column::Column(std::string name) : key(std::move(name)) {}
Column::Column(const char* name) : Column(std::string(name != nullptr ? name : "")) {}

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
  if (has_ending(path, ".npz") || has_ending(path, ".safetensors")) {
    fail<ValueError>("save", path, " would hold tensors by name; write it with save_archive");
  }
  const bool is_npy = has_ending(path, ".npy");
  if (!is_npy && !has_market_ending(path)) {
    write_text(path, x, options.names,
               options.delimiter ? *options.delimiter : delimiter_for(path));
  } else if (!options.names.empty() || options.delimiter) {
    fail<ValueError>("save", "a ", is_npy ? ".npy" : "Matrix Market",
                     " file has no names or delimiter; save ", path, " as .csv");
  } else if (is_npy) {
    write_npy(path, x);
  } else {
    save_as_market(path, x);
  }
}

}  // namespace trine
