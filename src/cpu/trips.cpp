#include "cpu/trips.hpp"

#include <algorithm>
#include <optional>

namespace trine::detail::cpu {

namespace {

using scalar::Id;
using scalar::Opcode;

constexpr double guessed_trips = 32;
// A tile stays in a loop until its slowest element leaves.
constexpr double share_if_it_may_leave = 0.25;

std::optional<double> integer_literal(const Node& node) {
  if (node.opcode != Opcode::constant || is_float(node.type)) return std::nullopt;
  if (bit_width(node.type) == 32) return static_cast<std::int32_t>(node.immediate);
  return static_cast<double>(static_cast<std::int64_t>(node.immediate));
}

// The literal that is added to a variable after `test`, or 1.
double step_of(std::span<const Node> nodes, Id variable, Id test) {
  double step = 1;
  for (const Node& node : nodes.subspan(test)) {
    if (node.opcode == Opcode::assign && node.operands[0] == variable) break;
    if (node.opcode != Opcode::add || is_float(node.type)) continue;
    const Node& first = nodes[node.operands[0]];
    if (first.opcode != Opcode::read || first.operands[0] != variable) continue;
    // The counter's own addition is the last before it is assigned.
    step = integer_literal(nodes[node.operands[1]]).value_or(1);
  }
  return step;
}

// For a test of the form `counter < literal`.
std::optional<double> counted_trips(std::span<const Node> nodes, Id test) {
  if (nodes[test].opcode != Opcode::less) return std::nullopt;
  const Node& counter = nodes[nodes[test].operands[0]];
  const auto limit = integer_literal(nodes[nodes[test].operands[1]]);
  if (!limit || counter.opcode != Opcode::read) return std::nullopt;
  const Id variable = counter.operands[0];
  const double start = integer_literal(nodes[nodes[variable].operands[0]]).value_or(0);
  return (*limit - start) / std::max(step_of(nodes, variable, test), 1.0);
}

}  // namespace

double estimate_trips(std::span<const Node> nodes, Id beginning) {
  Id exit = beginning + 1;
  for (int depth = 0; depth > 0 || nodes[exit].opcode != Opcode::break_unless; ++exit) {
    if (nodes[exit].opcode == Opcode::begin_loop) ++depth;
    if (nodes[exit].opcode == Opcode::end_loop && --depth < 0) return guessed_trips;
  }
  // The counter's test comes last. One from before the loop only masks idle elements.
  Id test = nodes[exit].operands[0];
  double share = 1;
  for (; nodes[test].opcode == Opcode::bit_and; test = nodes[test].operands[1]) {
    if (nodes[test].operands[0] > beginning) share = share_if_it_may_leave;
  }
  const auto trips = counted_trips(nodes, test);
  return trips ? std::max(*trips * share, 1.0) : guessed_trips;
}

}  // namespace trine::detail::cpu
