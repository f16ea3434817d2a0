// NumPy's .npy format.
#pragma once

#include <optional>
#include <string>

#include "io/files.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::io {

/// The file's array on the CPU, in the file's dtype; read_npy_header tells what `wanted` is for.
/// Throws FormatError, before allocating, unless the elements fill the rest of the file exactly.
Tensor read_npy(InputFile& file, std::optional<DType> wanted);

/// Throws TypeError if the format has no name for the dtype.
void write_npy(const std::string& path, const Tensor& x);

}  // namespace trine::detail::io
