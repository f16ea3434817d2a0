#include "plan_cases.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "gpu/lowering/job.hpp"

namespace trine::detail {

namespace {

using Position = gpu::Job::Position;

class CaseJob : public gpu::Job {
 public:
  using Job::Job;

  Position load(const HostArray& array, Level level = Level::element) {
    return add({.kind = StepKind::load, .level = level, .dtype = array.dtype()}, array.argument());
  }

  void store(const HostArray& array, Position value) {
    add({.kind = StepKind::store, .level = plan.steps[value].level, .dtype = array.dtype()},
        array.argument(), {value});
  }

  Position reduce(Reduction reduction, DType dtype, std::initializer_list<Position> operands) {
    return add(
        {.kind = StepKind::reduce, .level = Level::row, .dtype = dtype, .reduction = reduction},
        operands);
  }
};

Shape rows_of(const PlanCase& given) {
  Shape rows = given.extents;
  rows.resize(given.row_axes);
  return rows;
}

std::mt19937 generator_for(const PlanCase& given) {
  return std::mt19937(static_cast<std::uint32_t>(element_count(given.extents)));
}

}  // namespace

std::string to_string(const PlanCase& given) {
  return text_of(given.dtype, ' ', given.extents, " with ", given.row_axes, ", orders ",
                 static_cast<int>(given.first), ' ', static_cast<int>(given.second), ' ',
                 static_cast<int>(given.output));
}

std::vector<HostArray> run_map(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  HostArray a(backend, given.dtype, given.extents, given.first, random);
  HostArray b(backend, given.dtype, given.extents, given.second, random);
  HostArray larger(backend, given.dtype, given.extents, given.output, random);
  HostArray less(backend, bool_, given.extents, given.output, random);

  CaseJob job(given.extents, given.extents.size());
  const Position x = job.load(a);
  const Position y = job.load(b);
  const Position maximum = job.map(Op::maximum, given.dtype, {x, y});
  job.store(larger, job.map(Op::add, given.dtype, {maximum, job.constant(1, given.dtype)}));
  job.store(less, job.map(Op::less, bool_, {x, y}));
  job.run(backend);

  for_each_index(given.extents, [&](const Shape& index) {
    larger[index] = std::max(a[index], b[index]) + 1;
    less[index] = a[index] < b[index] ? 1 : 0;
  });
  return {larger, less};
}

std::vector<HostArray> run_reduction(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  const DType wide = wide_dtype(given.dtype);
  const Shape rows = rows_of(given);
  HostArray a(backend, given.dtype, given.extents, given.first, random);
  HostArray b(backend, given.dtype, given.extents, given.second, random);
  HostArray bias(backend, wide, rows, given.second, random);
  HostArray product(backend, given.dtype, given.extents, std::min(given.first, Order::transposed),
                    random);
  HostArray total(backend, wide, rows, given.output, random);
  HostArray place(backend, int32, rows, given.output, random);
  // Positions run backwards, so that the last of the equal maxima wins.
  ArrayArgument positions{.offset = element_count(given.extents) / element_count(rows) - 1,
                          .strides = contiguous_strides(given.extents)};
  for (std::size_t axis = 0; axis < given.extents.size(); ++axis) {
    positions.strides[axis] *= axis < given.row_axes ? 0 : -1;
  }

  CaseJob job(given.extents, given.row_axes);
  const Position narrow = job.map(Op::multiply, given.dtype, {job.load(a), job.load(b)});
  job.store(product, narrow);
  const Position term = job.map(Op::cast, wide, {narrow});
  const Position iota = job.add({.kind = StepKind::iota, .dtype = int32}, positions);
  const Position sum = job.reduce(Reduction::sum, wide, {term});
  job.store(place, job.reduce(Reduction::argmax, int32, {term, iota}));
  job.store(total, job.map(Op::add, wide, {sum, job.load(bias, Level::row)}));
  job.run(backend);

  std::int64_t position = positions.offset;
  std::int64_t largest = 0;
  for_each_index(given.extents, [&](const Shape& index) {
    if (position == positions.offset) {
      total[index] = bias[index];
      largest = 0;
    }
    const std::int64_t value = product[index] = a[index] * b[index];
    total[index] += value;
    if (value >= largest) place[index] = position;
    largest = std::max(largest, value);
    position = position == 0 ? positions.offset : position - 1;
  });
  return {product, total, place};
}

std::vector<HostArray> run_many_sums(Backend& backend, const PlanCase& given) {
  constexpr int count = 5;
  std::mt19937 random = generator_for(given);
  HostArray a(backend, given.dtype, given.extents, given.first, random);
  std::vector<HostArray> outputs;
  outputs.reserve(count);
  CaseJob job(given.extents, given.row_axes);
  const Position x = job.load(a);
  Position total = 0;
  for (int factor = 1; factor <= count; ++factor) {
    const Position term =
        job.map(Op::multiply, given.dtype, {x, job.constant(factor, given.dtype)});
    const Position sum = job.reduce(Reduction::sum, given.dtype, {term});
    total = factor == 1 ? sum : job.map(Op::add, given.dtype, {total, sum});
    job.store(outputs.emplace_back(backend, given.dtype, rows_of(given), given.output, random),
              factor < count ? sum : total);
  }
  job.run(backend);

  for (int factor = 1; factor <= count; ++factor) {
    HostArray& output = outputs[factor - 1];
    const int weight = factor < count ? factor : count * (count + 1) / 2;
    for_each_index(rows_of(given), [&](const Shape& index) { output[index] = 0; });
    for_each_index(given.extents, [&](const Shape& index) { output[index] += weight * a[index]; });
  }
  return outputs;
}

std::vector<HostArray> run_gather(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  const int extent = static_cast<int>(given.row_axes);
  Shape table_shape = given.extents;
  table_shape[0] = extent;
  HostArray table(backend, given.dtype, table_shape, given.first, random);
  HostArray indices(backend, int32, given.extents, given.second, random, -extent, extent - 1);
  HostArray taken(backend, given.dtype, given.extents, given.output, random);
  ArrayArgument source = table.argument();
  source.gather_extent = extent;
  source.gather_stride = std::exchange(source.strides[0], 0);

  CaseJob job(given.extents, given.extents.size());
  job.store(taken,
            job.add({.kind = StepKind::gather, .dtype = given.dtype}, source, {job.load(indices)}));
  job.run(backend);

  for_each_index(given.extents, [&](const Shape& index) {
    Shape from = index;
    from[0] = (indices[index] + extent) % extent;
    taken[index] = table[from];
  });
  return {taken};
}

}  // namespace trine::detail
