// The assembler and the machine, on programs written by hand.
#include "cpu/code.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>
#include <vector>

#include "cpu/machine.hpp"

namespace trine::detail::cpu {
namespace {

using scalar::Type;
using scalar::Value;
using scalar::Values;

constexpr std::int64_t tile_length = 400;

// The first result, for an input that counts up from 0.
template <class T>
std::vector<T> run(const Source& source) {
  std::vector<T> values(tile_length);
  std::iota(values.begin(), values.end(), T{0});
  const Code code = assemble(source);
  const Launch launch;
  Scratch scratch;
  Machine machine({.code = &code, .capacity = tile_length}, launch, 1, scratch);
  machine.set_input(0, reinterpret_cast<const std::byte*>(values.data()));
  machine.run(0, {{.tile = {1, tile_length}}});
  std::memcpy(values.data(), machine.result(0, sizeof(T)).address, tile_length * sizeof(T));
  return values;
}

TEST(Code, RepeatedAndUnusedInstructionsAreDropped) {
  Source source;
  const Value x = source.emit(Action::input, Type::f32);
  sqrt(x);
  source.add_result(opaque(x + 1) * bitcast(bitcast(x + 1, Type::u32), Type::f32));
  EXPECT_EQ(assemble(source).instructions.size(), 2);
  EXPECT_EQ(run<float>(source)[6], 49);
}

TEST(Code, ALongRunNeedsOneRegister) {
  Source source;
  Value x = source.emit(Action::input, Type::f64);
  for (int step = 1; step <= 200; ++step) x = x + step;
  source.add_result(x);
  EXPECT_EQ(assemble(source).temporaries, 1);
  EXPECT_EQ(run<double>(source).back(), tile_length - 1 + 20100);
}

TEST(Code, AValueOutlivesTheLoopThatReadsIt) {
  Source source;
  const Value x = source.emit(Action::input, Type::i32);
  const Value step = x * 3;
  const Values ends = source.builder.loop(
      {x.like(0), x.like(0)}, 1000, [&](const Values& state) { return state[1] < x; },
      [&](const Values& state) {
        return Values{(state[0] + step) ^ (state[1] - state[1]), state[1] + 1};
      });
  source.add_result(ends[0]);
  const std::vector<int> results = run<int>(source);
  for (int i = 0; i < tile_length; ++i) ASSERT_EQ(results[i], 3 * i * i);
}

TEST(Code, ALoopCostsItsBodyForEachTrip) {
  const auto cycles_for = [](std::uint32_t outer, std::uint32_t inner) {
    Source source;
    for (std::size_t i = 0; i < segment_of(0, Cadence::tile); ++i)
      source.emit(Action::end_segment, Type::none);
    const auto repeat = [&](const Values& state, std::uint32_t trips, const auto& step) {
      const auto is_positive = [](const Values& now) { return now[0] > 0; };
      return source.builder.loop(state, trips, is_positive, step);
    };
    const auto root = [](const Values& state) { return Values{sqrt(state[0])}; };
    const auto roots = [&](const Values& state) { return repeat(state, inner, root); };
    source.add_result(repeat({source.emit(Action::input, Type::f32)}, outer, roots)[0]);
    return assemble(source).cycles;
  };
  EXPECT_NEAR(cycles_for(4000, 400) / cycles_for(400, 400), 10, 0.5);
  EXPECT_NEAR(cycles_for(400, 4000) / cycles_for(400, 400), 10, 0.5);
}

TEST(Code, AValueFromASkippedBranchIsNotReused) {
  Source source;
  const Value x = source.emit(Action::input, Type::f32);
  const Value chosen = source.builder.branch(x < 0, {x}, [&] { return Values{x * 2}; })[0];
  source.add_result(chosen + x * 2);
  EXPECT_EQ(run<float>(source)[5], 15);
}

// 1 + 2^-12 squared needs 25 bits, so a fused multiply and add would give another answer.
TEST(Code, ThreeStepsShareALoopAndRoundAfterEach) {
  Source source;
  const Value x = source.emit(Action::input, Type::f32);
  const Value near_one = x * 0x1p-12 + 1;
  source.add_result(2 - (near_one * near_one - 1) * 0x1p24);
  EXPECT_LE(assemble(source).instructions.size(), 3);
  EXPECT_EQ(run<float>(source)[1], 2 - 8192);
}

TEST(Code, AStencilIsOneLoop) {
  Source source;
  const Value x = source.emit(Action::input, Type::f32);
  const Value square = x * x;
  const Value size = abs(x);
  source.add_result((square + size + x + square - 6 * size) * 0.5 - (x + 1) * 2);
  const Code code = assemble(source);
  EXPECT_EQ(code.instructions.size(), 4);
  EXPECT_EQ(code.sums.size(), 1);
  EXPECT_EQ(run<float>(source)[10], 58);
}

TEST(Code, SquaresAreComputedAgainWhereTheyAreCombined) {
  for (const bool is_read_alone : {false, true}) {
    Source source;
    const Value x = source.emit(Action::input, Type::f32);
    const Value y = x - 1;
    const Value chosen = x * x - y * y;
    source.add_result(select(x * x + y * y < 100, chosen, is_read_alone ? y * y : y));
    EXPECT_EQ(assemble(source).instructions.size(), is_read_alone ? 5 : 4);
    const std::vector<float> results = run<float>(source);
    EXPECT_EQ(results[7], 13);
    EXPECT_EQ(results[8], is_read_alone ? 49 : 7);
  }
}

}  // namespace
}  // namespace trine::detail::cpu
