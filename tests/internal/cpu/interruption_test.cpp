// Interrupting LAPACK where it calls no product.
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <complex>

#include "trine/binding.hpp"

// LAPACK's reduction of a pencil, which is the first long step of the QZ method.
template <class T>
using PencilReducer = void(const char*, const char*, const int*, const int*, const int*, T*,
                           const int*, T*, const int*, T*, const int*, T*, const int*, int*,
                           std::size_t, std::size_t);
// NOLINTBEGIN(readability-identifier-naming)
extern "C" PencilReducer<double> dgghrd_;
extern "C" PencilReducer<std::complex<double>> zgghrd_;
// NOLINTEND(readability-identifier-naming)

namespace trine::detail::cpu {
namespace {

template <class T>
void expect_interruption(PencilReducer<T>* reducer) {
  const int one = 1;
  const int n = 3;
  std::array<T, 9> a{1, 2, 3, 4, 5, 6, 7, 8, 10};
  std::array<T, 9> b{1, 0, 0, 0, 1, 0, 0, 0, 1};
  T unused = 0;
  int info = 0;
  const auto reduce = [&] {
    reducer("N", "N", &n, &one, &n, a.data(), &n, b.data(), &n, &unused, &one, &unused, &one, &info,
            1, 1);
  };
  const std::atomic<bool> is_wanted = true;
  binding::watch_for_interruption(&is_wanted);
  EXPECT_THROW(reduce(), binding::Interrupted);
  binding::watch_for_interruption(nullptr);
  reduce();
  EXPECT_EQ(a[2], T{0});
}

TEST(Interruption, ReachesTheRotationsOfQz) {
  expect_interruption<double>(dgghrd_);
  expect_interruption<std::complex<double>>(zgghrd_);
}

}  // namespace
}  // namespace trine::detail::cpu
