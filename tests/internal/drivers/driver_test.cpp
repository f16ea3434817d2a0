// The drivers by themselves, with shaders that are written out.
#include <algorithm>
#include <array>
#include <thread>

#include "core/text.hpp"
#include "fixture.hpp"
#include "trine/error.hpp"

namespace trine::detail {
namespace {

TRINE_DRIVER_SUITE(Driver);

using Words = std::vector<std::uint32_t>;

// out[i] = factor * in[i] + the last word of the arguments, for i below their first word. It raises
// their second word in the status.
class Affine {
 public:
  Affine(gpu::GpuBackend& backend, std::uint32_t factor, std::uint32_t argument_words = 4)
      : driver_(backend.driver()), argument_words_(argument_words) {
    const bool is_cuda = backend.device().kind() == "cuda";
    pipeline_ = driver_.compile({.name = "affine",
                                 .source = is_cuda ? cuda_source(factor) : wgsl_source(factor),
                                 .workgroup_size = 64,
                                 .bindings = {gpu::Access::read, gpu::Access::read_write},
                                 .argument_bytes = 4 * argument_words,
                                 .uses_status = true});
  }

  void run(const BufferView& in, const BufferView& out, std::uint32_t addend,
           std::uint32_t status = 0) const {
    Words arguments(argument_words_);
    arguments[0] = static_cast<std::uint32_t>(out.size());
    arguments[1] = status;
    arguments.back() = addend;
    driver_.dispatch(*pipeline_, std::array{binding(in), binding(out)},
                     std::as_bytes(std::span(arguments)), {ceil_divide(arguments[0], 64U), 1, 1});
  }

 private:
  static gpu::Binding binding(const BufferView& view) {
    return {view.storage.get(), 4 * static_cast<std::size_t>(view.offset),
            round_up<std::size_t>(4 * static_cast<std::size_t>(view.size()), 16)};
  }

  std::string cuda_source(std::uint32_t factor) const {
    return text_of("struct Arguments { unsigned words[", argument_words_, R"(]; };
      extern "C" __global__ void trine_kernel(const unsigned* in, unsigned* out, unsigned* status,
                                              Arguments a) {
        const unsigned i = blockIdx.x * 64 + threadIdx.x;
        if (i == 0) *status |= a.words[1];
        if (i < a.words[0]) out[i] = in[i] * )",
                   factor, "u + a.words[", argument_words_ - 1, "]; }");
  }

  std::string wgsl_source(std::uint32_t factor) const {
    const bool is_pushed = 4 * argument_words_ <= driver_.capabilities().max_push_constant_bytes;
    return text_of(is_pushed ? "var<push_constant>" : "@group(1) @binding(0) var<uniform>",
                   " a: Arguments; struct Arguments { words: array<vec4<u32>, ",
                   argument_words_ / 4,
                   R"(> }
      @group(0) @binding(0) var<storage, read> source: array<u32>;
      @group(0) @binding(1) var<storage, read_write> out: array<u32>;
      @group(0) @binding(2) var<storage, read_write> status: atomic<u32>;
      @compute @workgroup_size(64) fn trine_kernel(@builtin(global_invocation_id) id: vec3<u32>) {
        if (id.x == 0u) { atomicOr(&status, a.words[0].y); }
        if (id.x < a.words[0].x) { out[id.x] = source[id.x] * )",
                   factor, "u + a.words[", argument_words_ / 4 - 1, "].w; } }");
  }

  gpu::Driver& driver_;
  std::uint32_t argument_words_;
  std::unique_ptr<gpu::Pipeline> pipeline_;
};

Words affine(Words words, std::uint32_t factor, std::uint32_t addend) {
  for (std::uint32_t& word : words) word = word * factor + addend;
  return words;
}

// Runs many dependent launches with no wait between them, and checks the last one's result.
void check_chain(gpu::GpuBackend& backend, std::uint32_t factor, std::uint32_t argument_words,
                 std::uint32_t launches) {
  const Affine kernel(backend, factor, argument_words);
  Words expected = scrambled_words(1001, factor);
  BufferView current = upload(backend, expected, 1001);
  for (std::uint32_t step = 0; step < launches; ++step) {
    const BufferView next = backend.allocate(uint32, current.shape);
    kernel.run(current, next, step);
    current = next;
    expected = affine(expected, factor, step);
  }
  EXPECT_EQ(download<std::uint32_t>(backend, current), expected);
}

TEST_P(Driver, DescribesItself) {
  EXPECT_FALSE(driver().properties().name.empty());
  EXPECT_FALSE(driver().properties().description.empty());
  const gpu::Capabilities standard;
  const gpu::Capabilities& actual = driver().capabilities();
  EXPECT_GE(actual.max_workgroup_size, standard.max_workgroup_size);
  EXPECT_GE(actual.max_shared_bytes, standard.max_shared_bytes);
  EXPECT_GE(actual.max_bindings, standard.max_bindings);
  EXPECT_GE(actual.max_binding_bytes, standard.max_binding_bytes);
  EXPECT_EQ(actual.binding_alignment % 16, 0U);
  EXPECT_EQ(actual.subgroup_size & (actual.subgroup_size - 1), 0U);
}

TEST_P(Driver, CopiesAnyRangeOfBytes) {
  constexpr std::size_t stage = std::size_t{4} << 20U;
  for (const std::size_t size :
       std::array<std::size_t, 7>{1, 3, 4, 1021, 300'001, stage, 3 * stage + 5}) {
    const Words words = scrambled_words(static_cast<std::int64_t>(size / 4 + 1), 7);
    const std::span bytes = std::as_bytes(std::span(words)).first(size);
    const BufferView block = backend().allocate(uint8, size);
    driver().write(*block.storage, bytes.data(), size);
    for (const std::size_t offset : {std::size_t{0}, size / 3, size - 1}) {
      // The last byte is there to show a copy that goes too far.
      std::vector<std::byte> copy(size - offset + 1, std::byte{0x5A});
      EXPECT_EQ(driver().read(*block.storage, offset, copy.data(), size - offset), 0U);
      EXPECT_TRUE(std::equal(copy.begin(), copy.end() - 1, bytes.subspan(offset).begin()))
          << size << " bytes from " << offset;
      EXPECT_EQ(copy.back(), std::byte{0x5A});
    }
  }
}

TEST_P(Driver, RunsLaunchesInOrderWithSmallAndLargeArguments) {
  check_chain(backend(), 3, 4, 1500);
  check_chain(backend(), 5, 512, 200);
}

TEST_P(Driver, WritesInOrderWithLaunches) {
  const Affine kernel(backend(), 3);
  for (const std::int64_t size : {10, 100'000}) {
    const BufferView in = backend().allocate(uint32, size);
    std::vector<BufferView> results;
    for (std::uint32_t round = 0; round < 30; ++round) {
      const Words words = scrambled_words(size, round);
      driver().write(*in.storage, words.data(), 4 * words.size());
      kernel.run(in, results.emplace_back(backend().allocate(uint32, size)), 1);
    }
    for (std::uint32_t round = 0; round < results.size(); ++round) {
      EXPECT_EQ(download<std::uint32_t>(backend(), results[round]),
                affine(scrambled_words(size, round), 3, 1));
    }
  }
}

TEST_P(Driver, BindsPartOfABlock) {
  const auto skipped = static_cast<std::int64_t>(driver().capabilities().binding_alignment / 4);
  const Words words = scrambled_words(skipped + 8, 1);
  BufferView in = upload(backend(), words, skipped + 8);
  in.offset = skipped;
  in.shape = 8;
  const BufferView out = backend().allocate(uint32, 8);
  Affine(backend(), 3).run(in, out, 2);
  EXPECT_EQ(download<std::uint32_t>(backend(), out),
            affine({words.begin() + skipped, words.end()}, 3, 2));
}

TEST_P(Driver, ReportsTheStatusOnce) {
  const Affine kernel(backend(), 3);
  const BufferView in = upload(backend(), Words{5}, 1);
  const BufferView out = backend().allocate(uint32, 1);
  kernel.run(in, out, 0, 1);
  kernel.run(in, out, 0, 2);
  EXPECT_EQ(driver().wait(), 3U);
  EXPECT_EQ(driver().wait(), 0U);
  kernel.run(in, out, 1, 2);
  std::uint32_t word = 0;
  EXPECT_EQ(driver().read(*out.storage, 0, &word, 4), 2U);
  EXPECT_EQ(word, 16U);
  kernel.run(in, out, 0);
  EXPECT_EQ(driver().wait(), 0U);
}

TEST_P(Driver, FinishesWorkWhoseKernelAndInputAreGone) {
  const Words words = scrambled_words(50'000, 2);
  const BufferView out = backend().allocate(uint32, words.size());
  Affine(backend(), 3).run(upload(backend(), words, words.size()), out, 4);
  backend().allocator().release_cache();
  const BufferView newcomer = upload(backend(), scrambled_words(50'000, 3), words.size());
  EXPECT_EQ(download<std::uint32_t>(backend(), out), affine(words, 3, 4));
}

TEST_P(Driver, ServesSeveralThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (std::uint32_t thread = 0; thread < 8; ++thread) {
    threads.emplace_back(check_chain, std::ref(backend()), 2 * thread + 7, 4, 100);
  }
}

TEST_P(Driver, RefusesABadShaderAndCarriesOn) {
  const std::string message = message_of<DeviceError>(
      [] { driver().compile({.name = "broken", .source = "no such language", .bindings = {}}); });
  EXPECT_NE(message.find("compiling broken failed"), std::string::npos) << message;
  check_chain(backend(), 3, 4, 2);
}

TEST_P(Driver, RefusesABadLaunchAndCarriesOn) {
  const Affine kernel(backend(), 3);
  const BufferView in = upload(backend(), Words{5}, 1);
  const BufferView out = backend().allocate(uint32, 1);
  kernel.run(in, out, 1);
  BufferView nothing = out;
  nothing.shape = 0;
  EXPECT_THROW(kernel.run(in, nothing, 0), DeviceError);
  if (device().kind() == "webgpu") {
    EXPECT_THROW(kernel.run(out, out, 0), DeviceError);
  }
  EXPECT_EQ(download<std::uint32_t>(backend(), out), Words{16});
}

TEST_P(Driver, RunsOutOfMemoryAndCarriesOn) {
  EXPECT_THROW(backend().allocate(uint8, std::int64_t{1} << 46U), MemoryError);
  if (const std::size_t all = driver().properties().memory_bytes; all > 0) {
    EXPECT_EQ(driver().acquire(all / 64 * 64), nullptr);
  }
  check_chain(backend(), 3, 4, 2);
}

TEST_P(Driver, LetsTheProcessEndWithWorkInFlight) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave_work = [] {
    static const BufferView in = upload(backend(), scrambled_words(1 << 20, 1), 1 << 20);
    static const BufferView out = backend().allocate(uint32, in.shape);
    for (std::uint32_t factor = 3; factor < 7; ++factor) {
      static std::vector<Affine> kernels;
      const Affine& kernel = kernels.emplace_back(backend(), factor);
      for (int launch = 0; launch < 10; ++launch) kernel.run(in, out, 0);
    }
    std::exit(0);
  };
  EXPECT_EXIT(leave_work(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace trine::detail
