// Reductions and scans.
#include "trine/reductions.hpp"

#include <utility>

#include "bind.hpp"
#include "trine/numeric.hpp"

namespace trine::python {

namespace {

template <Tensor (*Function)(Tensor, const Axes&, const ReduceOptions&)>
Tensor reduce(Tensor x, const Axes& axes, bool keep) {
  return Function(std::move(x), axes, {keep});
}

template <Tensor (*Function)(Tensor, const Axes&, const SumOptions&)>
Tensor accumulate(Tensor x, const Axes& axes, MaybeDType dtype, bool keep) {
  return Function(std::move(x), axes, {dtype, keep});
}

template <Tensor (*Function)(Tensor, const Axes&, const VarianceOptions&)>
Tensor spread(Tensor x, const Axes& axes, double correction, MaybeDType dtype, bool keep) {
  return Function(std::move(x), axes, {correction, dtype, keep});
}

template <Tensor (*Function)(Tensor, MaybeAxis, const ScanOptions&)>
Tensor scan(Tensor x, MaybeAxis axis, MaybeDType dtype, bool include_initial) {
  return Function(std::move(x), axis, {dtype, include_initial});
}

}  // namespace

void add_reductions(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_recorded(ops, "sum", accumulate<sum>);
  bind_recorded(ops, "prod", accumulate<prod>);
  bind_recorded(ops, "mean", accumulate<mean>);
  bind_recorded(ops, "logsumexp", accumulate<logsumexp>);
  bind_recorded(ops, "nansum", accumulate<nansum>);
  bind_recorded(ops, "nanmean", accumulate<nanmean>);
  bind_recorded(ops, "max", reduce<max>);
  bind_recorded(ops, "min", reduce<min>);
  bind_recorded(ops, "argmax", reduce<argmax>);
  bind_recorded(ops, "argmin", reduce<argmin>);
  bind_recorded(ops, "any", reduce<any>);
  bind_recorded(ops, "all", reduce<all>);
  bind_recorded(ops, "count_nonzero", reduce<count_nonzero>);
  bind_recorded(ops, "nanmax", reduce<nanmax>);
  bind_recorded(ops, "nanmin", reduce<nanmin>);
  bind_recorded(ops, "var", spread<var>);
  bind_recorded(ops, "std", spread<trine::std>);
  bind_plain(ops, "cumulative_sum", scan<cumulative_sum>);
  bind_plain(ops, "cumulative_prod", scan<cumulative_prod>);
}

}  // namespace trine::python
