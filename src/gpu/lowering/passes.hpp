// From a launch to the dispatches that carry it out.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gpu/lowering/variants.hpp"

namespace trine::detail::gpu {

/// One dispatch. Its launch has no memory, and each of its constants holds only a slot.
struct Pass {
  std::shared_ptr<Variants> variants;
  Traversal traversal;
  std::vector<Window> windows;
  std::vector<std::size_t> blocks;  ///< For each window, a position in Passes::blocks.

  /// Which of the first launch's constants this launch's constant stands for.
  std::size_t constant_slot(std::size_t slot) const;
};

struct Passes {
  std::vector<Pass> list;
  /// Stand-ins with no memory: one for each array of the launch, and then the temporaries.
  std::vector<std::shared_ptr<Storage>> blocks;
};

/// The slot of the first array that lies in the same block as this one.
inline std::size_t first_in_block(const Launch& launch, std::size_t slot) {
  const Storage* storage = launch.arrays[slot].storage;
  std::size_t first = storage == nullptr ? slot : 0;
  while (launch.arrays[first].storage != storage) ++first;
  return first;
}

using FindVariants = std::function<std::shared_ptr<Variants>(const Plan&)>;

/// For a launch with no wide gather. The result serves every launch with the same extents, layouts
/// and shared blocks. `find` gives the variants of the plans that it derives.
Passes plan_passes(GpuBackend& backend, const std::shared_ptr<Variants>& variants, Launch launch,
                   const FindVariants& find);

}  // namespace trine::detail::gpu
