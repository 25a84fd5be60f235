"""What a search for findings weighs besides counts: baskets' sizes, customers and money."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.counting.holders import HolderFinder, Tally, new_finders
from basketry.data.baskets import Baskets
from basketry.kernels.references import by_reference
from basketry.mining.customers import new_customer_tally
from basketry.mining.database import BasketFacts, Database
from basketry.mining.matching import Cells, Matcher, cells_of, new_matchers
from basketry.mining.parameters import MiningParameters
from basketry.mining.set_values import Amounts, new_amounts


@by_reference
class Evidence(NamedTuple):
    """One thread's. A part that is not in use is a placeholder, so that one kernel serves all."""

    is_matched: bool
    has_customers: bool
    ranks_by_money: bool
    finder: HolderFinder
    matcher: Matcher
    customers: Tally
    money: Amounts


@cache
def no_evidence() -> Evidence:
    codes, numbers = np.empty(0, np.int32), np.empty(0, np.int64)
    baskets = Baskets(np.zeros(1, np.int64), codes, numbers, pa.array([], pa.large_string()))
    [finder] = new_finders(baskets, np.empty(0, np.bool_), 1)
    [matcher] = new_matchers(baskets, Cells(codes, codes), [finder])
    [money] = new_amounts(baskets, np.empty(0), numbers, 1)
    return Evidence(False, False, False, finder, matcher, new_customer_tally(baskets, codes), money)


def gather_evidence(
    baskets: Baskets,
    facts: BasketFacts,
    parameters: MiningParameters,
    database: Database,
    threads: int,
) -> list[Evidence]:
    """The evidence for each thread of a search of this database."""
    cells = customers = None
    if parameters.chance == "matched":
        cells, customers = cells_of(baskets, facts), facts.customers
    money = facts.money if parameters.rank_by == "excess_value" else None
    unused = no_evidence()
    if cells is None and customers is None and money is None:
        return [unused] * threads

    searched = np.append(database.ranked, database.required)
    is_searched = np.bincount(searched, minlength=len(baskets.names)) > 0
    finders = new_finders(baskets, is_searched, threads)
    matchers, amounts = [unused.matcher] * threads, [unused.money] * threads
    if cells is not None:
        matchers = new_matchers(baskets, cells, finders)
    if money is not None:
        amounts = new_amounts(baskets, money, searched, threads)
    return [
        Evidence(
            is_matched=cells is not None,
            has_customers=customers is not None,
            ranks_by_money=money is not None,
            finder=finder,
            matcher=matcher,
            customers=unused.customers
            if customers is None
            else new_customer_tally(baskets, customers),
            money=own_amounts,
        )
        for finder, matcher, own_amounts in zip(finders, matchers, amounts, strict=True)
    ]
