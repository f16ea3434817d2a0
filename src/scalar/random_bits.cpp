#include "scalar/random_bits.hpp"

#include <array>
#include <numbers>

#include "scalar/floats.hpp"
#include "scalar/math.hpp"
#include "scalar/rare.hpp"

namespace trine::detail::scalar {

namespace {

using CipherBlock = std::array<Value, 4>;

// A number and its products by these fill the square, and in 64 bits the cube, as an even lattice.
constexpr std::uint32_t narrow_lattice = 0x9E3779B9;
constexpr std::uint64_t wide_lattice = 0xD1342543DE82EF95;

// The low word, and the high one.
std::array<Value, 2> full_product(Value a, std::uint32_t b) {
  const Builder& builder = a.builder();
  if (builder.target().has_64_bits && !builder.has(Opcode::multiply_high, Type::u32)) {
    const Bits64 product(convert(a, Type::u64) * b);
    return {product.low, product.high};
  }
  return {a * b, multiply_high(a, a.like(b))};
}

CipherBlock philox_block(CipherBlock x, const Bits64& key) {
  for (std::uint32_t round = 0; round < philox_rounds; ++round) {
    const std::array first = full_product(x[0], philox_multipliers[0]);
    const std::array second = full_product(x[2], philox_multipliers[1]);
    x = {second[1] ^ x[1] ^ (key.low + round * philox_key_steps[0]), second[0],
         first[1] ^ x[3] ^ (key.high + round * philox_key_steps[1]), first[0]};
  }
  return x;
}

CipherBlock threefry_block(CipherBlock x, const Bits64& key) {
  const Value zero = key.low.like(0);
  const std::array keys{key.low, key.high, zero, zero, key.low ^ key.high ^ threefry_parity};
  const auto add_key = [&](std::uint32_t number) {
    for (std::uint32_t i = 0; i < 4; ++i) x[i] = x[i] + keys[(number + i) % 5];
    x[3] = x[3] + number;
  };
  const auto mix = [](Value& a, Value& b, int rotation) {
    a = a + b;
    b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
  };
  add_key(0);
  for (std::uint32_t round = 0; round < threefry_rounds; ++round) {
    const bool is_even = round % 2 == 0;
    mix(x[0], x[is_even ? 1 : 3], threefry_rotations[round % 8][0]);
    mix(x[2], x[is_even ? 3 : 1], threefry_rotations[round % 8][1]);
    if (round % 4 == 3) add_key(round / 4 + 1);
  }
  return x;
}

// One draw's words. Where a GPU's thread has neighbouring indices, its compiler merges their
// blocks.
struct CipherStream {
  Value word(const Bits64& index) const {
    if (index.low.builder().has(opcode(), Type::u32)) return own(index, Type::u32);
    const CipherBlock x = block(index, 2);
    const Value is_odd = (index.low & 1) != 0;
    return select((index.low & 2) != 0, select(is_odd, x[3], x[2]), select(is_odd, x[1], x[0]));
  }

  Bits64 pair(const Bits64& index) const {
    if (index.low.builder().has(opcode(), Type::u64)) return Bits64(own(index, Type::u64));
    const CipherBlock x = block(index, 1);
    const Value is_odd = (index.low & 1) != 0;
    return {select(is_odd, x[2], x[0]), select(is_odd, x[3], x[1])};
  }

  Opcode opcode() const { return cipher == Cipher::philox ? philox_stream : threefry_stream; }

  Value own(const Bits64& index, Type type) const {
    return index.low.builder().emit(opcode(), type, {index.whole, draw.whole, seed.whole});
  }

  CipherBlock block(const Bits64& index, int shift) const {
    const CipherBlock counter{(index.low >> shift) | (index.high << (32 - shift)),
                              index.high >> shift, draw.low, draw.high};
    return cipher == Cipher::philox ? philox_block(counter, seed) : threefry_block(counter, seed);
  }

  Cipher cipher;
  Bits64 draw;
  Bits64 seed;
};

CipherStream stream_of(Cipher cipher, std::span<const Element> x) {
  return {cipher, {x[1].real, x[2].real}, {x[3].real, x[4].real}};
}

Bits64 stream_index(Value position) {
  if (bit_width(position.type()) == 64) return Bits64(bitcast(position, Type::u64));
  const Value low = bitcast(position, Type::u32);
  Bits64 index(low, low.like(0));
  if (index.whole.is_set()) index.whole = convert(low, Type::u64);
  return index;
}

Values registers_in(const Bits64& bits) {
  return bits.whole.is_set() ? Values{bits.whole} : Values{bits.low, bits.high};
}

Value repeat_trials(const Bits64& first, Value is_wanted, Value otherwise,
                    const TrialFunction& trial) {
  constexpr int most_trials = 64;
  // A trial's bits, the result, whether that is yet to be found, and the trials so far.
  Values start = registers_in(first);
  const std::size_t result = start.size();
  start.insert(start.end(), {otherwise, is_wanted, first.low.like(0)});
  const auto attempt = [&](const Values& state) {
    const Bits64 bits = result == 1 ? Bits64(state[0]) : Bits64(state[0], state[1]);
    const Trial outcome = trial(bits);
    const Value is_open = state[result + 1] & !outcome.is_accepted;
    Values fresh = is_open.builder().branch(is_open, registers_in(bits),
                                            [&] { return registers_in(bits.next(0)); });
    fresh.insert(fresh.end(), {outcome.candidate, is_open});
    return fresh;
  };
  return loop_together(
      start, [&](const Values& state) { return state[result + 1] & (state.back() < most_trials); },
      [&](const Values& state) {
        Values fresh = rare_branch(state[result + 1], {state.begin(), state.end() - 1},
                                   [&] { return attempt(state); });
        fresh.push_back(state.back() + 1);
        return fresh;
      })[result];
}

Value upper_product(Value a, Value b) {
  constexpr std::uint32_t half = 0xFFFFFFFFU;
  const Value middle = (a >> 32) * (b & half) + (((a & half) * (b & half)) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) +
         (((a & half) * (b >> 32) + (middle & half)) >> 32);
}

// The whole part of a u32 count times a fraction of 64 bits. No number is likelier than another by
// more than 1 part in 2^32.
Value below_short(const Bits64& bits, Value count) {
  const Value middle = bits.high * count;
  const Value carry = convert(middle + multiply_high(bits.low, count) < middle, Type::u32);
  return select(count == 0, bits.high, multiply_high(bits.high, count) + carry);
}

// Lemire's method, which refuses the products that would make some numbers likelier.
Value below_long(const Bits64& bits, Value count, Value is_wanted) {
  const Value surplus = (0 - count) % max(count, 1);
  const auto trial = [&](const Bits64& fresh) {
    return Trial{select(count == 0, fresh.whole, upper_product(fresh.whole, count)),
                 fresh.whole * count >= surplus};
  };
  return first_accepted(bits, is_wanted, trial, trial);
}

}  // namespace

Bits64::Bits64(Value low_half, Value high_half) : low(low_half), high(high_half) {
  if (low.builder().target().has_64_bits) {
    whole = (convert(high, Type::u64) << 32) | convert(low, Type::u64);
  }
}

Bits64::Bits64(Value all)
    : low(convert(all, Type::u32)), high(convert(all >> 32, Type::u32)), whole(all) {}

// normal_number takes the first product.
Value Bits64::others(Type type) const {
  return bit_width(type) == 64 ? whole * (wide_lattice * wide_lattice) : low;
}

// The key is the first digits of pi's fraction.
Bits64 Bits64::next(std::uint32_t purpose) const {
  const Bits64 key(low.like(0x85A308D3), low.like(0x243F6A88));
  return CipherStream{Cipher::philox, {low.like(purpose), low.like(0)}, key}.pair(*this);
}

Value RandomOperands::one_word() const {
  if (!cipher_) return operands_[0].real;
  return stream_of(*cipher_, operands_).word(stream_index(operands_[0].real));
}

Bits64 RandomOperands::two_words() const {
  const Value first = operands_[0].real;
  if (cipher_) return stream_of(*cipher_, operands_).pair(stream_index(first));
  return first.type() == Type::u64 ? Bits64(first) : Bits64(first, operands_[1].real);
}

Value RandomOperands::parameter(std::size_t index) const {
  if (cipher_) return operands_[5 + index].real;
  return operands_[(operands_[0].dtype == uint64 ? 1 : 2) + index].real;
}

Value positive_fraction(Value bits) {
  const bool is_wide = bits.type() == Type::u64;
  const double unit = is_wide ? 0x1p-64 : 0x1p-32;
  return convert(bits, is_wide ? Type::f64 : Type::f32) * unit + unit / 2;
}

// Box and Muller's transform. Its two fractions are a point of a lattice, which gives one number as
// finely as inverting the distribution would, from the same bits.
Value normal_number(Value bits) {
  const bool is_wide = bits.type() == Type::u64;
  const Value radius = sqrt(-2 * log(positive_fraction(bits)));
  const Value turn = bitcast(bits * (is_wide ? wide_lattice : narrow_lattice), signed_type(bits));
  // The cosine of pi t is the sine of pi (1/2 - |t|), whose series needs no reduction.
  static constexpr auto series = [] {
    std::array<double, 11> terms{std::numbers::pi};
    for (std::size_t k = 1; k < terms.size(); ++k) {
      const auto power = static_cast<double>(2 * k + 1);
      terms[k] = -terms[k - 1] * std::numbers::pi * std::numbers::pi / (power * (power - 1));
    }
    return terms;
  }();
  const Value s = 0.5 - abs(convert(turn, radius.type())) * (is_wide ? 0x1p-63 : 0x1p-31);
  return radius * s * polynomial(s * s, {std::span(series).first(7), series});
}

Values loop_together(const Values& state, const std::function<Value(const Values&)>& is_wanted,
                     const std::function<Values(const Values&)>& step) {
  Builder& builder = state[0].builder();
  const auto each = [&](Opcode opcode, Values values) {
    for (Value& value : values) value = builder.emit(opcode, value.type(), {value});
    return values;
  };
  const Values variables = each(Opcode::variable, state);
  builder.emit(Opcode::begin_loop, Type::none);
  const Values current = each(Opcode::read, variables);
  const Value goes_on = is_wanted(current);
  const Value needed = builder.needed();
  builder.emit(Opcode::break_unless, Type::none, {needed.is_set() ? needed & goes_on : goes_on});
  const Values fresh = step(current);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    builder.emit(Opcode::assign, Type::none, {variables[i], fresh.at(i)});
  }
  builder.emit(Opcode::end_loop, Type::none);
  return each(Opcode::read, variables);
}

// A GPU's threads would seldom all pass the squeeze, so only vector code tries it.
Value first_accepted(const Bits64& bits, Value is_wanted, const TrialFunction& squeeze,
                     const TrialFunction& trial) {
  const Trial first = squeeze(bits);
  if (!is_wanted.builder().runs_idle_lanes()) {
    return repeat_trials(bits, is_wanted, first.candidate.like(0), trial);
  }
  const Value is_open = is_wanted & !first.is_accepted;
  return rare_branch(is_open, {first.candidate}, [&] {
    return Values{repeat_trials(bits, is_open, first.candidate, trial)};
  })[0];
}

Value sample_fraction(const RandomOperands& x) {
  const Value unit = x.parameter(0);
  const Value digits = x.bits_for(unit.type()) >> by_width(unit, 8, 11);
  return convert(bitcast(digits, signed_type(unit)), unit.type()) * unit;
}

Value sample_normal(const RandomOperands& x) {
  return normal_number(x.bits_for(x.parameter(0).type())) * x.parameter(0);
}

// A count gives the same numbers in both widths.
Value sample_below(const RandomOperands& x) {
  const Value count = x.parameter(0);
  const Bits64 bits = x.two_words();
  if (count.type() == Type::u32) return below_short(bits, count);
  Builder& builder = count.builder();
  const Value is_long = count - 1 > UINT32_MAX;
  const Values if_short = builder.branch(!is_long, {count}, [&] {
    return Values{convert(below_short(bits, convert(count, Type::u32)), Type::u64)};
  });
  return builder.branch(is_long, if_short,
                        [&] { return Values{below_long(bits, count, is_long)}; })[0];
}

}  // namespace trine::detail::scalar
