#include "webgpu/native/transfers.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/layout.hpp"

namespace trine::detail::webgpu {

namespace {

constexpr std::size_t chunk_bytes = std::size_t{4} << 20U;
// Up to here the queue's own staging is quicker, as it needs no submission and never waits.
constexpr std::size_t small_upload_bytes = std::size_t{256} << 10U;
constexpr std::size_t word = 4;

}  // namespace

void Transfers::reserve(Stage& stage, std::size_t bytes, WGPUBufferUsage usage) const {
  if (stage.bytes >= bytes) return;
  stage.buffer = context_.create_buffer(std::bit_ceil(bytes), usage);
  stage.bytes = std::bit_ceil(bytes);
}

void Transfers::map(const Stage& stage, WGPUMapMode mode, std::size_t bytes) {
  const Signal mapped = context_.start_mapping(stage.buffer.get(), mode, bytes);
  queue_.wait(stage.ticket);
  context_.wait_for_mapping(mapped);
}

void Transfers::upload(WGPUBuffer destination, const std::byte* source, std::size_t bytes) {
  if (bytes <= small_upload_bytes) {
    const std::size_t whole = bytes / word * word;
    if (whole == bytes) return queue_.write({destination, 0, bytes}, source);
    std::vector<std::byte> padded(whole + word);
    std::memcpy(padded.data(), source, bytes);
    return queue_.write({destination, 0, padded.size()}, padded.data());
  }
  for (std::size_t done = 0; done < bytes; done += chunk_bytes) {
    const std::size_t count = std::min(chunk_bytes, bytes - done);
    const std::size_t padded = round_up(count, word);
    std::swap(to_device_[0], to_device_[1]);
    Stage& stage = to_device_[0];
    reserve(stage, padded, WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc);
    map(stage, WGPUMapMode_Write, padded);
    std::memcpy(wgpu().BufferGetMappedRange(stage.buffer.get(), 0, padded), source + done, count);
    wgpu().BufferUnmap(stage.buffer.get());
    queue_.copy({stage.buffer.get(), 0, padded}, destination, done);
    stage.ticket = queue_.submit();
  }
}

void Transfers::download(const BufferRange& source, std::byte* destination) {
  // The device copies whole words; chunk i of those that cover the range goes through stage i % 2.
  const std::size_t end = source.offset + source.bytes;
  const std::size_t first = source.offset / word * word;
  const std::size_t last = round_up(end, word);
  const std::size_t chunks = ceil_divide(last - first, chunk_bytes);
  const auto range_of = [&](std::size_t chunk) {
    const std::size_t start = first + chunk * chunk_bytes;
    return BufferRange{source.buffer, start, std::min(chunk_bytes, last - start)};
  };
  const auto fetch = [&](std::size_t chunk) {
    Stage& stage = to_host_[chunk % 2];
    reserve(stage, range_of(chunk).bytes, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
    queue_.copy(range_of(chunk), stage.buffer.get(), 0);
    stage.ticket = queue_.submit();
  };
  fetch(0);
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    if (chunk + 1 < chunks) fetch(chunk + 1);
    const Stage& stage = to_host_[chunk % 2];
    const BufferRange range = range_of(chunk);
    map(stage, WGPUMapMode_Read, range.bytes);
    const auto* staged = static_cast<const std::byte*>(
        wgpu().BufferGetConstMappedRange(stage.buffer.get(), 0, range.bytes));
    const std::size_t from = std::max(range.offset, source.offset);
    const std::size_t to = std::min<std::size_t>(range.offset + range.bytes, end);
    std::memcpy(destination + (from - source.offset), staged + (from - range.offset), to - from);
    wgpu().BufferUnmap(stage.buffer.get());
  }
}

void Transfers::request_word(WGPUBuffer source) {
  reserve(word_, word, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
  queue_.copy({source, 0, word}, word_.buffer.get(), 0);
}

std::uint32_t Transfers::receive_word() {
  word_.ticket = queue_.submit();
  map(word_, WGPUMapMode_Read, word);
  std::uint32_t value = 0;
  std::memcpy(&value, wgpu().BufferGetConstMappedRange(word_.buffer.get(), 0, word), word);
  wgpu().BufferUnmap(word_.buffer.get());
  return value;
}

}  // namespace trine::detail::webgpu
