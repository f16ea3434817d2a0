// The norms, matrix functions, host functions and tensor decompositions of trine.linalg.
#include <utility>

#include "bind.hpp"
#include "trine/linalg.hpp"
#include "trine/polynomial.hpp"

namespace trine::python {

namespace {

using MaybeOperand = std::optional<Operand>;

// Python passes a norm's order as a name or as a number, and None for the other.
using MaybeName = std::optional<std::string>;
using MaybeNumber = std::optional<double>;

std::optional<linalg::NormOrder> norm_order(const MaybeName& name, MaybeNumber number) {
  if (name) return choose<linalg::NamedNorm>("the order of a norm", *name, {"fro", "nuc"});
  return number;
}

linalg::SchurForm schur_form(const std::string& output) {
  return choose<linalg::SchurForm>("output", output, {"real", "complex"});
}

void add_norms_and_products(nb::module_& ops) {
  bind_recorded(
      ops, "vector_norm", +[](Tensor x, const Axes& axes, double ord, bool keepdims) {
        return linalg::vector_norm(std::move(x), axes, {ord, keepdims});
      });
  bind_plain(
      ops, "matrix_norm", +[](Tensor x, const MaybeName& name, MaybeNumber p, bool keepdims) {
        const auto ord = norm_order(name, p).value_or(linalg::NamedNorm::frobenius);
        return linalg::matrix_norm(std::move(x), {ord, keepdims});
      });
  bind_plain(
      ops, "norm",
      +[](Tensor x, const MaybeName& name, MaybeNumber p, const Axes& axes, bool keepdims) {
        return linalg::norm(std::move(x), axes, {norm_order(name, p), keepdims});
      });
  bind_plain(
      ops, "cond", +[](Tensor x, const MaybeName& name, MaybeNumber p) {
        return linalg::cond(std::move(x), norm_order(name, p).value_or(2));
      });
  bind_recorded(ops, "trace", linalg::trace);
  bind_plain(ops, "outer_of_vectors", linalg::outer);
  bind_plain(ops, "cross", linalg::cross);
  bind_plain(ops, "matrix_power", linalg::matrix_power);
}

void add_device_functions(Functions& functions) {
  bind_plain(
      functions.ops, "matrix_rank",
      +[](Tensor x, MaybeOperand rtol, MaybeOperand atol, bool hermitian) {
        return linalg::matrix_rank(std::move(x), {std::move(rtol), std::move(atol), hermitian});
      });
  bind_plain(
      functions.ops, "pinv", +[](Tensor x, MaybeOperand rtol, MaybeOperand atol, bool hermitian) {
        return linalg::pinv(std::move(x), {std::move(rtol), std::move(atol), hermitian});
      });
  bind_plain(
      functions.groups, "lstsq", +[](Tensor a, Tensor b, MaybeOperand rtol) {
        return linalg::lstsq(std::move(a), std::move(b), {.rtol = std::move(rtol)});
      });
  bind_plain(
      functions.ops, "expm", +[](Tensor a, std::optional<std::int64_t> max_squarings) {
        return linalg::expm(std::move(a), {max_squarings});
      });
  bind_plain(
      functions.groups, "polar", +[](Tensor a, const std::string& side) {
        return linalg::polar(std::move(a),
                             choose<linalg::Side>("polar: side", side, {"right", "left"}));
      });
}

void add_host_decompositions(Functions& functions) {
  bind_plain(
      functions.groups, "eig",
      +[](Tensor a, MaybeTensor b) { return b ? linalg::eig(a, std::move(*b)) : linalg::eig(a); });
  bind_plain(
      functions.ops, "eigvals", +[](Tensor a, MaybeTensor b) {
        return b ? linalg::eigvals(a, std::move(*b)) : linalg::eigvals(a);
      });
  bind_plain(
      functions.groups, "schur", +[](Tensor a, const std::string& output, const MaybeName& sort) {
        if (!sort) {
          const auto [t, z] = linalg::schur(std::move(a), schur_form(output));
          return Tensors{t, z};
        }
        const auto first =
            choose<linalg::Region>("schur: sort", *sort, {"lhp", "rhp", "iuc", "ouc"});
        const auto [t, z, count] = linalg::schur(std::move(a), schur_form(output), first);
        return Tensors{t, z, count};
      });
  bind_plain(functions.groups, "rsf2csf", linalg::rsf2csf);
  bind_plain(
      functions.groups, "qz", +[](Tensor a, Tensor b, const std::string& output) {
        return linalg::qz(std::move(a), std::move(b), schur_form(output));
      });
}

void add_host_functions(nb::module_& ops) {
  bind_plain(
      ops, "solve_banded", +[](std::int64_t lower, std::int64_t upper, Tensor bands, Tensor b) {
        return linalg::solve_banded({lower, upper}, std::move(bands), std::move(b));
      });
  bind_plain(ops, "sqrtm", linalg::sqrtm);
  bind_plain(ops, "logm", linalg::logm);
  bind_plain(ops, "signm", linalg::signm);
  bind_plain(ops, "fractional_matrix_power", linalg::fractional_matrix_power);
  bind_plain(ops, "polyroots", polynomial::polyroots);
  define(ops, "funm", 2, [](Arguments call) {
    const auto function = [callable = nb::handle(call[1])](Tensor eigenvalues) {
      const Locked locked;
      return convert<Tensor>(
          as_array(call_back(callable, wrap(std::move(eigenvalues))), {}, Device()));
    };
    Tensor a = convert<Tensor>(call[0]);
    return wrap(unlocked([&] { return linalg::funm(std::move(a), function); }));
  });
}

void add_tensor_decompositions(Functions& functions) {
  bind_plain(functions.ops, "unfold", linalg::unfold);
  bind_plain(functions.ops, "fold", linalg::fold);
  bind_plain(functions.ops, "mode_n_product", linalg::mode_n_product);
  bind_plain(functions.groups, "hosvd", linalg::hosvd);
  bind_plain(
      functions.groups, "tucker",
      +[](Tensor x, const Shape& ranks, std::int64_t max_sweeps, double tolerance) {
        return linalg::tucker(std::move(x), ranks, {max_sweeps, tolerance});
      });
  bind_plain(
      functions.groups, "cp",
      +[](Tensor x, AnyInteger rank, std::int64_t max_sweeps, double tolerance) {
        return linalg::cp(std::move(x), rank, {max_sweeps, tolerance});
      });
  bind_plain(
      functions.groups, "tensor_train",
      +[](Tensor x, std::optional<std::int64_t> max_rank, double tolerance) {
        return linalg::tensor_train(std::move(x), {max_rank, tolerance});
      });
  bind_plain(
      functions.ops, "tucker_to_tensor", +[](Tensor core, Tensors factors) {
        return linalg::tucker_to_tensor({std::move(core), std::move(factors)});
      });
  bind_plain(
      functions.ops, "cp_to_tensor", +[](Tensor weights, Tensors factors) {
        return linalg::cp_to_tensor({std::move(weights), std::move(factors)});
      });
  bind_plain(functions.ops, "tensor_train_to_tensor", linalg::tensor_train_to_tensor);
}

}  // namespace

void add_matrix_functions(Functions& functions) {
  add_norms_and_products(functions.ops);
  add_device_functions(functions);
  add_host_decompositions(functions);
  add_host_functions(functions.ops);
  add_tensor_decompositions(functions);
}

}  // namespace trine::python
