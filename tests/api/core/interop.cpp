// Exporting memory, and DLPack both ways.
#include <dlpack/dlpack.h>

#include <array>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Interop);

// Whether the device shares memory. If not, checks that it says so.
bool shares(Device device) {
  if (device.kind() != "webgpu") return true;
  EXPECT_FAILS(DeviceError, "cannot be shared", export_memory(ones(1)));
  return false;
}

TEST_P(Interop, EveryDtypeMakesTheRoundTripWithNoCopy) {
  if (!shares(device())) return;
  for (const DType dtype : dtypes()) {
    const Tensor x = array({{0, 0, 1}, {1, 1, 0}}, {.dtype = dtype})(slice(_, _, -1), slice(1, _));
    Tensor back;
    EXPECT_EQ(cost_of([&] { back = from_dlpack(to_dlpack(export_memory(x))); }).bytes_allocated, 0);
    EXPECT_EQ(back.dtype(), dtype);
    EXPECT_EQ(back.device(), device());
    EXPECT_HOLDS(back, {2, 2}, {1, 0, 0, 1}) << dtype;
  }
  EXPECT_HOLDS(from_dlpack(to_legacy_dlpack(export_memory(zeros({0, 3})))), {0, 3}, {});
}

TEST_P(Interop, AReadOnlyExportIsASnapshotThatNobodyWrites) {
  if (!shares(device())) return;
  Tensor x = counting(3) + 1;
  const ExportedMemory memory = export_memory(x);
  Tensor receiver = from_dlpack(to_dlpack(memory));
  receiver.at(0) = 8;
  x.at(1) = 9;
  EXPECT_HOLDS(from_dlpack(to_dlpack(memory)), 3, {1, 2, 3});
  EXPECT_HOLDS(x + receiver, 3, {9, 11, 6});
}

TEST_P(Interop, AWritableExportChangesItsTensorAlone) {
  if (!shares(device())) return;
  Tensor x = counting(100)(slice(3, _));
  const Tensor twin = x;
  const Tensor doubled = x * 2;
  Tensor receiver = from_dlpack(to_dlpack(export_writable(x)));
  receiver.at(0) = -1;
  x.at(1) = -2;
  EXPECT_HOLDS(x(slice(_, 3)), 3, {-1, -2, 5});
  EXPECT_HOLDS(receiver(slice(_, 3)), 3, {-1, -2, 5});
  EXPECT_HOLDS((twin + doubled)(slice(_, 2)), 2, {9, 12});
}

TEST_P(Interop, OnlyCudaHasStreams) {
  if (device().kind() != "cuda") {
    EXPECT_FAILS(DeviceError, "cuda_stream", cuda_stream(device()));
    return;
  }
  EXPECT_NE(cuda_stream(device()), nullptr);
  const ExportedMemory memory = export_memory(counting(2) + 1, CudaStream{nullptr});
  wait_for_stream(device(), nullptr);
  EXPECT_HOLDS(from_dlpack(to_dlpack(memory)), 2, {1, 2});
}

TEST(DLPack, AProducersTensorIsReadAndDeletedOnce) {
  std::array<std::int16_t, 5> data{9, 1, 2, 3, 4};
  std::array<std::int64_t, 2> shape{2, 2};
  int deletions = 0;
  DLManagedTensorVersioned good{
      .version = {1, 0},
      .manager_ctx = &deletions,
      .deleter = [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      .flags = 0,
      .dl_tensor = {data.data(), {kDLCPU, 0}, 2, {kDLInt, 16, 1}, shape.data(), nullptr, 2}};
  DLManagedTensorVersioned bad = good;
  bad.dl_tensor.dtype.lanes = 4;
  EXPECT_FAILS(TypeError, "4 lanes", from_dlpack(&bad));
  bad = good;
  bad.dl_tensor.device.device_type = kDLMetal;
  EXPECT_FAILS(DeviceError, "neither the CPU nor CUDA", from_dlpack(&bad));
  bad = good;
  bad.version.major = 2;
  EXPECT_FAILS(ValueError, "DLPack 2", from_dlpack(&bad));
  EXPECT_EQ(deletions, 0);
  EXPECT_HOLDS(from_dlpack(&good), {2, 2}, {1, 2, 3, 4});
  EXPECT_EQ(deletions, 1);
}

}  // namespace
}  // namespace trine::test
