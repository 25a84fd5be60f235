"""How often a measurement is repeated. Basketry and its peers get the same rule."""

from time import perf_counter

MOST_RUNS = 11
_ENOUGH_SECONDS = 0.4


def repeated(measure, fewest):
    """The results of at least `fewest` runs, and of more where runs are quick, and so noisy."""
    results, end = [], perf_counter() + _ENOUGH_SECONDS
    while len(results) < fewest or (len(results) < MOST_RUNS and perf_counter() < end):
        results.append(measure())
    return results
