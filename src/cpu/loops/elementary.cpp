// The loops of elementary functions, from SLEEF.
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/elementary.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

// The opcode, and SLEEF's name for the error bound in tenths of an ulp. sinh, cosh, asinh, acosh,
// log1p and fmod are left to the scalar language, as SLEEF's fail for the largest arguments.
// clang-format off
#define TRINE_SLEEF_UNARY(X)                                                                    \
  X(exp, u10) X(exp2, u10) X(expm1, u10) X(log, u35) X(log2, u35) X(log10, u10) X(sin, u35)     \
  X(cos, u35) X(tan, u35) X(asin, u35) X(acos, u35) X(atan, u35) X(tanh, u35) X(atanh, u10)     \
  X(cbrt, u35) X(erfc, u15)
#define TRINE_SLEEF_BINARY(X) X(atan2, u35) X(hypot, u05) X(pow, u10)
// clang-format on

// In the finz and cinz versions a lane's result does not depend on the other lanes, so it is the
// same wherever a tile begins.
#undef TRINE_FLOATS
#undef TRINE_DOUBLES
#if HWY_TARGET == HWY_AVX3
#define TRINE_FLOATS(name, bound) Sleef_finz_##name##f16_##bound##avx512f
#define TRINE_DOUBLES(name, bound) Sleef_finz_##name##d8_##bound##avx512f
#elif HWY_TARGET == HWY_AVX2
#define TRINE_FLOATS(name, bound) Sleef_finz_##name##f8_##bound##avx2
#define TRINE_DOUBLES(name, bound) Sleef_finz_##name##d4_##bound##avx2
#elif HWY_TARGET == HWY_SSE2
#define TRINE_FLOATS(name, bound) Sleef_cinz_##name##f4_##bound##sse2
#define TRINE_DOUBLES(name, bound) Sleef_cinz_##name##d2_##bound##sse2
#elif HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON
#define TRINE_FLOATS(name, bound) Sleef_finz_##name##f4_##bound##advsimd
#define TRINE_DOUBLES(name, bound) Sleef_finz_##name##d2_##bound##advsimd
#endif

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

#ifdef TRINE_FLOATS
using Floats = decltype(Vector<float>().raw);
using Doubles = decltype(Vector<double>().raw);

// sleef.h declares only what the whole file's compiler flags allow.
extern "C" {
#define TRINE_DECLARE_UNARY(name, bound)    \
  Floats TRINE_FLOATS(name, bound)(Floats); \
  Doubles TRINE_DOUBLES(name, bound)(Doubles);
#define TRINE_DECLARE_BINARY(name, bound)           \
  Floats TRINE_FLOATS(name, bound)(Floats, Floats); \
  Doubles TRINE_DOUBLES(name, bound)(Doubles, Doubles);
TRINE_SLEEF_UNARY(TRINE_DECLARE_UNARY)
TRINE_SLEEF_BINARY(TRINE_DECLARE_BINARY)
}
#endif

namespace {

template <auto Function>
TRINE_VECTOR_FUNCTION(Unary, A{Function(a.raw)});
template <auto Function>
TRINE_VECTOR_FUNCTION(Binary, A{Function(a.raw, b.raw)});

Loop elementary(scalar::Opcode opcode, [[maybe_unused]] bool is_double) {
  switch (opcode) {
#ifdef TRINE_FLOATS
#define TRINE_CASE(Arity, name, bound)                                  \
  case scalar::Opcode::name:                                            \
    return is_double ? apply<Arity<TRINE_DOUBLES(name, bound)>, double> \
                     : apply<Arity<TRINE_FLOATS(name, bound)>, float>;
#define TRINE_UNARY_CASE(name, bound) TRINE_CASE(Unary, name, bound)
#define TRINE_BINARY_CASE(name, bound) TRINE_CASE(Binary, name, bound)
    TRINE_SLEEF_UNARY(TRINE_UNARY_CASE)
    TRINE_SLEEF_BINARY(TRINE_BINARY_CASE)
#endif
    default: return nullptr;
  }
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(elementary);

Loop find_elementary(scalar::Opcode opcode, scalar::Type type) {
  return HWY_DYNAMIC_DISPATCH(elementary)(opcode, type == scalar::Type::f64);
}

}  // namespace trine::detail::cpu
#endif
