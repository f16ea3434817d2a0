// Every reduction, dtype, choice of axes and layout, and shapes that reach every way to cut up the
// work.
#include <array>

#include "samples.hpp"
#include "support/devices.hpp"
#include "support/parallel.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(ReductionTable);

const std::array<Shape, 8> axis_choices{Shape{2},     Shape{0},    Shape{0, 1, 2}, Shape{1},
                                        Shape{0, -1}, Shape{1, 2}, Shape{1, 0},    Shape()};

// Each pairing is a kernel to compile on a GPU, so there the dtypes share the pairings out.
TEST_P(ReductionTable, EveryDtypeAxesAndLayout) {
  const Shape shape{5, 7, 36};
  const std::vector<DType> types = dtypes();
  const std::size_t pairings = device().is_cpu() ? axis_choices.size() * all_layouts.size() : 2;
  check_in_parallel(types.size() * pairings, [&](std::size_t number) {
    const DType dtype = types[number / pairings];
    // The two lengths have no common factor, so consecutive numbers meet every pairing.
    const Shape& axes = axis_choices[number % axis_choices.size()];
    const Layout layout = all_layouts[number % all_layouts.size()];
    for (const double zeros : {0.0, 0.05, 0.95}) {
      const Sample sample =
          make_sample(tame_values(dtype, size_of(shape), zeros), dtype, device(), shape, layout);
      check_reductions(reduction_cases(), sample, axes, number % 3 == 0);
    }
  });
}

TEST_P(ReductionTable, ShortLongAndRaggedAxes) {
  const std::vector<Shape> shapes{{1, 1},     {1, 17},     {16, 16},   {7, 9},
                                  {20011, 2}, {20011, 3},  {3, 40009}, {5003, 13},
                                  {601, 64},  {130, 1031}, {9, 16387}, {4099, 40}};
  check_in_parallel(shapes.size(), [&](std::size_t number) {
    const Shape& shape = shapes[number];
    const Sample sample = make_sample(small_integers(size_of(shape)), float32, device(), shape);
    for (const Shape& axes : {Shape{0}, Shape{1}, Shape{0, 1}}) {
      check_reductions(reduction_cases({"sum", "min"}), sample, axes);
      check_reductions(reduction_cases({"argmax"}), sample, axes);
    }
  });
}

TEST_P(ReductionTable, LargeStridedArrays) {
  const Shape shape{23, 61, 47};
  const std::size_t count =
      device().is_cpu() ? axis_choices.size() * all_layouts.size() : axis_choices.size();
  check_in_parallel(count, [&](std::size_t number) {
    const Sample sample =
        make_sample(small_integers(size_of(shape)), number % 3 == 0 ? complex64 : int32, device(),
                    shape, all_layouts[number % all_layouts.size()]);
    check_reductions(reduction_cases({"sum", "max", "argmin"}), sample,
                     axis_choices[number % axis_choices.size()]);
  });
}

TEST_P(ReductionTable, BroadcastAndComputedOperands) {
  const Exacts row = small_integers(300);
  const Exacts column = small_integers(50);
  const Tensor rows = broadcast_to(make_tensor(row, float32, device()), {50, 300});
  const Tensor columns = broadcast_to(make_tensor(column, float32, device(), {50, 1}), {50, 300});
  for (const Shape& axes : {Shape{0}, Shape{1}, Shape{0, 1}}) {
    std::array<Sample, 4> samples{
        {{rows, {}}, {columns, {}}, {rows * columns, {}}, {full_like(rows, 3), {}}}};
    for (const Exact down : column) {
      for (const Exact across : row) {
        samples[0].values.push_back(across);
        samples[1].values.push_back(down);
        samples[2].values.push_back(across * down);
        samples[3].values.emplace_back(3);
      }
    }
    check_in_parallel(samples.size(), [&](std::size_t number) {
      check_reductions(reduction_cases({"sum", "argmax"}), samples[number], axes);
    });
  }
}

TEST_P(ReductionTable, NoAxes) {
  check_reductions(reduction_cases(), {make_tensor({2.5}, float32, device(), Shape()), {2.5}},
                   Shape());
}

}  // namespace
}  // namespace trine::test
