// Activations and dropout. Integers and bools give float64, 8- and 16-bit floats are computed in
// float32, and complex numbers throw TypeError.
#pragma once

#include "trine/elementwise.hpp"
#include "trine/export.hpp"
#include "trine/random.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

// Those of elementwise.hpp.
// NOLINTBEGIN(misc-unused-using-decls)
using trine::elu;
using trine::gelu;
using trine::GeluForm;
using trine::leaky_relu;
using trine::relu;
using trine::sigmoid;
using trine::silu;
using trine::softplus;
using trine::tanh;
// NOLINTEND(misc-unused-using-decls)

/// exp(input), scaled to add up to 1 along the axis, without overflow. An entry of -inf gives 0.
/// Throws ValueError for a bad axis.
TRINE_API Tensor softmax(Tensor input, Axis dim = -1);
/// The logarithm of softmax, which stays finite where that rounds to 0.
TRINE_API Tensor log_softmax(Tensor input, Axis dim = -1);

/// silu(gate) * value. They broadcast and promote.
TRINE_API Tensor swiglu(Tensor gate, Tensor value);

/// Zeroes each element with probability p, and divides the others by 1 - p. It takes one draw from
/// the generator, unless p is 0 or `training` is false, when it keeps the values. Throws
/// ValueError unless p is from 0 to 1.
TRINE_API Tensor dropout(Tensor input, Generator& generator, double p = 0.5, bool training = true);

}  // namespace trine::nn
