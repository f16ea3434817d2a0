#include "io/npy.hpp"

#include <algorithm>
#include <bit>

#include "core/dtypes.hpp"
#include "io/host_array.hpp"

namespace trine::detail::io {

namespace {

static_assert(std::endian::native == std::endian::little);

// A constant width lets the compiler use its byte-swapping instructions.
template <std::size_t Width>
void reverse_each(std::byte* data, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += Width) std::reverse(data + at, data + at + Width);
}

void swap_bytes(const HostArray& array, DType dtype) {
  const std::size_t width = itemsize(real_dtype(dtype));
  if (width == 2) reverse_each<2>(array.data(), array.bytes());
  if (width == 4) reverse_each<4>(array.data(), array.bytes());
  if (width == 8) reverse_each<8>(array.data(), array.bytes());
}

Tensor read_stored(Input& file, const NpyHeader& header, const Shape& shape) {
  HostArray array(header.dtype, shape);
  file.read_into(array.data(), array.bytes());
  if (header.is_big_endian) swap_bytes(array, header.dtype);
  return std::move(array).release(shape);
}

}  // namespace

NpyHeader check_npy(Input& file, std::optional<DType> wanted) {
  NpyHeader header = read_npy_header(file, wanted);
  const auto count = static_cast<std::uint64_t>(element_count(header.shape));
  const std::size_t width = itemsize(header.dtype);
  if (count > file.remaining() / width) {
    reject(file.path(), "the file is cut short: shape ", header.shape, " has ", count,
           " elements of ", header.dtype, ", but only ", file.remaining() / width, " follow");
  }
  if (const std::uint64_t extra = file.remaining() - count * width; extra > 0) {
    reject(file.path(), extra, " more bytes follow the array of shape ", header.shape,
           "; the file is damaged or holds several arrays");
  }
  return header;
}

Tensor read_npy(Input& file, std::optional<DType> wanted) { return list_npy(file, wanted).read(); }

ListedArray list_npy(Input& file, std::optional<DType> wanted) {
  const NpyHeader header = check_npy(file, wanted);
  const auto read = [&file, header] {
    Shape stored = header.shape;
    if (header.is_fortran_order) std::reverse(stored.begin(), stored.end());
    Tensor x = read_stored(file, header, stored);
    return header.is_fortran_order ? permute_dims(std::move(x)) : x;
  };
  return {.dtype = header.dtype,
          .shape = header.shape,
          .read = read,
          .read_start = [&file, header](std::int64_t count) {
            return read_stored(file, header, count);
          }};
}

void write_npy(const std::string& path, const Tensor& x) {
  const std::string header = format_npy_header(x.dtype(), x.shape());
  const HostArray elements = elements_to_save(x);
  OutputFile file(path);
  file.write(header);
  file.write(elements.characters());
  file.commit();
}

}  // namespace trine::detail::io
