"""The upper tail of a sum of hypergeometric counts, one for each group of transactions.

A hypergeometric count is distributed as a sum of independent Bernoulli trials (Vatutin and
Mikhailov, 1982). So is a sum of such counts, and every bound here rests on that.
"""

from math import exp, log, log1p, sqrt

from basketry.arrays import Int64s
from basketry.chance.fisher import log_choose
from basketry.kernels.compiling import inlined, not_inlined

# The columns of a group's 2-by-2 table: the counts of the two sides, and the group's size.
TABLE_COLUMNS = 3
LEFT, RIGHT, TOTAL = range(TABLE_COLUMNS)

# No value of a sum of Bernoulli trials is likelier than this over the sum's standard deviation
# (Baillon, Cominetti and Vaisman, 2016).
_PEAK = 0.4689
_MAX_NEWTON_STEPS = 40
# Newton's method stops when the mean is within this many standard deviations of the count.
_TOLERANCE = 0.01
_NEGLIGIBLE_TERM = 1e-14


@inlined
def expected_count(tables: Int64s) -> float:
    """The sum is compensated for rounding, so that the order of the groups does not show in it."""
    total = lost = 0.0
    for table in tables:
        term = table[LEFT] * table[RIGHT] / table[TOTAL]
        rounded = total + term
        lost += max(total, term) - rounded + min(total, term)
        total = rounded
    return total + lost


@not_inlined
def is_significant_in_groups(count: int, excess: float, tables: Int64s, log_level: float) -> bool:
    """Whether the sides meet `count` times or more with a chance within the level.

    `excess` is the count less the expected count, and is positive. The chance is never
    understated. At the levels of findings, it is overstated by about a fifth.
    """
    variance = 0.0
    for table in tables:
        left, right, total = float(table[LEFT]), float(table[RIGHT]), float(table[TOTAL])
        variance += left * (total - left) * right * (total - right) / total**2 / max(total - 1, 1)
    if variance == 0:
        return False
    if -variance * _bennett_rate(excess / variance) <= log_level:
        return True
    if excess < variance:
        # The mirror image of Bennett's bound is the least that the saddle-point bound can be.
        least = -variance * _bennett_rate(-excess / variance) + log(_PEAK / sqrt(count))
        if least > log_level:
            return False
    return _passes_saddle_point_bound(count, tables, log1p(excess / variance), log_level)


@inlined
def _bennett_rate(ratio: float) -> float:
    return (1 + ratio) * log1p(ratio) - ratio


@inlined
def _passes_saddle_point_bound(count: int, tables: Int64s, tilt: float, log_level: float) -> bool:
    """Chernoff's bound, times a bound on what it leaves out.

    Any positive `tilt` gives a true bound. The best one moves the sum's mean to the count.
    """
    for _ in range(_MAX_NEWTON_STEPS):
        log_bound, mean, variance = -tilt * count, 0.0, 0.0
        for table in tables:
            moments = _tilted_moments(table[LEFT], table[RIGHT], table[TOTAL], tilt)
            log_bound += moments[0]
            mean += moments[1]
            variance += moments[2]
        deviation = sqrt(max(variance, _NEGLIGIBLE_TERM))
        if log_bound + min(0.0, log(_PEAK / deviation / (1 - exp(-tilt)))) <= log_level:
            return True
        if abs(count - mean) <= _TOLERANCE * deviation:
            break
        tilt += min(max((count - mean) / deviation**2, -tilt / 2), 1.0)
    return False


@not_inlined
def _tilted_moments(left: int, right: int, total: int, tilt: float) -> tuple[float, float, float]:
    """With each count's chance times exp(tilt * count): their log sum, mean and variance."""
    neither, odds = total - left - right, exp(tilt)
    lowest, highest = max(0, -neither), min(left, right)
    if lowest == highest:
        return tilt * lowest, float(lowest), 0.0
    mode, above = lowest, highest
    while mode < above:
        middle = (mode + above) // 2
        if odds * _ratio_to_next(middle, left, right, neither) > 1:
            mode = middle + 1
        else:
            above = middle

    # Sums of the terms, in units of the mode's, times powers of their distance from the mode.
    mass, first, second = 1.0, 0.0, 0.0
    for step in (1, -1):
        count, term = mode, 1.0
        while lowest <= count + step <= highest and term > _NEGLIGIBLE_TERM:
            ratio = odds * _ratio_to_next(min(count, count + step), left, right, neither)
            term = term * ratio if step > 0 else term / ratio
            count += step
            mass += term
            first += term * (count - mode)
            second += term * (count - mode) ** 2
    log_chance = (
        log_choose(left, mode) + log_choose(total - left, right - mode) - log_choose(total, right)
    )
    shift = first / mass
    return log_chance + tilt * mode + log(mass), mode + shift, second / mass - shift**2


@inlined
def _ratio_to_next(count: int, left: int, right: int, neither: int) -> float:
    """The chance of `count + 1` over that of `count`."""
    return (left - count) * (right - count) / ((count + 1) * (neither + count + 1))
