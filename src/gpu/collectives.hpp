// Reductions and scans over the threads of a group, in a fixed order. T is a Value, an Element, an
// Accumulator or a vector of them, and `combine` takes two T and returns one.
#pragma once

#include <functional>

#include "gpu/kernel_builder.hpp"

namespace trine::detail::gpu {

/// The threads of a group that work together: `size` of them, `stride` apart. Both are powers of
/// two that are the same for the whole group, and their product is at most the group's size.
struct Team {
  Value size;
  Value stride;
};

template <class T>
struct Scanned {
  T inclusive;  ///< Over the threads up to this one.
  T exclusive;  ///< Over the threads before this one.
  T total;
};

using CombineRegisters = std::function<Values(const Values&, const Values&)>;

Values reduce_registers(KernelBuilder& builder, const Values& values, const Team& team,
                        const CombineRegisters& combine);
Scanned<Values> scan_registers(KernelBuilder& builder, const Values& values, const Values& identity,
                               const CombineRegisters& combine);

template <class T, class Combine>
CombineRegisters on_registers(const T& model, const Combine& combine) {
  return [&model, &combine](const Values& a, const Values& b) {
    return registers_of<T>(combine(with_registers(model, a), with_registers(model, b)));
  };
}

/// The team's values combined as a tree, given to each of its threads. `combine` is commutative.
template <class T, class Combine>
T team_reduce(KernelBuilder& builder, const Team& team, const T& value, const Combine& combine) {
  return with_registers(
      value, reduce_registers(builder, registers_of(value), team, on_registers(value, combine)));
}

/// The same over the whole group.
template <class T, class Combine>
T group_reduce(KernelBuilder& builder, const T& value, const Combine& combine) {
  return team_reduce(builder, {builder.u32(builder.group_size()), builder.u32(1)}, value, combine);
}

/// Transposes a square of `side` rows through `scratch`, which has side * (side + 1) u32. Thread t
/// has column t % side of the rows t / side, that plus group_size / side, and so on.
Elements transpose(KernelBuilder& builder, const Buffer& scratch, std::uint32_t side,
                   const Elements& elements);

/// The running combination in the order of the threads; `combine` gets the earlier part first.
template <class T, class Combine>
Scanned<T> group_scan(KernelBuilder& builder, const T& value, const T& identity,
                      const Combine& combine) {
  const Scanned<Values> scanned = scan_registers(
      builder, registers_of(value), registers_of(identity), on_registers(value, combine));
  return {with_registers(value, scanned.inclusive), with_registers(value, scanned.exclusive),
          with_registers(value, scanned.total)};
}

}  // namespace trine::detail::gpu
