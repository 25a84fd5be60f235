import random

import pytest

from tests.results.in_memory import mine


def random_baskets(seed, count=60, items="abcdefg"):
    rng = random.Random(seed)
    shares = {item: rng.uniform(0.15, 0.8) for item in items}
    return [[item for item in items if rng.random() < shares[item]] for _ in range(count)]


@pytest.fixture(scope="session")
def small_job(service):
    """Some hundreds of rules, with many ties and some that always hold."""
    return service.mine(random_baskets(1), min_count=3, min_confidence=0.3)


@pytest.fixture(scope="session")
def large_job(service):
    """Every rule over 12 items: 523,250 of them, in several chunks and sort buckets."""
    items = "abcdefghijkl"
    return service.mine([items, *random_baskets(2, 400, items)], min_count=1, min_confidence=0)


@pytest.fixture(scope="session")
def small_rules():
    """The rules of `small_job`, in memory."""
    return mine(random_baskets(1), min_count=3, min_confidence=0.3).table("rules")


@pytest.fixture(scope="session")
def large_rules():
    """The rules of `large_job`, in memory."""
    items = "abcdefghijkl"
    baskets = [items, *random_baskets(2, 400, items)]
    return mine(baskets, min_count=1, min_confidence=0).table("rules")
