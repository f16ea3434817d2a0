// Seeded random index lists, read and written, against a model that follows NumPy's rules one
// element at a time.
#include <algorithm>
#include <numeric>
#include <random>

#include "support/checks.hpp"
#include "support/parallel.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(RandomLists);

using Numbers = std::vector<std::int64_t>;

std::int64_t product(const Numbers& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Numbers point_of(std::int64_t number, const Numbers& shape) {
  Numbers point(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; number /= shape[axis]) {
    point[axis] = number % shape[axis];
  }
  return point;
}

// Numbers in row-major order.
struct Grid {
  Numbers shape;
  Numbers numbers;

  // The number that broadcasting puts at a point.
  std::int64_t at(const Numbers& point) const {
    std::int64_t place = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      place = place * shape[axis] + point[point.size() - shape.size() + axis] % shape[axis];
    }
    return numbers[place];
  }
};

// An index list, with what each entry adds to a row-major position in the indexed tensor.
class Case {
 public:
  Case(std::size_t seed, Device device) : random_(seed), device_(device) {
    for (std::int64_t left = below(6); left > 0; --left) {
      shape.push_back(below(25) == 0 ? 0 : 1 + below(4));
    }
    wanted_block_ = {1 + below(3), below(20) == 0 ? 0 : 1 + below(5)};
    while (axis_ < shape.size() && (has_ellipsis_ || below(8) != 0)) add_entry();
    if (below(4) == 0) add_axisless_entry();
    while (axis_ < shape.size()) add_run(0, shape[axis_], 1);
    find_positions();
  }

  // A tensor of the numbers that lies in memory in some unusual way.
  Tensor scrambled(const Grid& grid, DType dtype) {
    Numbers order(grid.shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (below(2) == 0) std::shuffle(order.begin(), order.end(), random_);
    Numbers strides(order.size());
    std::int64_t span = 1;
    std::int64_t offset = below(2);
    for (std::size_t k = order.size(); k-- > 0;) {
      const std::int64_t extent = std::max<std::int64_t>(grid.shape[order[k]], 1);
      const bool is_reversed = below(5) == 0;
      strides[order[k]] = is_reversed ? -span : span;
      if (is_reversed) offset += (extent - 1) * span;
      span *= extent + (below(5) == 0 ? 1 : 0);
    }
    std::vector<std::int32_t> memory(static_cast<std::size_t>(span + 1));
    for (std::int64_t i = 0; i < product(grid.shape); ++i) {
      const Numbers point = point_of(i, grid.shape);
      memory[std::inner_product(point.begin(), point.end(), strides.begin(), offset)] =
          static_cast<std::int32_t>(grid.numbers[i]);
    }
    return as_strided(array(memory, {dtype, device_}), grid.shape, strides, offset);
  }

  // Distinct numbers in a shape that broadcasts to the given one.
  Grid grid_within(Numbers full, std::int64_t first) {
    if (below(3) == 0) full.erase(full.begin(), full.begin() + below(std::ssize(full) + 1));
    for (std::int64_t& extent : full) extent = below(4) == 0 ? 1 : extent;
    Grid grid{full, Numbers(static_cast<std::size_t>(product(full)))};
    std::iota(grid.numbers.begin(), grid.numbers.end(), first);
    return grid;
  }

  Numbers shape;
  std::vector<Index> list;
  Grid positions;

 private:
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  std::int64_t stride_of(std::size_t axis) const {
    return product(Numbers(shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()));
  }

  void add_entry() {
    const std::int64_t kind = below(10);
    if (kind == 0) {
      add_axisless_entry();
    } else if (kind == 1 && !has_ellipsis_) {
      add_ellipsis();
    } else if (kind < 4 || shape[axis_] == 0) {
      add_slice();
    } else if (kind < 8) {
      add_integers(kind == 4);
    } else {
      add_mask(1 + static_cast<std::size_t>(below(std::ssize(shape) - axis_)));
    }
  }

  void add_axisless_entry() {
    if (below(2) == 0) {
      add_mask(0);
      return;
    }
    list.emplace_back(newaxis);
    runs_.push_back({0});
    was_array_ = false;
  }

  void add_ellipsis() {
    list.emplace_back(ellipsis);
    has_ellipsis_ = true;
    was_array_ = false;
    for (std::int64_t left = below(std::ssize(shape) - axis_ + 1); left > 0; --left) {
      add_run(0, shape[axis_], 1);
    }
  }

  void add_slice() {
    const std::int64_t extent = shape[axis_];
    if (extent == 0 || below(2) == 0) {
      list.emplace_back(whole);
      add_run(0, extent, 1);
      return;
    }
    const std::int64_t first = below(extent);
    const std::int64_t step = std::array{-2, -1, 1, 2}[below(4)];
    list.emplace_back(slice(first, _, step));
    add_run(first, extent, step);
  }

  void add_run(std::int64_t first, std::int64_t extent, std::int64_t step) {
    Numbers& run = runs_.emplace_back();
    for (; first >= 0 && first < extent; first += step) run.push_back(first * stride_of(axis_));
    ++axis_;
    was_array_ = false;
  }

  void add_integers(bool is_plain) {
    const std::int64_t extent = shape[axis_];
    Grid given = grid_within(is_plain ? Numbers() : wanted_block_, 0);
    Grid offsets = given;
    for (std::size_t i = 0; i < given.numbers.size(); ++i) {
      given.numbers[i] = below(2 * extent) - extent;
      offsets.numbers[i] = (given.numbers[i] + extent) % extent * stride_of(axis_);
    }
    if (is_plain) {
      list.emplace_back(given.numbers[0]);
    } else if (given.shape.size() == 1 && below(2) == 0) {
      list.emplace_back(given.numbers);
    } else {
      list.emplace_back(
          scrambled(given, supports(device_, int64) && below(2) == 0 ? int64 : int32));
    }
    add_array(std::move(offsets), 1);
  }

  // As many elements are true as will broadcast with the other arrays.
  void add_mask(std::size_t axes) {
    const auto first = shape.begin() + static_cast<std::ptrdiff_t>(axis_);
    Grid mask{Numbers(first, first + static_cast<std::ptrdiff_t>(axes)), {}};
    const std::int64_t size = product(mask.shape);
    if (arrays_.empty() && size > 1) wanted_block_.back() = below(size + 1);
    if (size == 0 && wanted_block_.back() != 0) {
      add_slice();
      return;
    }
    mask.numbers.resize(static_cast<std::size_t>(size));
    std::fill_n(mask.numbers.begin(), wanted_block_.back() <= size ? wanted_block_.back() : 1, 1);
    std::shuffle(mask.numbers.begin(), mask.numbers.end(), random_);
    Numbers offsets;
    for (std::int64_t i = 0; i < size; ++i) {
      if (mask.numbers[i] != 0) offsets.push_back(axes == 0 ? 0 : i * stride_of(axis_ + axes - 1));
    }
    list.emplace_back(scrambled(mask, bool_));
    add_array({{std::ssize(offsets)}, offsets}, axes);
  }

  void add_array(Grid offsets, std::size_t axes) {
    if (!was_array_) place_ = arrays_.empty() ? runs_.size() : 0;
    was_array_ = true;
    arrays_.push_back(std::move(offsets));
    axis_ += axes;
  }

  void find_positions() {
    Numbers block;
    for (const Grid& offsets : arrays_) {
      while (block.size() < offsets.shape.size()) block.insert(block.begin(), 1);
      for (std::size_t back = 1; back <= offsets.shape.size(); ++back) {
        const std::int64_t extent = offsets.shape[offsets.shape.size() - back];
        if (extent != 1) block[block.size() - back] = extent;
      }
    }
    const auto place = static_cast<std::ptrdiff_t>(place_);
    for (const Numbers& run : runs_) positions.shape.push_back(std::ssize(run));
    positions.shape.insert(positions.shape.begin() + place, block.begin(), block.end());
    for (std::int64_t i = 0; i < product(positions.shape); ++i) {
      Numbers point = point_of(i, positions.shape);
      const Numbers within(point.begin() + place, point.begin() + place + std::ssize(block));
      point.erase(point.begin() + place, point.begin() + place + std::ssize(block));
      std::int64_t position = 0;
      for (const Grid& offsets : arrays_) position += offsets.at(within);
      for (std::size_t k = 0; k < runs_.size(); ++k) position += runs_[k][point[k]];
      positions.numbers.push_back(position);
    }
  }

  std::mt19937_64 random_;
  Device device_;
  Numbers wanted_block_;
  std::size_t axis_ = 0;
  bool has_ellipsis_ = false;
  bool was_array_ = false;
  std::size_t place_ = 0;
  std::vector<Numbers> runs_;
  std::vector<Grid> arrays_;
};

void check_case(std::size_t seed, Device device) {
  Case test(seed, device);
  Grid all{test.shape, Numbers(static_cast<std::size_t>(product(test.shape)))};
  std::iota(all.numbers.begin(), all.numbers.end(), 0);
  Tensor x = test.scrambled(all, int32);
  const Grid& picked = test.positions;
  const Tensor read = index(x, test.list);

  const Grid values = test.grid_within(picked.shape, 5000);
  for (std::size_t i = 0; i < picked.numbers.size(); ++i) {
    all.numbers[picked.numbers[i]] =
        values.at(point_of(static_cast<std::int64_t>(i), picked.shape));
  }
  assign(x, test.list, test.scrambled(values, int32));
  EXPECT_HOLDS(x, all.shape, {all.numbers.begin(), all.numbers.end()}) << "seed " << seed;
  EXPECT_HOLDS(read, picked.shape, {picked.numbers.begin(), picked.numbers.end()})
      << "seed " << seed;
}

TEST_P(RandomLists, ReadAndWriteAsNumPyDoes) {
  // On a GPU most cases compile kernels of their own.
  check_in_parallel(device().is_cpu() ? 10'000 : 60,
                    [](std::size_t seed) { check_case(seed, device()); });
}

}  // namespace
}  // namespace trine::test
