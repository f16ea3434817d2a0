#include "cpu/routines/engine_bits.hpp"

#include <algorithm>
#include <cstring>

#include "backend/settings.hpp"
#include "cpu/parallel.hpp"

namespace trine::detail::cpu {

void engine_bits(const EngineBits& job) {
  detail::count(counters.launches);
  // Long enough to repay the jump to its start.
  constexpr std::int64_t block = std::int64_t{1} << 14U;
  EngineState state;
  std::memcpy(state.data(), job.state.address(), sizeof(state));
  auto* const outputs = reinterpret_cast<std::uint64_t*>(job.out.address());
  const std::int64_t count = job.out.size() / 2;
  parallel_for((count + block - 1) / block, 1, [&](std::int64_t begin, std::int64_t end) {
    const auto first = static_cast<std::uint64_t>(begin * block);
    fill_outputs(job.recurrence, advanced(job.recurrence, state, first),
                 {outputs + first, outputs + std::min(end * block, count)});
  });
}

}  // namespace trine::detail::cpu
