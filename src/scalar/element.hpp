// Tensor elements in the scalar language: all that a back end needs to give every op, cast and
// reduction its meaning.
#pragma once

#include <span>

#include "core/dtypes.hpp"
#include "scalar/builder.hpp"
#include "scalar/op.hpp"

namespace trine::detail::scalar {

/// One element in registers. An 8- or 16-bit dtype is held in its wide_dtype's register type,
/// always with a value that the narrow dtype can represent.
struct Element {
  DType dtype = float32;
  Value real;
  Value imag{};  ///< Set for complex dtypes only.
};

/// The type of Element::real and Element::imag.
constexpr Type register_type(DType dtype) {
  if (dtype == bool_) return Type::boolean;
  switch (real_dtype(wide_dtype(dtype))) {
    case int32: return Type::i32;
    case uint32: return Type::u32;
    case int64: return Type::i64;
    case uint64: return Type::u64;
    case float32: return Type::f32;
    default: return Type::f64;
  }
}

/// The element of an 8- or 16-bit dtype whose stored bits are in a u32, the upper bits being zero.
/// Wider dtypes are stored as their registers are.
Element decode(Value bits, DType dtype);
/// The inverse of decode.
Value encode(const Element& element);

/// What astype gives.
Element cast(const Element& element, DType dtype);

/// The op on operands that already have the dtype that its Promotion asks for. `dtype` is the
/// result's.
Element apply(Op op, DType dtype, std::span<const Element> operands);

/// A gather's index, made safe.
struct CheckedIndex {
  Value position;  ///< From 0 to extent - 1, of extent's type; 0 for a bad index.
  Value valid;
};
/// Counts a negative index from the end, and raises Fault::index_out_of_range for a bad one.
/// `index` is i32 or i64, and so is `extent`, which is positive.
CheckedIndex check_index(Value index, Value extent);

/// A reduction's running state. Its value's dtype is a wide_dtype, so never bool.
struct Accumulator {
  Element value;
  Value position{};  ///< i32 or i64, for argmax and argmin only; it is then the result.
};

/// The state that leaves any other unchanged in combine.
Accumulator identity(Builder& builder, Reduction reduction, DType dtype,
                     Type position = Type::none);
Accumulator combine(Reduction reduction, const Accumulator& a, const Accumulator& b);

}  // namespace trine::detail::scalar
