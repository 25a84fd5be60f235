"""How many rules a search chose among, for testing its choice on other baskets.

A search favours the rules that were lucky in its baskets, so on others they seem to have changed.
A test of that must be corrected for every rule that could have been chosen. The significance level
is shared out among those: half to pairs, a quarter to triples and so on, and within a length in
proportion to each itemset's count on both sides together. That count says nothing of a change, so
the correction is valid (K. Roeder and L. Wasserman, "Genome-wide significance levels and weighted
hypothesis testing"). It is far milder than equal shares, since most possible sets never occur.

Where rules were chosen by thresholds alone, there is a second way: to divide a rule's p-value by
the probability that it would be chosen, given its counts on both sides together (W. Fithian, D. Sun
and J. Taylor, "Optimal inference after model selection"). That costs little for a rule that needed
no luck.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Floats, Int64s
from basketry.chance.significance import fisher_p_value
from basketry.data.baskets import Baskets


class Thresholds(NamedTuple):
    min_count: int
    min_confidence: float

    def probability_of_passing(self, counts: Int64s) -> Floats:
        """If the rule's hits were dealt at random to the antecedent's baskets on both sides.

        `counts` are the hits and the trials of the job's side, and then those of the other.
        """
        hits, trials, other_hits, other_trials = counts
        needed = np.maximum(np.ceil(self.min_confidence * trials), self.min_count).astype(np.int64)
        all_hits = hits + other_hits
        needed = needed.clip(all_hits - other_trials, hits)
        return fisher_p_value(needed, trials, all_hits, trials + other_trials)


def log_family_sizes(lengths: Int64s, supports: Floats, baskets: Baskets) -> Floats:
    """The log of one over each rule's share of the level, of shape (rules, segments).

    `supports` has that shape too, and is over both sides. Only the sizes of `baskets` are used.
    """
    histogram = baskets.transactions_by(np.diff(baskets.offsets))
    sizes = np.flatnonzero(histogram)
    log_terms = np.log(histogram[sizes] / histogram.sum())
    log_families = np.zeros(lengths.max(initial=0) + 1)
    with np.errstate(divide="ignore"):
        for length in range(1, len(log_families)):
            # The supports of all sets of a length add up to the mean of C(size, length).
            log_terms += np.log(np.maximum(sizes - length + 1, 0) / length)
            log_rules_per_set = length * np.log(2) + np.log1p(-(0.5 ** (length - 1)))
            log_share = (1 - length) * np.log(2)
            log_families[length] = np.logaddexp.reduce(log_terms) + log_rules_per_set - log_share
    return log_families[lengths, np.newaxis] - np.log(np.maximum(supports, np.finfo(float).tiny))
