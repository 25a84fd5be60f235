"""Whether a table passes Fisher's one-sided test, for kernels that must decide as they go.

`significance.py` gives the p-values that results show. A decision is much less work: most
tables are settled by a bound, and the rest by a few terms of the tail.
"""

from math import exp, lgamma

from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.intrinsics.scalars import leading_zeros

_LOG_2 = 0.6931471805599454


@inlined
def log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


@not_inlined
def is_significant(count: int, left: int, right: int, transactions: int, log_level: float) -> bool:
    """Whether sides with these counts meet `count` times or more with a chance within the level."""
    excess = (count * transactions - left * right) / transactions
    if log_level >= 0 or (excess > 0 and 2 * excess * excess >= -log_level * min(left, right)):
        # Hoeffding's inequality.
        return True
    if excess <= 0:
        # The chance is above a half. Such levels are left to the exact p-value.
        return log_level > -_LOG_2 + 1e-3
    # This table alone has a chance of at least exp(-chi_squared) / transactions.
    spread = left / transactions * (transactions - left) * right / transactions
    chi_squared = excess * excess * transactions / (spread * (transactions - right))
    if chi_squared + _LOG_2 * (64 - leading_zeros(transactions)) < -log_level:
        return False

    log_chance = (
        log_choose(left, count)
        + log_choose(transactions - left, right - count)
        - log_choose(transactions, right)
    )
    # In units of this table's chance: what the level leaves for the tables beyond it.
    room, term = exp(min(log_level - log_chance, 100)) - 1, 1.0
    while room >= 0:
        ratio = (left - count) / (count + 1) * (right - count)
        ratio /= transactions - left - right + count + 1
        term, count = term * ratio, count + 1
        # The ratios only fall, so a geometric series bounds the rest.
        if term <= room * (1 - ratio):
            return True
        room -= term
    return False
