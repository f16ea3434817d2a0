// Running a plan that does not reduce.
#include "core/text.hpp"
#include "cpu/kernels.hpp"
#include "cpu/lower.hpp"
#include "cpu/machine.hpp"
#include "cpu/parallel.hpp"

namespace trine::detail::cpu {

namespace {

class MapKernel final : public CountedKernel {
 public:
  explicit MapKernel(const Plan& plan) : code_(lower(plan, Level::element)) {}

  void run(const Launch& launch) override {
    count_launch();
    const Tiling tiling = choose_tiling(code_, launch);
    const Grid grid(launch, tiling, 0, launch.extents.size());
    const std::int64_t tiles = grid.size();
    const std::int64_t grain = tiles == 1 ? 1 : grain_for(code_.cycles_for(tiling.tile));
    parallel_for(tiles, grain, [&](std::int64_t begin, std::int64_t end) {
      Scratch scratch;
      Machine machine(code_, launch, tiling.tile.size(), scratch);
      std::array<std::int64_t, max_ndim> index;
      grid.seek(index.data(), begin);
      for (std::int64_t tile = begin; tile < end; ++tile) {
        machine.run(grid.place(index.data()));
        grid.advance(index.data());
      }
    });
  }

  std::string source(const Launch& launch) override {
    return text_of(to_string(choose_tiling(code_, launch)), to_string(code_));
  }

 private:
  Code code_;
};

}  // namespace

std::unique_ptr<Kernel> make_map_kernel(const Plan& plan) {
  return std::make_unique<MapKernel>(plan);
}

}  // namespace trine::detail::cpu
