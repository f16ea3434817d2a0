// Each function enters a group of contests.
#pragma once

namespace bench {

/// cpu/, cpu_one_thread/ and compile/.
void enter_host_contests();
/// cuda/ and webgpu/, on the first device of each kind that is found.
void enter_gpu_contests();

}  // namespace bench
