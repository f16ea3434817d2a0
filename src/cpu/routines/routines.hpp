// The CPU's routines, as backend/routines.hpp describes them.
#pragma once

#include "backend/backend.hpp"

namespace trine::detail::cpu {

void matmul(Backend& backend, const Matmul& matmul);
void linear(Backend& backend, const Linear& job);
void semiring_matmul(Backend& backend, const SemiringMatmul& job);
void banded_attention(const BandedAttention& job);
void attention_gradients(const AttentionGradients& job);
void convolve(Backend& backend, const Convolution& job);
void scan(const Scan& scan);
BufferView compact(Backend& backend, const Compact& compact);
void sort(Backend& backend, const Sort& job);
void select_top(const SelectTop& job);
void scatter(Backend& backend, const Scatter& job);
/// Fills in the entries for backend/linalg.hpp.
void add_linalg_routines(Backend& backend);

}  // namespace trine::detail::cpu
