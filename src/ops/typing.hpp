// Which dtype an op computes in, given its operands and its device.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "core/layout.hpp"
#include "scalar/op.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {

/// An op's arguments, in order.
using Operands = std::initializer_list<Operand*>;

/// The user's device if there is one, otherwise the default.
inline Device choose_device(std::optional<Device> given) {
  return given ? *given : default_device();
}

/// For a dtype that trine picks: itself, or its 32-bit kin on a device that lacks it.
DType native_dtype(Device device, DType dtype);
/// For a dtype that the user picks: throws TypeError if the device lacks it.
void require_dtype(std::string_view function, Device device, DType dtype);
/// The user's dtype if there is one, otherwise the native form of `fallback`.
DType choose_dtype(std::string_view function, Device device, std::optional<DType> given,
                   DType fallback);

/// int32 if that holds the positions, otherwise int64. Throws ValueError if the device lacks it.
DType position_dtype(std::string_view function, Device device, Footprint positions);

/// NumPy 2's promotion, in which a number counts only by its kind if there is a tensor.
class Promoter {
 public:
  void add(const Operand& operand);
  DType result() const;

 private:
  std::uint32_t tensors_ = 0;  ///< Bit i stands for all_dtypes[i].
  DType numbers_ = bool_;
};

/// The dtype that the op's operands are converted to. Throws TypeError if it does not take theirs.
DType operand_dtype(std::string_view function, Op op, Device device, Operands operands);
/// The dtype of the op's result, given the converted operands'.
DType result_dtype(Op op, DType operands);

}  // namespace trine::detail
