// Baselines that call a GPU's own libraries, with no trine in between. Each function checks its
// result, and throws Unavailable if a library is missing.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "contest.hpp"
#include "core/dynamic_library.hpp"
#include "problems.hpp"
#include "trine/error.hpp"

namespace bench {

/// Copies the values from one buffer of the first CUDA device to another.
Contender cuda_copy(std::span<const float> values);
/// cublasGemmEx on the first CUDA device, accumulating in float32 with no TF32.
Contender cublas_matmul(const Factors& factors);
/// Copies the values from one buffer of the adapter with that name to another.
Contender webgpu_copy(const std::string& adapter_name, std::span<const float> values);

/// Opens the first of the files that loads.
inline trine::detail::DynamicLibrary open_library(const std::vector<std::string>& files) {
  try {
    return {files.front(), files};
  } catch (const trine::DeviceError& error) {
    throw Unavailable(error.what());
  }
}

}  // namespace bench
