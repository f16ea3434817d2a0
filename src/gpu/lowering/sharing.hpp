// What a launch's arrays have in common: blocks, strides and neighbouring offsets.
#pragma once

#include "gpu/lowering/form.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

/// How a device binds blocks.
struct BindingRules {
  std::size_t largest_shared_bytes = 0;
  /// Whether loads are bound apart from stores, so that working in place needs no other kernel.
  bool binds_twice = false;
};

/// The bytes from the lowest to the highest that the step's array touches.
Footprint byte_footprint(const Launch& launch, const Step& step);

/// Widens `range` to hold `other`.
void include(Footprint& range, const Footprint& other);

/// Fills in the rest of each ArrayForm once its reach is known.
void find_sharing(const Summary& summary, const Launch& launch, const BindingRules& rules,
                  Form& form);

}  // namespace trine::detail::gpu
