// The launches that evaluate a graph of one structure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"

namespace trine::detail {

inline constexpr std::uint32_t unset = ~std::uint32_t{0};

/// Why a node is stored, instead of being computed wherever it is used.
enum class Cut : std::uint8_t {
  none,
  requested,
  reduction,
  broadcast,
  reused,
  repeated,
  reshape,
  capacity
};

/// Completes "stored because ...".
std::string_view describe(Cut cut);

/// One launch. It names nodes by their positions in the Walk, so it serves any graph with that key.
struct Task {
  /// The memory of one node.
  struct Block {
    std::uint32_t visit = 0;
    Cut cut = Cut::none;          ///< Set for an output.
    std::uint32_t donor = unset;  ///< The block of this task that an output overwrites.

    bool is_output() const { return cut != Cut::none; }
  };

  /// Where one of the launch's constants comes from.
  struct Source {
    static constexpr std::uint8_t whole = 4;

    std::uint32_t visit = 0;
    std::uint16_t slot = 0;
    std::uint8_t edge = 0;
    std::uint8_t word = whole;  ///< For an edge of four words.
  };

  Backend* backend = nullptr;
  Plan plan;
  std::shared_ptr<Kernel> kernel;
  Launch launch;  ///< With no storage, and with offsets that count from each block's Visit::base.
  std::vector<Block> blocks;
  std::vector<std::uint32_t> block_of_array;  ///< Unset for an iota.
  std::vector<Source> sources;
};

/// In an order that can be run.
using Schedule = std::vector<Task>;

}  // namespace trine::detail
