// The public elementwise functions: most are made from their row in the op table.
#include "trine/elementwise.hpp"

#include <utility>

#include "backend/host_commands.hpp"
#include "core/text.hpp"
#include "ops/comparison.hpp"
#include "ops/map.hpp"
#include "trine/error.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"

namespace trine {

using namespace detail;

namespace {

Tensor map_one(Op op, Tensor x) {
  // NumPy's two exceptions to the rules of the op table.
  if (x.dtype() == bool_ && (op == Op::round || op == Op::angle)) {
    const DType dtype = op == Op::round ? float16 : native_dtype(x.device(), float64);
    x = convert(std::move(x), dtype);
  }
  Operand operand(std::move(x));
  return map(op, {&operand});
}

// The parameter has no say in the dtype, and is not rounded to a narrow one.
Tensor map_with_parameter(Op op, Tensor x, double parameter) {
  const std::string_view function = info(op).name;
  Operand operand(std::move(x));
  Operand constant(parameter);
  Frame frame = frame_of(function, {&operand});
  const DType dtype = operand_dtype(function, op, frame.device, {&operand});
  return convert(map_as(function, op, frame, wide_dtype(dtype), {&operand, &constant}), dtype);
}

void refuse_negative_exponent(bool is_negative) {
  if (is_negative) {
    fail<ValueError>("pow", "an integer to a negative power is not an integer; convert it to a ",
                     "float first");
  }
}

// On a GPU a tensor of exponents is checked by the kernel, so that nothing has to wait.
void check_integer_exponent(const Operand& exponent) {
  const Tensor* tensor = TensorAccess::tensor(exponent);
  if (tensor == nullptr) return refuse_negative_exponent(TensorAccess::scalar(exponent).real() < 0);
  if (!tensor->device().is_cpu() || !is_signed_integer(tensor->dtype())) return;
  eval(*tensor);
  inspect(stored_view(any(less(*tensor, 0))), [](const BufferView& flag) {
    refuse_negative_exponent(*flag.address() != std::byte{0});
  });
}

// The powers that have a quicker form, as in NumPy. x is emptied only if there is a result.
std::optional<Tensor> simple_power(Tensor& x, const Scalar& exponent, DType dtype) {
  if (exponent.imag() != 0 || is_complex(dtype)) return {};
  const double power = exponent.real();
  const auto base = [&] { return convert(std::move(x), dtype); };
  if (power == 2) return square(base());
  if (power == 0.5) return sqrt(base());
  if (power == -1) return reciprocal(base());
  if (power == 3 && !is_narrow_float(dtype)) {
    Tensor factor = base();
    Tensor squared = square(factor);
    return multiply(std::move(squared), std::move(factor));
  }
  return {};
}

}  // namespace

#define TRINE_UNARY(name, ...) \
  Tensor name(Tensor x) { return map_one(Op::name, std::move(x)); }
#define TRINE_BINARY(name, ...) \
  Tensor name(Operand a, Operand b) { return map(Op::name, {&a, &b}); }
#define TRINE_COMPARISON(name, ...) \
  Tensor name(Operand a, Operand b) { return compare(Op::name, a, b); }
#define TRINE_CUSTOM(...)
#include "scalar/op_table.inc"

Tensor astype(Tensor x, DType dtype) {
  require_dtype("astype", x.device(), dtype);
  return convert(std::move(x), dtype);
}

Tensor Tensor::astype(DType dtype) const& { return trine::astype(*this, dtype); }
Tensor Tensor::astype(DType dtype) && { return trine::astype(std::move(*this), dtype); }

DType result_type(std::initializer_list<Operand> operands) {
  if (operands.size() == 0) fail<ValueError>("result_type", "needs at least one operand");
  Promoter promoter;
  Device device = default_device();
  for (const Operand& operand : operands) {
    promoter.add(operand);
    if (const Tensor* tensor = TensorAccess::tensor(operand)) device = tensor->device();
  }
  return native_dtype(device, promoter.result());
}

Tensor pow(Operand a, Operand b) {
  Frame frame = frame_of("pow", {&a, &b});
  const DType dtype = operand_dtype("pow", Op::pow, frame.device, {&a, &b});
  if (is_integer(dtype) && element_count(frame.shape) > 0) check_integer_exponent(b);
  Tensor* base = TensorAccess::tensor(a);
  if (base != nullptr && TensorAccess::tensor(b) == nullptr) {
    if (auto result = simple_power(*base, TensorAccess::scalar(b), dtype))
      return *std::move(result);
  }
  return map_as("pow", Op::pow, frame, dtype, {&a, &b});
}

Tensor fma(Operand a, Operand b, Operand c) { return map(Op::fma, {&a, &b, &c}); }

Tensor leaky_relu(Tensor x, double negative_slope) {
  return map_with_parameter(Op::leaky_relu, std::move(x), negative_slope);
}

Tensor elu(Tensor x, double alpha) { return map_with_parameter(Op::elu, std::move(x), alpha); }

Tensor gelu(Tensor x, GeluForm form) {
  Operand operand(std::move(x));
  return map("gelu", form == GeluForm::tanh ? Op::gelu_tanh : Op::gelu, {&operand});
}

Tensor softplus(Tensor x, double beta) {
  if (beta == 0) fail<ValueError>("softplus", "beta must not be 0");
  return map_with_parameter(Op::softplus, std::move(x), beta);
}

}  // namespace trine
