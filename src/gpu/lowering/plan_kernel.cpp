#include "gpu/lowering/plan_kernel.hpp"

#include <utility>

#include "core/text.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/lowering/emitter.hpp"
#include "gpu/lowering/second_pass.hpp"
#include "gpu/lowering/tiling.hpp"
#include "gpu/lowering/wide_gather.hpp"

namespace trine::detail::gpu {

namespace {

// The launches that together cover some rows.
struct Band {
  std::vector<Traversal> pieces;
  std::int64_t parts = 0;

  bool needs_second_pass() const { return pieces[0].form.is_partial; }
};

class PlanKernel final : public Kernel {
 public:
  PlanKernel(GpuBackend& backend, const Plan& plan)
      : backend_(backend), plan_(plan), summary_(plan, backend.machine().dialect.target) {}

  void run(const Launch& given) override {
    const std::size_t window_bytes = backend_.max_window_bytes();
    for (std::size_t position = 0; position < plan_.steps.size(); ++position) {
      const Step& step = plan_.steps[position];
      if (step.kind == StepKind::gather &&
          is_wide_gather(step, given.arrays[step.slot], window_bytes)) {
        run_with_wide_gather(backend_, plan_, given, position);
        return;
      }
    }
    Launch launch = given;
    order_rows(summary_, launch);
    const Shape tile = tile_extents(summary_, launch, window_bytes);
    if (tile == launch.extents) {
      run_band(whole_band(std::move(launch)));
      return;
    }
    for (const Launch& rows : cut(launch, tile, 0, launch.row_axes)) run_band(cut_band(rows, tile));
  }

  std::string source(const Launch& given) override {
    Launch launch = given;
    order_rows(summary_, launch);
    const Band band = whole_band(std::move(launch));
    KernelBuilder builder(backend_.machine(), plan_group_size);
    emit_plan(builder, plan_, summary_, band.pieces[0].form);
    std::string text = backend_.machine().dialect.print(builder.finish(), backend_.capabilities());
    if (!band.needs_second_pass()) return text;
    std::vector<BufferView> partials;
    partials.reserve(summary_.accumulators.size());
    for (const DType dtype : summary_.accumulators) partials.push_back({nullptr, dtype, {}, {}});
    const Job job = second_pass(plan_, band.pieces[0].launch, partials, band.parts);
    return text_of(text, "\n// The next pass\n", backend_.source(job.plan, job.launch));
  }

 private:
  struct Variant {
    CompiledKernel kernel;
    std::vector<ArgumentSource> sources;
  };

  Band whole_band(Launch launch) const {
    Band band;
    band.pieces.push_back(choose_traversal(summary_, std::move(launch)));
    band.parts = band.pieces[0].geometry.parts;
    return band;
  }

  Band cut_band(const Launch& rows, const Shape& tile) const {
    Band band;
    std::vector<Launch> pieces = cut(rows, tile, rows.row_axes, tile.size());
    for (Launch& piece : pieces) {
      piece.simplify();
      Traversal& traversal = band.pieces.emplace_back(choose_traversal(summary_, std::move(piece)));
      traversal.form.is_partial |= pieces.size() > 1;
      traversal.geometry.first_part = band.parts;
      band.parts += traversal.geometry.parts;
    }
    return band;
  }

  void run_band(const Band& band) {
    if (!band.needs_second_pass()) {
      dispatch(band.pieces[0], {});
      return;
    }
    const Launch& first = band.pieces[0].launch;
    std::vector<BufferView> partials;
    partials.reserve(summary_.accumulators.size());
    for (const DType dtype : summary_.accumulators) {
      partials.push_back(backend_.allocate(dtype, {band.parts, first.rows()}));
    }
    for (const Traversal& piece : band.pieces) dispatch(piece, partials);
    run_second_pass(backend_, second_pass(plan_, first, partials, band.parts));
  }

  void dispatch(const Traversal& traversal, const std::vector<BufferView>& partials) {
    const Variant& variant =
        variants_.get(traversal.form.key(), [&] { return compile(traversal.form); });
    const Launch& launch = traversal.launch;
    std::vector<Window> windows;
    windows.reserve(launch.arrays.size() + partials.size());
    for (const Step& step : summary_.arrays) {
      if (step.kind == StepKind::iota || !runs(traversal.form, step)) continue;
      const ArrayArgument& array = launch.arrays[step.slot];
      windows.push_back(backend_.window(*array.storage, step.dtype, array.offset,
                                        array_footprint(launch.extents, array)));
    }
    for (const BufferView& partial : partials) {
      const std::int64_t start = traversal.geometry.first_part * launch.rows();
      const std::int64_t size = traversal.geometry.parts * launch.rows();
      windows.push_back(
          backend_.window(*partial.storage, partial.dtype, start, {start, start + size - 1}));
    }
    std::vector<Scalar> arguments;
    arguments.reserve(variant.sources.size());
    for (const ArgumentSource& source : variant.sources) arguments.emplace_back(source(traversal));
    backend_.dispatch(variant.kernel, traversal.geometry.groups(), windows, arguments);
  }

  Variant compile(const Form& form) {
    KernelBuilder builder(backend_.machine(), plan_group_size);
    std::vector<ArgumentSource> sources = emit_plan(builder, plan_, summary_, form);
    const std::string name =
        text_of(summary_.reduces() ? "a reduction of " : "a map of ", plan_.steps.size(), " steps");
    return {backend_.compile(name, builder.finish()), std::move(sources)};
  }

  GpuBackend& backend_;
  Plan plan_;
  Summary summary_;
  OnceCache<Variant> variants_;
};

}  // namespace

std::unique_ptr<Kernel> make_plan_kernel(GpuBackend& backend, const Plan& plan) {
  return std::make_unique<PlanKernel>(backend, plan);
}

}  // namespace trine::detail::gpu
