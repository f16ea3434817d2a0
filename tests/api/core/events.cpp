// Events and asynchronous reads.
#include "trine/events.hpp"

#include <thread>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Events);

TEST_P(Events, AReadHasTheValuesFromItsCall) {
  Tensor x = counting({2, 3});
  const AsyncRead first = read_async(x);
  x.at(0) = -1;
  const AsyncRead second = read_async(matrix_transpose(x));
  (void)read_async(x);  // Dropped on its way.
  x = zeros(0);
  EXPECT_HOLDS(second.get(), {3, 2}, {-1, 3, -1, 4, -1, 5});
  EXPECT_TRUE(first.is_done());
  EXPECT_HOLDS(first.get(), {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_HOLDS(first.get(), {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_TRUE(first.get().device().is_cpu());
}

TEST_P(Events, AReadTakesAnyRangeAndShape) {
  const Tensor bytes = counting(9, int8);
  EXPECT_HOLDS(read_async(bytes(slice(3, 6))).get(), {3}, {3, 4, 5});
  EXPECT_HOLDS(read_async(bytes(8)).get(), {}, {8});
  const Tensor nothing = read_async(zeros({0, 2}, {int8})).get();
  EXPECT_EQ(nothing.shape(), (Shape{0, 2}));
  EXPECT_EQ(nothing.dtype(), int8);
  EXPECT_TRUE(nothing.device().is_cpu());
  const Tensor large = counting(3'000'000);
  EXPECT_EQ(read_async(large).get().bytes(), large.bytes());
  EXPECT_FALSE(read_async(counting(2).set_requires_grad()).get().requires_grad());
}

TEST(EventsOnTheCpu, AReadDoesNotFollowBorrowedMemory) {
  std::vector<float> values{1, 2};
  const Borrow loan = borrow(values.data(), 2);
  const AsyncRead read = read_async(loan.tensor());
  values[0] = 5;
  EXPECT_HOLDS(read.get(), {2}, {1, 2});
}

TEST_P(Events, PollingAloneReachesAnEvent) {
  eval(counting(4) + 1);
  const Event event = record_event();
  while (!event.is_done()) std::this_thread::yield();
  EXPECT_EQ(cost_of([&] { event.wait(); }).transfers_to_host, 0);
  const auto captured = capture([](const Tensor& x) { return read_async(x).get(); });
  EXPECT_FAILS(CaptureError, "read_async", captured(counting(2)));
}

TEST_P(Events, OnlyEarlierFaultsAreThrown) {
  const Tensor x = counting(4);
  const AsyncRead before = read_async(x);
  const Event early = record_event();
  const auto read_badly = [&] { return read_async(take(x, array({7}, {int32}))); };
  if (device().is_cpu()) {
    EXPECT_FAILS(IndexError, "7", read_badly());
    return;
  }
  const AsyncRead bad = read_badly();
  const Event late = record_event();
  early.wait();
  EXPECT_HOLDS(before.get(), {4}, {0, 1, 2, 3});
  EXPECT_FAILS(IndexError, "out of range", bad.get());
  EXPECT_FAILS(IndexError, "out of range", bad.get());
  EXPECT_FAILS(IndexError, "out of range", late.wait());
  // A later kernel may have had the same fault, so it is thrown once more.
  EXPECT_FAILS(IndexError, "out of range", read_async(x).get());
  EXPECT_HOLDS(read_async(x).get(), {4}, {0, 1, 2, 3});
}

TEST_P(Events, ThreadsShareARead) {
  const Tensor x = counting(4);
  const AsyncRead shared = read_async(x);
  const auto work = [&] {
    for (int turn = 0; turn < 20; ++turn) {
      EXPECT_HOLDS(shared.get(), {4}, {0, 1, 2, 3});
      EXPECT_HOLDS(read_async(x).get(), {4}, {0, 1, 2, 3});
    }
  };
  const std::jthread other(work);
  work();
}

}  // namespace
}  // namespace trine::test
