// A round is a counting sort on 4 bits: each thread counts the digits of a run of neighbouring
// tags in counters of its own, and one scan over all the counters gives every tag its place
// (Merrill and Grimshaw, "High performance and scalable radix sorting"). It needs no atomics and no
// subgroups.
#include "gpu/routines/sorting/tile.hpp"

#include <algorithm>

namespace trine::detail::gpu {

namespace {

// A word holds the 16-bit counters of digits d and d + 8, and a thread has 8 such words. A ninth,
// always 0, makes the stride of the scan odd, which spreads it over the memory banks.
constexpr std::uint32_t counter_words = 9;
constexpr std::uint32_t widest_fan = 16;

// Odd for the same reason, and at least counter_words, since the counters borrow the tile's memory.
std::uint32_t run_length(const Capabilities& capabilities) {
  return capabilities.max_shared_bytes >= 48 * 1024 ? 17 : 9;
}

// A thread's counter for one digit.
class Counter {
 public:
  Counter(KernelBuilder& builder, const Buffer& words, Value digits)
      : memory_(words), index_((digits & 7U) * sorting_threads + builder.thread()) {
    if (builder.machine().dialect.has_narrow_access) {
      memory_ = words.as(uint16);
      index_ = index_ * 2U + ((digits >> 3U) & 1U);
    } else {
      shift_ = (digits & 8U) * 2U;
    }
  }

  // Through the type that will be read, or a compiler could move the reads ahead.
  static void clear_all(KernelBuilder& builder, const Buffer& words) {
    const bool is_narrow = builder.machine().dialect.has_narrow_access;
    const Buffer memory = is_narrow ? words.as(uint16) : words;
    for (std::uint32_t word = 0; word < counter_words; ++word) {
      const Value index = builder.thread() + word * sorting_threads;
      if (!is_narrow) memory.store(index, builder.u32(0));
      for (std::uint32_t half = 0; is_narrow && half < 2; ++half) {
        memory.store(index * 2U + half, builder.u32(0));
      }
    }
  }

  Value get() const { return own_half(memory_.load(index_).real); }
  // Returns the old count.
  Value increment() const {
    const Value old = memory_.load(index_).real;
    memory_.store(index_, old + (shift_.is_set() ? 1U << shift_ : old.like(1)));
    return own_half(old);
  }

 private:
  Value own_half(Value word) const { return shift_.is_set() ? (word >> shift_) & 0xFFFFU : word; }

  Buffer memory_;
  Value index_;
  Value shift_;
};

}  // namespace

PrefixSum::PrefixSum(KernelBuilder& builder) : builder_(builder) {
  for (std::uint32_t span = builder.subgroup_size(); span < sorting_threads; span *= widest_fan) {
    levels_.push_back(builder.shared(uint32, sorting_threads / span));
  }
}

// Shuffles scan each subgroup. Then, level by level, every thread adds up the totals of up to 16
// neighbouring spans of threads.
Scanned<Value> PrefixSum::operator()(Value value) const {
  const Value thread = builder_.thread();
  std::uint32_t span = builder_.subgroup_size();
  Value inclusive = value;
  for (std::uint32_t distance = 1; distance < span; distance *= 2) {
    const Value earlier = builder_.shuffle({inclusive}, thread - distance)[0];
    inclusive = inclusive + select((thread & (span - 1)) >= distance, earlier, 0U);
  }
  Value total = levels_.empty() ? builder_.shuffle({inclusive}, thread | (span - 1))[0] : inclusive;
  for (const Buffer& totals : levels_) {
    const std::uint32_t fan = std::min(widest_fan, sorting_threads / span);
    const Value own = thread / span;
    builder_.when((thread & (span - 1)) == span - 1, [&] { totals.store(own, total); });
    builder_.barrier();
    const Elements neighbours = totals.load_pack(own / fan, fan);
    total = builder_.u32(0);
    for (std::uint32_t i = 0; i < fan; ++i) {
      total = total + neighbours[i].real;
      inclusive = inclusive + select((own & (fan - 1)) > i, neighbours[i].real, 0U);
    }
    span *= fan;
  }
  return {inclusive, inclusive - value, total};
}

std::uint32_t Tile::capacity(const Capabilities& capabilities) {
  return run_length(capabilities) * sorting_threads;
}

Values Tile::slots(KernelBuilder& builder) {
  Values slots;
  for (std::uint32_t i = 0; i < run_length(builder.machine().capabilities); ++i) {
    slots.push_back(builder.thread() + i * sorting_threads);
  }
  return slots;
}

Values Stretch::indices(KernelBuilder& builder) const {
  Values indices = Tile::slots(builder);
  const Value last = count - 1U;
  for (Value& index : indices) index = start + min(index, last);
  return indices;
}

Stretch Stretch::afresh(KernelBuilder& builder, Value after) const {
  const Value zero =
      after & builder.external({.intrinsic = Intrinsic::argument, .which = zero_word}, Type::u32);
  return {start + zero, count + zero};
}

Tile::Tile(KernelBuilder& builder)
    : builder_(builder),
      slots_(slots(builder)),
      words_(builder.shared(uint32, capacity(builder.machine().capabilities))),
      prefix_sum_(builder) {}

void Tile::fill(const Values& words) const {
  builder_.barrier();
  for (std::size_t i = 0; i < slots_.size(); ++i) words_.store(slots_[i], words[i]);
  builder_.barrier();
}

void Tile::set_tags(const Values& keys, const Values& slots) const {
  Values tags;
  for (std::size_t i = 0; i < keys.size(); ++i) tags.push_back((keys[i] << slot_bits) | slots[i]);
  fill(tags);
}

Tile::Tags Tile::tags() const {
  Tags tags;
  for (const Value& slot : slots_) {
    const Value tag = words_.load(slot).real;
    tags.keys.push_back(tag >> slot_bits);
    tags.slots.push_back(tag & ((1U << slot_bits) - 1));
  }
  return tags;
}

Values Tile::exchange(const Values& words, const Values& sources) const {
  fill(words);
  Values taken;
  for (const Value& source : sources) taken.push_back(words_.load(source).real);
  return taken;
}

void Tile::sort_tags(Value rounds) const {
  builder_.for_loop(builder_.u32(0), rounds,
                    [&](Value round) { sort_round(round * round_bits + slot_bits); });
}

void Tile::sort_round(Value shift) const {
  const auto run = static_cast<std::uint32_t>(slots_.size());
  const Value first = builder_.thread() * run;
  Values tags;
  for (std::uint32_t i = 0; i < run; ++i) tags.push_back(words_.load(first + i).real);
  builder_.barrier();

  Counter::clear_all(builder_, words_);
  std::vector<Counter> counters;
  Values places;
  for (const Value& tag : tags) {
    places.push_back(counters.emplace_back(builder_, words_, tag >> shift).increment());
  }
  builder_.barrier();
  scan_counters();
  builder_.barrier();
  for (std::uint32_t i = 0; i < run; ++i) places[i] = places[i] + counters[i].get();
  builder_.barrier();
  for (std::uint32_t i = 0; i < run; ++i) words_.store(places[i], tags[i]);
  builder_.barrier();
}

// Both halves are scanned at once, and the upper digits then start after all of the lower ones.
void Tile::scan_counters() const {
  const Value first = builder_.thread() * counter_words;
  Values before{builder_.u32(0)};
  for (std::uint32_t i = 0; i < counter_words; ++i) {
    before.push_back(before.back() + words_.load(first + i).real);
  }
  const Scanned<Value> sums = prefix_sum_(before.back());
  const Value start = sums.exclusive + (sums.total << 16U);
  for (std::uint32_t i = 0; i < counter_words; ++i) words_.store(first + i, start + before[i]);
}

}  // namespace trine::detail::gpu
