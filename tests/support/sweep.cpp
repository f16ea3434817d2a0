#include "support/sweep.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace trine::test {

std::size_t sweep_size(std::size_t usual) {
  const char* samples = std::getenv("TRINE_SWEEP");
  return samples == nullptr ? usual : std::stoul(samples);
}

void report_sweep(std::string_view where, const OpCase& op, DType dtype, const Verdict& verdict) {
  if (std::getenv("TRINE_SWEEP") == nullptr || verdict.worst_ulps == 0) return;
  std::printf("ulp %s %s %s %.2f\n", std::string(where).c_str(), std::string(op.name).c_str(),
              std::string(name(dtype)).c_str(), verdict.worst_ulps);
}

}  // namespace trine::test
