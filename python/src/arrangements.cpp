// Joining, repeating, padding, diagonals and selection.
#include <utility>

#include "bind.hpp"
#include "trine/diagonals.hpp"
#include "trine/joining.hpp"
#include "trine/manipulation.hpp"
#include "trine/selection.hpp"

namespace trine::python {

namespace {

// `widths` lists what goes before and after each axis in turn.
Tensor pad_by_list(Tensor x, const Shape& widths, const std::string& mode, Scalar constant) {
  std::vector<PadWidths::Pair> pairs;
  for (std::size_t k = 0; k + 1 < widths.size(); k += 2)
    pairs.push_back({widths[k], widths[k + 1]});
  return pad(
      std::move(x), PadWidths(std::move(pairs)),
      choose<PadMode>("pad: mode", mode, {"constant", "edge", "reflect", "symmetric", "wrap"}),
      constant);
}

}  // namespace

void add_arrangements(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(ops, "concat", concat);
  bind_plain(ops, "stack", stack);
  bind_plain(ops, "hstack", hstack);
  bind_plain(ops, "vstack", vstack);
  bind_plain(ops, "tile", tile);
  bind_plain(ops, "repeat", repeat);
  bind_plain(ops, "roll", roll);
  bind_plain(ops, "pad", pad_by_list);
  bind_plain(ops, "one_hot", one_hot);
  bind_plain(
      functions.groups, "meshgrid", +[](Tensors tensors, const std::string& indexing) {
        return meshgrid(std::move(tensors),
                        choose<GridIndexing>("meshgrid: indexing", indexing, {"xy", "ij"}));
      });

  bind_plain(ops, "tril", tril);
  bind_plain(ops, "triu", triu);
  bind_plain(ops, "diag", diag);
  bind_plain(ops, "diagflat", diagflat);
  bind_write(functions.others, "fill_diagonal", fill_diagonal);

  bind_recorded(ops, "clip", clip);
  bind_recorded(ops, "masked_fill", masked_fill);
  bind_plain(ops, "masked_select", masked_select);
}

}  // namespace trine::python
