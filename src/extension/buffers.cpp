// A tensor's memory, for the routines of a registered back end.
#include "backend/capture_rules.hpp"
#include "backend/registration.hpp"
#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "ops/leaf.hpp"
#include "trine/error.hpp"
#include "trine/extension/backend.hpp"

namespace trine::extension {

namespace {

void require_one_range(std::string_view function, const Tensor& x) {
  detail::forbid_captured_read(function);
  if (!detail::is_registered(x.device())) {
    detail::fail<DeviceError>(function, x.device(), " is built in; use export_memory there");
  }
  if (x.size() == 0) detail::fail<ValueError>(function, "shape ", x.shape(), " has no elements");
  if (!x.is_contiguous()) {
    detail::fail<ValueError>(function, "shape ", x.shape(), " with strides ", x.strides(),
                             " is not contiguous; keep and pass contiguous(x)");
  }
}

}  // namespace

Buffer buffer_of(const Tensor& x) {
  require_one_range("buffer_of", x);
  const detail::BufferView view = detail::stored_view(x);
  const std::size_t width = itemsize(x.dtype());
  return {view.storage->handle(), static_cast<std::size_t>(view.offset) * width,
          static_cast<std::size_t>(x.size()) * width};
}

Buffer writable_buffer_of(Tensor& x) {
  require_one_range("writable_buffer_of", x);
  detail::refuse_untraced_write("writable_buffer_of", x);
  detail::make_writable(x);
  return buffer_of(x);
}

}  // namespace trine::extension
