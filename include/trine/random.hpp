// Seeded random numbers. docs/random.md gives the streams, the methods and their accuracy.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

namespace detail {
class GeneratorState;
}

/// Where a generator's bits come from. Draws from the first two are pending and store nothing. The
/// other two store 4 or 8 bytes for each element at the call.
enum class Engine : std::uint8_t {
  philox,      ///< Philox4x32-10.
  threefry,    ///< Threefry4x32-20.
  pcg64,       ///< NumPy's PCG64, with its seeding.
  xoshiro256,  ///< xoshiro256++, seeded by SplitMix64.
};

/// The options of Generator::integers.
struct IntegerOptions {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
  bool endpoint = false;  ///< Whether `high` itself may be drawn.
};

/// The options of Generator::choice.
struct ChoiceOptions {
  bool replace = true;
  std::optional<Tensor> p{};  ///< A probability for each entry. They add up to 1.
  Axis axis = 0;
  std::optional<Device> device{};
};

/// How a covariance is factored.
enum class CovarianceMethod : std::uint8_t {
  eigh,      ///< Into its symmetric square root. It may be singular.
  cholesky,  ///< Faster. Throws LinAlgError unless it is positive definite.
};

/// The options of Generator::multivariate_normal.
struct MultivariateNormalOptions {
  bool check_valid = true;  ///< Whether to refuse one that is not symmetric and semidefinite.
  double tol = 1e-8;        ///< How far from that it may be, absolutely and relatively.
  CovarianceMethod method = CovarianceMethod::eigh;
  std::optional<DType> dtype{};
  std::optional<Device> device{};
};

/// A stream of random draws. An element's bits depend only on the generator's state and on its
/// row-major position, so they are the same on every device and thread count. Threads may share a
/// generator; a copy repeats its draws.
///
/// `size` and the parameters broadcast together. With a tensor among them, its device and floating
/// dtype are the defaults. A bad dtype throws TypeError, and a bad shape ValueError. So does a
/// parameter that is out of range: at the call, or for a tensor on a GPU once the result has been
/// read. Floating results have derivatives for all of their parameters, and are NaN where one is.
class TRINE_API Generator {
 public:
  /// At the start of the stream for that seed.
  explicit Generator(std::uint64_t seed, Engine engine = Engine::philox);
  /// A copy has a state of its own, at the same position.
  Generator(const Generator& other);
  /// Likewise.
  Generator& operator=(const Generator& other);
  ~Generator() = default;

  /// The engine that it was made with.
  Engine engine() const;
  /// Moves on by so many draws of Philox or Threefry, or 64-bit outputs of the other engines.
  void advance(std::uint64_t distance);
  /// The generator that `state` described. Throws ValueError for any other text.
  static Generator from_state(std::string_view state);

  // Inside a captured function these three throw CaptureError, unless it seeded the generator.

  /// How far it has come, in the units of `advance`.
  std::uint64_t position() const;
  /// One line of text, which every later release reads.
  std::string state() const;
  /// New generators on the same engine, independent of this one, of each other and of those from
  /// other calls. This one's draws do not change. Throws ValueError for a negative count.
  std::vector<Generator> spawn(AnyInteger count);

  // Uniform bits and numbers.

  /// The engine's own output, as uint64 (the default) or as uint32 with the low halves first.
  Tensor random_raw(const Shape& size = {}, const TensorOptions& options = {});

  /// Uniform from 0 to just under 1, in any floating dtype.
  Tensor random(const Shape& size = {}, const TensorOptions& options = {});
  /// low + (high - low) * random(). The difference must be finite and not negative.
  Tensor uniform(Operand low = 0, Operand high = 1, const Shape& size = {},
                 const TensorOptions& options = {});

  // No scale, sigma or shape may be negative.

  /// With mean 0 and variance 1.
  Tensor standard_normal(const Shape& size = {}, const TensorOptions& options = {});
  /// loc + scale * standard_normal().
  Tensor normal(Operand loc = 0, Operand scale = 1, const Shape& size = {},
                const TensorOptions& options = {});
  /// exp(normal(mean, sigma)).
  Tensor lognormal(Operand mean = 0, Operand sigma = 1, const Shape& size = {},
                   const TensorOptions& options = {});
  /// With mean 1.
  Tensor standard_exponential(const Shape& size = {}, const TensorOptions& options = {});
  /// With mean `scale`.
  Tensor exponential(Operand scale = 1, const Shape& size = {}, const TensorOptions& options = {});
  /// With a density in proportion to exp(-|x - loc| / scale).
  Tensor laplace(Operand loc = 0, Operand scale = 1, const Shape& size = {},
                 const TensorOptions& options = {});
  /// With a density in proportion to x^(shape - 1) exp(-x).
  Tensor standard_gamma(Operand shape, const Shape& size = {}, const TensorOptions& options = {});
  /// scale * standard_gamma(shape).
  Tensor gamma(Operand shape, Operand scale = 1, const Shape& size = {},
               const TensorOptions& options = {});

  // The parameters of these four must be positive.

  Tensor beta(Operand a, Operand b, const Shape& size = {}, const TensorOptions& options = {});
  Tensor chisquare(Operand df, const Shape& size = {}, const TensorOptions& options = {});
  Tensor standard_t(Operand df, const Shape& size = {}, const TensorOptions& options = {});
  Tensor f(Operand dfnum, Operand dfden, const Shape& size = {}, const TensorOptions& options = {});

  // A trial with two outcomes.

  /// True with probability p. Another dtype gives ones and zeros.
  Tensor bernoulli(Operand p = 0.5, const Shape& size = {}, const TensorOptions& options = {});

  // These give integers, by default int64. The dtype must hold all that may be drawn.

  /// Uniform from low to just under high. A range gives the same numbers in every dtype.
  Tensor integers(Operand low, Operand high, const Shape& size = {},
                  const IntegerOptions& options = {});
  /// Counts with mean lam.
  Tensor poisson(Operand lam = 1, const Shape& size = {}, const TensorOptions& options = {});
  /// The successes in n trials of probability p.
  Tensor binomial(Operand n, Operand p, const Shape& size = {}, const TensorOptions& options = {});
  /// (size..., k): how n trials fall among the probabilities pvals (..., k). The last of those
  /// stands for all that the others leave.
  Tensor multinomial(Operand n, Tensor pvals, const Shape& size = {},
                     const TensorOptions& options = {});

  // Vectors and matrices.

  /// (size..., k): fractions that add up to 1, for concentrations alpha (..., k).
  Tensor dirichlet(Tensor alpha, const Shape& size = {}, const TensorOptions& options = {});
  /// (size..., k), for mean (..., k) and cov (..., k, k).
  Tensor multivariate_normal(Tensor mean, Tensor cov, const Shape& size = {},
                             const MultivariateNormalOptions& options = {});
  /// (size..., k, k): matrices with mean df * scale. df must exceed k - 1. Throws LinAlgError
  /// unless scale (..., k, k), of which it reads the lower triangle, is positive definite.
  Tensor wishart(Operand df, Tensor scale, const Shape& size = {},
                 const TensorOptions& options = {});

  // Orders and picks.

  /// The integers from 0 to n - 1 in a random order.
  Tensor permutation(AnyInteger n, const TensorOptions& options = {});
  /// x with its slices along the axis in a random order.
  Tensor permutation(Tensor x, Axis axis = 0);
  /// x = permutation(x, axis).
  void shuffle(Tensor& x, Axis axis = 0);
  /// x with each line along the axis in an order of its own, or with all of its elements mixed.
  Tensor permuted(Tensor x, std::optional<Axis> axis = {});

  /// `size` picks from the integers from 0 to n - 1, in the order in which they were made. Without
  /// replacement there must be that many with a positive probability.
  Tensor choice(AnyInteger n, const Shape& size = {}, const ChoiceOptions& options = {});
  /// The same from a's slices along an axis, which `size` replaces.
  Tensor choice(Tensor a, const Shape& size = {}, const ChoiceOptions& options = {});

 private:
  std::shared_ptr<detail::GeneratorState> state_;  ///< Recordings refer to it weakly.
};

}  // namespace trine
