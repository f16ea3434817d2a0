// PCG XSL RR 128/64 is O'Neill's, and xoshiro256++ is Blackman and Vigna's.
#include "backend/engines.hpp"

#include <bit>

#include "core/lasting.hpp"

namespace trine::detail {

namespace {

using Whole128 = __uint128_t;

// The characteristic polynomial of xoshiro's step, less its term x^256.
constexpr EngineState xoshiro_polynomial{0x9D116F2BB0F0F001, 0x0280002BCEFD1A5E, 0x04B4EDCF26259F85,
                                         0x0003C03C3F3ECB19};

Whole128 half_of(const EngineState& words, std::size_t half) {
  return Whole128{words[2 * half + 1]} << 64U | words[2 * half];
}

EngineState from_halves(Whole128 first, Whole128 second) {
  return {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(first >> 64U),
          static_cast<std::uint64_t>(second), static_cast<std::uint64_t>(second >> 64U)};
}

void step_xoshiro(EngineState& s) {
  const std::uint64_t shifted = s[1] << 17U;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = std::rotl(s[3], 45);
}

void multiply_by_x(EngineState& p) {
  const std::uint64_t overflow = 0 - (p[3] >> 63U);
  for (std::size_t i = 3; i > 0; --i) p[i] = p[i] << 1U | p[i - 1] >> 63U;
  p[0] <<= 1U;
  for (std::size_t i = 0; i < 4; ++i) p[i] ^= xoshiro_polynomial[i] & overflow;
}

// The jump as a polynomial in `step`, applied to x.
template <void (*Step)(EngineState&)>
EngineState apply_polynomial(const Jump& jump, EngineState x) {
  EngineState sum{};
  for (const std::uint64_t word : jump.words) {
    for (unsigned bit = 0; bit < 64; ++bit, Step(x)) {
      const std::uint64_t mask = 0 - (word >> bit & 1U);
      sum = {sum[0] ^ (x[0] & mask), sum[1] ^ (x[1] & mask), sum[2] ^ (x[2] & mask),
             sum[3] ^ (x[3] & mask)};
    }
  }
  return sum;
}

Jump both_jumps(Recurrence recurrence, const Jump& a, const Jump& b) {
  if (recurrence == Recurrence::xoshiro256) return {apply_polynomial<multiply_by_x>(a, b.words)};
  const Whole128 factor = half_of(b.words, 0);
  return {from_halves(factor * half_of(a.words, 0),
                      factor * half_of(a.words, 1) + half_of(b.words, 1))};
}

using Doublings = std::array<Jump, 64>;

Doublings doublings_of(Recurrence recurrence, const Jump& one_step) {
  Doublings jumps{one_step};
  for (std::size_t i = 1; i < jumps.size(); ++i) {
    jumps[i] = both_jumps(recurrence, jumps[i - 1], jumps[i - 1]);
  }
  return jumps;
}

const Jump& jump_by_power(Recurrence recurrence, int exponent) {
  const auto& tables = lasting([] {
    return std::array{
        doublings_of(Recurrence::pcg64, {{pcg_multiplier[0], pcg_multiplier[1], 1, 0}}),
        doublings_of(Recurrence::xoshiro256, {{2, 0, 0, 0}})};
  });
  return tables[static_cast<std::size_t>(recurrence)][static_cast<std::size_t>(exponent)];
}

}  // namespace

void fill_outputs(Recurrence recurrence, EngineState state, std::span<std::uint64_t> outputs) {
  if (recurrence == Recurrence::xoshiro256) {
    EngineState local = state;  // The outputs might otherwise alias it.
    for (std::uint64_t& output : outputs) {
      output = std::rotl(local[0] + local[3], 23) + local[0];
      step_xoshiro(local);
    }
    return;
  }
  const Whole128 multiplier = half_of({pcg_multiplier[0], pcg_multiplier[1]}, 0);
  const Whole128 increment = half_of(state, 1);
  Whole128 x = half_of(state, 0);
  for (std::uint64_t& output : outputs) {
    x = x * multiplier + increment;
    output = std::rotr(static_cast<std::uint64_t>(x >> 64U ^ x), static_cast<int>(x >> 122U));
  }
}

EngineState advanced(Recurrence recurrence, EngineState state, std::uint64_t steps) {
  if (recurrence == Recurrence::xoshiro256) {
    // A jump costs as much as this many steps.
    for (; steps % 256 != 0; --steps) step_xoshiro(state);
  }
  for (; steps != 0; steps &= steps - 1) {
    const Jump& jump = jump_by_power(recurrence, std::countr_zero(steps));
    if (recurrence == Recurrence::xoshiro256) {
      state = apply_polynomial<step_xoshiro>(jump, state);
    } else {
      const Whole128 increment = half_of(state, 1);
      state = from_halves(
          half_of(jump.words, 0) * half_of(state, 0) + half_of(jump.words, 1) * increment,
          increment);
    }
  }
  return state;
}

void fill_jumps(Recurrence recurrence, int exponent, std::span<Jump> jumps) {
  Jump next{{1, 0, 0, 0}};
  for (Jump& jump : jumps) {
    jump = next;
    next = both_jumps(recurrence, next, jump_by_power(recurrence, exponent));
  }
}

}  // namespace trine::detail
