// Factorisations, square systems and determinants.
#include <utility>

#include "bind.hpp"
#include "trine/linalg/solving.hpp"

namespace trine::python {

namespace {

linalg::Triangle triangle_of(bool is_lower) {
  return is_lower ? linalg::Triangle::lower : linalg::Triangle::upper;
}
linalg::Basis basis_of(bool is_complete) {
  return is_complete ? linalg::Basis::complete : linalg::Basis::reduced;
}
linalg::Transform transform_of(const std::string& letter) {
  return choose<linalg::Transform>("trans", letter, {"N", "T", "C"});
}

void add_decompositions(nb::module_& ops, nb::module_& groups) {
  bind_plain(groups, "lu", linalg::lu);
  bind_plain(groups, "lu_factor", linalg::lu_factor);
  bind_plain(
      ops, "cholesky",
      +[](Tensor a, bool lower) { return linalg::cholesky(std::move(a), triangle_of(lower)); });
  bind_plain(
      groups, "try_cholesky",
      +[](Tensor a, bool lower) { return linalg::try_cholesky(std::move(a), triangle_of(lower)); });
  bind_plain(
      groups, "qr",
      +[](Tensor a, bool complete) { return linalg::qr(std::move(a), basis_of(complete)); });
  bind_plain(ops, "qr_r", linalg::qr_r);
  bind_plain(
      groups, "svd",
      +[](Tensor a, bool complete) { return linalg::svd(std::move(a), basis_of(complete)); });
  bind_plain(
      groups, "try_svd",
      +[](Tensor a, bool complete) { return linalg::try_svd(std::move(a), basis_of(complete)); });
  bind_plain(ops, "svdvals", linalg::svdvals);
  bind_plain(groups, "try_svdvals", linalg::try_svdvals);
  bind_plain(
      groups, "eigh",
      +[](Tensor a, bool lower) { return linalg::eigh(std::move(a), triangle_of(lower)); });
  bind_plain(
      groups, "try_eigh",
      +[](Tensor a, bool lower) { return linalg::try_eigh(std::move(a), triangle_of(lower)); });
  bind_plain(
      ops, "eigvalsh",
      +[](Tensor a, bool lower) { return linalg::eigvalsh(std::move(a), triangle_of(lower)); });
  bind_plain(
      groups, "try_eigvalsh",
      +[](Tensor a, bool lower) { return linalg::try_eigvalsh(std::move(a), triangle_of(lower)); });
}

void add_systems(nb::module_& ops, nb::module_& groups) {
  bind_plain(ops, "solve", linalg::solve);
  bind_plain(groups, "try_solve", linalg::try_solve);
  bind_plain(ops, "inv", linalg::inv);
  bind_plain(groups, "try_inv", linalg::try_inv);
  bind_plain(
      ops, "solve_triangular",
      +[](Tensor a, Tensor b, const std::string& trans, bool lower, bool unit) {
        return linalg::solve_triangular(std::move(a), std::move(b),
                                        {triangle_of(lower), transform_of(trans), unit});
      });
  bind_plain(
      groups, "try_solve_triangular",
      +[](Tensor a, Tensor b, const std::string& trans, bool lower, bool unit) {
        return linalg::try_solve_triangular(std::move(a), std::move(b),
                                            {triangle_of(lower), transform_of(trans), unit});
      });
  bind_plain(
      ops, "lu_solve", +[](Tensor lu, Tensor pivots, Tensor b, const std::string& trans) {
        return linalg::lu_solve({std::move(lu), std::move(pivots)}, std::move(b),
                                transform_of(trans));
      });
  bind_plain(
      ops, "cho_solve", +[](Tensor factor, Tensor b, bool lower) {
        return linalg::cho_solve(std::move(factor), std::move(b), triangle_of(lower));
      });
  bind_plain(ops, "det", linalg::det);
  bind_plain(groups, "slogdet", linalg::slogdet);
}

}  // namespace

void add_factorisations(Functions& functions) {
  add_decompositions(functions.ops, functions.groups);
  add_systems(functions.ops, functions.groups);
}

}  // namespace trine::python
