// Devices, evaluation, settings and counters.
#include "trine/runtime.hpp"

#include <iostream>
#include <utility>

#include "bind.hpp"
#include "trine/command.hpp"
#include "trine/error.hpp"

namespace trine::python {

namespace {

using namespace nb::literals;

nb::object equals(const Device& self, nb::handle other) {
  if (!nb::isinstance<Device>(other) && !nb::isinstance<nb::str>(other))
    return nb::not_implemented();
  try {
    return nb::bool_(self == convert<Device>(other));
  } catch (const ValueError&) {
    return nb::bool_(false);
  }
}

nb::object list_devices(Arguments /*call*/) {
  nb::list found;
  for (const Device device : unlocked(devices)) found.append(to_python(device));
  return nb::tuple(found);
}

nb::object describe(Arguments call) {
  const auto device = convert<Device>(call[0]);
  const DeviceProperties facts = unlocked([&] { return properties(device); });
  return nb::make_tuple(to_python(facts.name), to_python(facts.description), facts.memory_bytes,
                        facts.is_gpu, facts.has_float64, facts.has_int64);
}

nb::object count_work(Arguments /*call*/) {
  const Stats now = stats();
  nb::dict counts;
  counts["launches"] = now.launches;
  counts["compiles"] = now.compiles;
  counts["disk_cache_hits"] = now.disk_cache_hits;
  counts["bytes_allocated"] = now.bytes_allocated;
  counts["host_transfers"] = now.transfers_to_host + now.transfers_from_host;
  counts["transfers_to_host"] = now.transfers_to_host;
  counts["transfers_from_host"] = now.transfers_from_host;
  return counts;
}

nb::object count_memory(Arguments call) {
  const auto device = convert<Device>(call[0]);
  const MemoryStats now = unlocked([&] { return memory_stats(device); });
  return nb::make_tuple(now.bytes_in_use, now.bytes_cached, now.peak_bytes_in_use,
                        now.limit ? nb::cast(*now.limit) : nb::none());
}

nb::object eval_if_arrays(Arguments call) {
  Tensors tensors;
  tensors.reserve(call.size());
  for (PyObject* argument : call) {
    const Array* array = Array::from(argument);
    if (array == nullptr) return nb::not_implemented();
    tensors.push_back(array->value());
  }
  {
    const LazilyUnlocked scope;
    eval(tensors);
  }
  return nb::none();
}

void limit_memory(Device device, std::optional<std::int64_t> bytes) {
  if (bytes && *bytes < 0) throw ValueError("set_memory_limit: the limit must not be negative");
  set_memory_limit(device, bytes);
}

}  // namespace

void add_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", nb::is_final(),
                     "Where an array lives. Its name, such as 'cpu', 'cuda:1' or 'webgpu', does as "
                     "well everywhere.")
      .def(
          "__init__",
          [](Device* self, nb::handle name) { new (self) Device(convert<Device>(name)); }, "name"_a)
      .def_prop_ro(
          "kind", [](const Device& self) { return to_python(std::string(self.kind())); },
          "'cpu', 'cuda', 'webgpu', or a kind that a back end has registered.")
      .def_prop_ro("index", &Device::index, "Which one of that kind.")
      .def("__eq__", equals, "other"_a.none())
      .def("__hash__", [](const Device& self) { return nb::hash(to_python(to_string(self))); })
      .def("__str__", [](const Device& self) { return to_python(to_string(self)); })
      .def("__repr__",
           [](const Device& self) { return to_python("Device('" + to_string(self) + "')"); })
      .def("__reduce__", [](const Device& self) {
        return nb::make_tuple(nb::type<Device>(), nb::make_tuple(to_python(to_string(self))));
      });
  define(module, "devices", 0, list_devices);
  define(module, "properties", 1, describe);
  bind_plain(module, "supports", supports);
  bind_plain(module, "best_device", best_device);
  bind_plain(module, "default_device", default_device);
  bind_plain(module, "set_default_device", set_default_device);
}

void add_runtime(nb::module_& module) {
  module.attr("version") = version();
  module.attr("max_ndim") = max_ndim;
  define(module, "eval", any_count, eval_if_arrays);
  bind_plain(module, "explain", +[](const Tensors& tensors) { return explain(tensors); });
  bind_plain(
      module, "synchronize",
      +[](MaybeDevice device) { device ? synchronize(*device) : synchronize(); });
  define(module, "stats", 0, count_work);
  define(module, "memory_stats", 1, count_memory);
  bind_plain(module, "reset_peak_memory", reset_peak_memory);
  bind_plain(module, "set_memory_limit", limit_memory);
  bind_plain(
      module, "release_cached_memory", +[](MaybeDevice device) {
        device ? release_cached_memory(*device) : release_cached_memory();
      });
  bind_plain(
      module, "run_command", +[](const std::vector<std::string>& arguments) {
        return binding::run_command(arguments, std::cout, std::cerr);
      });
  bind_plain(module, "thread_count", thread_count);
  bind_plain(module, "set_thread_count", set_thread_count);
  bind_plain(module, "fusion_enabled", fusion_enabled);
  bind_plain(module, "set_fusion_enabled", set_fusion_enabled);
  bind_plain(module, "vendor_routines_enabled", vendor_routines_enabled);
  bind_plain(module, "set_vendor_routines_enabled", set_vendor_routines_enabled);
  bind_plain(module, "tf32_enabled", tf32_enabled);
  bind_plain(module, "set_tf32_enabled", set_tf32_enabled);
}

}  // namespace trine::python
