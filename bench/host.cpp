#include <cmath>
#include <filesystem>
#include <string>

#include "baselines/process.hpp"
#include "suites.hpp"
#include "trine/runtime.hpp"
#include "workloads.hpp"

namespace bench {

namespace {

using namespace std::chrono_literals;

// Arrays of 64 MiB, which is past most caches.
constexpr std::int64_t side = 4096;
constexpr std::int64_t matmul_size = 2048;

const Arrays& host_arrays() {
  static const Arrays instance(side, side);
  return instance;
}

Contender eigen(const ProgramInfo& info) {
  return peer({beside_program("peer_eigen"), std::string(info.name), std::to_string(side),
               std::to_string(side)},
              static_cast<double>(side * side * sizeof(float) * info.arrays_moved));
}

void enter_programs(const std::string& group, Conditions conditions, std::optional<double> target) {
  for (const ProgramInfo& info : programs) {
    enter({.name = group + "/" + std::string(info.name),
           .unit = Unit::bytes,
           .target = target,
           .make_trine = [=] { return trine_program("cpu", info, host_arrays(), conditions); },
           .make_baseline = [=] { return eigen(info); },
           .pause = 5ms});
  }
}

Contender openblas() {
  return peer({beside_program("peer_openblas"), std::to_string(matmul_size),
               std::to_string(trine::thread_count())},
              2 * std::pow(matmul_size, 3));
}

// Compiles a file that holds nothing but the include.
Contender compile(const std::string& folder, const std::string& header) {
  if (!std::filesystem::exists(folder + "/" + header)) {
    throw Unavailable("there is no " + header + " in " + folder);
  }
  return timed_command("compiling " + header,
                       {TRINE_COMPILER, "-std=c++20", "-O2", "-I" + folder, "-include", header,
                        "-xc++", "-c", "/dev/null", "-o", "/dev/null"});
}

}  // namespace

void enter_host_contests() {
  enter_programs("cpu", {}, 1.0);
  enter({.name = "cpu/matmul",
         .unit = Unit::operations,
         .target = 0.9,
         .make_trine = [] { return trine_matmul("cpu", Factors(matmul_size, false)); },
         .make_baseline = openblas,
         .pause = 150ms});
  for (const bool is_read : {true, false}) {
    enter({.name = is_read ? "cpu/tiny_add" : "cpu/tiny_record",
           .target = is_read ? 1.0 : 3.0,
           .make_trine = [=] { return trine_tiny_add(is_read); },
           .make_baseline = [] { return peer({"python3", beside_program("numpy_peer.py")}, 0); }});
  }
  // Eigen runs these on one thread, so this is the like-for-like comparison of the kernels.
  enter_programs("cpu_one_thread", {.threads = 1}, std::nullopt);
  enter({.name = "compile/header",
         .target = 1.0,
         .make_trine = [] { return compile(TRINE_INCLUDE_FOLDER, "trine/trine.hpp"); },
         .make_baseline = [] { return compile(TRINE_EIGEN_FOLDER, "Eigen/Dense"); },
         .rounds = 3});
}

}  // namespace bench
