// The forms of the sparse routines that only vast matrices reach, and their code for CUDA.
#include "backend/sparse.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "../drivers/fixture.hpp"
#include "backend/settings.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/printer.hpp"
#include "cuda/toolkit.hpp"
#include "stand_in_driver.hpp"
#include "trine/error.hpp"

namespace trine::detail {
namespace {

TRINE_DRIVER_SUITE(SparseKernels);

// Multiplies a matrix of small integers, whose rows have these lengths, by `width` columns.
template <class Index>
void check_sparse_product(Backend& backend, const std::vector<int>& lengths, std::int64_t width) {
  constexpr std::int64_t columns = 61;
  const std::int64_t rows = std::ssize(lengths);
  std::vector<float> dense(static_cast<std::size_t>(columns * width));
  for (std::size_t i = 0; i < dense.size(); ++i) dense[i] = static_cast<float>(i % 7) - 3;
  std::vector<Index> starts{0};
  std::vector<Index> indices;
  std::vector<Index> tile_rows;
  std::vector<float> values;
  std::vector<float> wanted(static_cast<std::size_t>(rows * width));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (int i = 0; i < lengths[row]; ++i) {
      indices.push_back(static_cast<Index>(values.size() * 5 % columns));
      values.push_back(static_cast<float>(values.size() % 3 + 1));
      for (std::int64_t j = 0; j < width; ++j) {
        wanted[row * width + j] += values.back() * dense[indices.back() * width + j];
      }
    }
    starts.push_back(static_cast<Index>(values.size()));
    while (std::ssize(tile_rows) * sparse_tile <= starts.back() + row) {
      tile_rows.push_back(static_cast<Index>(row));
    }
  }
  tile_rows.push_back(static_cast<Index>(rows));
  const auto list = [&](const auto& host) { return upload(backend, host, {std::ssize(host)}); };
  const SparseMatmul job{list(starts),
                         list(indices),
                         list(values),
                         list(tile_rows),
                         upload(backend, dense, {columns, width}),
                         backend.allocate(float32, {rows, width})};
  backend.routines().sparse_matmul(job);
  EXPECT_EQ(download<float>(backend, job.out), wanted) << width << " columns";
}

std::vector<int> uneven_lengths() {
  std::vector<int> lengths{0, 20'000, 3, 5000};
  for (int i = 0; i < 300; ++i) lengths.push_back(i % 40);
  return lengths;
}

TEST(SparseRoutines, TheCpuTakesIndicesOf64Bits) {
  for (const int width : {1, 9}) {
    check_sparse_product<std::int64_t>(backend_of(Device()), uneven_lengths(), width);
  }
}

TEST_P(SparseKernels, EntriesPastTheBindingLimitRunInPieces) {
  gpu::Capabilities limits = backend().capabilities();
  limits.max_binding_bytes = 16384;
  gpu::GpuBackend cramped(device(), std::make_unique<CrampedDriver>(driver(), limits),
                          backend().machine().dialect);
  for (const int width : {1, 9})
    check_sparse_product<std::int32_t>(cramped, uneven_lengths(), width);
  if (backend().supports(int64)) check_sparse_product<std::int64_t>(cramped, uneven_lengths(), 1);
  EXPECT_THROW(check_sparse_product<std::int32_t>(cramped, uneven_lengths(), 20), DeviceError);
}

TEST(SparseRoutines, CompileForCuda) {
  std::optional<cuda::Nvrtc> compiler;
  try {
    compiler.emplace();
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  std::vector<gpu::Shader> shaders;
  const gpu::Capabilities limits{.max_shared_bytes = 49152, .subgroup_size = 32};
  gpu::GpuBackend backend("cuda", std::make_unique<RecordingDriver>(limits, shaders),
                          cuda::dialect());
  const auto multiply = [&](DType dtype, DType index, std::int64_t width) {
    const BufferView list = backend.allocate(index, {1001});
    const auto dense = [&] { return backend.allocate(dtype, {1000, width}); };
    backend.routines().sparse_matmul({list, list, backend.allocate(dtype, {1001}),
                                      backend.allocate(index, {4}), dense(), dense()});
  };
  multiply(complex128, int64, 1);
  multiply(float32, int32, 64);
  const BufferView list = backend.allocate(int32, {100});
  backend.routines().locate_entries({list, list, list, list, backend.allocate(int32, {100})});
  const SparseProduct::Factor factor{list, list, backend.allocate(complex128, {100})};
  backend.routines().sparse_product({factor, factor, 100, list, backend.allocate(int32, {100}),
                                     backend.allocate(complex128, {100}), 32, list});
  EXPECT_EQ(shaders.size(), 6);
  for (const gpu::Shader& shader : shaders) {
    EXPECT_NE(compiler->compile(shader.name, shader.source, 90).find("trine_kernel"),
              std::string::npos);
  }
}

}  // namespace
}  // namespace trine::detail
