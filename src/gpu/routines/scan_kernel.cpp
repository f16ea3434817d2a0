// No step combines with an identity, which would turn -0 into 0 and a complex infinity into NaN.
// What lies past the end of a line only ever reaches results that are not stored.
#include "gpu/routines/scan_kernel.hpp"

#include <array>

#include "core/text.hpp"
#include "gpu/collectives.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t banks = 32;

class ChunkWriter {
 public:
  // Declares the buffers and the arguments, and finds this thread's chunk.
  ChunkWriter(const ScanKernel& kernel, KernelBuilder& builder)
      : kernel_(kernel),
        builder_(builder),
        run_length_(scan_run_length(kernel.dtype)),
        lanes_(kernel.access == ScanAccess::packed ? vector_lanes(kernel.dtype) : 1),
        in_(builder.input(kernel.dtype)),
        out_(builder.output(kernel.dtype)),
        all_chunks_(builder.argument(Type::u32)),
        inner_(builder.divisor()),
        chunks_(builder.divisor()),
        length_(builder.argument(Type::u32)),
        chunk_length_(builder.argument(Type::u32)) {
    const Value size_bits = builder.argument(Type::u32);
    const Value stride_bits = builder.argument(Type::u32);
    has_seed_ = builder.argument(Type::u32) != 0U;
    team_ = {1U << size_bits, 1U << stride_bits};
    if (kernel.is_one_team) team_ = {builder.u32(ScanKernel::group_size), builder.u32(1)};
    const Value thread = builder.thread();
    member_ = (thread >> stride_bits) & (team_.size - 1U);
    const Value number = builder.group() * (ScanKernel::group_size >> size_bits) +
                         (thread >> (stride_bits + size_bits) << stride_bits) +
                         (thread & (team_.stride - 1U));
    // Spare teams repeat the last chunk's work, since every thread must reach the barriers.
    is_spare_ = number >= all_chunks_;
    number_ = min(number, all_chunks_ - 1U);
    const Divisor::Result column = inner_.divide(number_);
    const Divisor::Result chunk = chunks_.divide(column.quotient);
    column_ = column.remainder;
    chunk_ = chunk.remainder;
    outer_ = chunk.quotient;
    line_ = outer_ * length_ * inner_.value + column_;
    if (is_staged()) {
      const std::uint32_t slots = ScanKernel::group_size * run_length_;
      stage_ = builder.shared(kernel.dtype, slots + slots / banks);
    }
  }

  void write() {
    if (kernel_.only_totals && kernel_.reduction == Reduction::sum) return write_sums();
    const Value is_continued =
        kernel_.only_totals ? builder_.constant(Type::boolean, false) : has_seed_ | (chunk_ > 0U);
    const Variable carry(identity(builder_, kernel_.reduction, kernel_.dtype).value);
    if (!kernel_.only_totals) load_carry(carry);
    const Value tile_length = team_.size * run_length_;
    // The next tile is on its way while this one is scanned.
    const Variable loaded(load_tile(chunk_ * chunk_length_));
    builder_.for_loop(builder_.u32(0), chunk_length_, tile_length, [&](Value tile) {
      const Value start = chunk_ * chunk_length_ + tile;
      Elements run = in_runs(loaded.get());
      builder_.when(tile + tile_length < chunk_length_,
                    [&] { loaded.set(load_tile(start + tile_length)); });
      for (std::size_t i = 1; i < run.size(); ++i) run[i] = combine(run[i - 1], run[i]);
      const TeamScan team = scan_team(run.back());
      const Value has_carry = is_continued | (tile > 0U);
      if (!kernel_.only_totals) {
        const Element before =
            choose(member_ > 0U, after(has_carry, carry.get(), team.before), carry.get());
        for (Element& element : run) element = after(has_carry | (member_ > 0U), before, element);
        store_run(start, run);
      }
      carry.set(after(has_carry, carry.get(), team.total));
    });
    if (kernel_.only_totals) store_total(carry.get());
  }

 private:
  struct TeamScan {
    Element before;  // Unspecified for the first member.
    Element total;
  };

  // Terms may change places, so each thread adds up its own and the team meets only once.
  void write_sums() {
    const auto sum_of_run = [&](Value tile) {
      const Elements run = in_runs(load_tile(chunk_ * chunk_length_ + tile));
      Element sum = run[0];
      for (std::size_t i = 1; i < run.size(); ++i) sum = combine(sum, run[i]);
      return sum;
    };
    const Value tile_length = team_.size * run_length_;
    const Variable sum(sum_of_run(builder_.u32(0)));
    builder_.for_loop(tile_length, chunk_length_, tile_length,
                      [&](Value tile) { sum.set(combine(sum.get(), sum_of_run(tile))); });
    store_total(scan_team(sum.get()).total);
  }

  void store_total(const Element& total) const {
    builder_.when((member_ == 0U) & !is_spare_, [&] { out_.store(number_, total); });
  }

  Element combine(const Element& earlier, const Element& later) const {
    return scalar::combine(kernel_.reduction, {earlier}, {later}).value;
  }
  Element after(Value earlier_exists, const Element& earlier, const Element& later) const {
    return choose(earlier_exists, combine(earlier, later), later);
  }

  void load_carry(const Variable<Element>& carry) {
    const Buffer carries = builder_.input(kernel_.dtype);
    const Buffer seed = builder_.input(kernel_.dtype);
    const Value previous = number_ - (outer_ + 1U) * inner_.value;
    builder_.when(chunk_ > 0U, [&] { carry.set(carries.load(previous)); });
    builder_.when((chunk_ == 0U) & has_seed_, [&] { carry.set(seed.load(column_)); });
  }

  bool is_staged() const { return kernel_.access == ScanAccess::staged; }

  // Places in the tile: of an element of this thread's run, and of one that it loads and stores.
  Value in_run(std::uint32_t i) const { return member_ * run_length_ + i; }
  Value moved(std::uint32_t i) const { return is_staged() ? member_ + team_.size * i : in_run(i); }

  Value pack_at(Value position) const {
    return kernel_.access == ScanAccess::packed ? (line_ + position) / lanes_
                                                : line_ + position * inner_.value;
  }

  // Passes elements among the team. Skipping one slot in each row of banks avoids conflicts.
  template <class Place>
  void regroup(Elements& elements, Place from, Place to) const {
    const Value thread = builder_.thread();
    const Value first =
        (thread & ~(team_.size * team_.stride - 1U)) * run_length_ + (thread & (team_.stride - 1U));
    const auto slot = [&](Place place, std::uint32_t i) {
      const Value dense = first + (this->*place)(i)*team_.stride;
      return dense + dense / banks;
    };
    for (std::uint32_t i = 0; i < run_length_; ++i) stage_.store(slot(from, i), elements[i]);
    builder_.barrier();
    for (std::uint32_t i = 0; i < run_length_; ++i) elements[i] = stage_.load(slot(to, i));
    builder_.barrier();
  }

  Elements in_runs(Elements loaded) const {
    if (is_staged()) regroup(loaded, &ChunkWriter::moved, &ChunkWriter::in_run);
    return loaded;
  }

  // These two take the start of the tile in the line.
  Elements load_tile(Value start) const {
    Elements run;
    for (std::uint32_t i = 0; i < run_length_; i += lanes_) {
      const Elements pack = in_.load_pack(pack_at(min(start + moved(i), length_ - 1U)), lanes_);
      run.insert(run.end(), pack.begin(), pack.end());
    }
    return run;
  }

  void store_run(Value start, Elements run) const {
    if (is_staged()) regroup(run, &ChunkWriter::in_run, &ChunkWriter::moved);
    for (std::uint32_t i = 0; i < run_length_; i += lanes_) {
      const Value position = start + moved(i);
      builder_.when((position < length_) & !is_spare_, [&] {
        out_.store_pack(pack_at(position), {run.begin() + i, run.begin() + i + lanes_},
                        lanes_ > 1 ? length_ - position : Value());
      });
    }
  }

  // A butterfly: at each distance, two neighbouring blocks of members swap their totals.
  TeamScan scan_team(const Element& value) const {
    const Variable before(value);
    const Variable total(value);
    const auto step = [&](Value bit, auto fetch) {
      const Value thread = builder_.thread();
      const Element mine = total.get();
      const Element other =
          with_registers(mine, (builder_.*fetch)(registers_of(mine), thread ^ bit));
      const Value is_later = (thread & bit) != 0U;
      const Value has_before = (thread & (bit - team_.stride)) != 0U;
      const Element extended = choose(has_before, combine(other, before.get()), other);
      before.set(choose(is_later, extended, before.get()));
      total.set(combine(choose(is_later, other, mine), choose(is_later, mine, other)));
    };
    if (kernel_.is_one_team) {
      for (std::uint32_t bit = 1; bit < ScanKernel::group_size; bit *= 2) {
        step(builder_.u32(bit),
             bit < builder_.subgroup_size() ? &KernelBuilder::shuffle : &KernelBuilder::exchange);
      }
      return {before.get(), total.get()};
    }
    const Variable distance(team_.stride);
    const auto run_until = [&](Value end, auto fetch) {
      builder_.while_loop([&] { return distance.get() < end; },
                          [&] {
                            step(distance.get(), fetch);
                            distance.set(distance.get() * 2U);
                          });
    };
    const Value span = team_.size * team_.stride;
    if (builder_.subgroup_size() > 1) {
      run_until(min(span, builder_.subgroup_size()), &KernelBuilder::shuffle);
    }
    run_until(span, &KernelBuilder::exchange);
    return {before.get(), total.get()};
  }

  const ScanKernel& kernel_;
  KernelBuilder& builder_;
  std::uint32_t run_length_;
  std::uint32_t lanes_;
  Buffer in_;
  Buffer out_;
  Buffer stage_;
  Value all_chunks_;
  Divisor inner_;
  Divisor chunks_;
  Value length_;
  Value chunk_length_;
  Value has_seed_;
  Team team_;
  Value member_;  // This thread's place in its team.
  Value is_spare_;
  Value number_;  // Of the chunk, as an index into (outer, chunks, inner).
  Value outer_;
  Value chunk_;
  Value column_;
  Value line_;  // The index of the line's first element.
};

}  // namespace

std::string ScanKernel::name() const {
  constexpr std::array accesses{"_direct", "_packed", "_staged"};
  return text_of(only_totals ? "scan_totals_" : "scan_", detail::name(reduction), '_', dtype,
                 accesses[static_cast<std::size_t>(access)], is_one_team ? "_wide" : "");
}

void ScanKernel::build(KernelBuilder& builder) const { ChunkWriter(*this, builder).write(); }

}  // namespace trine::detail::gpu
