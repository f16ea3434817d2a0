// Fitting a plan's code to one launch.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "backend/plan.hpp"
#include "core/brief_mutex.hpp"
#include "cpu/code.hpp"
#include "cpu/roles.hpp"
#include "cpu/streams.hpp"
#include "cpu/tiling.hpp"

namespace trine::detail::cpu {

struct Arrangement {
  const Code* code = nullptr;
  std::int64_t capacity = 0;  ///< The most elements that a register will hold.
  Tiling tiling{};
  Streams streams{};

  /// A rough cost, with the moving of data.
  double cycles_per_tile() const {
    return code->cycles_for(tiling.tile) +
           0.1 * static_cast<double>(std::ssize(code->traffic) * tiling.tile.size());
  }
};

/// For explain.
std::string to_string(const Arrangement& arrangement);

/// Holds a plan's general code, and a variant for each set of roles that a large launch has had.
class Arranger {
 public:
  explicit Arranger(const Plan& plan);

  const Code& general() const { return general_; }
  Arrangement arrange(const Launch& launch);

 private:
  Tiling tiling_for(const Launch& launch, const Roles& roles);
  const Code& variant(const Roles& roles);

  Plan plan_;
  Code general_;
  // Never for a row plan: folds fetch nothing, and it needs the product's loop to fetch the next
  // rows.
  bool sums_products_;
  BriefMutex mutex_;
  std::map<Roles, Code> variants_;
  // Choosing among two axes or more takes microseconds, and a loop repeats its layouts.
  Launch last_launch_;
  Roles last_roles_;
  Tiling last_tiling_;
};

}  // namespace trine::detail::cpu
