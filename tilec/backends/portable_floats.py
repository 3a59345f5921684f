"""The f32 functions, built on the hardware's approximations, and what f32 and f64 share."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from tilec.backends.portable_integers import constant_power
from tilec.backends.portable_terms import Term, iterate
from tilec.dtypes import f32, f64, i32

LOG2_E, LN_2 = 1 / math.log(2), math.log(2)
ROUNDER = 1.5 * 2**52  # Adding it to an f64 leaves the nearest integer in the low bits.
_QUOTIENT_BITS = 50  # that one step of a long division in f64 finds

# Minimax fits, constant term first.
_LOG1P = (1, -0.499999919, 0.333338891, -0.250016834, 0.199467394, -0.165787971, 0.157202822, -0.141675658)  # |x| < 1/4
_TANH = (1, -0.333329574, 0.133209403, -0.052684034, 0.0164585406)  # in x^2, for |x| < 0.55
_SIN = (1.57079632, -0.645963478, 0.0796802259, -0.00460217037)  # in x^2, for half a quarter turn
_COS = (1, -1.23370054, 0.253669244, -0.0208602882, 0.000904020933)
_LOG2_ERFC = (  # over x, from 1/8 on. It keeps falling beyond the fit, so x needs no clamp.
    -1.62791048, -0.918395675, -0.148565088, 0.0284177164, -0.000947862408, -0.001389617, 0.000416097952, -4.19089029e-5
)  # fmt: skip
_ERF = tuple(2 / math.sqrt(math.pi) * c for c in (1, -1 / 3, 1 / 10))


def _logarithm(x: Term, less_one: Term, of_two: float) -> Term:
    """The hardware's error near 1 is absolute, so a polynomial takes over there."""
    near = less_one * less_one.polynomial([c * of_two / LN_2 for c in _LOG1P])
    far = x.apply("native_log2")
    return (far if of_two == 1 else far * of_two).unless(abs(less_one) < 0.25, near)


def _tanh(x: Term) -> Term:
    far = x.call("div", 1, (abs(x) * (2 * LOG2_E)).apply("native_exp2") + 1).fma(-2, 1)
    return far.signed_as(x).unless(abs(x) < 0.55, x * (x * x).polynomial(_TANH))


def _erf(x: Term) -> Term:
    size = abs(x)
    far = 1 - (size * size.polynomial(_LOG2_ERFC)).apply("native_exp2")
    return far.signed_as(x).unless(size < 0.125, x * (x * x).polynomial(_ERF))


@cache
def _two_over_pi() -> Fraction:
    """To 1,300 bits, by Machin's formula."""
    one = 1 << 1320

    def arccot(n: int) -> int:
        return sum((-1) ** k * (one // n ** (2 * k + 1) // (2 * k + 1)) for k in range(300))

    return Fraction(one * one // (2 * (4 * arccot(5) - arccot(239))), one)


@cache
def quarter_turns_per_unit(scale: int, count: int) -> tuple[float, ...]:
    """2/pi times 2^scale, modulo 4, as a sum of doubles. Whole turns do not matter to a multiple of 2^scale."""
    rest, pieces = _two_over_pi() * 2**scale % 4, []
    for _ in range(count):
        pieces.append(float(rest))
        rest -= Fraction(pieces[-1])
    return tuple(pieces)


def within_a_turn(quarters: Term) -> Term:
    return (quarters * 0.25).apply("rint").fma(-4, quarters)


def in_quadrant(quadrant: Term, sine: Term, cosine: Term) -> Term:
    """The sine of an angle, given the sine and cosine of what is left once whole quarter turns are taken away."""
    value = sine.unless((quadrant & 1).differs(0), cosine)
    return value.unless((quadrant & 2).differs(0), -value)


def _sine(x: Term, quarters_ahead: int) -> Term:
    """Reduces in f64, with no branch: the size of the argument selects which digits of 2/pi matter."""
    wide = x.to(f64)
    high, low = (wide.like(piece) for piece in quarter_turns_per_unit(0, 2))
    for scale in 35, 70:
        beyond = abs(x) >= 2.0 ** (23 + scale)
        pieces = [piece * 2.0**-scale for piece in quarter_turns_per_unit(scale, 2)]
        high, low = high.unless(beyond, pieces[0]), low.unless(beyond, pieces[1])
    product = wide * high
    quarters = within_a_turn(product) + wide.fma(low, wide.fma(high, -product))
    nearest = quarters + ROUNDER
    rest = (quarters - (nearest - ROUNDER)).to(f32)
    square = rest * rest
    result = in_quadrant(nearest.bits.to(i32) + quarters_ahead, rest * square.polynomial(_SIN), square.polynomial(_COS))
    return result if quarters_ahead else result.unless(abs(x) < 2.0**-13, x)


def power(x: Term, y: Term, of_magnitude: Callable[[Term, Term], Term]) -> Term:
    """C's pow, given a function that raises a base which is not negative."""
    exponent = y.reg.constant
    if exponent in (0, 2, 3, 4):
        return constant_power(x, int(exponent))
    if exponent == -1:
        return x.call("div", 1, x)
    if exponent == 0.5:
        return abs(x.apply("sqrt")).unless(x.equals(-math.inf), math.inf)
    result = of_magnitude(abs(x), y).unless(abs(x).equals(1) & ~y.is_nan, 1)
    whole, half = y.apply("floor").equals(y), y * 0.5
    result = result.unless((x.bits < 0) & whole & half.apply("floor").differs(half), -result)
    return result.unless((x < 0) & (x > -math.inf) & ~whole, math.nan).unless(x.equals(1) | y.equals(0), 1)


def _truncated_remainder(a: Term, b: Term) -> Term:
    """C's fmod, which is exact: long division by `b` scaled up to the size of `a`, and then down again."""
    top, bottom = abs(a).to(f64), abs(b).to(f64)
    trips = (2 * a.dtype.bias + a.dtype.mantissa_bits) // _QUOTIENT_BITS + 1

    def grow(divisor: Term) -> list[Term]:
        larger = divisor * 2.0**_QUOTIENT_BITS
        return [divisor.unless(larger <= top, larger)]

    def reduce(rest: Term, divisor: Term) -> list[Term]:
        rest = (-(rest / divisor).apply("rint")).fma(divisor, rest)
        return [rest, divisor.unless(divisor > bottom, divisor * 2.0**-_QUOTIENT_BITS)]

    rest = iterate(trips, reduce, top, *iterate(trips - 1, grow, bottom))[0]
    return abs(rest.unless(rest < 0, rest + bottom).unless(top < bottom, top).to(a.dtype)).signed_as(a)


def _overshoots(rest: Term, b: Term) -> Term:
    return rest.differs(0) & ((b < 0) ^ (rest < 0))


def floor_remainder(a: Term, b: Term) -> Term:
    rest = _truncated_remainder(a, b)
    return rest.unless(_overshoots(rest, b), rest + b).unless(rest.equals(0), b.like(0).signed_as(b))


def floor_quotient(a: Term, b: Term) -> Term:
    """As Python and NumPy define it, from the exact remainder."""
    rest, plain = _truncated_remainder(a, b), a / b
    quotient = (a - rest) / b
    quotient = quotient.unless(_overshoots(rest, b), quotient - 1)
    floor = quotient.apply("floor")
    floor = floor.unless(quotient - floor > 0.5, floor + 1)
    return floor.unless(quotient.equals(0), a.like(0).signed_as(plain)).unless(b.equals(0), plain)


F32_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "exp": lambda x: (x * LOG2_E).apply("native_exp2"),
    "exp2": lambda x: x.apply("native_exp2"),
    "log": lambda x: _logarithm(x, x - 1, LN_2),
    "log2": lambda x: _logarithm(x, x - 1, 1),
    "log1p": lambda x: _logarithm(x + 1, x, LN_2),
    "sin": lambda x: _sine(x, 0),
    "cos": lambda x: _sine(x, 1),
    "tanh": _tanh,
    "erf": _erf,
    "pow": lambda x, y: power(x, y, lambda base, n: (n * base.apply("log2")).apply("native_exp2")),
    "mod": floor_remainder,
    "floordiv": floor_quotient,
}
