// Bringing host memory to a device.
#pragma once

#include "trine/tensor.hpp"

namespace trine::detail {

/// A copy of row-major elements, which need not be aligned. The device must hold the dtype.
Tensor upload(Device device, DType dtype, const Shape& shape, const void* elements);

}  // namespace trine::detail
