// Promotion, casting rules and limits. The expected values are NumPy 2's and ml_dtypes'.
#include <array>
#include <complex>
#include <sstream>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Promotion);

TEST(DTypes, PromoteAsNumPyDoes) {
  // np.promote_types, by type character.
  constexpr std::string_view codes = "?bhilBHILefdFD";
  constexpr std::array dtypes{bool_,  int8,   int16,   int32,   int64,   uint8,     uint16,
                              uint32, uint64, float16, float32, float64, complex64, complex128};
  constexpr std::array<std::string_view, 14> table{
      "?bhilBHILefdFD", "bbhilhildefdFD", "hhhilhildffdFD", "iiiiliilddddDD", "llllllllddddDD",
      "BhhilBHILefdFD", "HiiilHHILffdFD", "IllllIIILdddDD", "LddddLLLLdddDD", "eefddefddefdFD",
      "fffddffddffdFD", "ddddddddddddDD", "FFFDDFFDDFFDFD", "DDDDDDDDDDDDDD"};
  for (std::size_t row = 0; row < dtypes.size(); ++row) {
    for (std::size_t column = 0; column < dtypes.size(); ++column) {
      const DType expected = dtypes.at(codes.find(table.at(row)[column]));
      EXPECT_EQ(promote_types(dtypes.at(row), dtypes.at(column)), expected)
          << dtypes.at(row) << " with " << dtypes.at(column);
    }
  }
}

TEST(DTypes, NarrowFloatsPromoteToOneThatHoldsBoth) {
  EXPECT_EQ(promote_types(float16, bfloat16), float32);
  EXPECT_EQ(promote_types(float8_e4m3, float8_e5m2), float16);
  EXPECT_EQ(promote_types(float8_e5m2, bfloat16), bfloat16);
  EXPECT_EQ(promote_types(int8, bfloat16), bfloat16);
  EXPECT_EQ(promote_types(int8, float8_e4m3), float16);
  EXPECT_EQ(promote_types(bfloat16, complex64), complex64);
}

TEST(DTypes, CanCast) {
  EXPECT_TRUE(can_cast(int32, float64));
  EXPECT_FALSE(can_cast(int32, float32));
  EXPECT_FALSE(can_cast(int8, uint64));
  EXPECT_TRUE(can_cast(float64, float16, Casting::same_kind));
  EXPECT_TRUE(can_cast(uint64, int8, Casting::same_kind));
  EXPECT_FALSE(can_cast(int8, uint8, Casting::same_kind));
  EXPECT_FALSE(can_cast(complex64, float64, Casting::same_kind));
  EXPECT_FALSE(can_cast(int8, int16, Casting::no));
  EXPECT_TRUE(can_cast(complex128, bool_, Casting::unsafe));
}

TEST(DTypes, Kinds) {
  const auto members = [](std::string_view kind) {
    std::string marks;
    for (const DType dtype : all_dtypes) marks += isdtype(dtype, kind) ? 'x' : '.';
    return marks;
  };
  EXPECT_EQ(members("bool"), "x................");
  EXPECT_EQ(members("signed integer"), ".xxxx............");
  EXPECT_EQ(members("unsigned integer"), ".....xxxx........");
  EXPECT_EQ(members("integral"), ".xxxxxxxx........");
  EXPECT_EQ(members("real floating"), ".........xxxxxx..");
  EXPECT_EQ(members("complex floating"), "...............xx");
  EXPECT_EQ(members("numeric"), ".xxxxxxxxxxxxxxxx");
  EXPECT_FAILS(ValueError, "'float' is none of", isdtype(float32, "float"));
}

TEST(DTypes, Limits) {
  EXPECT_EQ(finfo(float64).max, std::numeric_limits<double>::max());
  EXPECT_EQ(finfo(complex64).eps, std::numeric_limits<float>::epsilon());
  EXPECT_EQ(finfo(float32).smallest_subnormal, std::numeric_limits<float>::denorm_min());
  EXPECT_EQ(finfo(float16).max, 65504);
  EXPECT_EQ(finfo(bfloat16).eps, 0.0078125);
  EXPECT_EQ(finfo(float8_e4m3).max, 448);
  EXPECT_EQ(finfo(float8_e5m2).min, -57344);
  EXPECT_EQ(iinfo(int64).min, INT64_MIN);
  EXPECT_EQ(iinfo(uint64).max, UINT64_MAX);
  EXPECT_EQ(iinfo(int8).max, 127U);
  EXPECT_FAILS(TypeError, "finfo: int8", finfo(int8));
  EXPECT_FAILS(TypeError, "iinfo: bool", iinfo(bool_));
}

TEST(DTypes, NamesRoundTrip) {
  for (const DType dtype : all_dtypes) EXPECT_EQ(parse_dtype(name(dtype)), dtype);
  std::ostringstream text;
  text << bool_ << ' ' << bfloat16;
  EXPECT_EQ(text.str(), "bool bfloat16");
  EXPECT_FAILS(TypeError, "'float33'", parse_dtype("float33"));
}

TEST_P(Promotion, NumbersAreWeak) {
  const auto of = [](DType dtype) { return ones(2, {.dtype = dtype}); };
  const std::complex<double> i(0, 1);
  EXPECT_EQ((of(float32) * 0.5).dtype(), float32);
  EXPECT_EQ((2 * of(float8_e5m2)).dtype(), float8_e5m2);
  EXPECT_EQ((of(uint8) + 1L).dtype(), uint8);
  EXPECT_EQ((of(int8) * 0.5F).dtype(), native(float64));
  EXPECT_EQ((of(bool_) + 1).dtype(), native(int64));
  EXPECT_EQ((of(bool_) + true).dtype(), bool_);
  EXPECT_EQ((of(float16) * i).dtype(), complex64);
  EXPECT_EQ((of(int8) * i).dtype(), native(complex128));
  EXPECT_EQ(result_type({of(int8), of(uint8), 3}), int16);
  EXPECT_EQ(result_type({of(int8), of(uint8), of(float16)}), float16);
  EXPECT_EQ((of(float32) + array(1, {.dtype = int16})).dtype(), float32);
  EXPECT_EQ(where(of(bool_), 1, 0.5F).dtype(), float32);
}

TEST_P(Promotion, EachFunctionFollowsItsRule) {
  const auto of = [](DType dtype) { return ones(2, {.dtype = dtype}); };
  EXPECT_EQ(sqrt(of(int8)).dtype(), float16);
  EXPECT_EQ(sqrt(of(uint16)).dtype(), float32);
  EXPECT_EQ(hypot(of(int8), of(uint8)).dtype(), float16);
  EXPECT_EQ((of(int8) / of(int8)).dtype(), native(float64));
  EXPECT_EQ(square(of(bool_)).dtype(), int8);
  EXPECT_EQ(abs(of(complex64)).dtype(), float32);
  EXPECT_EQ(leaky_relu(of(int16)).dtype(), float32);
  EXPECT_EQ(make_complex(of(float16), 0).dtype(), complex64);
  EXPECT_EQ((of(int32) + of(uint32)).dtype(), native(int64));
  EXPECT_FAILS(TypeError, "subtract: is not defined for bool", of(bool_) - of(bool_));
  EXPECT_FAILS(TypeError, "bitwise_and: is not defined for float32", of(float32) & 1);
  EXPECT_FAILS(TypeError, "floor: is not defined for complex64", floor(of(complex64)));
}

TEST_P(Promotion, ANumberOutsideTheDtypeIsRefused) {
  const Tensor x = array({1, 200}, {.dtype = uint8});
  EXPECT_FAILS(ValueError, "add: 256 is outside the range of uint8", x + 256);
  EXPECT_FAILS(ValueError, "-1 is outside the range of uint8", x * -1);
  EXPECT_HOLDS(x + 255, 2, {0, 199});
  EXPECT_HOLDS(x / 400, 2, {0.0025, 0.5}, 1e-7);
}

TEST_P(Promotion, IntegersCompareExactly) {
  const Tensor small = array({0, 255}, {.dtype = uint8});
  EXPECT_HOLDS(small < 256, 2, {1, 1});
  EXPECT_HOLDS(-1 >= small, 2, {0, 0});
  EXPECT_HOLDS(small != -1, 2, {1, 1});
  EXPECT_HOLDS(array({true, false}) < UINT64_MAX, 2, {1, 1});

  const DType with_sign = native(int64);
  const std::uint64_t top = iinfo(with_sign).max;
  const Tensor a = array({-1, top, top, 5}, {.dtype = with_sign});
  const Tensor b = array({2 * top + 1, top + 1, top, 4}, {.dtype = native(uint64)});
  EXPECT_HOLDS(a < b, 4, {1, 1, 0, 0});
  EXPECT_HOLDS(b <= a, 4, {0, 0, 1, 1});
  EXPECT_HOLDS(a == b, 4, {0, 0, 1, 0});
}

TEST_P(Promotion, LogicalOperatorsAreElementwise) {
  const Tensor x = counting(3);
  EXPECT_HOLDS(x > 0 && x < 2, 3, {0, 1, 0});
  EXPECT_HOLDS(!x || x == 2, 3, {1, 0, 1});
  EXPECT_HOLDS(true && x, 3, {0, 1, 1});
  EXPECT_HOLDS(x || 0.5, 3, {1, 1, 1});
}

TEST_P(Promotion, SimplePowersMatchPow) {
  const Tensor x = array({-2.0F, 0.0F, 4.0F});
  EXPECT_HOLDS(pow(x, 2), 3, {4, 0, 16});
  EXPECT_HOLDS(pow(x, 3), 3, {-8, 0, 64});
  EXPECT_HOLDS(pow(x, -1), 3, {-0.5, inf, 0.25});
  EXPECT_HOLDS(pow(x, 0.5), 3, {not_a_number, 0, 2});
  EXPECT_HOLDS(pow(array({4, 9}, {.dtype = int8}), 0.5), 2, {2, 3});
  EXPECT_EQ(pow(array({4, 9}, {.dtype = int8}), 2.0).dtype(), native(float64));
}

TEST_P(Promotion, SixtyFourBitDataIsHeldOrRefused) {
  const std::vector<double> values{0.1};
  if (supports(device(), float64)) {
    EXPECT_HOLDS(array(values), 1, values);
    return;
  }
  EXPECT_FAILS(TypeError, "has no float64; convert with astype(float32) first", array(values));
  EXPECT_FAILS(TypeError, "to: ", array(values, {.device = "cpu"}).to(device()));
  EXPECT_FAILS(TypeError, "zeros: ", zeros(1, {.dtype = complex128}));
  EXPECT_FAILS(TypeError, "astype: ", ones(1).astype(float64));
  EXPECT_FAILS(TypeError, "sum: ", sum(ones(1), 0, {.dtype = float64}));
  EXPECT_HOLDS(array(values, {.dtype = float32}), 1, {0.1F});
  if (!supports(device(), int64)) {
    EXPECT_FAILS(ValueError, "outside the range of int32", array({1L << 40}));
    EXPECT_FAILS(ValueError, "outside the range of int32", arange(0, 1L << 40, 1L << 30));
  }
}

}  // namespace
}  // namespace trine::test
