// Discrete Fourier transforms, as NumPy and SciPy define them, of any length.
//
// They work in double precision for float64, complex128, integers and bools, if the device has it,
// and otherwise in single. A bad or repeated axis, or a length below 1, throws ValueError.
#pragma once

#include <cstdint>
#include <optional>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::fft {

/// Which transform of a pair is divided by its number of points. With `ortho` both are divided by
/// the square root of that.
enum class Norm : std::uint8_t { backward, ortho, forward };

/// The options of the transforms along one axis.
struct FftOptions {
  /// The length of the transform, to which the input is cut or padded with zeros.
  std::optional<AnyInteger> n{};
  Axis axis = -1;
  Norm norm = Norm::backward;
};

/// The options of the transforms that are by default over the last two axes.
struct Fft2Options {
  Shape s{};  ///< If given, a length for each of the axes, or -1 for the input's.
  Axes axes = {-2, -1};
  Norm norm = Norm::backward;
};

/// The options of the transforms that are by default over all axes.
struct FftnOptions {
  Shape s{};             ///< If given, a length for each of the axes, or -1 for the input's.
  Axes axes = all_axes;  ///< With `s`, all_axes stands for that many last ones.
  Norm norm = Norm::backward;
};

// The sums of x[j] * exp(-2 pi i j k / n), and their inverse. The results are complex.
TRINE_API Tensor fft(Tensor x, const FftOptions& options = {});
TRINE_API Tensor fft2(Tensor x, const Fft2Options& options = {});
TRINE_API Tensor fftn(Tensor x, const FftnOptions& options = {});
TRINE_API Tensor ifft(Tensor x, const FftOptions& options = {});
TRINE_API Tensor ifft2(Tensor x, const Fft2Options& options = {});
TRINE_API Tensor ifftn(Tensor x, const FftnOptions& options = {});

// fft and ifft of real numbers, with only the first n / 2 + 1 entries along the last of the axes.
// A complex input throws TypeError.
TRINE_API Tensor rfft(Tensor x, const FftOptions& options = {});
TRINE_API Tensor rfft2(Tensor x, const Fft2Options& options = {});
TRINE_API Tensor rfftn(Tensor x, const FftnOptions& options = {});
TRINE_API Tensor ihfft(Tensor x, const FftOptions& options = {});
TRINE_API Tensor ihfft2(Tensor x, const Fft2Options& options = {});
TRINE_API Tensor ihfftn(Tensor x, const FftnOptions& options = {});

// Their inverses, which give real numbers: by default 2 (m - 1) for m entries along the last of the
// axes, so an odd length must be named. Imaginary parts that symmetry makes zero are ignored.
TRINE_API Tensor irfft(Tensor x, const FftOptions& options = {});
TRINE_API Tensor irfft2(Tensor x, const Fft2Options& options = {});
TRINE_API Tensor irfftn(Tensor x, const FftnOptions& options = {});
TRINE_API Tensor hfft(Tensor x, const FftOptions& options = {});
TRINE_API Tensor hfft2(Tensor x, const Fft2Options& options = {});
TRINE_API Tensor hfftn(Tensor x, const FftnOptions& options = {});

// The frequency of each entry of fft's and of rfft's result, for n samples that lie d apart. They
// throw ValueError if n is below 1 or d is 0, and TypeError unless the dtype is a real float.
TRINE_API Tensor fftfreq(AnyInteger n, double d = 1, const TensorOptions& options = {});
TRINE_API Tensor rfftfreq(AnyInteger n, double d = 1, const TensorOptions& options = {});

/// Rolls the axes so that frequency 0 lies in the middle.
TRINE_API Tensor fftshift(Tensor x, const Axes& axes = all_axes);
/// Its inverse.
TRINE_API Tensor ifftshift(Tensor x, const Axes& axes = all_axes);

}  // namespace trine::fft
