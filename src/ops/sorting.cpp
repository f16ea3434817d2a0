#include "ops/sorting.hpp"

#include <utility>

#include "core/text.hpp"
#include "graph/tracer.hpp"
#include "ops/derivative.hpp"
#include "ops/map.hpp"
#include "trine/error.hpp"
#include "trine/gather.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

enum class Wanted : std::uint8_t { values, positions, both };

// Is given the input, the values and the positions, as matrices with a row for each line.
using RowRoutine =
    std::function<void(Routines&, const BufferView&, const BufferView&, const BufferView&)>;

// What the routine makes of the lines along an axis, of each of which it keeps `kept` entries.
TopKResult order_along_axis(Tensor x, std::size_t axis, std::int64_t kept, Wanted wanted,
                            const RowRoutine& routine) {
  const DType dtype = x.dtype();
  const Device device = x.device();
  const DType index_dtype = native_dtype(device, int64);
  const std::int64_t length = x.shape()[axis];
  Shape shape = x.shape();
  shape[axis] = kept;
  if (element_count(shape) == 0) {
    return {traced_constant(empty_tensor(shape, dtype, device), x),
            empty_tensor(shape, index_dtype, device)};
  }
  if (is_traced(x)) {
    TopKResult order = order_along_axis(untraced(x), axis, kept,
                                        wanted == Wanted::values ? Wanted::both : wanted, routine);
    if (wanted != Wanted::positions)
      order.values = take_along_axis(std::move(x), order.indices, axis);
    return order;
  }
  x = contiguous(moveaxis(std::move(x), axis, -1));
  shape = x.shape();
  shape[shape.size() - 1] = kept;
  const Tensor rows = reshape(std::move(x), {-1, length});
  TopKResult result;
  Tensor first = call_routine({&rows, 1}, [&](Backend& backend, std::span<const BufferView> views) {
    const auto output = [&](Wanted unless, DType of) {
      return wanted == unless ? BufferView{} : backend.allocate(of, {rows.shape(0), kept});
    };
    BufferView values = output(Wanted::positions, dtype);
    BufferView positions = output(Wanted::values, index_dtype);
    routine(backend.routines(), views[0], values, positions);
    if (wanted == Wanted::both) result.indices = wrap(backend, positions);
    return wanted == Wanted::positions ? positions : values;
  });
  (wanted == Wanted::positions ? result.indices : result.values) = std::move(first);
  for (Tensor* output : {&result.values, &result.indices}) {
    if (output->size() > 0) *output = moveaxis(reshape(std::move(*output), shape), -1, axis);
  }
  return result;
}

TopKResult run_sort(std::string_view function, Tensor x, std::optional<Axis> axis,
                    const SortOptions& options, Wanted wanted) {
  if (!axis) x = ravel(std::move(x));
  const std::size_t along = checked_axis(function, axis ? axis->value : 0, x.shape().size());
  const std::int64_t length = x.shape()[along];
  return order_along_axis(
      std::move(x), along, length, wanted,
      [&](Routines& routines, const BufferView& in, const BufferView& values,
          const BufferView& positions) {
        routines.sort({in, values, positions, options.descending, options.stable});
      });
}

}  // namespace

TopKResult detail::sort_with_positions(Tensor x) {
  return run_sort("sort", std::move(x), std::nullopt, {.stable = true}, Wanted::both);
}

Tensor sort(Tensor x, std::optional<Axis> axis, const SortOptions& options) {
  return run_sort("sort", std::move(x), axis, options, Wanted::values).values;
}

Tensor argsort(Tensor x, std::optional<Axis> axis, const SortOptions& options) {
  if (x.ndim() == 0) x = ravel(std::move(x));
  return run_sort("argsort", std::move(x), axis, options, Wanted::positions).indices;
}

TopKResult topk(Tensor x, AnyInteger k, Axis axis, const TopKOptions& options) {
  const std::size_t along = checked_axis("topk", axis.value, x.shape().size());
  if (k.value < 0 || k.value > x.shape()[along]) {
    fail<ValueError>("topk", "k is ", k.value, ", but axis ", along, " of shape ", x.shape(),
                     " has ", x.shape()[along], " entries");
  }
  return order_along_axis(std::move(x), along, k.value, Wanted::both,
                          [&](Routines& routines, const BufferView& in, const BufferView& values,
                              const BufferView& positions) {
                            routines.select_top({in, values, positions, options.largest});
                          });
}

}  // namespace trine
