// The portable sparse routines. A product's entries, and the places to locate, may be of any
// number; each other array must fit in one binding, or they throw DeviceError.
#pragma once

#include "backend/sparse.hpp"
#include "backend/sparse_solving.hpp"
#include "gpu/gpu_backend.hpp"

namespace trine::detail::gpu {

void sparse_matmul(GpuBackend& backend, const SparseMatmul& job);
void merge_rows(GpuBackend& backend, const SparseProduct& job);
void locate_entries(GpuBackend& backend, const LocateEntries& job);
void sparse_triangular_solve(GpuBackend& backend, const SparseTriangularSolve& job);

inline void add_sparse_routines(GpuBackend& backend) {
  Routines& all = backend.routines();
  all.sparse_matmul = [&backend](const SparseMatmul& job) { sparse_matmul(backend, job); };
  all.sparse_product = [&backend](const SparseProduct& job) { merge_rows(backend, job); };
  all.locate_entries = [&backend](const LocateEntries& job) { locate_entries(backend, job); };
  all.sparse_triangular_solve = [&backend](const SparseTriangularSolve& job) {
    sparse_triangular_solve(backend, job);
  };
}

/// An index of either dtype as a u32. A large one wraps, which keeps small differences right.
inline Value load_position(const Buffer& indices, Value at) {
  return convert(indices.load(at).real, Type::u32);
}

/// Throws DeviceError unless the view can be bound whole, and indexed with 31 bits.
void require_addressable(const GpuBackend& backend, const char* what, const BufferView& view);

}  // namespace trine::detail::gpu
