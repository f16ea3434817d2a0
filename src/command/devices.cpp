// trine devices
#include "backend/registration.hpp"
#include "backend/registry.hpp"
#include "command/display.hpp"
#include "command/subcommand.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"
#include "trine/extension/backend.hpp"

namespace trine::detail::command {

namespace {

// Every device that a driver counts, and the first of each kind that has none.
std::vector<Device> conceivable_devices() {
  std::vector<Device> all;
  for (const Device first : first_device_of_each_kind()) {
    all.push_back(first);
    try {
      for (int index = 1; index < count_like(first); ++index) {
        all.emplace_back(text_of(first.kind(), ':', index));
      }
    } catch (const Error&) {
      continue;  // Such as a bad setting, which asking for the first one tells again.
    }
  }
  return all;
}

void add_device_rows(Device device, std::vector<Row>& rows) {
  const DeviceProperties facts = properties(device);
  std::string line = facts.name;
  if (facts.memory_bytes != 0) line += text_of(", ", format_bytes(facts.memory_bytes));
  if (!facts.is_gpu && !device.is_cpu()) line += ", not a GPU";
  if (!facts.has_float64) line += ", no float64";
  if (!facts.has_int64) line += ", no int64";
  rows.push_back({to_string(device), escaped(line)});
  if (!facts.description.empty()) rows.push_back({"", escaped(facts.description)});
}

std::string reason_in(std::string_view message, Device device) {
  for (const char* link : {" is not available: ", ": "}) {
    const std::string start = text_of(device, link);
    if (message.starts_with(start)) message.remove_prefix(start.size());
  }
  return escaped(message);
}

void list_devices(Invocation& call) {
  for (const std::string& library : call.values("load")) extension::load_backend(library);
  std::vector<Device> wanted;
  try {
    wanted.assign(call.operands().begin(), call.operands().end());
  } catch (const ValueError& error) {
    throw UsageError(error.what());
  }
  std::vector<Row> rows;
  std::string missing;
  for (const Device device : wanted.empty() ? conceivable_devices() : wanted) {
    try {
      add_device_rows(device, rows);
    } catch (const Error& error) {
      rows.push_back({to_string(device), "not available: " + reason_in(error.what(), device)});
      missing += text_of(missing.empty() ? "" : ", ", device);
    }
  }
  print_rows(call.output(), rows);
  if (wanted.empty()) {
    call.output() << text_of("\ndefault: ", default_device(), ", best: ", best_device(), '\n');
  } else if (!missing.empty()) {
    call.complain("not available: " + missing);
  }
}

}  // namespace

Subcommand devices_subcommand() {
  return {"devices",
          " [DEVICE...]",
          "list the devices, and say why one is missing",
          "Lists the devices, with the reason and the remedy for each kind that is missing.\n"
          "Given names, such as cuda or webgpu:1, it lists those, and fails if one is missing.",
          {{"load", "LIBRARY", "load a back end first; may be repeated"}},
          list_devices};
}

}  // namespace trine::detail::command
