// What the loops of one target have in common. Highway includes it once for each target.
#if defined(TRINE_CPU_LANES_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef TRINE_CPU_LANES_TOGGLE
#undef TRINE_CPU_LANES_TOGGLE
#else
#define TRINE_CPU_LANES_TOGGLE
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "cpu/loops/loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Boolean = std::int32_t;

template <class T>
using Tag = hn::CappedTag<T, granule>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(Tag<T>()));

template <class T>
HWY_INLINE const T* elements(const std::byte* bytes) {
  return reinterpret_cast<const T*>(bytes);
}
template <class T>
HWY_INLINE T* elements(std::byte* bytes) {
  return reinterpret_cast<T*>(bytes);
}

/// Calls `visit` with a zero of the C++ type that a register of this type holds.
template <class Visitor>
auto visit_type(scalar::Type type, Visitor visit) {
  switch (type) {
    case scalar::Type::i32: return visit(std::int32_t{});
    case scalar::Type::i64: return visit(std::int64_t{});
    case scalar::Type::u64: return visit(std::uint64_t{});
    case scalar::Type::f32: return visit(float{});
    case scalar::Type::f64: return visit(double{});
    default: return visit(std::uint32_t{});
  }
}

/// The type whose sums, products and bit operations have the same bits as T's, and never overflow.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;

// Declares a function object on vectors a, b, c and e. d is the tag of its result.
#undef TRINE_VECTOR_FUNCTION
#define TRINE_VECTOR_FUNCTION(Name, ...)                                                           \
  struct Name {                                                                                    \
    template <class D, class A, class B = int, class C = int, class E = int>                       \
    HWY_INLINE hn::Vec<D> operator()([[maybe_unused]] D d, A a, [[maybe_unused]] B b = {},         \
                                     [[maybe_unused]] C c = {}, [[maybe_unused]] E e = {}) const { \
      return __VA_ARGS__;                                                                          \
    }                                                                                              \
  }

/// The booleans of a mask that came from comparing vectors like V.
template <class V, class D, class Mask>
HWY_INLINE hn::Vec<D> booleans(D d, Mask mask) {
  const hn::RebindToSigned<hn::DFromV<V>> integers;
  const auto wide = hn::VecFromMask(integers, hn::RebindMask(integers, mask));
  if constexpr (sizeof(hn::TFromV<V>) == sizeof(hn::TFromD<D>)) {
    return wide;
  } else {
    const hn::RebindToUnsigned<hn::DFromV<V>> bits;
    return hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<D>(), hn::BitCast(bits, wide)));
  }
}

TRINE_VECTOR_FUNCTION(Add, hn::Add(a, b));
TRINE_VECTOR_FUNCTION(Subtract, hn::Sub(a, b));
TRINE_VECTOR_FUNCTION(Multiply, hn::Mul(a, b));
TRINE_VECTOR_FUNCTION(Divide, hn::Div(a, b));
TRINE_VECTOR_FUNCTION(Negate, hn::Neg(a));
TRINE_VECTOR_FUNCTION(Abs, hn::Abs(a));
TRINE_VECTOR_FUNCTION(Sqrt, hn::Sqrt(a));
TRINE_VECTOR_FUNCTION(Min, hn::Min(a, b));
TRINE_VECTOR_FUNCTION(Max, hn::Max(a, b));
TRINE_VECTOR_FUNCTION(Minimum, hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b));
TRINE_VECTOR_FUNCTION(Maximum, hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b));

/// Calls body(tag, first) on strips that cover `count` columns exactly: whole vectors, and then
/// ever shorter ones, down to `Least` lanes.
template <class T, std::int64_t Least = 1, std::int64_t Width = lanes<T>, class Body>
HWY_INLINE void for_each_strip(std::int64_t count, const Body& body, std::int64_t first = 0) {
  for (; first + Width <= count; first += Width) body(hn::CappedTag<T, Width>(), first);
  if constexpr (Width > Least) for_each_strip<T, Least, Width / 2>(count, body, first);
}

/// Reads one row of an operand from its start. A uniform one stays on its one granule.
template <class T, class D>
class Reader {
 public:
  Reader(const Operand& operand, std::int64_t row)
      : next_(elements<T>(operand.data + row * operand.row_bytes)), varies_(operand.varies) {}
  HWY_INLINE auto at(std::int64_t offset) const {
    return hn::LoadU(hn::Rebind<T, D>(), next_ + offset);
  }
  HWY_INLINE void advance(std::int64_t count) { next_ += varies_ * count; }

 private:
  const T* next_;
  std::int64_t varies_;
};

/// The Loop that applies a function object. The loads of operands that it ignores are optimised
/// away, and are harmless where they are not.
template <class Function, class Result, class A = Result, class B = A>
void apply(std::byte* result, const Operand& a, const Operand& b, const Operand& c,
           const Operand& e, const Rows& rows) {
  using D = Tag<std::conditional_t<(sizeof(A) > sizeof(Result)), A, Result>>;
  constexpr auto length = static_cast<std::int64_t>(hn::MaxLanes(D()));
  constexpr std::int64_t step = std::min(2 * length, granule);
  const hn::Rebind<Result, D> d;
  std::int64_t row = 0;
  do {
    Reader<A, D> first(a, row);
    Reader<B, D> second(b, row);
    Reader<B, D> third(c, row);
    Reader<B, D> fourth(e, row);
    Result* out = elements<Result>(result + row * rows.bytes);
    const Result* end = out + rows.length;
    do {
      hn::StoreU(Function()(d, first.at(0), second.at(0), third.at(0), fourth.at(0)), d, out);
      if constexpr (step > length) {
        hn::StoreU(
            Function()(d, first.at(length), second.at(length), third.at(length), fourth.at(length)),
            d, out + length);
      }
      first.advance(step);
      second.advance(step);
      third.advance(step);
      fourth.advance(step);
      out += step;
    } while (out != end);
  } while (++row != rows.count);
}

}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
