#include "plan_cases.hpp"

#include <algorithm>
#include <numeric>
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

  Position element(Op op, DType dtype, std::initializer_list<Position> operands) {
    return add({.dtype = dtype, .op = op}, operands);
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

// Calls `visit` with the indices of each row.
void for_each_row(const PlanCase& given,
                  const std::function<void(const std::vector<Shape>&)>& visit) {
  const std::int64_t length = element_count(given.extents) / element_count(rows_of(given));
  std::vector<Shape> row;
  for_each_index(given.extents, [&](const Shape& index) {
    row.push_back(index);
    if (std::ssize(row) < length) return;
    visit(row);
    row.clear();
  });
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

std::vector<HostArray> run_row_plan(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  const DType wide = wide_dtype(given.dtype);
  const Shape rows = rows_of(given);
  HostArray a(backend, given.dtype, given.extents, given.first, random);
  HostArray b(backend, given.dtype, given.extents, given.second, random);
  HostArray rest(backend, wide, given.extents, given.first, random);
  HostArray total(backend, wide, rows, given.output, random);
  HostArray place(backend, int32, rows, given.output, random);
  ArrayArgument positions{.strides = contiguous_strides(given.extents)};
  std::fill_n(positions.strides.begin(), given.row_axes, 0);

  CaseJob job(given.extents, given.row_axes);
  const Position x = job.map(Op::cast, wide, {job.load(a)});
  const Position gap = job.element(Op::subtract, wide, {job.reduce(Reduction::max, wide, {x}), x});
  job.store(a, job.map(Op::cast, given.dtype, {gap}));
  const Position scaled =
      job.map(Op::multiply, wide, {gap, job.map(Op::cast, wide, {job.load(b)})});
  const Position term = job.map(Op::add, wide, {scaled, job.load(total, Level::row)});
  const Position sum = job.reduce(Reduction::sum, wide, {term});
  const Position others = job.element(Op::subtract, wide, {sum, term});
  job.store(rest, others);
  job.store(total, sum);
  const Position iota = job.add({.kind = StepKind::iota, .dtype = int32}, positions);
  job.store(place, job.reduce(Reduction::argmax, int32, {others, iota}));
  job.run(backend);

  for_each_row(given, [&](const std::vector<Shape>& row) {
    std::int64_t largest = 0;
    for (const Shape& index : row) largest = std::max(largest, a[index]);
    const std::int64_t bias = std::exchange(total[row[0]], 0);
    for (const Shape& index : row) {
      a[index] = largest - a[index];
      total[index] += rest[index] = a[index] * b[index] + bias;
    }
    for (const Shape& index : row) rest[index] = total[index] - rest[index];
    place[row[0]] =
        std::ranges::max_element(row, {}, [&](const Shape& at) { return rest[at]; }) - row.begin();
  });
  return {a, rest, total, place};
}

std::vector<HostArray> run_row_gather(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  HostArray a(backend, int32, given.extents, given.first, random);
  HostArray b(backend, int32, given.extents, given.second, random);
  Shape table_shape = given.extents;
  table_shape.push_back(4);
  HostArray table(backend, given.dtype, table_shape, given.first, random);
  HostArray taken(backend, given.dtype, given.extents, given.output, random);
  ArrayArgument source = table.argument();
  source.gather_extent = 4;
  source.gather_stride = source.strides.back();

  CaseJob job(given.extents, given.row_axes);
  const Position highest = job.reduce(Reduction::max, int32, {job.load(a)});
  const Position both = job.map(Op::add, int32, {job.load(b), highest});
  const Position column = job.map(Op::floor_divide, int32, {both, job.constant(2, int32)});
  job.store(taken, job.add({.kind = StepKind::gather, .dtype = given.dtype}, source, {column}));
  job.run(backend);

  for_each_row(given, [&](const std::vector<Shape>& row) {
    std::int64_t largest = 0;
    for (const Shape& index : row) largest = std::max(largest, a[index]);
    for (Shape index : row) {
      index.push_back((largest + b[index]) / 2);
      taken[index] = table[index];
    }
  });
  return {taken};
}

std::vector<HostArray> run_stencil(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  Shape outer = given.extents;
  for (std::int64_t& extent : outer) extent += 2;
  Shape window;
  window.resize(outer.size(), 3);
  HostArray a(backend, given.dtype, outer, given.first, random);
  HostArray out(backend, given.dtype, given.extents, given.output, random);

  CaseJob job(given.extents, given.extents.size());
  Position total = job.load(out);
  int count = 0;
  for_each_index(window, [&](const Shape& shift) {
    const int weight = count++ % 4 + 1;
    ArrayArgument array = a.argument();
    array.offset =
        std::inner_product(shift.begin(), shift.end(), array.strides.begin(), array.offset);
    const Position value = job.add({.kind = StepKind::load, .dtype = given.dtype}, array);
    const Position term =
        job.map(Op::multiply, given.dtype, {value, job.constant(weight, given.dtype)});
    total = job.map(Op::add, given.dtype, {total, term});
    for_each_index(given.extents, [&](const Shape& index) {
      Shape from = index;
      for (std::size_t axis = 0; axis < from.size(); ++axis) from[axis] += shift[axis];
      out[index] += weight * a[from];
    });
  });
  job.store(out, total);
  job.run(backend);
  return {out};
}

std::vector<HostArray> run_fields(Backend& backend, const PlanCase& given) {
  std::mt19937 random = generator_for(given);
  HostArray a(backend, given.dtype, given.extents, given.first, random, 0, 100);
  HostArray out(backend, given.dtype, given.extents, given.output, random);
  const std::int64_t fields = given.extents.back();
  const auto field_of = [](const HostArray& whole, std::int64_t field) {
    ArrayArgument array = whole.argument();
    array.offset += field * array.strides.back();
    return array;
  };

  Shape records = given.extents;
  records.resize(records.size() - 1);
  CaseJob job(records, records.size());
  for (std::int64_t field = 0; field < fields; ++field) {
    const Position value =
        job.add({.kind = StepKind::load, .dtype = given.dtype}, field_of(a, field));
    job.add({.kind = StepKind::store, .dtype = given.dtype}, field_of(out, fields - 1 - field),
            {value});
  }
  job.run(backend);

  for_each_index(given.extents, [&](const Shape& index) {
    Shape from = index;
    from.back() = fields - 1 - index.back();
    out[index] = a[from];
  });
  return {out};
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
