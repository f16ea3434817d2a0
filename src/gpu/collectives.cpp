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

// One word of each element at a time. The spare column spreads a column over all the banks.
Elements transpose(KernelBuilder& builder, const Buffer& scratch, std::uint32_t side,
                   const Elements& elements) {
  const Value across = builder.thread() % side;
  const Value down = builder.thread() / side;
  const std::uint32_t spacing = builder.group_size() / side;
  const Value given = down * (side + 1) + across;
  const Value taken = across * (side + 1) + down;
  Values words = to_words(registers_of(elements));
  const std::size_t width = words.size() / elements.size();
  for (std::size_t word = 0; word < width; ++word) {
    for (std::uint32_t i = 0; i < elements.size(); ++i) {
      scratch.store(given + i * spacing * (side + 1), words[i * width + word]);
    }
    builder.barrier();
    for (std::uint32_t i = 0; i < elements.size(); ++i) {
      words[i * width + word] = scratch.load(taken + i * spacing).real;
    }
    builder.barrier();
  }
  Elements result;
  for (std::size_t next = 0; next < words.size();) {
    result.push_back(element_from_words(words, next, elements[0].dtype));
  }
  return result;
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
