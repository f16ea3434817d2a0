#include <cstdio>
#include <map>
#include <string>

#include "baselines/devices.hpp"
#include "suites.hpp"
#include "workloads.hpp"

namespace bench {

namespace {

// What the contests on one device share. A software adapter gets small inputs and no targets.
struct Venue {
  trine::Device device;
  std::string name;
  bool is_gpu;
  bool has_cuda;  // Whether the first CUDA device is this same hardware.

  std::string label(std::string_view contest) const {
    return std::string(device.kind()) + "/" + std::string(contest);
  }
  std::optional<double> target(double ratio) const {
    return is_gpu ? std::optional(ratio) : std::nullopt;
  }
};

// Inputs take long to make, so the contests share them.
const Arrays& arrays(const Venue& venue) {
  static std::map<bool, Arrays> made;
  // On a GPU, 512 MiB.
  const std::int64_t columns = venue.is_gpu ? 8192 : 1024;
  return made.try_emplace(venue.is_gpu, 2 * columns, columns).first->second;
}

const Factors& factors(const Venue& venue, bool is_bfloat16) {
  static std::map<std::pair<bool, bool>, Factors> made;
  const std::int64_t size = venue.is_gpu ? 8192 : 256;
  return made.try_emplace({venue.is_gpu, is_bfloat16}, size, is_bfloat16).first->second;
}

// CUDA's copy is at the hardware's limit, so it is the stricter baseline for WebGPU too.
Contender device_copy(const Venue& venue) {
  // Never destroyed, as the drivers may be gone by then.
  static auto& made = *new std::map<std::string, Contender>;
  if (!made.contains(venue.name)) {
    const std::vector<float>& values = arrays(venue).a;
    made[venue.name] = venue.has_cuda ? cuda_copy(values) : webgpu_copy(venue.name, values);
  }
  return made[venue.name];
}

void enter_matmul(const Venue& venue, std::string_view name, double target, bool is_bfloat16,
                  Conditions conditions) {
  const auto inputs = [=]() -> const Factors& { return factors(venue, is_bfloat16); };
  enter({.name = venue.label(name),
         .unit = Unit::operations,
         .target = venue.target(target),
         .make_trine = [=] { return trine_matmul(venue.device, inputs(), conditions); },
         .make_baseline =
             [=] {
               if (!venue.has_cuda) throw Unavailable("cuBLAS does not run on " + venue.name);
               return cublas_matmul(inputs());
             }});
}

void enter_contests(const Venue& venue) {
  for (const ProgramInfo& info : programs) {
    enter({.name = venue.label(info.name),
           .unit = Unit::bytes,
           .target = venue.target(0.85),
           .make_trine = [=] { return trine_program(venue.device, info, arrays(venue)); },
           .make_baseline = [=] { return device_copy(venue); }});
  }
  if (venue.device.kind() == "cuda") {
    enter_matmul(venue, "matmul_float32", 0.95, false, {});
    enter_matmul(venue, "matmul_bfloat16", 0.95, true, {});
  }
  enter_matmul(venue, "matmul_portable", 0.7, false, {.vendor_routines = false});
}

}  // namespace

void enter_gpu_contests() {
  std::string cuda_name;
  for (const char* kind : {"cuda", "webgpu"}) {
    try {
      const trine::Device device(kind);
      const trine::DeviceProperties found = trine::properties(device);
      if (device.kind() == "cuda") cuda_name = found.name;
      std::fprintf(stderr, "%s: %s (%s)\n", kind, found.name.c_str(), found.description.c_str());
      enter_contests({device, found.name, found.is_gpu, found.name == cuda_name});
    } catch (const trine::Error& error) {
      std::fprintf(stderr, "%s: not measured: %s\n", kind, error.what());
    }
  }
}

}  // namespace bench
