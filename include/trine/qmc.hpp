// Quasi-Monte Carlo: points that fill the unit cube more evenly than random ones, as in
// scipy.stats.qmc. An engine that is given a generator takes one draw from it, and is scrambled by
// that. Its points are then the same on every device, up to the rounding of their dtype.
#pragma once

#include <cstdint>
#include <optional>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {
class Generator;
}

namespace trine::qmc {

/// A sequence of points, and a position in it. A copy goes on from the same position. Constructors
/// throw ValueError for a negative d, or too large a one.
class TRINE_API QMCEngine {
 public:
  virtual ~QMCEngine() = default;

  /// The number of dimensions.
  std::int64_t d() const { return d_; }
  /// The points that have been drawn or skipped.
  std::int64_t num_generated() const { return position_; }

  /// The next n points as an (n, d) matrix, from 0 to just under 1, in float64 or float32. They are
  /// pending and fuse like any other op. Throws ValueError if the sequence has no n more, TypeError
  /// for another dtype, and CaptureError in a captured function, whose replays would repeat them.
  Tensor random(AnyInteger n = 1, const TensorOptions& options = {});
  /// Skips n points, in constant time.
  QMCEngine& fast_forward(AnyInteger n);
  /// Goes back to the first point.
  QMCEngine& reset();

 protected:
  /// `name` is static. The sequence has 2^bits points.
  QMCEngine(const char* name, AnyInteger d, std::int64_t most_dimensions, int bits, Generator* rng);
  QMCEngine(const QMCEngine&) = default;
  QMCEngine& operator=(const QMCEngine&) = default;

  /// The draw that scrambles it, if it was given a generator.
  const std::optional<std::uint64_t>& key() const { return key_; }

 private:
  /// Neither n nor d is 0.
  virtual Tensor points(std::int64_t n, DType dtype, Device device) const = 0;
  void require_points(std::int64_t n) const;

  const char* name_;
  std::int64_t d_;
  int bits_;
  std::int64_t position_ = 0;
  std::optional<std::uint64_t> key_;
};

/// Sobol's sequence of 2^32 points, with the direction numbers of S. Joe and F. Y. Kuo. A run of
/// 2^m points that starts at a multiple of 2^m is balanced.
class TRINE_API Sobol final : public QMCEngine {
 public:
  static constexpr std::int64_t max_dimensions = 21201;

  /// Unscrambled, so its first point is 0. In float64 the points are SciPy's.
  explicit Sobol(AnyInteger d);
  /// With a random linear scramble and a digital shift. No coordinate is then 0.
  Sobol(AnyInteger d, Generator& rng);

  /// random(2^m). Throws ValueError unless that leaves num_generated() a power of two.
  Tensor random_base2(AnyInteger m, const TensorOptions& options = {});

 private:
  Tensor points(std::int64_t n, DType dtype, Device device) const override;
};

/// Halton's sequence of 2^52 points: coordinate j mirrors a point's number in the j-th prime base.
class TRINE_API Halton final : public QMCEngine {
 public:
  static constexpr std::int64_t max_dimensions = 100'000;

  /// Unscrambled, so its first point is 0.
  explicit Halton(AnyInteger d);
  /// With a random linear permutation for each digit of each coordinate.
  Halton(AnyInteger d, Generator& rng);

 private:
  Tensor points(std::int64_t n, DType dtype, Device device) const override;
};

/// The options of LatinHypercube.
struct LatinHypercubeOptions {
  bool scramble = true;  ///< Whether a point lies anywhere in its cell, or else at the centre.
};

/// Each call of random(n) cuts every axis into n cells, and puts one point in each. It sorts, and
/// throws ValueError for more cells than the dtype can tell apart.
class TRINE_API LatinHypercube final : public QMCEngine {
 public:
  /// The generator decides the order of the cells, and the places within them.
  LatinHypercube(AnyInteger d, Generator& rng, const LatinHypercubeOptions& options = {});

 private:
  Tensor points(std::int64_t n, DType dtype, Device device) const override;

  bool scramble_;
};

}  // namespace trine::qmc
