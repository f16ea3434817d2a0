#include "io/archives/safetensors.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "core/dtypes.hpp"
#include "io/archives/json.hpp"
#include "io/host_array.hpp"
#include "trine/creation.hpp"

namespace trine::detail::io {

namespace {

constexpr std::size_t length_field = 8;
// The safetensors package reads none that is longer.
constexpr std::size_t longest_json_header = 100'000'000;

// In the order of all_dtypes. complex128 has none.
constexpr std::array<std::string_view, all_dtypes.size() - 1> dtype_codes{
    "BOOL", "I8",      "I16",     "I32", "I64",  "U8",  "U16", "U32",
    "U64",  "F8_E4M3", "F8_E5M2", "F16", "BF16", "F32", "F64", "C64"};

std::optional<DType> dtype_of_code(std::string_view code) {
  const auto* found = std::ranges::find(dtype_codes, code);
  if (found == dtype_codes.end()) return std::nullopt;
  return all_dtypes[found - dtype_codes.begin()];
}

SafetensorsHeader read_json_header(InputFile& file) {
  const std::uint64_t length = from_little_endian(file.read(length_field));
  if (length > file.remaining()) {
    reject(file.path(), "the header claims ", format_bytes(length), ", but only ",
           format_bytes(file.remaining()), " follow; the file is cut short, or not safetensors");
  }
  if (length > longest_json_header) {
    reject(file.path(), "the header claims ", format_bytes(length), ", and the limit is ",
           format_bytes(longest_json_header));
  }
  return parse_safetensors_header(file.path(), file.read(length));
}

void check_record(const InputFile& file, const TensorRecord& record) {
  const std::string label = entry_label(file.path(), record.name);
  if (record.begin > record.end) {
    reject(label, "its offsets run backwards, from ", record.begin, " to ", record.end);
  }
  if (record.end > file.remaining()) {
    reject(label, "it ends at offset ", record.end, ", but only ", file.remaining(),
           " bytes follow the header; the file is cut short, or the offset is out of range");
  }
  const std::optional<DType> dtype = dtype_of_code(record.dtype);
  if (!dtype) return;  // That is a fault only if the entry is wanted.
  const std::uint64_t bytes = record.end - record.begin;
  const auto count = static_cast<std::uint64_t>(element_count(record.shape));
  if (bytes % itemsize(*dtype) != 0 || bytes / itemsize(*dtype) != count) {
    reject(label, "shape ", record.shape, " has ", count, " elements of ", *dtype,
           ", but its offsets span ", bytes, " bytes");
  }
}

void check_records_fill_file(const InputFile& file, std::vector<TensorRecord> records) {
  std::ranges::sort(records, {}, [](const auto& each) { return std::pair(each.begin, each.end); });
  const TensorRecord* last = nullptr;
  std::uint64_t filled = 0;
  for (const TensorRecord& record : records) {
    if (record.begin < filled) {
      reject(file.path(), "the entries ", show_name(last->name), " and ", show_name(record.name),
             " overlap");
    }
    if (record.begin > filled) {
      reject(file.path(), "the ", record.begin - filled, " bytes before ", show_name(record.name),
             " belong to no entry");
    }
    last = &record;
    filled = record.end;
  }
  if (filled < file.remaining()) {
    reject(file.path(), file.remaining() - filled, " more bytes follow the last entry");
  }
}

Tensor read_elements(const InputFile& file, const std::shared_ptr<std::byte>& mapping,
                     std::uint64_t offset, DType dtype, const Shape& shape) {
  if (mapping && offset % itemsize(real_dtype(dtype)) == 0 && element_count(shape) > 0) {
    return adopt({mapping.get() + offset, dtype, shape}, [mapping] {});
  }
  HostArray array(dtype, shape);
  file.read_at(offset, array.data(), array.bytes());
  return std::move(array).release(shape);
}

TensorRecord make_record(const std::string& name, const Tensor& x) {
  if (name == metadata_key) {
    fail<ValueError>("save", "safetensors keeps the name ", show_name(name), " for the metadata");
  }
  if (x.dtype() == complex128) {
    fail<TypeError>("save", show_name(name), " holds complex128, for which safetensors has no name",
                    "; save as .npz, or convert with astype(complex64)");
  }
  return {name, std::string(dtype_codes[static_cast<std::size_t>(x.dtype())]), x.shape()};
}

}  // namespace

Contents check_safetensors(InputFile& file, const LoadArchiveOptions& options) {
  SafetensorsHeader header = read_json_header(file);
  std::vector<std::string> names(header.tensors.size());
  std::ranges::transform(header.tensors, names.begin(), &TensorRecord::name);
  const std::vector<std::size_t> picked = pick_entries(file.path(), names, options.names);
  for (const TensorRecord& record : header.tensors) check_record(file, record);
  check_records_fill_file(file, header.tensors);

  const std::shared_ptr<std::byte> mapping = options.memory_map ? file.map() : nullptr;
  const std::uint64_t start = file.size() - file.remaining();
  Contents contents{{}, std::move(header.metadata)};
  for (const std::size_t position : picked) {
    const TensorRecord& record = header.tensors[position];
    const std::optional<DType> dtype = dtype_of_code(record.dtype);
    if (!dtype) {
      reject(entry_label(file.path(), record.name), "trine lacks its dtype, ",
             excerpt(record.dtype), "; pick other entries with the names option");
    }
    const auto read = [&file, mapping, offset = start + record.begin, dtype, shape = record.shape] {
      return read_elements(file, mapping, offset, *dtype, shape);
    };
    contents.entries.push_back({record.name, *dtype, read});
  }
  return contents;
}

Listing list_safetensors(InputFile& file) {
  SafetensorsHeader header = read_json_header(file);
  for (const TensorRecord& record : header.tensors) check_record(file, record);
  check_records_fill_file(file, header.tensors);

  const std::uint64_t start = file.size() - file.remaining();
  Listing listing{{}, std::move(header.metadata)};
  for (const TensorRecord& record : header.tensors) {
    ListedArray& array = listing.arrays.emplace_back();
    array.name = record.name;
    const std::optional<DType> dtype = dtype_of_code(record.dtype);
    if (!dtype) {
      array.fault = text_of(entry_label(file.path(), record.name), ": trine lacks its dtype, ",
                            excerpt(record.dtype), "; its shape is ", record.shape);
      continue;
    }
    const auto read = [&file, offset = start + record.begin, dtype](const Shape& shape) {
      return read_elements(file, nullptr, offset, *dtype, shape);
    };
    array.dtype = *dtype;
    array.shape = record.shape;
    array.read = [read, shape = record.shape] { return read(shape); };
    array.read_start = read;
  }
  return listing;
}

void write_safetensors(const std::string& path, const Archive& archive) {
  SafetensorsHeader header{{}, archive.metadata()};
  std::vector<Tensor> tensors;
  for (const auto& [name, x] : archive) {
    header.tensors.push_back(make_record(name, x));
    tensors.push_back(x);
  }
  // The format allows no padding between tensors, so the widest go first, and all are aligned. The
  // header keeps the archive's order.
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return itemsize(tensors[i].dtype()); });
  std::uint64_t filled = 0;
  for (const std::size_t i : order) {
    header.tensors[i].begin = filled;
    filled += tensors[i].size() * itemsize(tensors[i].dtype());
    header.tensors[i].end = filled;
  }
  std::string text = format_safetensors_header(header);
  text.resize(round_up<std::size_t>(length_field + text.size(), 64) - length_field, ' ');
  if (text.size() > longest_json_header) {
    fail<ValueError>("save", "the names and metadata take ", format_bytes(text.size()),
                     ", and safetensors allows ", format_bytes(longest_json_header));
  }

  OutputFile file(path);
  file.write(to_little_endian(text.size(), length_field));
  file.write(text);
  for (const std::size_t i : order) file.write(elements_to_save(tensors[i]).characters());
  file.commit();
}

}  // namespace trine::detail::io
