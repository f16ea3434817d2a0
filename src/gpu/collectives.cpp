#include "gpu/collectives.hpp"

namespace trine::detail::gpu {

// A butterfly: at each distance a thread combines with the one whose number differs in that bit.
Values reduce_registers(KernelBuilder& builder, const Values& values, const Team& team,
                        const CombineRegisters& combine) {
  const Variable state(values);
  const Variable distance(team.stride);
  const auto run_until = [&](Value end, auto fetch) {
    builder.while_loop([&] { return distance.get() < end; },
                       [&] {
                         const Values mine = state.get();
                         const Value partner = builder.thread() ^ distance.get();
                         state.set(combine(mine, (builder.*fetch)(mine, partner)));
                         distance.set(distance.get() * 2U);
                       });
  };
  const Value span = team.size * team.stride;
  if (builder.subgroup_size() > 1) {
    run_until(min(span, builder.subgroup_size()), &KernelBuilder::shuffle);
  }
  run_until(span, &KernelBuilder::exchange);
  return state.get();
}

// Hillis and Steele's scan within each subgroup, and then over the subgroups' last threads.
Scanned<Values> scan_registers(KernelBuilder& builder, const Values& values, const Values& identity,
                               const CombineRegisters& combine) {
  const Value thread = builder.thread();
  const std::uint32_t last_lane = builder.subgroup_size() - 1;
  const std::uint32_t last_thread = builder.group_size() - 1;
  Values running = values;
  for (std::uint32_t distance = 1; distance <= last_thread; distance *= 2) {
    const bool is_near = distance <= last_lane;
    const Value source = (thread - distance) & last_thread;
    const Values earlier =
        is_near ? builder.shuffle(running, source) : builder.exchange(running, source | last_lane);
    const Value exists = (is_near ? thread & last_lane : thread) >= distance;
    running = choose(exists, combine(earlier, running), running);
  }
  const Values before = builder.exchange(running, (thread - 1U) & last_thread);
  return {running, choose(thread == 0U, identity, before),
          builder.exchange(running, builder.u32(last_thread))};
}

}  // namespace trine::detail::gpu
