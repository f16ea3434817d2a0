// The public functions for archives.
#include <algorithm>
#include <array>
#include <filesystem>
#include <new>

#include "core/dtypes.hpp"
#include "io/archives/json.hpp"
#include "io/archives/npz.hpp"
#include "io/archives/safetensors.hpp"
#include "io/formats.hpp"
#include "io/npy_header.hpp"
#include "ops/typing.hpp"
#include "trine/binding.hpp"
#include "trine/runtime.hpp"

namespace trine {

using namespace detail;
using namespace detail::io;

namespace {

Contents check_contents(InputFile& file, const LoadArchiveOptions& options) {
  const Format format = identify(file);
  if (format == Format::zip) return check_npz(file, options);
  if (format == Format::safetensors) return check_safetensors(file, options);
  reject(file.path(), "this is neither .npz nor safetensors; read .npy and text with load");
}

DType loaded_dtype(DType stored, std::optional<DType> wanted) {
  return wanted && kind_of(*wanted) == kind_of(stored) ? *wanted : stored;
}

Archive read_archive(const std::string& path, const LoadArchiveOptions& options) {
  const Device device = choose_device(options.device);
  if (options.dtype) require_dtype("load", device, *options.dtype);
  InputFile file(path);
  Contents contents = check_contents(file, options);
  for (const CheckedEntry& entry : contents.entries) {
    if (supports(device, loaded_dtype(entry.dtype, options.dtype))) continue;
    fail<TypeError>("load", entry_label(path, entry.name), " holds ", entry.dtype, ", which ",
                    device, " lacks; set the dtype option to ", native_dtype(device, entry.dtype),
                    options.dtype ? " in a call for such names alone" : "",
                    ", or load onto the CPU");
  }
  Archive archive;
  archive.metadata() = std::move(contents.metadata);
  // One at a time, so that the host never holds more than one that is on its way to a GPU.
  for (CheckedEntry& entry : contents.entries) {
    Tensor x = entry.read().astype(loaded_dtype(entry.dtype, options.dtype)).to(device);
    eval(x);
    archive.set(std::move(entry.name), std::move(x));
  }
  return archive;
}

void require_text(std::string_view what, const std::string& text) {
  if (!is_utf8(text)) fail<ValueError>("save", what, ' ', show_name(text), " is not UTF-8");
}

}  // namespace

Archive::Archive(std::initializer_list<Entry> entries) {
  for (const auto& [key, tensor] : entries) {
    if (contains(key)) fail<ValueError>("Archive", "two entries are called ", show_name(key));
    set(key, tensor);
  }
}

Tensor Archive::operator[](std::string_view name) const {
  const auto found = positions_.find(name);
  if (found != positions_.end()) return entries_[found->second].second;
  std::vector<std::string> names;
  names.reserve(size());
  for (const Entry& entry : entries_) names.push_back(entry.first);
  fail<IndexError>("Archive", "there is no entry ", show_name(name), "; there are ",
                   show_names(names));
}

bool Archive::contains(std::string_view name) const { return positions_.contains(name); }

void Archive::set(std::string name, Tensor tensor) {
  if (const auto found = positions_.find(name); found != positions_.end()) {
    entries_[found->second].second = std::move(tensor);
    return;
  }
  entries_.emplace_back(name, std::move(tensor));
  positions_.emplace(std::move(name), entries_.size() - 1);
}

Archive load_archive(const std::string& path, const LoadArchiveOptions& options) {
  try {
    return read_archive(path, options);
  } catch (const std::bad_alloc&) {
    fail<MemoryError>("load", "the host's memory does not hold ", path);
  }
}

void save_archive(const std::string& path, const Archive& archive,
                  const SaveArchiveOptions& options) {
  for (const Archive::Entry& entry : archive) require_text("the name", entry.first);
  for (const auto& [key, value] : archive.metadata()) {
    require_text("the metadata's key", key);
    require_text("the metadata's value", value);
  }
  if (has_ending(path, ".npz")) {
    write_npz(path, archive, options.compressed);
  } else if (!has_ending(path, ".safetensors")) {
    fail<ValueError>("save", "the name ", path,
                     " does not tell the format; end it with .npz or .safetensors");
  } else if (options.compressed) {
    fail<ValueError>("save", "safetensors has no compression; save ", path, " as .npz");
  } else {
    write_safetensors(path, archive);
  }
}

bool binding::holds_archive(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) {
    const std::string start = InputFile(path).peek(16);
    if (starts_as_archive(start)) return true;
    if (start.starts_with(npy_magic)) return false;
  }
  return std::ranges::any_of(std::array{".npz", ".safetensors", ".npz.gz", ".safetensors.gz"},
                             [&](const char* ending) { return has_ending(path, ending); });
}

}  // namespace trine
