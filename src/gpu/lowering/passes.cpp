#include "gpu/lowering/passes.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.hpp"
#include "gpu/lowering/layouts.hpp"
#include "gpu/lowering/second_pass.hpp"
#include "gpu/lowering/sharing.hpp"
#include "gpu/lowering/tiling.hpp"
#include "gpu/lowering/traversal.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

Job copy_job(const Shape& extents, DType dtype, const ArrayArgument& from,
             const ArrayArgument& to) {
  Job job(extents, extents.size());
  const Job::Position value = job.add({.kind = StepKind::load, .dtype = dtype}, from);
  job.add({.kind = StepKind::store, .dtype = dtype}, to, {value});
  return job;
}

class Planner {
 public:
  Planner(GpuBackend& backend, const FindVariants& find)
      : backend_(backend),
        find_(find),
        window_bytes_(backend.max_window_bytes()),
        rules_{backend.limits().largest_shared_block, backend.machine().dialect.has_pointers} {}

  Passes plan(const std::shared_ptr<Variants>& variants, Launch launch) {
    for (const ArrayArgument& array : launch.arrays) {
      stand_in(array.storage == nullptr ? 0 : array.storage->bytes());
    }
    for (std::size_t slot = launch.arrays.size(); slot-- > 0;) {
      if (!uses_block(variants->summary().arrays[slot])) continue;
      launch.arrays[slot].storage = passes_.blocks[first_in_block(launch, slot)].get();
    }
    for (std::size_t slot = 0; slot < launch.constants.size(); ++slot) {
      std::memcpy(launch.constants[slot].bytes.data(), &slot, sizeof(slot));
    }
    add(variants, std::move(launch));
    return std::move(passes_);
  }

 private:
  const std::shared_ptr<Storage>& stand_in(std::size_t bytes) {
    return passes_.blocks.emplace_back(std::make_shared<Storage>(nullptr, bytes));
  }

  BufferView temporary(DType dtype, const Shape& shape) {
    const std::size_t bytes = static_cast<std::size_t>(element_count(shape)) * itemsize(dtype);
    return {stand_in(bytes), dtype, shape, contiguous_strides(shape)};
  }

  void add(Job job) {
    job.launch.simplify();
    add(find_(job.plan), std::move(job.launch));
  }

  void add(const std::shared_ptr<Variants>& variants, Launch launch) {
    const Summary& summary = variants->summary();
    std::vector<Job> afterwards;
    if (summary.is_row_plan) afterwards = narrow_rows(summary, launch);
    order_rows(summary, launch);
    const Shape tile = tile_extents(summary, launch, window_bytes_);
    for (const Launch& rows : cut(launch, tile, 0, launch.row_axes)) add_band(variants, rows, tile);
    for (Job& job : afterwards) add(std::move(job));
  }

  // A row plan binds whole rows, so an array whose rows are too wide goes through a compact copy.
  // Returns the jobs that copy the results back.
  std::vector<Job> narrow_rows(const Summary& summary, Launch& launch) {
    std::vector<Job> afterwards;
    for (const Step& step : summary.arrays) {
      if (!has_wide_rows(launch, step, window_bytes_)) continue;
      ArrayArgument& array = launch.arrays[step.slot];
      Shape shape = launch.extents;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (array.strides[axis] == 0) shape[axis] = 1;
      }
      const ArrayArgument wide = std::exchange(array, argument_for(temporary(step.dtype, shape)));
      if (has_wide_rows(launch, step, window_bytes_)) {
        fail<Error>("internal error", "a row plan with rows of ", launch.row_length());
      }
      if (step.kind == StepKind::store) {
        afterwards.push_back(copy_job(shape, step.dtype, array, wide));
      } else {
        add(copy_job(shape, step.dtype, wide, array));
      }
    }
    return afterwards;
  }

  // The pieces that together cover some rows, and the second pass that they may need.
  void add_band(const std::shared_ptr<Variants>& variants, const Launch& rows, const Shape& tile) {
    const Summary& summary = variants->summary();
    std::vector<Launch> launches = cut(rows, tile, rows.row_axes, tile.size());
    std::vector<Traversal> pieces;
    std::int64_t parts = 0;
    for (Launch& launch : launches) {
      launch.simplify();
      Traversal& piece =
          pieces.emplace_back(choose_traversal(summary, backend_.machine(), std::move(launch)));
      piece.form.is_partial |= launches.size() > 1;
      find_sharing(summary, piece.launch, rules_, piece.form);
      parts += piece.geometry.parts;
    }
    if (!pieces[0].form.is_partial) {
      add_pass(variants, std::move(pieces[0]));
      return;
    }
    std::vector<BufferView> partials;
    partials.reserve(summary.accumulators.size());
    for (const DType dtype : summary.accumulators) {
      partials.push_back(temporary(dtype, {parts, rows.rows()}));
    }
    Job second = second_pass(summary.plan, pieces[0].launch, partials, parts);
    std::int64_t start = 0;
    for (Traversal& piece : pieces) {
      const std::int64_t end = start + piece.geometry.parts * rows.rows();
      Pass& pass = add_pass(variants, std::move(piece));
      for (const BufferView& partial : partials) {
        bind(pass, backend_.window(*partial.storage, partial.dtype, start, {start, end - 1}));
      }
      start = end;
    }
    const Allocate allocate = std::bind_front(&Planner::temporary, this);
    for (Job& job : within_limits(std::move(second), backend_.limits(), allocate)) {
      add(std::move(job));
    }
  }

  Pass& add_pass(const std::shared_ptr<Variants>& variants, Traversal traversal) {
    Pass& pass = passes_.list.emplace_back(Pass{variants, std::move(traversal), {}, {}});
    const Form& form = pass.traversal.form;
    pass.traversal.geometry.origins.resize(form.arrays.size());
    std::vector<std::vector<Step>> blocks(form.arrays.size());
    for (const Step& step : variants->summary().arrays) {
      if (uses_block(step) && form.runs(step)) blocks[form.arrays[step.slot].block].push_back(step);
    }
    for (const std::vector<Step>& steps : blocks) {
      if (!steps.empty()) bind_together(pass, steps);
    }
    return pass;
  }

  void bind_together(Pass& pass, const std::vector<Step>& steps) {
    const Launch& launch = pass.traversal.launch;
    std::vector<std::int64_t>& origins = pass.traversal.geometry.origins;
    Footprint range = byte_footprint(launch, steps[0]);
    for (const Step& step : steps) include(range, byte_footprint(launch, step));
    Window window =
        backend_.window(*launch.arrays[steps[0].slot].storage, uint8, range.first, range);
    for (const Step& step : steps) {
      origins[step.slot] = launch.arrays[step.slot].offset -
                           static_cast<std::int64_t>(window.binding.offset / itemsize(step.dtype));
    }
    window.origin = static_cast<std::uint32_t>(origins[steps[0].slot]);
    bind(pass, window);
  }

  void bind(Pass& pass, const Window& window) const {
    const auto block = std::ranges::find(passes_.blocks, window.binding.storage,
                                         [](const auto& held) { return held.get(); });
    pass.windows.push_back(window);
    pass.blocks.push_back(static_cast<std::size_t>(block - passes_.blocks.begin()));
  }

  GpuBackend& backend_;
  const FindVariants& find_;
  std::size_t window_bytes_;
  BindingRules rules_;
  Passes passes_;
};

}  // namespace

std::size_t Pass::constant_slot(std::size_t slot) const {
  std::memcpy(&slot, traversal.launch.constants[slot].bytes.data(), sizeof(slot));
  return slot;
}

Passes plan_passes(GpuBackend& backend, const std::shared_ptr<Variants>& variants, Launch launch,
                   const FindVariants& find) {
  return Planner(backend, find).plan(variants, std::move(launch));
}

}  // namespace trine::detail::gpu
