// Sharing tensors between threads. CI runs these under ThreadSanitizer.
#include <algorithm>
#include <barrier>
#include <latch>
#include <thread>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Threads);

constexpr int thread_total = 8;

void in_parallel(const std::function<void(int)>& work) {
  std::barrier start(thread_total);
  std::vector<std::jthread> threads;
  threads.reserve(thread_total);
  for (int id = 0; id < thread_total; ++id) {
    threads.emplace_back([&, id] {
      start.arrive_and_wait();
      EXPECT_NO_THROW(work(id));
    });
  }
}

TEST_P(Threads, EightReadSharedPendingTensors) {
  for (int round = 0; round < (device().is_cpu() ? 60 : 6); ++round) {
    const int n = round % 3 == 0 ? 100000 : 100;  // The larger one is split over the pool.
    const Tensor base = counting(n, int32) + round;
    const Tensor parity = base & 1;
    const Tensor odd_count = sum(parity);
    const Tensor shifted = base - min(base);
    in_parallel([&](int id) {
      for (int turn = 0; turn < 4; ++turn) {
        switch ((id + turn) % 4) {
          case 0: EXPECT_HOLDS(odd_count, {}, {n / 2.0}); break;
          case 1: EXPECT_HOLDS(shifted(-1), {}, {n - 1.0}); break;
          case 2: EXPECT_HOLDS(max(parity * id + shifted - shifted), {}, {1.0 * id}); break;
          default: EXPECT_EQ((base.read<int, 1>()(id)), id + round);
        }
      }
    });
  }
}

// Equal keys share the attention evenly, so each output is the mean of the values.
TEST_P(Threads, EightAttendToSharedPendingTensors) {
  const Tensor queries = counting({2, 130, 8});
  const Tensor keys = queries * 0;
  const Tensor values = broadcast_to(counting({130, 1}), {2, 130, 8}) + 1;
  in_parallel([&](int id) {
    const auto attend = [&](const Tensor& v) {
      return nn::scaled_dot_product_attention(queries + id, keys, v);
    };
    EXPECT_HOLDS(attend(values)(1, id, id), {}, {65.5}, 1e-3);
    EXPECT_HOLDS(grad([&](const Tensor& v) { return sum(attend(v)); })(values)(1, id, id), {}, {1},
                 1e-4);
  });
}

TEST_P(Threads, EachWritesItsOwnCopy) {
  const Tensor shared = counting(thread_total) * 0;
  in_parallel([&](int id) {
    Tensor own = shared;
    for (int pass = 0; pass < 20; ++pass) own.at(id) += 1;
    EXPECT_HOLDS(sum(own), {}, {20});
  });
  EXPECT_TRUE(holds_only(shared, 0));
}

TEST_P(Threads, PendingWorkOutlivesItsThreadAndLongChainsInterleave) {
  const int steps = device().is_cpu() ? 3000 : 300;
  std::vector<Tensor> results(thread_total);
  const Tensor start = counting(16, int32);
  in_parallel([&](int id) {
    Tensor x = start;
    for (int step = 0; step < steps; ++step) x += id;
    results[static_cast<std::size_t>(id)] = x;
  });
  for (int id = 0; id < thread_total; ++id) {
    EXPECT_HOLDS(results[static_cast<std::size_t>(id)](1), {}, {1.0 + steps * id});
  }
}

TEST(LendingToThreads, TheLoanOutlastsARoutineThatIsReadingIt) {
  constexpr int n = 256;
  for (int round = 0; round < 20; ++round) {
    std::vector<std::int32_t> memory(std::size_t{n} * n, 1);
    Borrow loan = borrow(memory.data(), {n, n});
    std::latch started(1);
    const std::jthread reader([&, x = loan.tensor()] {
      for (int pass = 0; pass < 3; ++pass) {
        if (pass == 1) started.count_down();
        EXPECT_EQ(min(matmul(x, x)).item(), n);
      }
    });
    started.wait();
    loan.end();
    std::ranges::fill(memory, 0);
  }
}

}  // namespace
}  // namespace trine::test
