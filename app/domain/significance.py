"""Fisher's exact test and corrections for testing many rules, on whole arrays at once.

A rule's 2-by-2 table is a column of an array of shape (4, rules): the cells `a b / c d`, in
that order. With the margins fixed, `a` follows the hypergeometric distribution.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.domain.parameters import Correction

Floats = NDArray[np.float64]
Tables = NDArray[np.int64]

_BLOCK = 8192  # Rules tested at a time, so that the working arrays stay in the cache.
_TERMS_BETWEEN_CHECKS = 8
_EQUALLY_LIKELY = 1e-9  # Tables whose log-probabilities are this close differ by rounding alone.
_ONE_MORE = np.array([[1], [-1], [-1], [1]])  # Raises `a` and keeps the margins.
_MIRRORED = [1, 0, 3, 2]  # Swapping the columns turns a lower tail into an upper one.
_SMALL_REMAINDERS = np.array([math.lgamma(n + 1) - n * math.log(n or 1) + n for n in range(64)])


def fisher_p_value(
    count: ArrayLike,
    antecedent_count: ArrayLike,
    consequent_count: ArrayLike,
    transactions: int | NDArray[np.int64],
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
    p_values[defined] = _by_block(_two_sided, tables[:, defined])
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
    tail = _upper_tail(np.where(above, tables, (tables - _ONE_MORE)[_MIRRORED]))
    return np.where(above, tail, 1 - tail)


def _two_sided(tables: Tables) -> Floats:
    """The chance of a table no likelier than this one, which is how R and SciPy define it."""
    tables = np.where(_excess(tables) > 0, tables, tables[_MIRRORED])
    observed = _log_weight(tables) + _EQUALLY_LIKELY
    # Bisect for the fewest steps down from `a` that reach the opposite tail.
    too_few, enough = np.zeros_like(tables[0]), np.minimum(tables[0], tables[3]) + 1
    while len(undecided := np.flatnonzero(enough - too_few > 1)):
        steps = (too_few[undecided] + enough[undecided]) // 2
        reached = _log_weight(tables[:, undecided] - steps * _ONE_MORE) <= observed[undecided]
        enough[undecided[reached]] = steps[reached]
        too_few[undecided[~reached]] = steps[~reached]
    return _upper_tail(tables) + _upper_tail((tables - enough * _ONE_MORE)[_MIRRORED])


def _upper_tail(tables: Tables) -> Floats:
    """The chance of this `a` or a larger one; 0 for a table with a negative cell."""
    tail = np.zeros(tables.shape[1])
    possible = np.flatnonzero(tables.min(axis=0) >= 0)
    tail[possible] = np.exp(_log_probability(tables[:, possible]))
    unfinished = np.flatnonzero(tail)
    cells, term = tables[:, unfinished].astype(np.float64), tail[unfinished]
    while len(unfinished):
        a, b, c, d = cells
        total = tail[unfinished]
        for _ in range(_TERMS_BETWEEN_CHECKS):
            a += 1
            d += 1
            term *= b * c / (a * d)
            b -= 1
            c -= 1
            total += term
        tail[unfinished] = total
        matters = np.flatnonzero(term > total * 1e-16)
        unfinished, cells, term = unfinished[matters], cells.take(matters, axis=1), term[matters]
    return tail


def _excess(tables: Tables) -> NDArray[np.int64]:
    """How far `a` is above its mean, times the table's total."""
    a, b, c, d = tables
    excess: NDArray[np.int64] = a * d - b * c
    return excess


def _log_probability(tables: Tables) -> Floats:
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
    log_mean_over_cell = np.log1p(np.where(tables > 0, -_ONE_MORE * _excess(tables) / scaled, 0))
    log_weight: Floats = (tables * log_mean_over_cell - _remainder(tables)).sum(axis=0)
    return log_weight


def _remainder(counts: NDArray[np.int64]) -> Floats:
    """log(n!) - n log(n) + n, by Stirling's series where no table has it."""
    inverse = 1 / np.maximum(counts, 1)
    square = inverse * inverse
    series = inverse * (1 / 12 - square * (1 / 360 - square / 1260))
    series -= np.log(inverse / math.tau) / 2
    small = counts < len(_SMALL_REMAINDERS)
    return np.where(small, _SMALL_REMAINDERS.take(counts, mode="clip"), series)
