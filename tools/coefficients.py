"""Derives the constants of the portable elementary functions.

Usage: python3 tools/coefficients.py > src/scalar/portable/coefficients.hpp

Each polynomial interpolates its function at Chebyshev nodes, which is within a small factor of the
best possible (Trefethen, "Approximation Theory and Approximation Practice", chapter 16), and has
the fewest terms that meet its goal. All of it is computed in 400-digit or 90-digit decimals.
"""

from __future__ import annotations

import decimal
import math
import struct
import textwrap
from dataclasses import dataclass
from decimal import Decimal
from typing import Callable

Function = Callable[[Decimal], Decimal]
SINGLE, DOUBLE = 24, 53
ONE = Decimal(1)


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum of the series in which term k is term k - 1 times ratio(k)."""
    total, term, k = first, first, 1
    while total + (term := term * ratio(k)) != total:
        total += term
        k += 1
    return total


def sin(x: Decimal) -> Decimal:
    return series(x, lambda k: -x * x / (2 * k * (2 * k + 1)))


def cos(x: Decimal) -> Decimal:
    return series(ONE, lambda k: -x * x / (2 * k * (2 * k - 1)))


def atan(x: Decimal) -> Decimal:
    """By Euler's series, which converges everywhere."""
    return series(x / (1 + x * x), lambda k: 2 * k * x * x / ((2 * k + 1) * (1 + x * x)))


def asin(x: Decimal) -> Decimal:
    return atan(x / (1 - x * x).sqrt())


def atanh(x: Decimal) -> Decimal:
    return ((1 + x) / (1 - x)).ln() / 2


def sinh(x: Decimal) -> Decimal:
    return (x.exp() - (-x).exp()) / 2


def tanh(x: Decimal) -> Decimal:
    return 1 - 2 / ((2 * x).exp() + 1)


with decimal.localcontext() as context:
    context.prec = 400
    PI = 4 * atan(ONE)


def scaled_erfc(x: Decimal) -> Decimal:
    """exp(x^2) erfc(x), by Abramowitz and Stegun 7.1.6 and 7.1.14."""
    if x < 5:
        return (x * x).exp() - 2 / PI.sqrt() * series(x, lambda k: 2 * x * x / (2 * k + 1))
    fraction = x
    for k in range(200, 0, -1):
        fraction = x + Decimal(k) / 2 / fraction
    return 1 / (PI.sqrt() * fraction)


def erfc_remainder(centred: Decimal) -> Decimal:
    t = centred + ONE / 2
    x = 3 * t / (1 - t)
    return ((1 + 2 * x) * scaled_erfc(x) - 1) / t


@dataclass(frozen=True)
class Fit:
    name: str
    meaning: str
    function: Function
    # How much of the polynomial's error reaches the result, relative to the result.
    weight: Function
    # For float32 and float64: the interval, and the bits that the result should be good to.
    intervals: tuple[tuple[float, float], tuple[float, float]]
    goals: tuple[int, int] = (SINGLE + 2, DOUBLE + 2)


def odd_fit(name: str, function: Function, reach: float) -> Fit:
    return Fit(
        f"{name}_terms",
        f"{name}(x) = x + x^3 P(x^2) for |x| <= {reach:.4g}.",
        lambda z: (function(z.sqrt()) / z.sqrt() - 1) / z,
        lambda z: z * z.sqrt() / function(z.sqrt()),
        ((0, reach**2),) * 2,
    )


# A little more than the exact ranges, as the quotient that picks the range is rounded.
EXP_REACH, CIRCULAR_REACH, ATANH_REACH = 0.3467, 0.7865, 0.1716

FITS = [
    Fit(
        "exp_terms",
        f"exp(x) = 1 + x + x^2 P(x) for |x| <= {EXP_REACH}.",
        lambda x: (x.exp() - 1 - x) / (x * x),
        lambda x: x * x / (x.exp() - 1),
        ((-EXP_REACH, EXP_REACH + 1e-9),) * 2,
    ),
    odd_fit("atanh", atanh, ATANH_REACH),
    Fit(
        "precise_atanh_terms",
        f"atanh(x) = x + x^3 / 3 + x^5 P(x^2) for |x| <= {ATANH_REACH}.",
        lambda z: (atanh(z.sqrt()) / z.sqrt() - 1 - z / 3) / (z * z),
        lambda z: z * z,
        ((0, ATANH_REACH**2),) * 2,
        (SINGLE + 9, DOUBLE + 12),
    ),
    odd_fit("sin", sin, CIRCULAR_REACH),
    Fit(
        "cos_terms",
        f"cos(x) = 1 + x^2 P(x^2) for |x| <= {CIRCULAR_REACH}.",
        lambda z: (cos(z.sqrt()) - 1) / z,
        lambda z: z / cos(z.sqrt()),
        ((0, CIRCULAR_REACH**2),) * 2,
    ),
    odd_fit("tan", lambda x: sin(x) / cos(x), CIRCULAR_REACH),
    odd_fit("asin", asin, 0.5),
    odd_fit("atan", atan, 1),
    odd_fit("sinh", sinh, 1),
    odd_fit("tanh", tanh, 0.75),
    Fit(
        "cbrt_terms",
        "cbrt(x) is roughly P(x) for x from 1 to 2.",
        lambda x: x ** (ONE / 3),
        lambda x: x ** (-ONE / 3),
        ((1, 2),) * 2,
        (10, 17),
    ),
    Fit(
        "erfc_terms",
        "(1 + 2 x) exp(x^2) erfc(x) = 1 + t P(t - 1/2), for t = x / (x + 3), until it underflows.",
        erfc_remainder,
        lambda centred: centred + ONE / 2,
        ((-0.5, 11 / 14 - 0.5), (-0.5, 28 / 31 - 0.5)),
    ),
]


def interpolate(function: Function, low: Decimal, high: Decimal, count: int) -> list[Decimal]:
    """The coefficients, constant term first, through Newton's divided differences."""
    angles = [PI * (2 * i + 1) / (2 * count) for i in range(count)]
    nodes = [(low + high + (high - low) * cos(angle)) / 2 for angle in angles]
    table = [function(node) for node in nodes]
    for order in range(1, count):
        for i in range(count - 1, order - 1, -1):
            table[i] = (table[i] - table[i - 1]) / (nodes[i] - nodes[i - order])
    terms: list[Decimal] = []
    for node, difference in zip(reversed(nodes), reversed(table)):
        terms = [a - node * b for a, b in zip([difference, *terms], [*terms, Decimal(0)])]
    return terms


def evaluate(terms: list[Decimal], x: Decimal) -> Decimal:
    total = Decimal(0)
    for term in reversed(terms):
        total = total * x + term
    return total


def shortest_polynomial(fit: Fit, width: int) -> tuple[list[Decimal], float]:
    """The terms for float32 (width 0) or float64 (width 1), and the bits that they are good to."""
    low, high = (Decimal(end) for end in fit.intervals[width])
    grid = [low + (high - low) * i / 199 for i in range(1, 200)]
    samples = [(x, fit.function(x), fit.weight(x)) for x in grid]
    for count in range(2, 40):
        terms = interpolate(fit.function, low, high, count)
        bits = -math.log2(max(abs((evaluate(terms, x) - y) * w) for x, y, w in samples))
        if bits >= fit.goals[width]:
            return terms, bits
    raise ValueError(f"no polynomial meets the goal of {fit.name}")


def pieces(number: Decimal, last_places: list[int]) -> list[Decimal]:
    """Parts that sum to the number: multiples of 2 to the minus each place, then the rest."""
    parts = []
    for place in last_places:
        parts.append((number * 2**place).to_integral_value() / 2**place)
        number -= parts[-1]
    return [*parts, number]


def literal(number: Decimal, width: int) -> str:
    value = float(number)
    if width == 0:
        (value,) = struct.unpack("f", struct.pack("f", value))
    digits, exponent = value.hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}"


def array(name: str, kind: str, items: list[str]) -> str:
    body = textwrap.fill(", ".join(items), 96, initial_indent="    ", subsequent_indent="    ")
    return f"inline constexpr std::array<{kind}, {len(items)}> {name}{{\n{body}}};\n"


def by_width(name: str, comment: str, numbers: list[list[Decimal]]) -> str:
    text = textwrap.fill(comment, 100, initial_indent="/// ", subsequent_indent="/// ") + "\n"
    for width, suffix in enumerate(["_f32", "_f64"]):
        text += array(name + suffix, "double", [literal(n, width) for n in numbers[width]])
    return text + f"inline constexpr Constants {name}{{{name}_f32, {name}_f64}};\n"


def polynomial_section(fit: Fit) -> str:
    (single, single_bits), (double, double_bits) = (shortest_polynomial(fit, w) for w in (0, 1))
    comment = f"{fit.meaning} Good to {single_bits:.1f} and {double_bits:.1f} bits."
    return by_width(fit.name, comment, [single, double])


def two_over_pi_section() -> str:
    count, zeros = 38, 34
    with decimal.localcontext() as wide:
        wide.prec = 400
        bits = int(2 ** (32 * count - zeros + 1) / PI)
    words = [f"0x{(bits >> (32 * i)) & 0xFFFFFFFF:08X}" for i in reversed(range(count))]
    return (
        "/// The binary digits of 2 / pi, after this many zeros.\n"
        f"inline constexpr int two_over_pi_zeros = {zeros};\n"
    ) + array("two_over_pi_words", "std::uint32_t", words)


PREAMBLE = """\
// Written by tools/coefficients.py. Polynomials begin with their constant term, and their accuracy
// is relative to the result, before the coefficients are rounded.
#pragma once

#include <array>
#include <cstdint>

#include "scalar/floats.hpp"

// clang-format off
namespace trine::detail::scalar::portable {
"""


def main() -> None:
    decimal.getcontext().prec = 90
    log_two = Decimal(2).ln()
    sections = [
        PREAMBLE,
        by_width(
            "log_two_pieces",
            "log(2) as a sum. The first piece times an exponent is exact.",
            [pieces(log_two, [15]), pieces(log_two, [41])],
        ),
        by_width(
            "half_pi_pieces",
            "pi / 2 as a sum. All pieces but the last have at most 12 or 26 bits.",
            [pieces(PI / 2, [11, 24, 37]), pieces(PI / 2, [25, 52, 79])],
        ),
        two_over_pi_section(),
        *map(polynomial_section, FITS),
        "}  // namespace trine::detail::scalar::portable\n// clang-format on",
    ]
    print("\n".join(sections))


if __name__ == "__main__":
    main()
