"""The normal distribution's tail, compiled. Tables stand in for its slow functions."""

import math

import numpy as np
import scipy
from numpy.random import Generator

from pollbench import Floats
from pollbench_plugins.selection.probit import hazard
from pollbench_plugins.selection.probit_compiler import compiled

# Straight lines between these knots are within 1e-5 of Φ and of its hazard.
_EDGE, _KNOTS_PER_UNIT = 8.0, 64
_KNOTS = np.arange(-_EDGE, _EDGE + 0.1, 1 / _KNOTS_PER_UNIT)
_CHANCES = scipy.special.ndtr(_KNOTS)
_HAZARDS = hazard(_KNOTS)
_LOGS = scipy.special.log_ndtr(_KNOTS)

# Between these they are within 4e-5 of the quantiles, but for so `_RARE` a chance at each end.
_STEPS, _RARE = 4096, 1 / 128
_QUANTILES = scipy.special.ndtri(np.arange(_STEPS + 1) / _STEPS)
_FAR = float(-scipy.special.ndtri(_RARE))
# Fast arithmetic has no infinity.
_NEVER = 1e300


@compiled(inline="always", fastmath=True)
def _between(table: Floats, position: float) -> float:
    knot = int(position)
    return float(table[knot] + (position - knot) * (table[knot + 1] - table[knot]))


@compiled(inline="always", fastmath=True)
def _position(margin: float) -> float:
    return (min(max(margin, -_EDGE), _EDGE) + _EDGE) * _KNOTS_PER_UNIT


@compiled(inline="always", fastmath=True)
def log_slope(margin: float) -> float:
    """The slope of log Φ."""
    return -margin if margin <= -_EDGE else _between(_HAZARDS, _position(margin))


@compiled(inline="always")
def log_chance(margin: float) -> float:
    """log Φ, to within 1e-10: a cubic between the knots."""
    if margin < -30:
        # erfc underflows not far beyond.
        return -(margin**2) / 2 - math.log(-margin * math.sqrt(2 * math.pi))
    if margin < -_EDGE:
        return math.log(math.erfc(-margin / math.sqrt(2)) / 2)
    if margin >= _EDGE:
        return 0.0
    position = _position(margin)
    knot = int(position)
    t, rise = position - knot, _LOGS[knot + 1] - _LOGS[knot]
    bend = (1 - t) * _HAZARDS[knot] - t * _HAZARDS[knot + 1]
    bend = bend / _KNOTS_PER_UNIT - (1 - 2 * t) * rise
    return float(_LOGS[knot] + t * (rise + (1 - t) * bend))


@compiled(inline="always", fastmath=True)
def tail_draws(bound: float, count: int, rng: Generator) -> tuple[float, float]:
    """The sum and sum of squares of so many standard normals above a bound.

    They are drawn by inversion, since rejection's branches cannot be predicted, and so are slow.
    """
    mass = _between(_CHANCES, _position(-bound))
    total = total_square = 0.0
    for _ in range(count):
        above = mass * rng.random()
        if above < _RARE:
            t = _far_tail(max(bound, _FAR), _NEVER, rng)
        elif above > 1 - _RARE:
            t = -_far_tail(_FAR, max(-bound, _FAR + 0.001), rng)
        else:
            t = -_between(_QUANTILES, above * _STEPS)
        total += t
        total_square += t * t
    return total, total_square


@compiled()
def _far_tail(low: float, high: float, rng: Generator) -> float:
    """A standard normal between two bounds far out, by rejection from Robert's exponential."""
    rate = (low + math.sqrt(low**2 + 4)) / 2
    while True:
        t = low + rng.standard_exponential() / rate
        if t < high and 2 * rng.standard_exponential() > (t - rate) ** 2:
            return t


@compiled(inline="always", fastmath=True)
def tail_sums(bound: float, size: float, rng: Generator) -> tuple[float, float]:
    """The same for very many, at once: normal, with the sums' own first two moments."""
    m1 = log_slope(-bound)
    m2 = 1 + bound * m1
    m3 = (2 + bound**2) * m1
    m4 = 3 * m2 + bound**3 * m1
    variance = m2 - m1**2
    slope = (m3 - m1 * m2) / variance
    noise = math.sqrt(size * variance) * rng.standard_normal()
    rest = math.sqrt(size * (m4 - m2**2 - slope**2 * variance)) * rng.standard_normal()
    return size * m1 + noise, size * m2 + slope * noise + rest
