// Printing kernels for WebGPU.
#pragma once

#include "gpu/kernel_program.hpp"

namespace trine::detail::webgpu {

/// WGSL that keeps the scalar language's IEEE contract, whatever a shader compiler assumes.
const gpu::Dialect& dialect();

}  // namespace trine::detail::webgpu
