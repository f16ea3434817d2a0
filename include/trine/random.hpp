// Seeded random numbers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

namespace detail {
struct GeneratorState;
}

struct IntegerOptions {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
  bool endpoint = false;  ///< Whether `high` itself may be drawn.
};

/// A stream of draws from Philox4x32-10. An element's bits depend only on the seed, the number of
/// draws before, and its row-major position, so they are the same on every device. Draws are
/// pending and fuse like any other op. Threads may share a generator; a copy repeats its draws.
///
/// The shape and the parameters broadcast together. With a tensor among them, its device and
/// floating dtype are the defaults. A bad shape or parameter throws ValueError, and a bad dtype
/// TypeError.
class TRINE_API Generator {
 public:
  /// With `draws`, it goes on from where another had made that many.
  explicit Generator(std::uint64_t seed, std::uint64_t draws = 0);
  Generator(const Generator& other);
  Generator& operator=(const Generator& other);
  ~Generator() = default;

  std::uint64_t seed() const;
  /// Throws CaptureError inside a captured function, unless the generator was seeded there.
  std::uint64_t draws() const;

  /// Uniform from 0 to just under 1, in any floating dtype.
  Tensor random(const Shape& shape = {}, const TensorOptions& options = {});
  /// low + (high - low) * random().
  Tensor uniform(Operand low = 0, Operand high = 1, const Shape& shape = {},
                 const TensorOptions& options = {});
  /// Normal with mean 0 and standard deviation 1.
  Tensor standard_normal(const Shape& shape = {}, const TensorOptions& options = {});
  /// loc + scale * standard_normal(). A number for scale must not be negative.
  Tensor normal(Operand loc = 0, Operand scale = 1, const Shape& shape = {},
                const TensorOptions& options = {});

  /// Uniform integers from low to just under high, by default in int64.
  Tensor integers(Scalar low, Scalar high, const Shape& shape = {},
                  const IntegerOptions& options = {});

 private:
  std::shared_ptr<detail::GeneratorState> state_;  ///< Recordings refer to it weakly.
};

}  // namespace trine
