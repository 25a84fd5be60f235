"""Fisher's exact test and corrections for testing many rules, on whole arrays at once.

A rule's 2-by-2 table is a column of an array of shape (4, rules): the cells `a b / c d`, in
that order. With the margins fixed, `a` follows the hypergeometric distribution.

SciPy has this test, but takes from ten to a hundred times as long for a result's rules.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from basketry.arrays import Floats, Int64s
from basketry.fields import Correction

Tables = Int64s

_BLOCK = 32_768  # Rules tested at a time, so that the working arrays stay in the cache.
_TERMS_BETWEEN_CHECKS = 16
_NEGLIGIBLE_TERM = 1e-12
_EQUALLY_LIKELY = 1e-9  # Tables whose log-probabilities are this close differ by rounding alone.
_INCREMENT_A = np.array([[1], [-1], [-1], [1]])  # Raises `a` and keeps the margins.
_MIRRORED = [1, 0, 3, 2]  # Swapping the columns turns a lower tail into an upper one.
# A tail is integrated, not summed, if its terms fall more slowly than this and its variance is
# above that. It then has hundreds of terms, and the integral is right to ten digits.
_MAX_SLOPE, _MIN_VARIANCE = 0.125, 900
_NEGLIGIBLE_LOG = 36  # A term this far below the first adds nothing.
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(24)
_TABULATED_COUNTS = 1 << 17


def fisher_p_value(
    count: ArrayLike,
    antecedent_count: ArrayLike,
    consequent_count: ArrayLike,
    transactions: int | Int64s,
) -> Floats:
    """The chance of at least `count` transactions with both sides, were they independent."""
    both, left, right = np.array([count, antecedent_count, consequent_count], np.int64)
    neither = transactions - left - right + both
    return _by_block(_one_sided, np.stack([both, left - both, right - both, neither]))


def change_p_value(
    count: ArrayLike,
    antecedent_count: ArrayLike,
    other_count: ArrayLike,
    other_antecedent_count: ArrayLike,
) -> Floats:
    """The two-sided test that two confidences are equal. NaN where one of them is undefined."""
    hits, trials, other_hits, other_trials = np.array(
        [count, antecedent_count, other_count, other_antecedent_count], np.int64
    )
    tables = np.stack([hits, trials - hits, other_hits, other_trials - other_hits])
    defined = (trials > 0) & (other_trials > 0)
    p_values = np.full(len(hits), np.nan)
    p_values[defined] = _by_block(_two_sided, tables.compress(defined, axis=1))
    return p_values


def adjust(p_values: ArrayLike, method: Correction) -> Floats:
    """Correct for the number of tests. NaN stays NaN and is not counted as a test."""
    adjusted = np.array(p_values, np.float64)
    is_test = ~np.isnan(adjusted)
    tests = int(is_test.sum())
    adjusted[is_test] = adjust_in_family(adjusted[is_test], np.ones(tests), method, total=tests)
    return adjusted


def adjust_in_family(
    p_values: Floats, weights: Floats, method: Correction, total: float = 1
) -> Floats:
    """Correct some tests of a family whose weights add up to `total`. The others are taken to fail.

    With equal weights, these are Bonferroni's, Holm's and Benjamini and Hochberg's procedures.
    """
    if method == "none":
        return p_values
    adjusted = p_values / weights
    if method == "bonferroni":
        adjusted *= total
    else:
        ascending = np.argsort(adjusted)
        ordered, weights = adjusted[ascending], weights[ascending]
        if method == "holm":
            unspent = np.maximum(total - weights.cumsum(), 0) + weights
            adjusted[ascending] = np.maximum.accumulate(ordered * unspent)
        else:
            ranks = np.arange(1, len(ordered) + 1)
            adjusted[ascending] = np.minimum.accumulate((ordered * total / ranks)[::-1])[::-1]
    return np.clip(adjusted, p_values, 1.0)


def _by_block(test: Callable[[Tables], Floats], tables: Tables) -> Floats:
    p_values = np.empty(tables.shape[1])
    for start in range(0, len(p_values), _BLOCK):
        p_values[start : start + _BLOCK] = test(tables[:, start : start + _BLOCK])
    return np.minimum(p_values, 1.0)


def _one_sided(tables: Tables) -> Floats:
    # Sum whichever tail leads away from the mean: it is the short one, and its terms only fall.
    above = _excess(tables) > 0
    tail = _upper_tail(np.where(above, tables, (tables - _INCREMENT_A)[_MIRRORED]))
    return np.where(above, tail, 1 - tail)


def _two_sided(tables: Tables) -> Floats:
    """The chance of a table no likelier than this one, which is how R and SciPy define it."""
    tables = np.where(_excess(tables) > 0, tables, tables[_MIRRORED])
    observed = _log_weight(tables) + _EQUALLY_LIKELY
    # Bisect for the fewest steps down from `a` that reach the opposite tail.
    too_few, enough = np.zeros_like(tables[0]), np.minimum(tables[0], tables[3]) + 1
    while len(undecided := np.flatnonzero(enough - too_few > 1)):
        steps = (too_few[undecided] + enough[undecided]) // 2
        lowered = tables.take(undecided, axis=1) - steps * _INCREMENT_A
        reached = _log_weight(lowered) <= observed[undecided]
        enough[undecided[reached]] = steps[reached]
        too_few[undecided[~reached]] = steps[~reached]
    return _upper_tail(tables) + _upper_tail((tables - enough * _INCREMENT_A)[_MIRRORED])


def _upper_tail(tables: Tables) -> Floats:
    """The chance of this `a` or a larger one; 0 for a table with a negative cell."""
    least = tables.min(axis=0)
    tail: Floats = np.exp(table_log_probability(np.maximum(tables, 0))) * (least >= 0)
    is_long = (tail > 0) & (least > _MIN_VARIANCE)
    if is_long.any():
        slope, variance = _slope_and_variance(tables.compress(is_long, axis=1))
        is_long[is_long] = (slope < _MAX_SLOPE) & (variance > _MIN_VARIANCE)
        tail[is_long] *= _long_tail(tables.compress(is_long, axis=1))
    is_short = (tail > 0) & ~is_long
    tail[is_short] *= _short_tail(tables.compress(is_short, axis=1))
    return tail


def _short_tail(tables: Tables) -> Floats:
    """A tail divided by its first term, term by term.

    Each term is the last times b·c / ((a + 1)(d + 1)), for the last one's table. Those products
    are quadratic in `a`, so they go on by their differences, with no array to allocate.
    """
    a, b, c, d = tables.astype(np.float64)
    tail, unfinished = np.ones(len(a)), np.arange(len(a))
    state = np.stack([tail, tail, b * c, (a + 1) * (d + 1), 1 - b - c, a + d + 3])
    while len(unfinished):
        term, total, above, below = state[:4]
        products, differences = state[2:4], state[4:]
        for _ in range(_TERMS_BETWEEN_CHECKS):
            term *= above
            term /= below
            total += term
            products += differences
            differences += 2
        tail[unfinished] = total
        matters = np.flatnonzero(term > total * _NEGLIGIBLE_TERM)
        unfinished, state = unfinished[matters], state.take(matters, axis=1)
    return tail


def _slope_and_variance(tables: Tables) -> tuple[Floats, Floats]:
    """How fast the log-probability falls as `a` rises, and the variance that its curve implies."""
    a, b, c, d = cells = tables + 0.5
    return np.log(a * d / (b * c)), 1 / (1 / cells).sum(axis=0)


def _long_tail(tables: Tables) -> Floats:
    """A tail divided by its first term, by the Euler-Maclaurin formula."""
    cells, (slope, variance) = tables + 0.5, _slope_and_variance(tables)
    reach = np.sqrt((slope * variance) ** 2 + 2 * _NEGLIGIBLE_LOG * variance) - slope * variance
    total: Floats = 0.5 + slope / 12 - (slope**3 - 3 * slope / variance) / 720
    for node, weight in zip(_NODES, _NODE_WEIGHTS, strict=True):
        step = reach * (1 + node) / 2
        change = _INCREMENT_A * step
        moved = cells + change
        # Stirling's series, for how much the cells' log-factorials grow.
        growth = moved * np.log1p(change / cells) + change / (24 * cells * moved)
        total += weight * reach / 2 * np.exp(-slope * step - growth.sum(axis=0))
    return total


def _excess(tables: Tables) -> Int64s:
    """How far `a` is above its mean, times the table's total."""
    a, b, c, d = tables
    excess: Int64s = a * d - b * c
    return excess


def table_log_probability(tables: Tables) -> Floats:
    a, b, c, d = tables
    margins = _remainder(np.stack([a + b, c + d, a + c, b + d])).sum(axis=0)
    log_probability: Floats = _log_weight(tables) + margins - _remainder(a + b + c + d)
    return log_probability


def _log_weight(tables: Tables) -> Floats:
    """The part of the log-probability that differs between tables with the same margins.

    Log-factorials of large counts would cancel and lose digits. So, as in Loader's saddle-point
    method, their large terms are gathered into each cell's deviation from its mean.
    """
    scaled = np.maximum(tables * tables.sum(axis=0), 1)
    log_mean_over_cell = np.log1p(np.where(tables > 0, -_INCREMENT_A * _excess(tables) / scaled, 0))
    log_weight: Floats = (tables * log_mean_over_cell - _remainder(tables)).sum(axis=0)
    return log_weight


def _remainder(counts: Int64s) -> Floats:
    """log(n!) - n log(n) + n."""
    remainders = _tabulated_remainders().take(counts, mode="clip")
    if counts.max(initial=0) >= _TABULATED_COUNTS:
        is_large = counts >= _TABULATED_COUNTS
        remainders[is_large] = _stirling_series(counts[is_large])
    return remainders


@cache
def _tabulated_remainders() -> Floats:
    smallest = [math.lgamma(n + 1) - n * math.log(n or 1) + n for n in range(64)]
    return np.append(smallest, _stirling_series(np.arange(len(smallest), _TABULATED_COUNTS)))


def _stirling_series(counts: Int64s) -> Floats:
    inverse = 1 / counts
    square = inverse * inverse
    series: Floats = inverse * (1 / 12 - square * (1 / 360 - square / 1260))
    series -= np.log(inverse / math.tau) / 2
    return series
