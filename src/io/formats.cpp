#include "io/formats.hpp"

#include <array>
#include <optional>
#include <string_view>

#include "io/compression.hpp"
#include "io/npy_header.hpp"

namespace trine::detail::io {

namespace {

struct Signature {
  std::string_view start;
  const char* meaning;
};

constexpr const char* pickle = "a Python pickle, which is never read";
constexpr const char* web_page = "a web page, as a failed download leaves";

constexpr std::array<Signature, 17> foreign_formats{{
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
    {"\x1F\x8B", "compressed with gzip twice; unpack it"},
    {"BZh91AY&SY", "compressed with bzip2; unpack it"},
    {"\xFD\x37zXZ", "compressed with xz; unpack it"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it"},
    {"MATLAB 5.0 MAT", "a MATLAB file; save the matrix as .npy or .mtx"},
    {"\x80\x02\x8A\x0A", "a PyTorch pickle, which is never read; convert it to safetensors"},
    {"\x80\x02", pickle},
    {"\x80\x03", pickle},
    {"\x80\x04", pickle},
    {"\x80\x05", pickle},
    {"\x89HDF", "an HDF5 file; save the array as .npy"},
    {"PAR1\x15", "a Parquet file; save the table as CSV"},
    {"GGUF\x03", "a GGUF file; get the model as safetensors"},
    {"<!DOCTYPE html", web_page},
    {"<!doctype html", web_page},
    {"version https://git-lfs", "a Git LFS pointer; fetch the content with `git lfs pull`"},
}};

std::optional<Format> binary_format(std::string_view start) {
  // First, since the length of a header can look like any other signature.
  if (start.size() > 8 && from_little_endian(start.substr(4, 4)) == 0 && start[8] == '{') {
    return Format::safetensors;
  }
  if (start.starts_with(npy_magic)) return Format::npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return Format::zip;
  return std::nullopt;
}

}  // namespace

bool starts_as_archive(std::string_view start) {
  return binary_format(start).value_or(Format::npy) != Format::npy;
}

Format identify(InputFile& file) {
  constexpr std::size_t tar_signature = 257;
  constexpr std::size_t enough = tar_signature + 5;
  std::string start = file.peek(enough);
  if (!binary_format(start) && start.starts_with("\x1F\x8B")) {
    file.replace_content(unpack_gzip(file));
    start = file.peek(enough);
  }
  if (const std::optional<Format> format = binary_format(start)) return *format;
  if (start.empty()) reject(file.path(), "the file is empty");
  for (const Signature& format : foreign_formats) {
    if (start.starts_with(format.start)) reject(file.path(), "this is ", format.meaning);
  }
  if (start.size() == enough && start.ends_with("ustar") && start[tar_signature - 1] == '\0') {
    reject(file.path(), "this is a tar archive; unpack it, and load a file from it");
  }
  if (has_ending(file.path(), ".index.json")) {
    reject(file.path(), "this is the index of a sharded model; load each file that it names");
  }
  // Its reader can tell more exactly what is wrong.
  if (has_ending(file.path(), ".safetensors")) return Format::safetensors;
  for (const char* ending : {".npy", ".npz"}) {
    if (has_ending(file.path(), ending)) {
      reject(file.path(), "this does not start as ", ending, " files do");
    }
  }
  return Format::text;
}

}  // namespace trine::detail::io
