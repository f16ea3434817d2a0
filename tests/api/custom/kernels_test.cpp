// GPU kernels that users write.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "support/checks.hpp"

namespace tr = trine;

namespace trine::test {
namespace {

using namespace custom;

std::vector<Device> gpus_under_test() {
  std::vector<Device> gpus = devices_under_test();
  std::erase(gpus, Device());
  return gpus;
}

class UserKernel : public CoreTest {};
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(UserKernel);
INSTANTIATE_TEST_SUITE_P(On, UserKernel, testing::ValuesIn(gpus_under_test()), device_label);

using In = const KernelArray&;
using Out = const KernelArray&;
using Thread = const KernelThread&;

void copy_scaled(Thread thread, In x, Symbol factor, Out y) {
  const Symbol i = thread.global_index();
  when(i < x.size(), [&] { y.store(i, x[i] * factor); });
}

TEST(UserKernelOnTheCpu, IsRefused) {
  const Tensor x = ones(3, {.device = "cpu"});
  EXPECT_FAILS(DeviceError, "runs on CUDA and WebGPU, not on cpu",
               gpu_kernel(64, copy_scaled)(1, x, 2, KernelOutput(x)));
  EXPECT_FAILS(ValueError, "power of two", gpu_kernel(48, copy_scaled));
}

TEST_P(UserKernel, RowNorms) {
  const tr::Device gpu = device();
  const auto row_norms = custom::gpu_kernel(
      256, [](const custom::KernelThread& thread, const custom::KernelArray& matrix,
              const custom::KernelArray& norms) {
        const custom::Symbol length = matrix.shape(1);
        custom::Variable part(0, matrix.dtype());
        for_loop(thread.index(), length, thread.group_size(), [&](custom::Symbol column) {
          part += square(matrix[thread.group() * length + column]);
        });
        const custom::Symbol total = thread.reduce(part);
        when(thread.index() == 0, [&] { norms.store(thread.group(), sqrt(total)); });
      });

  const tr::Tensor matrix = tr::full({3, 10'000}, 0.5, {.dtype = tr::float32, .device = gpu});
  const tr::Tensor norms =
      row_norms(3, matrix, custom::KernelOutput(3, tr::float32));  // 50, 50, 50

  EXPECT_HOLDS(norms, {3}, {50, 50, 50});
}

TEST_P(UserKernel, TakesAnyViewAndNeverRecompilesForNumbers) {
  const auto scale = [](const Tensor& x, int factor) {
    return gpu_kernel(64, copy_scaled)((x.size() + 63) / 64, x, factor,
                                       KernelOutput(x.shape(), x.dtype()));
  };
  for (const DType dtype : {uint8, float16, complex64, native(int64)}) {
    const Tensor x = counting({3, 3}, dtype);
    EXPECT_HOLDS(real(scale(x(slice(1, _)), 2)), {2, 3}, {6, 8, 10, 12, 14, 16});
  }
  const Tensor x = counting({2, 3}, uint8);
  EXPECT_HOLDS(scale(permute_dims(x + 1), 3), {3, 2}, {3, 12, 6, 15, 9, 18});
  const Tensor many = counting({2, 100}, uint8);
  const Stats cost = cost_of([&] { scale(many, 7); });
  EXPECT_EQ(cost.compiles, 0);
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(scale(zeros({0, 3}, {.dtype = uint8}), 1).shape(), (Shape{0, 3}));
}

TEST_P(UserKernel, OutputsAreNewTensors) {
  const auto scale = gpu_kernel(2, copy_scaled);
  const Tensor x = counting({5}) + 1;
  const Tensor earlier = x * 10;
  EXPECT_HOLDS(scale(2, x, -1, KernelOutput(x)), {5}, {-1, -2, -3, -4, 5});
  EXPECT_HOLDS(scale(0, x, -1, KernelOutput(x)), {5}, {1, 2, 3, 4, 5});
  EXPECT_HOLDS(x, {5}, {1, 2, 3, 4, 5});
  EXPECT_HOLDS(earlier, {5}, {10, 20, 30, 40, 50});
  // More groups than one axis of WebGPU's grid holds.
  const Tensor ones_twice =
      scale(70'000, ones(140'000, {.dtype = float32}), 2, KernelOutput(140'000, float32));
  EXPECT_TRUE(holds_only(ones_twice, 2));
}

TEST_P(UserKernel, GroupsWorkTogether) {
  const auto kernel = gpu_kernel(128, [](Thread thread, In x, Out turned, Out before, Out highest,
                                         Out latest) {
    const Symbol i = thread.global_index();
    const KernelArray tile = thread.shared(128, int16);
    tile.store(thread.index(), x[i].astype(int16));
    thread.barrier();
    turned.store(i, tile[127 - thread.index()]);
    before.store(i, thread.exclusive_scan(x[i]));
    highest.store(i, thread.reduce(x[i], [](Symbol a, Symbol b) { return maximum(a, b); }));
    // Not commutative: the last value that is not 0.
    latest.store(i, thread.inclusive_scan(x[i], [](Symbol a, Symbol b) { return where(b, b, a); }));
  });
  std::vector<int> x(384);
  std::array<std::vector<double>, 4> expected;
  for (int i = 0; i < 384; ++i) x[i] = i % 3 == 1 ? 0 : i * 37 % 101 - 50;
  for (int i = 0; i < 384; ++i) {
    const auto group = x.begin() + (i - i % 128);
    expected[0].push_back(group[127 - i % 128]);
    expected[1].push_back(std::accumulate(group, x.begin() + i, 0));
    expected[2].push_back(*std::max_element(group, group + 128));
    expected[3].push_back(x[i] != 0 || i % 128 == 0 ? x[i] : expected[3].back());
  }
  const KernelOutput out(384, int32);
  const auto results = kernel(3, array(x), out, out, out, out);
  for (std::size_t k = 0; k < 4; ++k) EXPECT_HOLDS(results[k], {384}, expected[k]) << k;
}

TEST_P(UserKernel, AtomicsSeeEveryThread) {
  const auto kernel = gpu_kernel(64, [](Thread thread, Out whole, Out real, Out seen, Out flags) {
    const Symbol i = thread.global_index();
    seen.atomic_add(whole.atomic_add(0, 1), 1);
    whole.atomic_min(1, i - 100);
    whole.atomic_max(2, i - 100);
    whole.atomic_or(3, 1 << (i % 5));
    whole.atomic_and(4, ~(1 << (i % 3)));
    whole.atomic_xor(5, where(i < 3, i + 4, 0));
    whole.atomic_add(6, whole.atomic_exchange(7, 2));
    when(whole.atomic_compare_exchange(8, 0, 5) == 0, [&] { whole.atomic_add(9, 1); });
    const Symbol x = i.astype(float32) - 100;
    real.atomic_add(0, x);
    real.atomic_min(1, x);
    real.atomic_max(2, x);
    flags.store(i % 3, true);
  });
  const auto [whole, real, seen, flags] =
      kernel(4, KernelOutput(array({0, 0, -500, 0, 255, 0, 0, 0, 0, 0}, {.dtype = int32})),
             KernelOutput(zeros(3, {.dtype = float32})),
             KernelOutput(zeros(256, {.dtype = uint32})), KernelOutput(zeros(5, {.dtype = bool_})));
  EXPECT_HOLDS(whole, {10}, {256, -100, 155, 31, 248, 4 ^ 5 ^ 6, 510, 2, 5, 1});
  EXPECT_HOLDS(real, {3}, {255 * 128 - 25'600, -100, 155});
  EXPECT_TRUE(holds_only(seen, 1));
  EXPECT_HOLDS(flags, {5}, {1, 1, 1, 0, 0});
}

TEST_P(UserKernel, AnIndexOutOfRangeRaisesAndChangesNothing) {
  const auto kernel = gpu_kernel(1, [](Thread thread, In x, Out y, Symbol access, Symbol index) {
    const KernelArray tile = thread.shared(3, int32);
    when(access == 0, [&] { y.store(0, x[index] * 0); });
    when(access == 1, [&] { y.store(index, 9); });
    when(access == 2, [&] { y.atomic_max(index, 9); });
    when(access == 3, [&] { tile.store(index, 9); });
  });
  const Tensor x = counting({3}, int32);
  std::vector<std::int64_t> bad{3, -1, INT32_MAX};
  if (has_64_bits()) bad.push_back((std::int64_t{1} << 32) + 1);
  for (int access = 0; access < 4; ++access) {
    for (const std::int64_t index : bad) {
      const Tensor y = kernel(1, x, KernelOutput(x), access, index);
      EXPECT_FAILS(IndexError, "out of range", synchronize(device())) << access << ' ' << index;
      EXPECT_HOLDS(y, {3}, {0, 1, 2});
    }
  }
  EXPECT_HOLDS(kernel(1, x, KernelOutput(x), 1, 2), {3}, {0, 1, 9});
  EXPECT_FAILS(IndexError, "out of range",
               kernel(1, x(slice(0, 0)), KernelOutput(x), 0, 0).bytes());
}

TEST_P(UserKernel, MisuseIsRefused) {
  const Tensor x = counting({4});
  const auto call = [&](const std::function<void(Thread, In, Out)>& code) {
    return gpu_kernel(4, code)(1, x, KernelOutput(x));
  };
  EXPECT_FAILS(ValueError, "cannot change its input",
               call([](Thread, In a, Out) { a.store(0, 1); }));
  EXPECT_FAILS(TypeError, "must be an integer", call([](Thread, In a, Out) { a[a[0]]; }));
  EXPECT_FAILS(TypeError, "an array of float32 cannot hold",
               call([](Thread, In a, Out b) { b.store(0, make_complex(a[0], 1)); }));
  EXPECT_FAILS(TypeError, "int32 or uint32", call([](Thread, In, Out b) { b.atomic_or(0, 1); }));
  EXPECT_FAILS(ValueError, "axis", call([](Thread, In a, Out) { a.shape(1); }));
  EXPECT_FAILS(ValueError, "from 1 to", call([](Thread t, In, Out) { t.shared(0, int8); }));
  EXPECT_FAILS(DeviceError, "bytes of shared memory",
               call([](Thread t, In, Out) { t.shared(1 << 20, float32); }));
  EXPECT_FAILS(ValueError, "must reach a barrier",
               call([](Thread t, In, Out) { when(t.index() < 2, [&] { t.barrier(); }); }));
  EXPECT_FAILS(ValueError, "must reach a barrier", call([](Thread t, In a, Out) {
                 Variable goes_on(true);
                 while_loop(
                     9, [&] { return goes_on; },
                     [&] {
                       t.reduce(1);
                       when(a[t.index()] > 1, [&] { goes_on = false; });
                     });
               }));
  const Tensor halved = call([](Thread t, In a, Out b) {
    Variable value(a[t.index()]);
    while_loop(9, [&] { return t.reduce(value) > a[1]; }, [&] { value /= 2; });
    b.store(t.index(), value);
  });
  EXPECT_HOLDS(halved, {4}, {0, 0.125, 0.25, 0.375});

  const auto scale = gpu_kernel(256, copy_scaled);
  EXPECT_FAILS(ValueError, "number of groups", scale(-1, x, 1, KernelOutput(x)));
  EXPECT_FAILS(ValueError, "number of groups", scale(1 << 23, x, 1, KernelOutput(x)));
  EXPECT_FAILS(ValueError, "at most", scale(1, x, 1, KernelOutput({1 << 16, 1 << 16}, float32)));
  EXPECT_FAILS(ValueError, "negative", scale(1, x, 1, KernelOutput(-2, float32)));
  EXPECT_FAILS(ValueError, "different devices", scale(1, x, 1, KernelOutput(x.to("cpu"))));
}

}  // namespace
}  // namespace trine::test
