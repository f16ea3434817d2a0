// The memory in which OpenBLAS packs its operands.
#pragma once

namespace trine::detail::cpu {

/// Frees the buffers that no call is using. It does nothing where OpenBLAS keeps its own.
void release_blas_buffers();

}  // namespace trine::detail::cpu
