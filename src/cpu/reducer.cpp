#include "cpu/reducer.hpp"

#include <cstring>

#include "cpu/lower.hpp"

namespace trine::detail::cpu {

namespace {

Reduction without_position(Reduction reduction) {
  if (!takes_position(reduction)) return reduction;
  return reduction == Reduction::argmax ? Reduction::max : Reduction::min;
}

}  // namespace

Reducer::Reducer(const Plan& plan, const Step& step) {
  const DType dtype = plan.steps[step.operands[0]].dtype;
  const scalar::Type position = position_type(plan, step);
  types_.assign(is_complex(dtype) ? 2 : 1, scalar::register_type(dtype));
  if (position != scalar::Type::none) types_.push_back(position);
  for (std::size_t part = 0; part < parts(); ++part)
    transfers_[part] = &find_transfers(format_of(types_[part]));
  folds_ = find_folds(without_position(step.reduction), types_[0]);
  if (sums_product(plan, step)) product_folds_ = find_product_folds(types_[0]);
  if (parts() > 1 && step.reduction != Reduction::sum) {
    combine_ = lower_combine(step.reduction, dtype, position);
  }
  can_search_ = position != scalar::Type::none && !is_complex(dtype) &&
                plan.steps[step.operands[1]].kind == StepKind::iota;
}

Reducer::Pointers Reducer::pointers(Partials partials, std::int64_t offset) const {
  Pointers addresses{};
  for (std::size_t part = 0; part < parts(); ++part)
    addresses[part] = partials[part] + offset * width(part);
  return addresses;
}

Window Reducer::pack(std::byte* to, const Window& from, Tile tile, std::size_t part) const {
  transfers_[part]->pack(to, tile.columns, from, tile);
  return {to, tile.columns, 1};
}

// Lays a part out with one column for each result.
void Reducer::pack_columns(std::byte* to, const Values& values, std::size_t part) const {
  const Window& from = values.parts[part];
  if (values.along_rows) {
    pack(to, {from.address, 1, from.row_stride}, {values.tile.columns, values.tile.rows}, part);
  } else {
    pack(to, from, values.tile, part);
  }
}

void Reducer::fold_parts(Partials results, const Values& values, bool onto, Partials spare) const {
  const Tile tile = values.tile;
  for (std::size_t part = 0; part < parts(); ++part) {
    if (!values.along_rows) {
      folds_.each_column(results[part], values.parts[part], tile, onto);
    } else if (tile.columns >= Tiling::short_row || tile.rows == 1) {
      folds_.each_row(results[part], values.parts[part], tile, onto);
    } else {
      pack_columns(spare[0], values, part);
      folds_.each_column(results[part], {spare[0], tile.rows, 1}, {tile.columns, tile.rows}, onto);
    }
  }
}

// Finds each row's extreme, and then where it first occurs.
void Reducer::search_rows(Partials results, const Values& values) const {
  const Window& numbers = values.parts[0];
  const Window& positions = values.parts[1];
  folds_.each_row(results[0], numbers, values.tile, false);
  for (std::int64_t row = 0; row < values.tile.rows; ++row) {
    const std::int64_t column = folds_.search(numbers.address + row * numbers.row_stride * width(0),
                                              values.tile.columns, results[0] + row * width(0));
    const std::byte* position =
        positions.address +
        (row * positions.row_stride + column * positions.column_stride) * width(1);
    // The next row overwrites any surplus, and a register has a spare granule.
    std::memcpy(results[1] + row * width(1), position, sizeof(std::int64_t));
  }
}

void Reducer::search_columns(Partials results, const Values& values) const {
  const Window& positions = values.parts[1];
  folds_.each_column(results[0], values.parts[0], values.tile, false);
  folds_.search_columns(results[2], values.parts[0], values.tile, results[0]);
  const Transfers& transfers = *transfers_[1];
  const auto gather = width(0) == 8 ? transfers.gather_by_i64 : transfers.gather_by_i32;
  gather(results[1], values.tile.columns, positions, {1, values.tile.columns},
         {results[2], 0, values.tile.rows, positions.row_stride});
}

// Leaves the results at the start of the workspace's tile.
void Reducer::fold_by_halves(const Values& values, const Workspace& workspace) const {
  for (std::size_t part = 0; part < parts(); ++part)
    pack_columns(workspace.tile[part], values, part);
  const std::int64_t columns = values.results();
  for (std::int64_t rows = values.tile.size() / columns; rows > 1; rows -= rows / 2) {
    combine(workspace.tile, pointers(workspace.tile, (rows - rows / 2) * columns),
            rows / 2 * columns, *workspace.combiner);
  }
}

void Reducer::combine(Partials results, const Pointers& later, std::int64_t count,
                      Machine& combiner) const {
  for (std::size_t part = 0; part < parts(); ++part) {
    combiner.set_input(part, results[part]);
    combiner.set_input(parts() + part, later[part]);
  }
  combiner.run(0, {{.tile = {1, count}}});
  for (std::size_t part = 0; part < parts(); ++part) {
    std::memcpy(results[part], combiner.result(part, width(part)).address,
                static_cast<std::size_t>(count * width(part)));
  }
}

void Reducer::fold(Partials results, const Values& values, bool onto,
                   const Workspace& workspace) const {
  if (values.factor) {
    const ProductFold loop =
        values.along_rows ? product_folds_.each_row : product_folds_.each_column;
    loop(results[0], values.parts[0], *values.factor, values.tile, onto);
    return;
  }
  if (!combine_) {
    fold_parts(results, values, onto, workspace.tile);
    return;
  }
  Pointers folded = pointers(workspace.tile);
  if (values.results() == values.tile.size()) {
    for (std::size_t part = 0; part < parts(); ++part) folded[part] = values.parts[part].address;
  } else if (searches(values) && values.along_rows) {
    search_rows(workspace.tile, values);
  } else if (searches(values)) {
    search_columns(workspace.tile, values);
  } else {
    fold_by_halves(values, workspace);
  }
  if (onto) {
    combine(results, folded, values.results(), *workspace.combiner);
    return;
  }
  for (std::size_t part = 0; part < parts(); ++part) {
    std::memcpy(results[part], folded[part],
                static_cast<std::size_t>(values.results() * width(part)));
  }
}

void Reducer::merge(Partials results, Partials later, std::int64_t count,
                    const Workspace& workspace) const {
  if (combine_) {
    combine(results, pointers(later), count, *workspace.combiner);
    return;
  }
  for (std::size_t part = 0; part < parts(); ++part) {
    folds_.each_column(results[part], {later[part], 0, 1}, {1, count}, true);
  }
}

}  // namespace trine::detail::cpu
