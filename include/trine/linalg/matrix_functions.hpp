// Functions of matrices that run on the device. factorisations.hpp gives the rules that they
// follow.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// The options of expm.
struct ExpmOptions {
  /// Runs exactly so many squarings, of which each matrix keeps those that it needs, and so reads
  /// no value. A matrix that needs more gives NaN; that takes a norm over 2^max_squarings. Unset,
  /// it is 32 inside a capture, and elsewhere the count that is needed is read from the device.
  std::optional<std::int64_t> max_squarings{};
};
/// The exponential of each square matrix, which is NaN if an element is not finite.
TRINE_API Tensor expm(Tensor a, const ExpmOptions& options = {});

/// Where the Hermitian factor stands.
enum class Side : std::uint8_t { right, left };

/// What polar gives.
struct PolarResult {
  Tensor u;  ///< (m, n), with orthonormal columns or rows: the nearest such matrix to a.
  Tensor p;  ///< Hermitian and positive semidefinite: (n, n) on the right, (m, m) on the left.
  auto tie() { return std::tie(u, p); }
};
/// a = u p, or a = p u. The derivative needs full rank, but singular values may repeat. Throws as
/// svd does.
TRINE_API PolarResult polar(Tensor a, Side side = Side::right);

}  // namespace trine::linalg
