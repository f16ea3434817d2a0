// Philox and Threefry with all their rounds in registers. Indices that count up, as a draw's do,
// use every word of a block.
#include <cstring>

#include "cpu/loops/cipher_loops.hpp"
#include "cpu/loops/targets.hpp"
#include "scalar/ciphers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/ciphers.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

using scalar::Cipher;
using Words = Vector<std::uint32_t>;
constexpr Tag<std::uint32_t> words;

// The most elements that are made at once.
constexpr std::int64_t stretch = 256;

struct Block {
  Words a, b, c, d;
};

struct Stream {
  std::uint64_t draw;
  std::uint64_t seed;
};

HWY_INLINE Words word_of(std::uint64_t bits) {
  return hn::Set(words, static_cast<std::uint32_t>(bits));
}

// Each odd lane in the place of the even one before it.
template <class Lanes>
HWY_INLINE Words moved_down(Lanes x) {
  const hn::RepartitionToWide<Tag<std::uint32_t>> pairs;
  return hn::BitCast(words, hn::ShiftRight<32>(hn::BitCast(pairs, x)));
}

// Only the even lanes count, so the low half of a product is already in its place.
template <std::uint32_t Round>
HWY_INLINE void philox_round(Block& x, std::uint64_t seed) {
  using namespace scalar;
  const auto first = hn::MulEven(x.a, word_of(philox_multipliers[0]));
  const auto second = hn::MulEven(x.c, word_of(philox_multipliers[1]));
  x = {hn::Xor3(moved_down(second), x.b, word_of(seed + Round * philox_key_steps[0])),
       hn::BitCast(words, second),
       hn::Xor3(moved_down(first), x.d, word_of((seed >> 32U) + Round * philox_key_steps[1])),
       hn::BitCast(words, first)};
}

template <std::uint32_t Round = 0>
HWY_INLINE void philox_rounds(Block& even, Block& odd, std::uint64_t seed) {
  philox_round<Round>(even, seed);
  philox_round<Round>(odd, seed);
  if constexpr (Round + 1 < scalar::philox_rounds) philox_rounds<Round + 1>(even, odd, seed);
}

HWY_INLINE void philox(Block& x, std::uint64_t seed) {
  Block odd{moved_down(x.a), moved_down(x.b), moved_down(x.c), moved_down(x.d)};
  philox_rounds(x, odd, seed);
  x = {hn::InterleaveEven(words, x.a, odd.a), hn::InterleaveEven(words, x.b, odd.b),
       hn::InterleaveEven(words, x.c, odd.c), hn::InterleaveEven(words, x.d, odd.d)};
}

template <int Rotation>
HWY_INLINE void mix(Words& a, Words& b) {
  a = hn::Add(a, b);
  b = hn::Xor(hn::RotateLeft<Rotation>(b), a);
}

template <std::uint32_t Round = 0>
HWY_INLINE void threefry(Block& x, std::uint64_t seed) {
  using namespace scalar;
  if constexpr (Round % 4 == 0) {
    constexpr std::uint32_t number = Round / 4;
    const std::array<std::uint64_t, 5> keys{seed, seed >> 32U, 0, 0,
                                            seed ^ (seed >> 32U) ^ threefry_parity};
    x = {hn::Add(x.a, word_of(keys[number % 5])), hn::Add(x.b, word_of(keys[(number + 1) % 5])),
         hn::Add(x.c, word_of(keys[(number + 2) % 5])),
         hn::Add(x.d, word_of(keys[(number + 3) % 5] + number))};
  }
  if constexpr (Round < threefry_rounds) {
    mix<threefry_rotations[Round % 8][0]>(x.a, Round % 2 == 0 ? x.b : x.d);
    mix<threefry_rotations[Round % 8][1]>(x.c, Round % 2 == 0 ? x.d : x.b);
    threefry<Round + 1>(x, seed);
  }
}

template <Cipher Kind>
HWY_INLINE Block block_at(Words low, Words high, Stream stream) {
  Block x{low, high, word_of(stream.draw), word_of(stream.draw >> 32U)};
  if constexpr (Kind == Cipher::philox) {
    philox(x, stream.seed);
  } else {
    threefry(x, stream.seed);
  }
  return x;
}

// Writes `count` blocks, rounded up to whole vectors.
template <Cipher Kind>
HWY_NOINLINE void write_blocks(std::uint32_t* out, std::uint64_t first, std::int64_t count,
                               Stream stream) {
  for (std::int64_t i = 0; i < count; i += lanes<std::uint32_t>) {
    const Words low = hn::Add(word_of(first), hn::Iota(words, static_cast<std::uint32_t>(i)));
    const Words carry = hn::VecFromMask(words, hn::Lt(low, word_of(first)));
    const Block x = block_at<Kind>(low, hn::Sub(word_of(first >> 32U), carry), stream);
    hn::StoreInterleaved4(x.a, x.b, x.c, x.d, words, out + 4 * i);
  }
}

// A block for each index of a granule. The output may take the indices' place.
template <Cipher Kind, class Out>
HWY_INLINE void write_scattered(Out* out, const std::uint64_t* indices, Stream stream) {
  constexpr int shift = sizeof(Out) == 8 ? 1 : 2;
  std::array<std::uint32_t, 2 * granule> halves;
  std::memcpy(halves.data(), indices, sizeof(halves));
  auto* to = reinterpret_cast<std::uint32_t*>(out);
  for (std::int64_t i = 0; i < granule; i += lanes<std::uint32_t>) {
    Words low;
    Words high;
    hn::LoadInterleaved2(words, halves.data() + 2 * i, low, high);
    const Block x =
        block_at<Kind>(hn::Or(hn::ShiftRight<shift>(low), hn::ShiftLeft<32 - shift>(high)),
                       hn::ShiftRight<shift>(high), stream);
    const auto is_odd = hn::TestBit(low, word_of(1));
    if constexpr (sizeof(Out) == 8) {
      hn::StoreInterleaved2(hn::IfThenElse(is_odd, x.c, x.a), hn::IfThenElse(is_odd, x.d, x.b),
                            words, to + 2 * i);
    } else {
      hn::StoreU(hn::IfThenElse(hn::TestBit(low, word_of(2)), hn::IfThenElse(is_odd, x.d, x.c),
                                hn::IfThenElse(is_odd, x.b, x.a)),
                 words, to + i);
    }
  }
}

// How many of the indices count up by ones, in whole granules.
HWY_INLINE std::int64_t counting_length(const std::uint64_t* indices, std::int64_t count) {
  const Tag<std::uint64_t> d;
  auto expected = hn::Iota(d, indices[0]);
  std::int64_t length = 0;
  for (; length < count && hn::AllTrue(d, hn::Eq(hn::LoadU(d, indices + length), expected));
       length += lanes<std::uint64_t>) {
    expected = hn::Add(expected, hn::Set(d, lanes<std::uint64_t>));
  }
  return length & -granule;
}

template <Cipher Kind, class Out>
HWY_INLINE void write_counting(Out* out, std::uint64_t first, std::int64_t count, Stream stream) {
  constexpr std::int64_t per_block = 16 / sizeof(Out);
  const auto skipped = static_cast<std::int64_t>(first % per_block);
  if (skipped == 0 && count % (per_block * lanes<std::uint32_t>) == 0) {
    write_blocks<Kind>(reinterpret_cast<std::uint32_t*>(out), first / per_block, count / per_block,
                       stream);
    return;
  }
  alignas(64) std::array<std::uint32_t, 4 * (stretch / per_block + granule)> blocks;
  write_blocks<Kind>(blocks.data(), first / per_block,
                     (skipped + count + per_block - 1) / per_block, stream);
  std::memcpy(out, blocks.data() + skipped * 4 / per_block,
              static_cast<std::size_t>(count) * sizeof(Out));
}

template <Cipher Kind, class Out>
void stream_loop(std::byte* result, const Operand& indices, const Operand& draw,
                 const Operand& seed, const Operand& /*unused*/, const Rows& rows) {
  const Stream stream{*elements<std::uint64_t>(draw.data), *elements<std::uint64_t>(seed.data)};
  for (const Fetch* fetch = rows.fetches.next; fetch != rows.fetches.end; ++fetch) fetch->issue();
  for (std::int64_t row = 0; row < rows.count; ++row) {
    Out* const out = elements<Out>(result + row * rows.bytes);
    const auto* const first = elements<std::uint64_t>(indices.data + row * indices.row_bytes);
    for (std::int64_t done = 0; done < rows.length;) {
      const std::uint64_t* const next = first + done * indices.varies;
      const std::int64_t length =
          indices.varies != 0 ? counting_length(next, std::min(stretch, rows.length - done)) : 0;
      if (length > 0) {
        write_counting<Kind>(out + done, *next, length, stream);
      } else {
        write_scattered<Kind>(out + done, next, stream);
      }
      done += std::max(length, granule);
    }
  }
}

Loop cipher_loop(bool is_philox, bool is_wide) {
  if (is_philox) {
    return is_wide ? stream_loop<Cipher::philox, std::uint64_t>
                   : stream_loop<Cipher::philox, std::uint32_t>;
  }
  return is_wide ? stream_loop<Cipher::threefry, std::uint64_t>
                 : stream_loop<Cipher::threefry, std::uint32_t>;
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(cipher_loop);

Loop find_cipher(scalar::Opcode opcode, scalar::Type type) {
  if (opcode != scalar::philox_stream && opcode != scalar::threefry_stream) return nullptr;
  return HWY_DYNAMIC_DISPATCH(cipher_loop)(opcode == scalar::philox_stream,
                                           type == scalar::Type::u64);
}

}  // namespace trine::detail::cpu
#endif
