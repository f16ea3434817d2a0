// Printing kernels for CUDA.
#pragma once

#include "gpu/kernel_program.hpp"

namespace trine::detail::cuda {

/// CUDA C++ with no headers, for NVRTC with --fmad=false and no fast-math.
const gpu::Dialect& dialect();

}  // namespace trine::detail::cuda
