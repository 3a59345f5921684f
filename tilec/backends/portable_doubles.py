"""The f64 functions, to a few units in the last place, with no branches and no tables."""

from __future__ import annotations

import math
from collections.abc import Callable

from tilec.backends import portable_floats
from tilec.backends.portable_floats import LN_2, LOG2_E, ROUNDER, in_quadrant, quarter_turns_per_unit, within_a_turn
from tilec.backends.portable_terms import Term
from tilec.dtypes import f64, i32, i64

# What rounding each constant to a double leaves out.
_LN_2_LOW, _LOG2_E_LOW = 2.3190468138462996e-17, 2.0355273740931033e-17
_HALF_PI_LOW, _TWO_THIRDS_LOW = 6.123233995736766e-17, 3.700743415417188e-17

_EXP = [1 / math.factorial(n) for n in range(2, 14)]
_ATANH = [2 / n for n in range(5, 27, 2)]
_SIN = [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9)]
_COS = [(-1) ** n / math.factorial(2 * n) for n in range(9)]
_ERF = [2 / math.sqrt(math.pi) * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(18)]
_SCALED_ERFC = (  # A Chebyshev fit of erfc(x) exp(x^2) on [1, 6], in (x - 3) / (x + 3).
    0.17900115118138996, -0.3262335600430372, 0.24560380171233487, -0.15011593650077898,
    0.07166583719747308, -0.024392499318915004, 0.004269136356961225, 0.0007077464666941425,
    -0.0005970624964924544, 4.525434558991009e-05, 6.406279226046039e-05, -1.2845780030775907e-05,
    -8.00978093907608e-06, 2.0135111426447427e-06, 1.2755818949624478e-06, 3.381355142042904e-09,
)  # fmt: skip


def _exact_sum(a: Term, b: Term) -> tuple[Term, Term]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _exact_product(a: Term, b: Term | float) -> tuple[Term, Term]:
    product = a * b
    return product, a.fma(b, -product)


def _power_of_two(exponent: Term) -> Term:
    return ((exponent + 1023).to(i64) << 52).view(f64)


def _clamp(x: Term, limit: float) -> Term:
    return x.unless(x > limit, limit).unless(x < -limit, -limit)


def _small_expm1(x: Term) -> Term:
    return (x * x).fma(x.polynomial(_EXP), x)


def _scaled(x: Term, exponent: Term) -> Term:
    """In two steps, so that results near either end of the range round once."""
    half = exponent >> 1
    return x * _power_of_two(half) * _power_of_two(exponent - half)


def _doublings(x: Term) -> tuple[Term, Term]:
    """The integer n and the small r for which exp(x) is 2^n exp(r)."""
    nearest = x.fma(LOG2_E, ROUNDER)
    count = nearest - ROUNDER
    return nearest.bits.to(i32), count.fma(-_LN_2_LOW, count.fma(-LN_2, x))


def _exp(x: Term, correction: Term | None = None) -> Term:
    exponent, rest = _doublings(_clamp(x, 750))
    if correction is not None:
        rest = rest.unless(abs(x) < 750, rest + correction)
    return _scaled(_small_expm1(rest) + 1, exponent)


def _exp2(x: Term) -> Term:
    x = _clamp(x, 1100)
    nearest = x + ROUNDER
    rest = x - (nearest - ROUNDER)
    return _scaled(_small_expm1(rest.fma(LN_2, rest * _LN_2_LOW)) + 1, nearest.bits.to(i32))


def _tanh(x: Term) -> Term:
    exponent, rest = _doublings(_clamp(abs(x), 20) * 2)
    scale = _power_of_two(exponent)
    less_one = _small_expm1(rest).fma(scale, scale - 1)
    return (less_one / (less_one + 2)).signed_as(x)


def _erf(x: Term) -> Term:
    size = _clamp(abs(x), 6)
    far = (-_exp(-(size * size))).fma(((size - 3) / (size + 3)).polynomial(_SCALED_ERFC), 1)
    return far.signed_as(x).unless(size < 1, x * (x * x).polynomial(_ERF))


def _log_parts(x: Term) -> tuple[Term, Term]:
    """The logarithm of a positive finite number as a sum of two doubles, to the 64 bits that `pow` needs."""
    tiny = x < 2.0**-1022
    bits = x.unless(tiny, x * 2.0**54).bits
    exponent = (bits - x.like(math.sqrt(0.5)).bits) >> 52
    mantissa = (bits - (exponent << 52)).view(f64)
    count = exponent.to(i32).to(f64)
    count = count.unless(tiny, count - 54)

    less_one, inverse = mantissa - 1, 1 / (mantissa + 1)
    ratio = less_one * inverse  # log(mantissa) is 2 atanh(ratio + ratio_low)
    ratio_low = (-ratio).fma(less_one, ratio.fma(-2, less_one)) * inverse
    square, square_low = _exact_product(ratio, ratio)
    cube, cube_low = _exact_product(square, ratio)
    third, low = _exact_product(cube, 2 / 3)
    low = cube.fma(_TWO_THIRDS_LOW, square_low.fma(ratio, cube_low).fma(2 / 3, low))
    low = (cube * square).fma(square.polynomial(_ATANH), ratio_low.fma(square.fma(square + 1, 1) * 2, low))

    whole, whole_low = _exact_product(count, LN_2)
    high, first_error = _exact_sum(ratio * 2, third)
    high, second_error = _exact_sum(whole, high)
    return _exact_sum(high, low + first_error + second_error + count.fma(_LN_2_LOW, whole_low))


def _log_limits(result: Term, x: Term) -> Term:
    return result.unless(~(x < math.inf), x).unless(x.equals(0), -math.inf).unless(x < 0, math.nan)


def _log2(x: Term) -> Term:
    high, low = _log_parts(x)
    return _log_limits(high.fma(LOG2_E, high.fma(_LOG2_E_LOW, low * LOG2_E)), x)


def _log1p(x: Term) -> Term:
    total, error = _exact_sum(x, x.like(1))
    high, low = _log_parts(total)
    return _log_limits(high + (low + error / total), total).unless(abs(x) < 2.0**-54, x)


def _power_of_magnitude(x: Term, y: Term) -> Term:
    high, low = _log_parts(x)
    product, error = _exact_product(_log_limits(high, x), y)
    return _exp(product, low.fma(y, error))


def _sine(x: Term, quarters_ahead: int) -> Term:
    """The size of the argument selects 212 digits of 2/pi, and the product is summed in quarter turns."""
    scale, pieces = x.like(1), [x.like(piece) for piece in quarter_turns_per_unit(0, 4)]
    for exponent in range(52, 972, 52):
        beyond = abs(x) >= 2.0 ** (52 + exponent)
        scale = scale.unless(beyond, 2.0**-exponent)
        pieces = [old.unless(beyond, new) for old, new in zip(pieces, quarter_turns_per_unit(exponent, 4))]
    terms = [term for piece in pieces for term in _exact_product(x * scale, piece)]
    high, low, quadrant = x.like(0), x.like(0), x.like(ROUNDER + quarters_ahead)
    for term in terms[:5]:
        high, error = _exact_sum(high, within_a_turn(term))
        nearest = high.apply("rint")
        high, low, quadrant = high - nearest, low + error, quadrant + nearest
    high, low = _exact_sum(high, low + (terms[5] + terms[6]))
    angle = high.fma(math.pi / 2, high.fma(_HALF_PI_LOW, low * (math.pi / 2)))
    square = angle * angle
    sine = (angle * square).fma(square.polynomial(_SIN), angle)
    result = in_quadrant(quadrant.bits.to(i32), sine, square.polynomial(_COS))
    return result if quarters_ahead else result.unless(abs(x) < 2.0**-27, x)


F64_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "exp": _exp,
    "exp2": _exp2,
    "log": lambda x: _log_limits(_log_parts(x)[0], x),
    "log2": _log2,
    "log1p": _log1p,
    "rsqrt": lambda x: 1 / x.apply("sqrt"),
    "sin": lambda x: _sine(x, 0),
    "cos": lambda x: _sine(x, 1),
    "tanh": _tanh,
    "erf": _erf,
    "pow": lambda x, y: portable_floats.power(x, y, _power_of_magnitude),
    "mod": portable_floats.floor_remainder,
    "floordiv": portable_floats.floor_quotient,
}
