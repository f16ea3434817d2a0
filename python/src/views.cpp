// Functions whose results alias their argument.
#include "trine/views.hpp"

#include <utility>

#include "bind.hpp"
#include "trine/diagonals.hpp"
#include "trine/joining.hpp"
#include "trine/manipulation.hpp"

namespace trine::python {

namespace {

// Roots may share a tensor until one is written, which is not aliasing.
nb::object aliases(Arguments call) {
  const Array* a = Array::from(call[0]);
  const Array* b = Array::from(call[1]);
  if (a == nullptr || b == nullptr) refuse("trine arrays", a == nullptr ? call[0] : call[1]);
  if (!a->shares_root(*b) && !(a->is_shared() && b->is_shared())) return nb::bool_(false);
  const Tensor first = a->value();
  const Tensor second = b->value();
  return nb::bool_(unlocked([&] { return shares_memory(first, second); }));
}

Sections sections(const Shape& list, bool is_count) {
  return is_count ? Sections(list[0]) : Sections(list);
}

}  // namespace

void add_views(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_view(ops, "reshape", reshape);
  bind_view(ops, "squeeze", squeeze);
  bind_view(ops, "expand_dims", expand_dims);
  bind_view(ops, "permute_dims", permute_dims);
  bind_view(ops, "swapaxes", swapaxes);
  bind_view(ops, "moveaxis", moveaxis);
  bind_view(ops, "matrix_transpose", matrix_transpose);
  bind_view(ops, "flip", flip);
  bind_view(ops, "contiguous", contiguous);
  bind_view(ops, "as_strided", as_strided);
  bind_view(ops, "broadcast_to", broadcast_to, Access::read_only);
  bind_view(ops, "diagonal", diagonal, Access::read_only);
  bind_view(ops, "sliding_window_view", sliding_window_view, Access::read_only);

  bind_view(functions.groups, "unstack", unstack);
  bind_view(
      functions.groups, "split", +[](Tensor x, const Shape& list, bool is_count, Axis axis) {
        return split(std::move(x), sections(list, is_count), axis);
      });
  bind_view(
      functions.groups, "array_split", +[](Tensor x, const Shape& list, bool is_count, Axis axis) {
        return array_split(std::move(x), sections(list, is_count), axis);
      });

  bind_plain(functions.others, "broadcast_shapes", broadcast_shapes);
  define(functions.others, "shares_memory", 2, aliases);
}

}  // namespace trine::python
