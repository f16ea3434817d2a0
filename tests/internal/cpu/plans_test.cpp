// Random plans on random layouts against plain loops. All values are whole numbers that every dtype
// here holds exactly.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

#include "backend/registry.hpp"
#include "support/thread_count.hpp"

namespace trine::detail {
namespace {

using Numbers = std::vector<std::int64_t>;

struct Space {
  Shape extents;
  std::size_t row_axes;
};

// Calls visit with a zero of the dtype's C++ type.
template <class Visitor>
void with_type(DType dtype, const Visitor& visit) {
  if (dtype == int16) return visit(std::int16_t{});
  if (dtype == int32) return visit(std::int32_t{});
  if (dtype == int64) return visit(std::int64_t{});
  return dtype == float32 ? visit(float{}) : visit(double{});
}

class RandomPlan {
 public:
  RandomPlan(const Space& space, DType dtype, unsigned seed)
      : launch_{space.extents, space.row_axes, {}, {}}, dtype_(dtype), engine_(seed) {
    add_loads(Level::element);
    for (std::int64_t steps = 2 + below(14); steps > 0; --steps) add_something();
    add_stores(Level::element);
    if (!rows_.empty()) add_stores(Level::row);
    launch_.simplify();
  }

  const Plan& plan() const { return plan_; }

  // Every block, gaps included, must end as the host's copy does.
  testing::AssertionResult run() {
    backend_.run(plan_, launch_);
    for (const Block& block : blocks_) {
      Numbers actual;
      with_type(block.view.dtype, [&]<class T>(T) {
        const auto* data = reinterpret_cast<const T*>(block.view.address());
        actual.assign(data, data + block.expected.size());
      });
      const auto wrong = std::ranges::mismatch(actual, block.expected).in1;
      if (wrong == actual.end()) continue;
      return testing::AssertionFailure()
             << "block " << &block - &blocks_[0] << " differs at " << wrong - actual.begin() << '\n'
             << to_string(plan_) << backend_.source(plan_, launch_);
    }
    return testing::AssertionSuccess();
  }

 private:
  struct Block {
    BufferView view;
    Numbers before;
    Numbers expected;
    ArrayArgument array;
  };
  using Position = std::uint16_t;

  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(engine_() % count); }
  Position any_of(const std::vector<Position>& positions) {
    return below(2) == 0 ? positions.back() : positions[below(std::ssize(positions))];
  }
  std::size_t axes_of(Level level) const {
    return level == Level::row ? launch_.row_axes : launch_.extents.size();
  }

  // The place in an array of each element or row.
  Numbers places(const ArrayArgument& array, Level level) const {
    Numbers found{array.offset};
    for (std::size_t axis = 0; axis < axes_of(level); ++axis) {
      Numbers finer;
      for (const std::int64_t start : found) {
        for (std::int64_t i = 0; i < launch_.extents[axis]; ++i)
          finer.push_back(start + i * array.strides[axis]);
      }
      found = std::move(finer);
    }
    return found;
  }

  // Room for records of `fields` elements, under transposes, gaps, flips and perhaps broadcasts.
  Block& add_block(DType dtype, Level level, std::int64_t fields, bool may_repeat) {
    std::vector<std::size_t> order(axes_of(level));
    std::iota(order.rbegin(), order.rend(), 0);
    if (below(4) == 0) std::ranges::shuffle(order, engine_);
    ArrayArgument array;
    array.strides.resize(launch_.extents.size(), 0);
    std::int64_t size = fields;
    for (const std::size_t axis : order) {
      if (may_repeat && below(3) == 0) continue;
      const std::int64_t reach = size * (launch_.extents[axis] - 1);
      array.strides[axis] = below(12) == 0 ? -size : size;
      array.offset += array.strides[axis] < 0 ? reach : 0;
      size += reach + (below(5) == 0 ? 3 : 0);
    }
    Block& block = blocks_.emplace_back(Block{backend_.allocate(dtype, {size}), {}, {}, array});
    block.array.storage = block.view.storage.get();
    for (std::int64_t i = 0; i < size; ++i) block.before.push_back(below(19) - 9);
    block.expected = block.before;
    with_type(dtype, [&]<class T>(T) {
      std::ranges::transform(block.before, reinterpret_cast<T*>(block.view.address()),
                             [](std::int64_t value) { return static_cast<T>(value); });
    });
    return block;
  }

  Position add(Step step, std::initializer_list<Position> operands, Numbers values,
               const ArrayArgument* array = nullptr) {
    step.operand_count = static_cast<std::uint8_t>(operands.size());
    std::ranges::copy(operands, step.operands.begin());
    if (array != nullptr) {
      step.slot = static_cast<Position>(launch_.arrays.size());
      launch_.arrays.push_back(*array);
    }
    plan_.steps.push_back(step);
    values_.push_back(std::move(values));
    return static_cast<Position>(values_.size() - 1);
  }

  Position cast(Position value, DType dtype) {
    const Step step = plan_.steps[value];
    if (step.dtype == dtype) return value;
    return add({.level = step.level, .dtype = dtype}, {value}, values_[value]);
  }

  void offer(Position value) {
    (plan_.steps[value].level == Level::row ? rows_ : elements_).push_back(cast(value, dtype_));
  }

  Position add_constant(Level level, DType dtype, std::int64_t value) {
    launch_.constants.push_back(make_constant("test", value, dtype));
    const std::int64_t count = launch_.rows() * (level == Level::row ? 1 : launch_.row_length());
    const auto slot = static_cast<Position>(launch_.constants.size() - 1);
    return add({.kind = StepKind::constant, .level = level, .dtype = dtype, .slot = slot}, {},
               Numbers(static_cast<std::size_t>(count), value));
  }

  std::int64_t random_fields() { return below(3) == 0 ? 2 + below(5) : 1; }

  void add_loads(Level level) {
    const DType dtype = below(8) == 0 ? int16 : dtype_;
    const std::int64_t fields = random_fields();
    const bool may_repeat = !blocks_.empty() && below(2) == 0;
    Block& block = add_block(dtype, level, fields, may_repeat);
    if (!may_repeat && fields == 1) donors_[level == Level::row ? 1 : 0] = &block;
    for (ArrayArgument array = block.array; array.offset < block.array.offset + fields;
         ++array.offset) {
      Numbers values = places(array, level);
      for (std::int64_t& value : values) value = block.before[value];
      offer(add({.kind = StepKind::load, .level = level, .dtype = dtype}, {}, values, &array));
    }
  }

  void add_stores(Level level) {
    const std::vector<Position>& values = level == Level::row ? rows_ : elements_;
    const std::int64_t fields = random_fields();
    Block& fresh = add_block(below(8) == 0 ? int16 : dtype_, level, fields, false);
    for (std::int64_t field = 0; field < fields; ++field) store(any_of(values), fresh, field);
    if (Block* donor = donors_[level == Level::row ? 1 : 0]) store(any_of(values), *donor, 0);
  }

  void store(Position value, Block& block, std::int64_t field) {
    const Level level = plan_.steps[value].level;
    ArrayArgument array = block.array;
    array.offset += field;
    const Numbers targets = places(array, level);
    for (std::size_t i = 0; i < targets.size(); ++i) block.expected[targets[i]] = values_[value][i];
    add({.kind = StepKind::store, .level = level, .dtype = block.view.dtype},
        {cast(value, block.view.dtype)}, {}, &array);
  }

  Position add_map(Op op, Position a, Position b) {
    const Level level = std::min(plan_.steps[a].level, plan_.steps[b].level);
    const std::size_t size = std::max(values_[a].size(), values_[b].size());
    const std::size_t a_repeats = size / values_[a].size();
    const std::size_t b_repeats = size / values_[b].size();
    Numbers results(size);
    for (std::size_t i = 0; i < size; ++i) {
      const std::int64_t x = values_[a][i / a_repeats];
      const std::int64_t y = values_[b][i / b_repeats];
      switch (op) {
        case Op::add: results[i] = x + y; break;
        case Op::subtract: results[i] = x - y; break;
        case Op::multiply: results[i] = x * y; break;
        case Op::maximum: results[i] = std::max(x, y); break;
        default: results[i] = (x % y + y) % y;
      }
    }
    return add({.level = level, .dtype = plan_.steps[a].dtype, .op = op}, {a, b}, results);
  }

  // Keeps every sum below 2^24.
  void offer_small(Position value) {
    const auto [least, most] = std::ranges::minmax(values_[value]);
    const Step step = plan_.steps[value];
    offer(least > -200 && most < 200
              ? value
              : add_map(Op::remainder, value, add_constant(step.level, step.dtype, 97)));
  }

  Position add_iota(DType dtype, const ArrayArgument& array) {
    return add({.kind = StepKind::iota, .dtype = dtype}, {}, places(array, Level::element), &array);
  }

  void add_reduction() {
    const Position operand = any_of(elements_);
    const std::int64_t length = launch_.row_length();
    const Reduction reduction =
        std::array{Reduction::sum, Reduction::max, Reduction::argmin}[below(3)];
    Numbers totals;
    for (auto row = values_[operand].begin(); row != values_[operand].end(); row += length) {
      if (reduction == Reduction::sum) totals.push_back(std::reduce(row, row + length));
      if (reduction == Reduction::max) totals.push_back(*std::max_element(row, row + length));
      if (reduction == Reduction::argmin)
        totals.push_back(std::min_element(row, row + length) - row);
    }
    Step step{
        .kind = StepKind::reduce, .level = Level::row, .dtype = dtype_, .reduction = reduction};
    if (reduction != Reduction::argmin) return offer_small(add(step, {operand}, totals));
    ArrayArgument positions{.strides = contiguous_strides(launch_.extents)};
    std::fill_n(positions.strides.begin(), launch_.row_axes, 0);
    step.dtype = below(2) == 0 ? int32 : int64;
    offer_small(add(step, {operand, add_iota(step.dtype, positions)}, totals));
  }

  // A roll along one axis.
  void add_gather() {
    const auto axis = static_cast<std::size_t>(below(std::ssize(launch_.extents)));
    const Block& block = add_block(dtype_, Level::element, 1, below(4) == 0);
    ArrayArgument array = block.array;
    array.gather_extent = launch_.extents[axis];
    array.gather_stride = std::exchange(array.strides[axis], 0);
    ArrayArgument counter{.offset = -below(array.gather_extent)};
    counter.strides.resize(launch_.extents.size(), 0);
    counter.strides[axis] = 1;
    const Position index = add_iota(below(2) == 0 ? int32 : int64, counter);
    Numbers values = places(array, Level::element);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::int64_t position = (values_[index][i] + array.gather_extent) % array.gather_extent;
      values[i] = block.before[values[i] + position * array.gather_stride];
    }
    offer(add({.kind = StepKind::gather, .dtype = dtype_}, {index}, values, &array));
  }

  void add_something() {
    const Op op = std::array{Op::add, Op::subtract, Op::multiply, Op::maximum}[below(4)];
    const std::int64_t choice = below(rows_.empty() ? 8 : 14);
    if (choice == 0) return add_loads(Level::element);
    if (choice == 1) return add_gather();
    if (choice < 5 && reduces_) return add_reduction();
    if (choice < 8) return offer_small(add_map(op, any_of(elements_), any_of(elements_)));
    if (choice < 11) return offer_small(add_map(op, any_of(elements_), any_of(rows_)));
    if (choice < 13) return offer_small(add_map(op, any_of(rows_), any_of(rows_)));
    add_loads(Level::row);
  }

  Backend& backend_ = backend_of(Device("cpu"));
  Plan plan_;
  Launch launch_;
  DType dtype_;
  std::minstd_rand engine_;
  // Some plans reduce rows of one element.
  bool reduces_ = launch_.row_axes < launch_.extents.size();
  std::deque<Block> blocks_;
  std::array<Block*, 2> donors_{};  // A loaded block of each level, which a store will overwrite.
  std::vector<Numbers> values_;     // Of each step.
  std::vector<Position> elements_;
  std::vector<Position> rows_;
};

// Returns the number of row plans.
int check_random_plans(const std::vector<Space>& spaces) {
  constexpr unsigned rounds = 15;
  const test::ThreadCount threads(3);
  int row_plans = 0;
  for (unsigned seed = 0; seed < rounds * spaces.size(); ++seed) {
    const Space& space = spaces[seed % spaces.size()];
    RandomPlan random(space,
                      std::array{float32, float64, int32, float32, int64}[seed / spaces.size() % 5],
                      seed * 7919 + 1);
    if (space.row_axes < space.extents.size() && !random.plan().reduces()) continue;
    row_plans += random.plan().is_row_plan() ? 1 : 0;
    const testing::AssertionResult result = random.run();
    EXPECT_TRUE(result) << "seed " << seed << " on " << space.extents;
    if (!result) break;
  }
  return row_plans;
}

TEST(CpuPlans, MapsWithRecordsRollsAndOverwrittenBlocks) {
  check_random_plans({{{7}, 1},
                      {{5003}, 1},
                      {{1001, 3}, 2},
                      {{37, 129}, 2},
                      {{9, 1100}, 2},
                      {{70, 64}, 2},
                      {{5, 21, 45}, 3}});
}

TEST(CpuPlans, RowPlans) {
  EXPECT_GT(check_random_plans({{{5, 4}, 1},
                                {{1500, 3}, 1},
                                {{403, 12}, 1},
                                {{90, 63}, 1},
                                {{61, 100}, 1},
                                {{7, 1024}, 1},
                                {{2, 8193}, 1},
                                {{5000}, 0},
                                {{3000, 1}, 1},
                                {{6, 70, 13}, 2},
                                {{3, 40, 50}, 1},
                                {{2, 3, 5, 300}, 2}}),
            50);
}

}  // namespace
}  // namespace trine::detail
