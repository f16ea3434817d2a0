// The loops that keep the elements under a mask.
#include <cstring>

#include "cpu/loops/routine_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/compaction.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

std::int64_t count_nonzero(const std::uint8_t* mask, std::int64_t length) {
  const hn::ScalableTag<std::uint8_t> d;
  constexpr auto step = static_cast<std::int64_t>(hn::MaxLanes(d));
  std::size_t count = 0;
  std::int64_t i = 0;
  for (; i + step <= length; i += step)
    count += hn::CountTrue(d, hn::Ne(hn::LoadU(d, mask + i), hn::Zero(d)));
  for (; i < length; ++i) count += mask[i] != 0 ? 1 : 0;
  return static_cast<std::int64_t>(count);
}

// Every element is written, and the next one overwrites it unless it is kept, so nothing branches
// on the mask. While a vector's worth remains to be kept, a vector is safe to read and to write.
template <std::size_t Size>
void copy_kept(std::byte* out, const std::byte* values, const std::uint8_t* mask,
               std::int64_t count) {
  const std::byte* end = out + static_cast<std::size_t>(count) * Size;
  if constexpr (Size == 4 || Size == 8) {
    using T = hwy::UnsignedFromSize<Size>;
    const Tag<T> d;
    constexpr std::int64_t bytes = lanes<T> * Size;
    for (; end - out >= bytes; values += bytes, mask += lanes<T>) {
      const auto flags = hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, Tag<T>>(), mask));
      out += Size * hn::CompressStore(hn::LoadU(d, elements<T>(values)), hn::Ne(flags, hn::Zero(d)),
                                      d, elements<T>(out));
    }
  }
  for (; out != end; values += Size, ++mask) {
    std::memcpy(out, values, Size);
    out += *mask != 0 ? Size : 0;
  }
}

template <class T>
void list_kept(std::byte* bytes, std::int64_t first, const std::uint8_t* mask, std::int64_t count) {
  const Tag<T> d;
  T* out = elements<T>(bytes);
  const T* end = out + count;
  auto position = static_cast<T>(first);
  for (; end - out >= lanes<T>; position += lanes<T>, mask += lanes<T>) {
    const auto flags = hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, Tag<T>>(), mask));
    out += hn::CompressStore(hn::Iota(d, position), hn::Ne(flags, hn::Zero(d)), d, out);
  }
  for (; out != end; ++position, ++mask) {
    *out = position;
    out += *mask != 0 ? 1 : 0;
  }
}

PositionLister position_lister(DType dtype) {
  return dtype == int32 ? list_kept<std::uint32_t> : list_kept<std::uint64_t>;
}

Compactor compactor(std::size_t itemsize) {
  switch (itemsize) {
    case 1: return {count_nonzero, copy_kept<1>};
    case 2: return {count_nonzero, copy_kept<2>};
    case 4: return {count_nonzero, copy_kept<4>};
    case 8: return {count_nonzero, copy_kept<8>};
    default: return {count_nonzero, copy_kept<16>};
  }
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(compactor);
HWY_EXPORT(position_lister);

PositionLister find_position_lister(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(position_lister)(dtype);
}

Compactor find_compactor(std::size_t itemsize) { return HWY_DYNAMIC_DISPATCH(compactor)(itemsize); }

}  // namespace trine::detail::cpu
#endif
