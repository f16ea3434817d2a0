// The routines of statistics on arrays that no single launch can bind, against the CPU's.
#include "backend/statistics.hpp"

#include "internal/drivers/fixture.hpp"
#include "stand_in_driver.hpp"
#include "trine/error.hpp"

namespace trine::detail {
namespace {

TRINE_DRIVER_SUITE(StatisticsInPieces);

// Whole numbers from -512 to 511, whose squares add up exactly.
BufferView whole_numbers(Backend& backend, const Shape& shape) {
  std::vector<float> values;
  for (const std::uint32_t word : scrambled_words(element_count(shape), shape[0])) {
    values.push_back(static_cast<float>(word >> 22U) - 512);
  }
  return upload(backend, values, shape);
}

std::vector<float> selected_ranks(Backend& backend, const Shape& shape) {
  BufferView ranks = upload<std::int32_t>(backend, {static_cast<int>(shape[1] / 3)}, {1, 1});
  ranks.shape[0] = shape[0];
  ranks.strides[0] = 0;
  const SelectRanks job{whole_numbers(backend, shape), ranks,
                        backend.allocate(float32, {shape[0], 1, 2})};
  backend.routines().select_ranks(job);
  return download<float>(backend, job.out);
}

std::vector<float> measured_rows(Backend& backend, bool is_condensed) {
  const BufferView a = whole_numbers(backend, {90, 50});
  const Distances job{a, is_condensed ? a : whole_numbers(backend, {101, 50}),
                      backend.allocate(float32, is_condensed ? Shape(90 * 89 / 2) : Shape{90, 101}),
                      Measure::cityblock};
  backend.routines().distances(job);
  return download<float>(backend, job.out);
}

template <class Count>
std::vector<std::int64_t> binned(Backend& backend, bool lists) {
  Histogram job{whole_numbers(backend, 9000), upload<float>(backend, {-400, 0, 7, 300}, 4), {}, {}};
  BufferView& out = lists ? job.positions : job.counts;
  out = backend.allocate(dtype_of<Count>, lists ? 9000 : 3);
  backend.routines().histogram(job);
  const std::vector<Count> found = download<Count>(backend, out);
  return {found.begin(), found.end()};
}

TEST_P(StatisticsInPieces, GiveWhatTheCpuDoes) {
  gpu::Capabilities limits = backend().capabilities();
  limits.max_binding_bytes = 12288;
  limits.max_groups[0] = 3;
  gpu::GpuBackend small(device(), std::make_unique<CrampedDriver>(driver(), limits),
                        backend().machine().dialect);
  Backend& host = backend_of(Device());
  for (const Shape& shape : {Shape{2, 7000}, Shape{700, 11}}) {
    EXPECT_EQ(selected_ranks(small, shape), selected_ranks(host, shape));
  }
  for (const bool is_condensed : {false, true}) {
    EXPECT_EQ(measured_rows(small, is_condensed), measured_rows(host, is_condensed));
  }
  EXPECT_EQ(binned<std::uint32_t>(small, false), binned<std::int64_t>(host, false));
  EXPECT_EQ(binned<std::int32_t>(small, true), binned<std::int32_t>(host, true));

  const BufferView long_rows = small.allocate(float32, {2, 4000});
  EXPECT_THROW(small.routines().distances({long_rows, long_rows, small.allocate(float32, {2, 2})}),
               DeviceError);
}

}  // namespace
}  // namespace trine::detail
