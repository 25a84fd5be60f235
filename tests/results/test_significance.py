import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from basketry.chance.significance import adjust, change_p_value, fisher_p_value


def random_counts(transactions, rules):
    """Counts near independence, and far into both tails."""
    rng = np.random.default_rng(transactions)
    left, right = rng.integers(1, transactions + 1, (2, rules))
    mean = left * right / transactions
    spread = np.sqrt(mean * (1 - left / transactions) * (1 - right / transactions)) + 0.5
    both = mean + rng.normal(size=rules) * spread * rng.choice([1, 10], rules)
    possible = np.maximum(left + right - transactions, 0), np.minimum(left, right)
    return np.clip(both.astype(int), *possible), left, right


@pytest.mark.parametrize("transactions", [1, 2, 7, 64, 1000, 100_000, 3_000_000])
def test_one_sided_test_agrees_with_scipy(transactions):
    both, left, right = random_counts(transactions, 100)
    expected = stats.hypergeom.sf(both - 1, transactions, left, right)
    np.testing.assert_allclose(fisher_p_value(both, left, right, transactions), expected, rtol=1e-8)


@pytest.mark.parametrize("transactions", [2, 7, 20, 64, 1000, 100_000])
def test_two_sided_test_agrees_with_scipy(transactions):
    both, left, right = random_counts(transactions, 50)
    left = np.append(left, transactions // 2)  # Equal rows make the two tails tie.
    both, right = np.append(both, transactions // 5), np.append(right, transactions // 2)
    other, other_left = right - both, transactions - left
    expected = [
        stats.fisher_exact([[hits, trials - hits], [more, more_trials - more]]).pvalue
        if more_trials
        else math.nan
        for hits, trials, more, more_trials in zip(both, left, other, other_left, strict=True)
    ]
    np.testing.assert_allclose(change_p_value(both, left, other, other_left), expected, rtol=1e-8)


def test_the_far_tail_of_a_huge_data_set_keeps_its_digits():
    total, left, right, both = 2_000_000_000, 60, 1000, 35
    ways = sum(math.comb(right, k) * math.comb(total - right, left - k) for k in range(both, 61))
    exact = float(Fraction(ways, math.comb(total, left)))
    assert exact < 1e-200
    np.testing.assert_allclose(fisher_p_value([both], [left], [right], total), exact, rtol=1e-8)


@pytest.mark.parametrize("both", [2500, 2510, 2600, 2750, 2800, 3000])
def test_long_tails_keep_their_digits(both):
    total, left, right = 40_000, 5000, 20_000
    ways = term = math.comb(right, both) * math.comb(total - right, left - both)
    for k in range(both, left):
        term = term * (right - k) * (left - k) // ((k + 1) * (total - right - left + k + 1))
        ways += term
    exact = ways / math.comb(total, left)
    np.testing.assert_allclose(fisher_p_value([both], [left], [right], total), exact, rtol=1e-9)


def test_a_rule_gets_the_same_p_value_whatever_is_tested_with_it():
    counts = np.array(random_counts(5000, 20_000))
    together = fisher_p_value(*counts, 5000)
    assert together[::7].tolist() == fisher_p_value(*counts[:, ::7], 5000).tolist()


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("none", [0.01, math.nan, 0.04, 0.03, 0.6]),
        ("bonferroni", [0.04, math.nan, 0.16, 0.12, 1]),
        ("holm", [0.04, math.nan, 0.09, 0.09, 0.6]),
        ("fdr", [0.04, math.nan, 0.16 / 3, 0.16 / 3, 0.6]),
    ],
)
def test_corrections_leave_out_undefined_tests(method, expected):
    np.testing.assert_allclose(adjust([0.01, math.nan, 0.04, 0.03, 0.6], method), expected)
    assert len(adjust([], method)) == 0


def test_false_discovery_rate_agrees_with_scipy():
    p_values = np.random.default_rng(0).random(1000).round(2) ** 3
    np.testing.assert_allclose(adjust(p_values, "fdr"), stats.false_discovery_control(p_values))
