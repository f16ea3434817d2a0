// The simulator catches each kind of mistake that it is there for.
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "backend/registry.hpp"
#include "gpu/gpu_backend.hpp"
#include "internal/simulator/simulated.hpp"

namespace trine::detail::gpu {
namespace {

using Body = std::function<void(KernelBuilder&, const Buffer& shared, const Buffer& out)>;

// What is wrong with one group of 64 threads, with an element of each array for each of them.
std::string complaint_about(const Body& body) {
  static int kernels = 0;
  auto& backend = dynamic_cast<GpuBackend&>(backend_of(test::simulated_devices()[0]));
  const CompiledKernel& kernel =
      backend.kernel(std::to_string(kernels++), 64, [&](KernelBuilder& builder) {
        const Buffer out = builder.output(uint32);
        body(builder, builder.shared(uint32, 64), out);
      });
  try {
    backend.launch(kernel, 1, {backend.allocate(uint32, 64)});
    return "";
  } catch (const std::logic_error& error) {
    return error.what();
  }
}

#define EXPECT_COMPLAINT(word, ...) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, word, complaint_about(__VA_ARGS__))

// Neighbours swap a word twice, with `between` after the writes and `after` after the reads.
Body swapping(const std::function<void(KernelBuilder&)>& between,
              const std::function<void(KernelBuilder&)>& after) {
  return [=](KernelBuilder& builder, const Buffer& shared, const Buffer& out) {
    builder.for_loop(builder.u32(0), builder.u32(2), [&](Value turn) {
      shared.store(builder.thread(), turn);
      between(builder);
      out.store(builder.thread(), shared.load(builder.thread() ^ 1U));
      after(builder);
    });
  };
}

TEST(SimulatorRules, OnlyBarriersOrderSharedMemory) {
  const auto barrier = [](KernelBuilder& builder) { builder.barrier(); };
  const auto nothing = [](KernelBuilder& /*builder*/) {};
  const auto shuffle = [](KernelBuilder& builder) {
    builder.shuffle({builder.thread()}, builder.thread() ^ 1U);
  };
  EXPECT_EQ(complaint_about(swapping(barrier, barrier)), "");
  EXPECT_COMPLAINT("races", swapping(nothing, barrier));
  EXPECT_COMPLAINT("races", swapping(barrier, nothing));
  EXPECT_COMPLAINT("races", swapping(barrier, shuffle));
  EXPECT_COMPLAINT("races", [](KernelBuilder& builder, const Buffer& shared, const Buffer&) {
    shared.store(builder.u32(0), builder.thread());
  });
}

TEST(SimulatorRules, AtomicsMixOnlyWithAtomics) {
  const Body add = [](KernelBuilder& builder, const Buffer& shared, const Buffer& /*out*/) {
    shared.atomic(Atomic::add, builder.u32(0), builder.thread());
  };
  EXPECT_EQ(complaint_about(add), "");
  EXPECT_COMPLAINT("races", [&](KernelBuilder& builder, const Buffer& shared, const Buffer& out) {
    out.store(builder.thread(), shared.load(builder.u32(0)));
    add(builder, shared, out);
  });
}

TEST(SimulatorRules, ThreadsStoreInDifferentPlaces) {
  EXPECT_COMPLAINT("races", [](KernelBuilder& builder, const Buffer&, const Buffer& out) {
    out.store(builder.thread() >> 1U, builder.thread());
  });
}

TEST(SimulatorRules, AccessesStayInTheirArrays) {
  EXPECT_COMPLAINT("leaves", [](KernelBuilder& builder, const Buffer& shared, const Buffer&) {
    shared.store(builder.thread() + 1U, builder.thread());
  });
  EXPECT_COMPLAINT("leaves", [](KernelBuilder& builder, const Buffer& shared, const Buffer& out) {
    shared.store(builder.thread(), out.load(builder.thread() - 1U));
  });
}

TEST(SimulatorRules, ThreadsReachBarriersAndShufflesTogether) {
  EXPECT_COMPLAINT("part ways", [](KernelBuilder& builder, const Buffer&, const Buffer&) {
    builder.when(builder.thread() < 32U, [&] { builder.barrier(); });
  });
  EXPECT_COMPLAINT("part ways", [](KernelBuilder& builder, const Buffer&, const Buffer&) {
    builder.when(builder.thread() < 16U,
                 [&] { builder.shuffle({builder.thread()}, builder.u32(0)); });
  });
}

#undef EXPECT_COMPLAINT

}  // namespace
}  // namespace trine::detail::gpu
