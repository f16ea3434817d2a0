// Gathering, scattering, order and sets.
#include <utility>

#include "bind.hpp"
#include "trine/gather.hpp"
#include "trine/selection.hpp"
#include "trine/sorting.hpp"

namespace trine::python {

namespace {

void add_gathering(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(
      ops, "take", +[](Tensor x, Tensor indices, MaybeAxis axis) {
        return axis ? take(std::move(x), std::move(indices), *axis)
                    : take(std::move(x), std::move(indices));
      });
  bind_plain(ops, "take_along_axis", take_along_axis);
  bind_plain(ops, "gather_nd", gather_nd);
  bind_plain(ops, "embedding", embedding);
  bind_write(
      functions.others, "put", +[](Tensor& x, Operand values, Tensor indices) {
        put(x, std::move(indices), std::move(values));
      });
  bind_write(
      functions.others, "put_along_axis",
      +[](Tensor& x, Operand values, Tensor indices, MaybeAxis axis) {
        put_along_axis(x, std::move(indices), std::move(values), axis);
      });
  bind_plain(
      ops, "scatter_reduce",
      +[](Tensor x, Axis axis, Tensor indices, Operand values, const std::string& reduce,
          bool include_self) {
        const auto reduction = choose<ScatterReduction>("scatter_reduce: reduce", reduce,
                                                        {"sum", "mean", "max", "min", "prod"});
        return scatter_reduce(std::move(x), axis, std::move(indices), std::move(values), reduction,
                              include_self);
      });
  bind_plain(
      ops, "bincount", +[](Tensor x, MaybeTensor weights, std::int64_t minlength) {
        return bincount(std::move(x), {std::move(weights), minlength});
      });
  bind_plain(functions.groups, "nonzero", nonzero);
  bind_plain(ops, "argwhere", argwhere);
}

void add_sorting(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(
      ops, "sort", +[](Tensor x, MaybeAxis axis, bool descending, bool stable) {
        return sort(std::move(x), axis, {descending, stable});
      });
  bind_plain(
      ops, "argsort", +[](Tensor x, MaybeAxis axis, bool descending, bool stable) {
        return argsort(std::move(x), axis, {descending, stable});
      });
  bind_plain(
      functions.groups, "topk", +[](Tensor x, std::int64_t k, Axis axis, bool largest) {
        return topk(std::move(x), k, axis, {largest});
      });
  bind_plain(
      ops, "searchsorted",
      +[](Tensor sorted, Operand values, const std::string& side, MaybeTensor sorter) {
        return searchsorted(
            std::move(sorted), std::move(values),
            {choose<Side>("searchsorted: side", side, {"left", "right"}), std::move(sorter)});
      });
}

void add_sets(Functions& functions) {
  bind_plain(functions.ops, "unique", unique);
  bind_plain(functions.ops, "unique_values", unique_values);
  bind_plain(functions.groups, "unique_counts", unique_counts);
  bind_plain(functions.groups, "unique_inverse", unique_inverse);
  bind_plain(functions.groups, "unique_all", unique_all);
  bind_plain(functions.ops, "isin", isin);
}

}  // namespace

void add_searching(Functions& functions) {
  add_gathering(functions);
  add_sorting(functions);
  add_sets(functions);
}

}  // namespace trine::python
