// Times trine beside its baselines. Takes Google Benchmark's options, and fails if a result is
// wrong; a missed target is only reported.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "contest.hpp"
#include "suites.hpp"
#include "trine/runtime.hpp"

namespace {

// These make OpenBLAS pick slower kernels. It reads them as it loads, so the program starts again.
void restart_without_openblas_overrides(char** arguments) {
  bool was_set = false;
  for (const char* variable : {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}) {
    was_set = was_set || std::getenv(variable) != nullptr;
    unsetenv(variable);
  }
  if (was_set) execv("/proc/self/exe", arguments);
}

}  // namespace

int main(int argc, char** argv) {
  restart_without_openblas_overrides(argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  const trine::DeviceProperties cpu = trine::properties("cpu");
  std::fprintf(stderr, "cpu: %s (%s), %d threads\n", cpu.name.c_str(), cpu.description.c_str(),
               trine::thread_count());
  bench::enter_host_contests();
  bench::enter_gpu_contests();
  const std::size_t count = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return bench::print_standings() && count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
