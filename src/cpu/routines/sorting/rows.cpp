// Positions are ordered as 64-bit entries with a key above the position, which makes any sort of
// them stable. Where the whole key does not fit, its leading bits are sorted first, and the runs
// that tie on those are then sorted by the rest.
#include "cpu/routines/sorting/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <vector>

#include "backend/settings.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/sorting/integers.hpp"

namespace trine::detail::cpu {

namespace {

using Entries = std::span<std::uint64_t>;

int bit_count(std::uint64_t number) { return static_cast<int>(std::bit_width(number)); }

template <class Body>
void for_each_part(Entries entries, const Body& body) {
  parallel_for(std::ssize(entries), row_grain, [&](std::int64_t begin, std::int64_t end) {
    body(entries.subspan(begin, end - begin));
  });
}

template <class Bits>
std::array<std::uint64_t, 2> complex_keys(const KeyRule& rule, const std::byte* elements,
                                          std::uint64_t position) {
  const std::uint64_t real = rule.key(bits_at<Bits>(elements, 2 * position));
  const std::uint64_t imag = rule.key(bits_at<Bits>(elements, 2 * position + 1));
  if (real == rule.nan) return {imag == rule.nan ? rule.nan : rule.nan ^ 1U, imag};
  return imag == rule.nan ? std::array{rule.nan ^ 2U, real} : std::array{real, imag};
}

// Calls `body` on stretches of sorted entries: `longest` of them or fewer, with no run of one key
// cut in two, or else one longer run.
template <class Body>
void cut_between_runs(Entries entries, std::uint64_t position_mask, std::size_t longest,
                      const Body& body) {
  while (entries.size() > longest) {
    const std::uint64_t entry = entries[longest];
    auto cut = std::ranges::lower_bound(entries, entry & ~position_mask);
    if (cut == entries.begin()) cut = std::ranges::upper_bound(entries, entry | position_mask);
    body(Entries(entries.begin(), cut));
    entries = {cut, entries.end()};
  }
  body(entries);
}

}  // namespace

void share_rows(const Shape& shape, double cycles_per_element,
                const std::function<void(std::int64_t, std::int64_t, int)>& body) {
  const std::int64_t rows = shape[0];
  const int threads = settings().thread_count.load(std::memory_order_relaxed);
  // Rough speed-ups: within a row, the partitions keep more threads busy the longer it is.
  const double across =
      static_cast<double>(rows) / static_cast<double>(ceil_divide<std::int64_t>(rows, threads));
  const double within =
      std::min(0.75 * threads, std::sqrt(static_cast<double>(shape[1]) / (2 * row_grain)));
  if (within > across) return body(0, rows, threads);
  parallel_for(rows, grain_for(cycles_per_element * static_cast<double>(shape[1])),
               [&](std::int64_t begin, std::int64_t end) { body(begin, end, 1); });
}

Row::Row(const BufferView& matrix, std::int64_t index, const KeyRule& rule)
    : index_(index),
      length_(matrix.shape[1]),
      dtype_(matrix.dtype),
      data_(matrix.address() + index * length_ * itemsize(dtype_)),
      rule_(rule),
      position_bits_(bit_count(static_cast<std::uint64_t>(length_ - 1))),
      position_mask_((std::uint64_t{1} << position_bits_) - 1) {}

// Calls visit(entry, key) for each. The copies keep a store to an entry from reloading members.
template <class Visitor>
void Row::visit_keys(int word, Entries entries, const Visitor& visit) const {
  const KeyRule rule = rule_;
  const std::byte* const data = data_;
  const auto for_all = [&, mask = position_mask_](const auto& key_at) {
    for (std::uint64_t& entry : entries) visit(entry, key_at(entry & mask));
  };
  if (dtype_ == complex128) {
    for_all([&](std::uint64_t at) { return complex_keys<std::uint64_t>(rule, data, at)[word]; });
  } else if (dtype_ == complex64) {
    for_all([&](std::uint64_t at) {
      const auto [first, second] = complex_keys<std::uint32_t>(rule, data, at);
      return first << 32U | second;
    });
  } else {
    visit_bits(itemsize(dtype_), [&]<class Bits>(Bits) {
      for_all([&](std::uint64_t at) { return rule.key(bits_at<Bits>(data, at)); });
    });
  }
}

void Row::look_up_keys(Entries positions) const {
  visit_keys(0, positions, [](std::uint64_t& entry, std::uint64_t key) { entry = key; });
}

void Row::order(Entries positions, int threads) const { order_from(0, positions, threads); }

void Row::order_from(int word, Entries entries, int threads) const {
  // Only the bits in which the keys differ need room.
  std::uint64_t lowest = 0;
  std::uint64_t highest = is_complex(dtype_) ? UINT64_MAX : rule_.all;
  if (bit_count(highest) + position_bits_ > 64) {
    std::swap(lowest, highest);
    std::mutex mutex;
    for_each_part(entries, [&](Entries part) {
      std::uint64_t low = UINT64_MAX;
      std::uint64_t high = 0;
      visit_keys(word, part, [&](std::uint64_t /*entry*/, std::uint64_t key) {
        low = std::min(low, key);
        high = std::max(high, key);
      });
      const std::scoped_lock lock(mutex);
      lowest = std::min(lowest, low);
      highest = std::max(highest, high);
    });
  }
  const int dropped = std::max(bit_count(highest - lowest) + position_bits_ - 64, 0);
  for_each_part(entries, [&](Entries part) {
    visit_keys(
        word, part,
        [=, bits = position_bits_, mask = position_mask_](std::uint64_t& entry, std::uint64_t key) {
          entry = ((key - lowest) >> dropped << bits) | (entry & mask);
        });
  });
  sort_integers(entries, threads);
  if (dropped > 0) return order_ties(word, entries, threads);
  if (word + 1 < words()) order_ties(word + 1, entries, threads);
}

void Row::order_ties(int word, Entries entries, int threads) const {
  const auto order_runs = [&](Entries stretch, int helpers) {
    const auto ties = [&](std::uint64_t a, std::uint64_t b) { return (a ^ b) <= position_mask_; };
    for (auto run = stretch.begin();
         (run = std::adjacent_find(run, stretch.end(), ties)) != stretch.end();) {
      const auto end = std::find_if_not(run, stretch.end(),
                                        [&](std::uint64_t entry) { return ties(*run, entry); });
      order_from(word, {run, end}, helpers);
      run = end;
    }
  };
  if (threads == 1) return order_runs(entries, 1);
  // A long run gets the whole pool, and the other stretches share it.
  constexpr std::size_t longest = 2 * row_grain;
  std::vector<Entries> stretches;
  cut_between_runs(entries, position_mask_, longest, [&](Entries stretch) {
    if (stretch.size() > longest) return order_runs(stretch, threads);
    stretches.push_back(stretch);
  });
  parallel_for(std::ssize(stretches), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) order_runs(stretches[i], 1);
  });
}

void Row::write(const std::uint64_t* positions, const BufferView& values,
                const BufferView& positions_out) const {
  const std::int64_t count = (values.storage ? values : positions_out).shape[1];
  parallel_for(count, row_grain, [&](std::int64_t begin, std::int64_t end) {
    const auto fill = [&, mask = position_mask_](const BufferView& out, const auto& item_at) {
      using Item = decltype(item_at(0));
      Item* const items = reinterpret_cast<Item*>(out.address()) + index_ * count;
      for (std::int64_t i = begin; i < end; ++i) items[i] = item_at(positions[i] & mask);
    };
    const auto fill_values = [&, data = data_]<class Bits>(Bits) {
      fill(values, [&](std::uint64_t at) { return bits_at<Bits>(data, at); });
    };
    if (values.storage && dtype_ == complex128) {
      fill_values(std::array<std::uint64_t, 2>{});
    } else if (values.storage) {
      visit_bits(itemsize(dtype_), fill_values);
    }
    if (!positions_out.storage) return;
    if (positions_out.dtype == int32) {
      fill(positions_out, [](std::uint64_t at) { return static_cast<std::uint32_t>(at); });
    } else {
      fill(positions_out, [](std::uint64_t at) { return at; });
    }
  });
}

}  // namespace trine::detail::cpu
