// trine's side of each contest. Each function checks the result once.
#pragma once

#include <cstdint>

#include "contest.hpp"
#include "problems.hpp"
#include "trine/device.hpp"

namespace bench {

/// The settings that a contender runs under.
struct Conditions {
  int threads = 0;  ///< 0 leaves the count as it is.
  bool vendor_routines = true;
};

Contender trine_program(trine::Device device, const ProgramInfo& info, const Arrays& arrays,
                        Conditions conditions = {});
Contender trine_matmul(trine::Device device, const Factors& factors, Conditions conditions = {});
/// a + b on 16 float64 elements of the CPU, read back into a std::vector or only recorded.
Contender trine_tiny_add(bool is_read);

}  // namespace bench
