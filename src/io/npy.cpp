#include "io/npy.hpp"

#include <algorithm>
#include <bit>

#include "core/dtypes.hpp"
#include "io/host_array.hpp"
#include "io/npy_header.hpp"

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

void check_length(const InputFile& file, const NpyHeader& header) {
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
}

}  // namespace

Tensor read_npy(InputFile& file, std::optional<DType> wanted) {
  const NpyHeader header = read_npy_header(file, wanted);
  check_length(file, header);
  Shape stored = header.shape;
  if (header.is_fortran_order) std::reverse(stored.begin(), stored.end());
  HostArray array(header.dtype, stored);
  file.read_into(array.data(), array.bytes());
  if (header.is_big_endian) swap_bytes(array, header.dtype);
  Tensor x = std::move(array).release(stored);
  return header.is_fortran_order ? permute_dims(std::move(x)) : x;
}

void write_npy(const std::string& path, const Tensor& x) {
  const std::string header = format_npy_header(x.dtype(), x.shape());
  // A bool in memory may be any nonzero byte, and NumPy expects 1.
  const HostArray elements(x.dtype() == bool_ ? x.astype(uint8) : x);
  OutputFile file(path);
  file.write(header);
  file.write(elements.data(), elements.bytes());
  file.commit();
}

}  // namespace trine::detail::io
