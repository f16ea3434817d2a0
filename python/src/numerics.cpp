// Products, activations with parameters, closeness, and calculus on samples.
#include <utility>

#include "bind.hpp"
#include "trine/elementwise.hpp"
#include "trine/numeric.hpp"
#include "trine/products.hpp"

namespace trine::python {

namespace {

using MaybeDouble = std::optional<double>;
using MaybeOperand = std::optional<Operand>;
using MaybeScalar = std::optional<Scalar>;

void add_products(nb::module_& ops) {
  bind_plain(ops, "matmul", matmul);
  bind_plain(ops, "dot", dot);
  bind_plain(ops, "outer", outer);
  bind_plain(ops, "kron", kron);
  bind_plain(ops, "khatri_rao", khatri_rao);
  bind_plain(ops, "vecdot", vecdot);
  bind_plain(ops, "tensordot", static_cast<Tensor (*)(Tensor, Tensor, AnyInteger)>(tensordot));
  bind_plain(ops, "tensordot_over",
             static_cast<Tensor (*)(Tensor, Tensor, const Axes&, const Axes&)>(tensordot));
  bind_plain(
      ops, "einsum", +[](const std::string& subscripts, Tensors operands) {
        return einsum(subscripts, std::move(operands));
      });
}

void add_activations(nb::module_& ops) {
  bind_recorded(ops, "leaky_relu", leaky_relu);
  bind_recorded(ops, "elu", elu);
  bind_recorded(ops, "softplus", softplus);
  bind_recorded(
      ops, "gelu", +[](Tensor x, const std::string& approximate) {
        return gelu(std::move(x),
                    choose<GeluForm>("gelu: approximate", approximate, {"none", "tanh"}));
      });
}

void add_calculus(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(
      ops, "diff",
      +[](Tensor x, AnyInteger n, Axis axis, MaybeOperand prepend, MaybeOperand append) {
        return diff(std::move(x), n, axis, {std::move(prepend), std::move(append)});
      });
  bind_plain(
      ops, "interp",
      +[](Tensor x, Tensor xp, Tensor fp, MaybeScalar left, MaybeScalar right, MaybeDouble period) {
        return interp(std::move(x), std::move(xp), std::move(fp), {left, right, period});
      });
  bind_plain(
      functions.groups, "gradient",
      +[](Tensor f, const Axes& axes, std::vector<Operand> spacing, int edge_order) {
        return gradient(std::move(f), axes, {std::move(spacing), edge_order});
      });
  bind_plain(
      ops, "trapezoid", +[](Tensor y, MaybeTensor x, double dx, Axis axis) {
        return trapezoid(std::move(y), {std::move(x), dx, axis});
      });
  bind_plain(
      ops, "convolve", +[](Tensor a, Tensor v, const std::string& mode) {
        return convolve(std::move(a), std::move(v),
                        choose<ConvolveMode>("convolve: mode", mode, {"full", "same", "valid"}));
      });
}

}  // namespace

void add_numerics(Functions& functions) {
  add_products(functions.ops);
  add_activations(functions.ops);
  add_calculus(functions);
  bind_plain(
      functions.ops, "isclose",
      +[](Operand a, Operand b, double rtol, double atol, bool equal_nan) {
        return isclose(std::move(a), std::move(b), {rtol, atol, equal_nan});
      });
  bind_plain(
      functions.others, "allclose",
      +[](Operand a, Operand b, double rtol, double atol, bool equal_nan) {
        return allclose(std::move(a), std::move(b), {rtol, atol, equal_nan});
      });
  bind_recorded(functions.ops, "round", static_cast<Tensor (*)(Tensor, AnyInteger)>(round));
  bind_plain(functions.others, "array_equal", array_equal);
  bind_plain(
      functions.ops, "nan_to_num",
      +[](Tensor x, double nan, MaybeDouble posinf, MaybeDouble neginf) {
        return nan_to_num(std::move(x), {nan, posinf, neginf});
      });
}

}  // namespace trine::python
