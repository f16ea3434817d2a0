// Written by tools/coefficients.py. Polynomials begin with their constant term, and their accuracy
// is relative to the result, before the coefficients are rounded.
#pragma once

#include <array>
#include <cstdint>

#include "scalar/floats.hpp"

// clang-format off
namespace trine::detail::scalar::portable {

/// log(2) as a sum. The first piece times an exponent is exact.
inline constexpr std::array<double, 2> log_two_pieces_f32{
    0x1.62e4p-1, 0x1.7f7d1cp-20};
inline constexpr std::array<double, 2> log_two_pieces_f64{
    0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
inline constexpr Constants log_two_pieces{log_two_pieces_f32, log_two_pieces_f64};

/// pi / 2 as a sum. All pieces but the last have at most 12 or 26 bits.
inline constexpr std::array<double, 4> half_pi_pieces_f32{
    0x1.922p+0, -0x1.2cp-18, 0x1.11p-26, 0x1.68c234p-39};
inline constexpr std::array<double, 4> half_pi_pieces_f64{
    0x1.921fb58p+0, -0x1.dde974p-27, 0x1.1a6263p-54, 0x1.8a2e03707344ap-81};
inline constexpr Constants half_pi_pieces{half_pi_pieces_f32, half_pi_pieces_f64};

/// The binary digits of 2 / pi, after this many zeros.
inline constexpr int two_over_pi_zeros = 34;
inline constexpr std::array<std::uint32_t, 38> two_over_pi_words{
    0x00000000, 0x28BE60DB, 0x9391054A, 0x7F09D5F4, 0x7D4D3770, 0x36D8A566, 0x4F10E410,
    0x7F9458EA, 0xF7AEF158, 0x6DC91B8E, 0x909374B8, 0x01924BBA, 0x82746487, 0x3F877AC7,
    0x2C4A69CF, 0xBA208D7D, 0x4BAED121, 0x3A671C09, 0xAD17DF90, 0x4E64758E, 0x60D4CE7D,
    0x272117E2, 0xEF7E4A0E, 0xC7FE25FF, 0xF7816603, 0xFBCBC462, 0xD6829B47, 0xDB4D9FB3,
    0xC9F2C26D, 0xD3D18FD9, 0xA797FA8B, 0x5D49EEB1, 0xFAF97C5E, 0xCF41CE7D, 0xE294A4BA,
    0x9AFED7EC, 0x47E35742, 0x1580CC11};

/// exp(x) = 1 + x + x^2 P(x) for |x| <= 0.3467. Good to 31.0 and 60.7 bits.
inline constexpr std::array<double, 6> exp_terms_f32{
    0x1p-1, 0x1.555556p-3, 0x1.5554e8p-5, 0x1.1110ep-7, 0x1.6d434ep-10, 0x1.a12516p-13};
inline constexpr std::array<double, 11> exp_terms_f64{
    0x1p-1, 0x1.5555555555557p-3, 0x1.5555555555556p-5, 0x1.11111111100d3p-7,
    0x1.6c16c16c162cfp-10, 0x1.a01a01abeccc3p-13, 0x1.a01a01a6db48fp-16, 0x1.71de02225a29ap-19,
    0x1.27e4db5bb608p-22, 0x1.af4e092e229f6p-26, 0x1.1f731566affe1p-29};
inline constexpr Constants exp_terms{exp_terms_f32, exp_terms_f64};

/// atanh(x) = x + x^3 P(x^2) for |x| <= 0.1716. Good to 28.4 and 57.6 bits.
inline constexpr std::array<double, 3> atanh_terms_f32{
    0x1.55555cp-2, 0x1.997c2cp-3, 0x1.2ee6ecp-3};
inline constexpr std::array<double, 7> atanh_terms_f64{
    0x1.5555555555558p-2, 0x1.99999999952bfp-3, 0x1.2492492df5266p-3, 0x1.c71c62e0922bcp-4,
    0x1.7462b61242bb4p-4, 0x1.39fe31c77715cp-4, 0x1.2b5a8aca255fdp-4};
inline constexpr Constants atanh_terms{atanh_terms_f32, atanh_terms_f64};

/// atanh(x) = x + x^3 / 3 + x^5 P(x^2) for |x| <= 0.1716. Good to 33.8 and 70.1 bits.
inline constexpr std::array<double, 3> precise_atanh_terms_f32{
    0x1.9999a4p-3, 0x1.247a2ep-3, 0x1.d8081cp-4};
inline constexpr std::array<double, 8> precise_atanh_terms_f64{
    0x1.999999999999ap-3, 0x1.2492492492522p-3, 0x1.c71c71c6ea903p-4, 0x1.745d177aa4f0ep-4,
    0x1.3b1395cbdf152p-4, 0x1.1118c93749c38p-4, 0x1.df7c8211b283cp-5, 0x1.e03154927f8a6p-5};
inline constexpr Constants precise_atanh_terms{precise_atanh_terms_f32, precise_atanh_terms_f64};

/// sin(x) = x + x^3 P(x^2) for |x| <= 0.7865. Good to 26.1 and 56.0 bits.
inline constexpr std::array<double, 3> sin_terms_f32{
    -0x1.555552p-3, 0x1.110c22p-7, -0x1.9ac5e4p-13};
inline constexpr std::array<double, 6> sin_terms_f64{
    -0x1.5555555555555p-3, 0x1.1111111110b9fp-7, -0x1.a01a019e7f17ap-13, 0x1.71de37909d51fp-19,
    -0x1.ae6004d85d0e1p-26, 0x1.5e08e2331db2fp-33};
inline constexpr Constants sin_terms{sin_terms_f32, sin_terms_f64};

/// cos(x) = 1 + x^2 P(x^2) for |x| <= 0.7865. Good to 31.8 and 62.3 bits.
inline constexpr std::array<double, 4> cos_terms_f32{
    -0x1p-1, 0x1.55554cp-5, -0x1.6c0dfcp-10, 0x1.9a6b2p-16};
inline constexpr std::array<double, 7> cos_terms_f64{
    -0x1p-1, 0x1.5555555555551p-5, -0x1.6c16c16c15d44p-10, 0x1.a01a019ddaca6p-16,
    -0x1.27e4f8df151b1p-22, 0x1.1eea7ac064b08p-29, -0x1.8ff73ddde17dfp-37};
inline constexpr Constants cos_terms{cos_terms_f32, cos_terms_f64};

/// tan(x) = x + x^3 P(x^2) for |x| <= 0.7865. Good to 27.8 and 58.2 bits.
inline constexpr std::array<double, 7> tan_terms_f32{
    0x1.555556p-2, 0x1.111084p-3, 0x1.ba538cp-5, 0x1.622ecp-6, 0x1.46d87p-7, 0x1.318bb8p-10,
    0x1.f94332p-9};
inline constexpr std::array<double, 15> tan_terms_f64{
    0x1.5555555555555p-2, 0x1.1111111111094p-3, 0x1.ba1ba1ba2a60dp-5, 0x1.664f487d4b602p-6,
    0x1.226e366cad231p-7, 0x1.d6d39224a9ad7p-9, 0x1.7da82058dff07p-10, 0x1.3519ba397735bp-11,
    0x1.fa00f8a92e397p-13, 0x1.78bf8e82774acp-14, 0x1.d51562dfd188ap-15, -0x1.812fe84710a6fp-17,
    0x1.35e8204d7e94dp-15, -0x1.3726911dba068p-16, 0x1.1e83e7057613fp-17};
inline constexpr Constants tan_terms{tan_terms_f32, tan_terms_f64};

/// asin(x) = x + x^3 P(x^2) for |x| <= 0.5. Good to 29.9 and 58.0 bits.
inline constexpr std::array<double, 6> asin_terms_f32{
    0x1.555554p-3, 0x1.33343p-4, 0x1.6d5bbap-5, 0x1.fd8da2p-6, 0x1.18f91ep-6, 0x1.13fed4p-5};
inline constexpr std::array<double, 13> asin_terms_f64{
    0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, 0x1.f1c71c1db0623p-6,
    0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7,
    0x1.52420b04b37bep-7, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7,
    0x1.d72b2bc8155f8p-6};
inline constexpr Constants asin_terms{asin_terms_f32, asin_terms_f64};

/// atan(x) = x + x^3 P(x^2) for |x| <= 1. Good to 26.5 and 55.5 bits.
inline constexpr std::array<double, 9> atan_terms_f32{
    -0x1.555554p-2, 0x1.99983cp-3, -0x1.246cd2p-3, 0x1.c3f168p-4, -0x1.6295f8p-4, 0x1.0001c6p-4,
    -0x1.25dc12p-5, 0x1.ba9f66p-7, -0x1.38de56p-9};
inline constexpr std::array<double, 20> atan_terms_f64{
    -0x1.5555555555555p-2, 0x1.999999999962p-3, -0x1.24924924753ecp-3, 0x1.c71c71bb00a6cp-4,
    -0x1.745d15ee35819p-4, 0x1.3b1399d1dcdc7p-4, -0x1.110fff599e4d2p-4, 0x1.e1d0239d392a6p-5,
    -0x1.aebbb1647a168p-5, 0x1.841dcf603a209p-5, -0x1.5d02278205cc7p-5, 0x1.3328700bb8169p-5,
    -0x1.00390504e9f2fp-5, 0x1.843f4bca23369p-6, -0x1.fd0e4de8fed9p-7, 0x1.123baedb61abdp-7,
    -0x1.ca3677db66678p-9, 0x1.1325b2f8964bep-10, -0x1.a359b96a4eee4p-13, 0x1.2f07811f9f6e9p-16};
inline constexpr Constants atan_terms{atan_terms_f32, atan_terms_f64};

/// sinh(x) = x + x^3 P(x^2) for |x| <= 1. Good to 32.5 and 61.6 bits.
inline constexpr std::array<double, 4> sinh_terms_f32{
    0x1.555556p-3, 0x1.11111ep-7, 0x1.a009p-13, 0x1.78a70ep-19};
inline constexpr std::array<double, 7> sinh_terms_f64{
    0x1.5555555555555p-3, 0x1.11111111110fdp-7, 0x1.a01a01a01ee7p-13, 0x1.71de3a4e14f4p-19,
    0x1.ae6460fae3728p-26, 0x1.611cb330c1fe8p-33, 0x1.b41232cf9950fp-41};
inline constexpr Constants sinh_terms{sinh_terms_f32, sinh_terms_f64};

/// tanh(x) = x + x^3 P(x^2) for |x| <= 0.75. Good to 27.2 and 57.2 bits.
inline constexpr std::array<double, 6> tanh_terms_f32{
    -0x1.555554p-2, 0x1.111042p-3, -0x1.b9d7aep-5, 0x1.622538p-6, -0x1.03f99ap-7, 0x1.f4908ap-10};
inline constexpr std::array<double, 13> tanh_terms_f64{
    -0x1.5555555555555p-2, 0x1.111111111101fp-3, -0x1.ba1ba1ba03fdep-5, 0x1.664f487b7c37ep-6,
    -0x1.226e3434333f1p-7, 0x1.d6d397c6172ccp-9, -0x1.7d9fdd51d36fap-10, 0x1.353280941795ap-11,
    -0x1.f351c7b8d9d91p-13, 0x1.8b4d9f3447ab6p-14, -0x1.215cdb73c8b35p-15,
    0x1.51282042d0b9ap-17, -0x1.b87709c583a0fp-20};
inline constexpr Constants tanh_terms{tanh_terms_f32, tanh_terms_f64};

/// cbrt(x) is roughly P(x) for x from 1 to 2. Good to 10.3 and 19.2 bits.
inline constexpr std::array<double, 3> cbrt_terms_f32{
    0x1.405a14p-1, 0x1.bbf74ep-2, -0x1.de1966p-5};
inline constexpr std::array<double, 6> cbrt_terms_f64{
    0x1.e68ceb1fc3429p-2, 0x1.a9da3cc66f245p-1, -0x1.d758498b983bcp-2, 0x1.92bfc00e33108p-3,
    -0x1.8bd2dce403128p-5, 0x1.4c7608a04eba1p-8};
inline constexpr Constants cbrt_terms{cbrt_terms_f32, cbrt_terms_f64};

/// (1 + 2 x) exp(x^2) erfc(x) = 1 + t P(t - 1/2), for t = x / (x + 3), until it underflows. Good to
/// 26.4 and 55.2 bits.
inline constexpr std::array<double, 10> erfc_terms_f32{
    0x1.03148cp-1, -0x1.8df4dp+0, 0x1.5d40b6p+1, -0x1.b0fd4p+1, 0x1.796cfap+1, -0x1.86d3e8p+0,
    0x1.373b32p-7, 0x1.4a5798p-1, -0x1.173b34p-2, -0x1.2bb956p-2};
inline constexpr std::array<double, 23> erfc_terms_f64{
    0x1.03148b5f9261dp-1, -0x1.8df4cdbd61a99p+0, 0x1.5d40a2324c5b8p+1, -0x1.b0fdddbee4331p+1,
    0x1.79703b4381b96p+1, -0x1.86984b2e5344ap+0, 0x1.23872181f37d5p-7, 0x1.426c153b3da3p-1,
    -0x1.2b7898b9e086ep-2, -0x1.b58ae00e09eabp-3, 0x1.b202e9762e9c7p-3, 0x1.6ac542de0bf1cp-4,
    -0x1.17b4fbfbf6af6p-3, -0x1.cc09a2494f364p-5, 0x1.694ed49746fc5p-4, 0x1.a0b2f8a052e08p-5,
    -0x1.baeb3d018824dp-5, -0x1.a2c3d208c25a6p-5, 0x1.94a5a86e34d5bp-6, 0x1.7341ff32b8e16p-5,
    0x1.3ea5c2d3c89ccp-10, -0x1.94f3d7aeb45dap-6, -0x1.7956e99567f76p-7};
inline constexpr Constants erfc_terms{erfc_terms_f32, erfc_terms_f64};

}  // namespace trine::detail::scalar::portable
// clang-format on
