#include "ops/typing.hpp"

#include <bit>

#include "backend/registry.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "graph/tensor_access.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

DType kin_of_32_bits(DType dtype) {
  switch (dtype) {
    case int64: return int32;
    case uint64: return uint32;
    case float64: return float32;
    case complex128: return complex64;
    default: return dtype;
  }
}

bool is_in_domain(Domain domain, DType dtype) {
  switch (domain) {
    case Domain::numeric: return dtype != bool_;
    case Domain::real: return !is_complex(dtype);
    case Domain::bits: return kind_of(dtype) <= Kind::integer;
    default: return true;
  }
}

// Each tensor counts by itself, so int8 with uint8 gives float16 and not the float32 of an int16.
DType smallest_float(DType common, Operands operands) {
  if (kind_of(common) >= Kind::floating) return common;
  DType result = float16;
  bool has_integers = false;
  for (const Operand* operand : operands) {
    if (const Tensor* tensor = TensorAccess::tensor(*operand)) {
      result = promote_types(result, tensor->dtype());
      has_integers |= is_integer(tensor->dtype());
    }
  }
  return has_integers ? result : promote_types(float16, common);
}

}  // namespace

DType native_dtype(Device device, DType dtype) {
  return device.is_cpu() || backend_of(device).supports(dtype) ? dtype : kin_of_32_bits(dtype);
}

void require_dtype(std::string_view function, Device device, DType dtype) {
  const DType native = native_dtype(device, dtype);
  if (native == dtype) return;
  fail<TypeError>(function, device, " (", backend_of(device).properties().name, ") has no ", dtype,
                  "; convert with astype(", native, ") first");
}

DType choose_dtype(std::string_view function, Device device, std::optional<DType> given,
                   DType fallback) {
  if (!given) return native_dtype(device, fallback);
  require_dtype(function, device, *given);
  return *given;
}

DType position_dtype(std::string_view function, Device device, Footprint positions) {
  if (positions.first >= INT32_MIN && positions.last < INT32_MAX) return int32;
  if (native_dtype(device, int64) != int64) {
    fail<ValueError>(function, "positions up to ", positions.last, " need int64, which ", device,
                     " lacks");
  }
  return int64;
}

void Promoter::add(const Operand& operand) {
  if (const Tensor* tensor = TensorAccess::tensor(operand)) {
    tensors_ |= 1U << static_cast<unsigned>(tensor->dtype());
    return;
  }
  // Among numbers alone, too, the higher kind decides: 1 with 0.5F is a float32.
  const DType dtype = TensorAccess::scalar(operand).dtype();
  if (kind_of(dtype) > kind_of(numbers_)) {
    numbers_ = is_floating(numbers_) ? promote_types(numbers_, dtype) : dtype;
  } else if (kind_of(dtype) >= Kind::floating || dtype == uint64) {
    numbers_ = is_integer(numbers_) ? uint64 : promote_types(numbers_, dtype);
  }
}

DType Promoter::result() const {
  if (tensors_ == 0) return numbers_;
  // Floats first: int8 and uint8 with float16 give float16, though int16 with it would not.
  DType tensors = bool_;
  for (std::uint32_t rest = tensors_; rest != 0; rest ^= std::bit_floor(rest)) {
    tensors = promote_types(tensors, static_cast<DType>(std::bit_width(rest) - 1));
  }
  if (kind_of(numbers_) <= kind_of(tensors)) return tensors;
  if (is_integer(numbers_)) return int64;
  if (is_floating(numbers_)) return float64;
  return is_floating(tensors) ? promote_types(tensors, complex64) : complex128;
}

DType operand_dtype(std::string_view function, Op op, Device device, Operands operands) {
  Promoter promoter;
  for (const Operand* operand : operands) promoter.add(*operand);
  DType dtype = promoter.result();
  if (!is_in_domain(info(op).domain, dtype)) {
    fail<TypeError>(function, "is not defined for ", dtype,
                    dtype == bool_ ? "; use the logical functions, or convert with astype" : "");
  }
  switch (info(op).promotion) {
    case Promotion::common: break;
    case Promotion::bool_as_int8: dtype = dtype == bool_ ? int8 : dtype; break;
    case Promotion::smallest_float: dtype = smallest_float(dtype, operands); break;
    case Promotion::default_float: dtype = kind_of(dtype) < Kind::floating ? float64 : dtype; break;
    case Promotion::complex_part: dtype = wide_dtype(smallest_float(dtype, operands)); break;
    case Promotion::truth: return bool_;
  }
  return native_dtype(device, dtype);
}

DType result_dtype(Op op, DType operands) {
  switch (info(op).result) {
    case Result::boolean: return bool_;
    case Result::real: return real_dtype(operands);
    case Result::complex: return operands == float32 ? complex64 : complex128;
    default: return operands;
  }
}

}  // namespace trine::detail
