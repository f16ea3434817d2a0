// Events and asynchronous reads.
#include "trine/events.hpp"

#include <utility>

#include "bind.hpp"

namespace trine::python {

void add_events(nb::module_& module) {
  nb::class_<Event>(module, "Event", nb::is_final(),
                    "A point in a device's queue, from record_event.")
      .def(
          "is_done", [](const Event& self) { return unlocked([&] { return self.is_done(); }); },
          "Whether the work before it has finished. It does not wait.")
      .def(
          "wait", [](const Event& self) { unlocked([&] { self.wait(); }); },
          "Waits for that work alone. If its kernels found an error, waits for all and raises it.");
  nb::class_<AsyncRead>(module, "AsyncRead", nb::is_final(),
                        "An array on its way to the host, from read_async.")
      .def(
          "is_done", [](const AsyncRead& self) { return unlocked([&] { return self.is_done(); }); },
          "Whether it has arrived. It does not wait.")
      .def(
          "get",
          [](const AsyncRead& self) {
            return Array::as_result(wrap(unlocked([&] { return self.get(); })));
          },
          "The values on the CPU, as a constant. Waits and raises as Event.wait does.");
  define(module, "record_event", 1, [](Arguments call) {
    const Device device = convert<MaybeDevice>(call[0]).value_or(default_device());
    return nb::cast(unlocked([&] { return record_event(device); }));
  });
  define(module, "read_async", 1, [](Arguments call) {
    auto x = convert<Tensor>(call[0], call);
    return nb::cast(unlocked([&] { return read_async(std::move(x)); }));
  });
}

}  // namespace trine::python
