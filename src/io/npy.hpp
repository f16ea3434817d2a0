// NumPy's .npy format.
#pragma once

#include <optional>
#include <string>

#include "io/files.hpp"
#include "io/listing.hpp"
#include "io/npy_header.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::io {

/// read_npy_header, which also throws FormatError unless the elements fill the rest exactly.
NpyHeader check_npy(Input& file, std::optional<DType> wanted);

/// The file's array on the CPU, in the file's dtype. Throws as check_npy does, before allocating.
Tensor read_npy(Input& file, std::optional<DType> wanted);

/// Reads the header. Throws as check_npy does. Only one of the array's functions may be called.
ListedArray list_npy(Input& file, std::optional<DType> wanted);

/// Throws TypeError if the format has no name for the dtype.
void write_npy(const std::string& path, const Tensor& x);

}  // namespace trine::detail::io
