#include "ops/placement.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "backend/registry.hpp"
#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "ops/axis.hpp"
#include "ops/rules/rules.hpp"
#include "ops/tape.hpp"
#include "trine/binding.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;
using binding::Placement;

namespace {

constexpr std::string_view editing = "edit_strided";

void require_same_form(const Tensor& edited, const Shape& shape, DType dtype, Device device) {
  if (edited.shape() != shape || edited.dtype() != dtype || edited.device() != device) {
    fail<ValueError>(editing, "the part must stay ", dtype, " of shape ", shape, " on ", device);
  }
}

// The part is x with its axes split, joined or permuted, so the new values may stay pending.
void edit_whole(Tensor& x, const Placement& part, const std::function<void(Tensor&)>& edit) {
  Shape order = identity_order(part.shape.size());
  std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t axis) {
    return part.strides[static_cast<std::size_t>(axis)];
  });
  const Shape shape = x.shape();
  Tensor edited = as_strided(x, part.shape, part.strides);
  // x lets go of its memory, or a write would copy it. It keeps its dtype and device.
  x = empty_tensor(0, x.dtype(), x.device());
  const auto put_back = [&] {
    require_same_form(edited, part.shape, x.dtype(), x.device());
    x = contiguous(reshape(permute_dims(std::move(edited), order), shape));
  };
  try {
    edit(edited);
  } catch (...) {
    put_back();
    throw;
  }
  put_back();
}

// x is contiguous.
BufferView memory_of(const Tensor& x, const Placement& part) {
  return {stored_memory(x), x.dtype(), part.shape, part.strides,
          TensorAccess::offset(x) + part.offset};
}

void write_traced_part(Tensor& x, const Placement& part, Tensor values) {
  const auto read = [part](Tensor from) {
    return as_strided(std::move(from), part.shape, part.strides, part.offset);
  };
  const auto write = [part](Tensor& target, Tensor given) {
    if (is_traced(target) || is_traced(given))
      return write_traced_part(target, part, std::move(given));
    separate(given, target);
    target = contiguous(std::move(target));
    make_writable(target);
    Primitive(target.device(), part.shape, target.dtype())
        .add(given)
        .map_into(Op::cast, memory_of(target, part));
  };
  traced_write(editing, x, std::move(values), {read, write});
}

// A tape may keep what the edit reads, so that works on a copy.
void edit_traced(Tensor& x, const Placement& part, const std::function<void(Tensor&)>& edit) {
  Tensor edited = copy(as_strided(x, part.shape, part.strides, part.offset));
  edit(edited);
  require_same_form(edited, part.shape, x.dtype(), x.device());
  write_traced_part(x, part, std::move(edited));
}

}  // namespace

// `edit` gets a node of its own over the memory, which it may write in place.
std::optional<Tensor> detail::edit_memory(Device device, const BufferView& place,
                                          const std::function<void(Tensor&)>& edit) {
  // The lease ends with that node, which tells whether anything still reads through it.
  BufferView lent = place;
  lent.storage = {std::make_shared<std::shared_ptr<Storage>>(place.storage), place.storage.get()};
  const std::weak_ptr<Storage> lease = lent.storage;
  Tensor edited = wrap(backend_of(device), std::move(lent), true);
  edit(edited);
  require_same_form(edited, place.shape, place.dtype, device);
  if (is_differentiated(edited)) return stored_copy(std::move(edited));
  if (is_stored(edited) && stored_memory(edited) == place.storage &&
      TensorAccess::strides(edited) == place.strides &&
      TensorAccess::offset(edited) == place.offset) {
    return std::nullopt;
  }
  if (!lease.expired()) edited = stored_copy(std::move(edited));
  Primitive(device, place.shape, place.dtype).add(edited).map_into(Op::cast, place);
  return std::nullopt;
}

std::int64_t detail::checked_view(std::string_view function, const Layout& view,
                                  std::int64_t size) {
  const std::int64_t count = checked_size(function, view.shape);
  const Footprint range = checked_footprint(function, view.shape, view.strides, view.offset);
  if (count > 0 && (range.first < 0 || range.last >= size)) {
    fail<ValueError>(function, "the view reaches elements ", range.first, " to ", range.last,
                     " of a tensor that has ", size);
  }
  return count;
}

bool detail::shows_whole(const Layout& view, std::int64_t size) {
  if (view.offset != 0) return false;
  // The axes that move must chain, each one's stride being the span of those inside it.
  const std::size_t ndim = view.shape.size();
  std::size_t moving = 0;
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    moving += view.shape[axis] > 1 && view.strides[axis] != 0 ? 1 : 0;
  }
  std::int64_t span = 1;
  for (; moving > 0; --moving) {
    std::size_t axis = 0;
    while (axis < ndim && (view.shape[axis] <= 1 || view.strides[axis] != span)) ++axis;
    if (axis == ndim) return false;
    span *= view.shape[axis];
  }
  return span == size;
}

std::optional<Placement> binding::locate(const Tensor& view, const Tensor& base) {
  if (!base.is_contiguous()) {
    fail<ValueError>("locate", "the base must be contiguous, but has strides ", base.strides());
  }
  const Node* node = TensorAccess::node(view);
  if (node == nullptr || node != TensorAccess::node(base)) return std::nullopt;
  Placement place{view.shape(), view.strides(),
                  TensorAccess::offset(view) - TensorAccess::offset(base)};
  const Footprint range = footprint(place.shape, place.strides, place.offset);
  if (range.first < 0 || range.last >= base.size()) return std::nullopt;
  return place;
}

void binding::edit_strided(Tensor& x, const Placement& part,
                           const std::function<void(Tensor&)>& edit) {
  const Layout layout{part.shape, part.strides, part.offset};
  if (checked_view(editing, layout, x.size()) == 0) {
    Tensor nothing = empty_tensor(part.shape, x.dtype(), x.device());
    edit(nothing);
    return;
  }
  if (may_overlap_itself(part.shape, part.strides)) {
    fail<ValueError>(editing, "with strides ", part.strides, ", elements of shape ", part.shape,
                     " may share a place");
  }
  x = contiguous(x);
  if (shows_whole(layout, x.size())) {
    edit_whole(x, part, edit);
  } else if (is_traced(x) || CheckpointScope::current(*TraceLevel::ambient()) != 0) {
    edit_traced(x, part, edit);
  } else {
    make_writable(x);
    std::optional<Tensor> traced = edit_memory(x.device(), memory_of(x, part), edit);
    if (traced) write_traced_part(x, part, *std::move(traced));
  }
}

}  // namespace trine
