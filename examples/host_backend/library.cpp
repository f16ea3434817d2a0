// What makes the back end a library for load_backend.
#include "host_driver.hpp"

namespace ext = trine::extension;

extern "C" void trine_register_backend() {
  ext::register_backend("host", {.open = [](int) { return std::make_unique<HostDriver>(); }});
}
